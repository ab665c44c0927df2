//! Allocates devices to a pod's ResourceClaims, from the ResourceSlices that drivers publish.
//!
//! Pre-filter turns the claims into a [`Demand`]. Filter runs a [`Search`] for it over each node's offer, and keeps
//! only the verdict. Reserve searches the chosen node again and assumes the result, which pre-bind then writes.

mod allocation;
mod arguments;
mod binding;
mod budget;
mod claim;
mod demand;
mod hints;
mod inventory;
mod offer;
mod references;
mod search;
mod selector;
mod slice;

use std::rc::Rc;

use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

use crate::arguments::FilterTimeout;
use crate::binding::{Reservation, Writer};
use crate::budget::Budget;
use crate::claim::{CLAIMS, CLASSES, Claim, Class};
use crate::demand::Demand;
use crate::inventory::Inventory;
use crate::references::claims_of;
use crate::search::{Search, Stop};
use crate::selector::Selectors;

/// Set whenever pre-filter has run.
const SEEN: Key<()> = Key::new("seen");
/// Set when it found claims, and no reason to reject the pod.
const HAS_CLAIMS: Key<()> = Key::new("has-claims");
const NEEDS: Key<Needs> = Key::new("needs");
const RESERVATIONS: Key<Vec<Reservation>> = Key::new("reservations");

const UNAVAILABLE: &str = "resourceclaim not available on the node";

/// The plugin.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DynamicResources {
    filter_timeout: Option<FilterTimeout>,
    #[serde(skip)]
    classes: Classes,
    #[serde(skip)]
    selectors: Selectors,
    #[serde(skip)]
    inventory: Inventory,
    #[serde(skip)]
    writer: Writer,
}

struct Classes(Mirror<Class>);

impl Default for Classes {
    fn default() -> Self {
        Self(Mirror::new(CLASSES))
    }
}

/// A pod's claims. The cluster stands still from pre-filter to reserve, so any instance can work them out again.
#[derive(Default)]
struct Needs {
    allocated: Vec<Claim>,
    demand: Demand,
}

/// Why a node cannot serve a pod's claims.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Obstacle {
    NoDevices,
    TooCostly,
    Unavailable,
    Error,
}

impl DynamicResources {
    fn work_out(&mut self, claims: Vec<Claim>) -> Result<Needs> {
        let classes = self.classes.0.sync();
        let mut needs = Needs::default();
        for claim in claims {
            if claim.status.allocation.is_none() {
                needs.demand.add(&Rc::new(claim), &|name| classes.get(name).cloned(), &mut self.selectors)?;
            } else if objects::stored::<Claim>(CLAIMS, &claim.key())?.is_some_and(|it| it.status.allocation.is_some()) {
                needs.allocated.push(claim);
            } else {
                // It is only assumed, for another pod, whose attempt may yet fail.
                let reason = format!("resource claim {} is in the process of being allocated", claim.key());
                return Err(Status::unresolvable(reason));
            }
        }
        if !needs.demand.claims.is_empty() {
            self.inventory.sync();
        }
        Ok(needs)
    }

    /// None if the pod has no claims, or pre-filter rejected it.
    fn needs(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<Option<Rc<Needs>>> {
        cycle.get(HAS_CLAIMS)?.map(|_| cycle.recall(NEEDS, || self.work_out(claims_of(pod)?))).transpose()
    }

    fn budget(&self) -> Budget {
        Budget::new(self.filter_timeout.unwrap_or_default().0, host::now)
    }
}

/// Upstream's words when its pre-filter has not run, as after an earlier plugin's rejection.
fn require_pre_filter(cycle: &mut Cycle) -> Result<()> {
    cycle.get(SEEN)?.map(drop).ok_or_else(|| Status::error("not found"))
}

impl PreEnqueue for DynamicResources {
    fn pre_enqueue(&mut self, pod: Pod) -> Result<Progress> {
        claims_of(pod).map(|_| Progress::Done)
    }
}

impl PreFilter for DynamicResources {
    fn pre_filter(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<Scope> {
        cycle.set(SEEN, ())?;
        let claims = claims_of(pod)?;
        if claims.is_empty() {
            return Ok(Scope::Skip);
        }
        cycle.remember(NEEDS, self.work_out(claims)?);
        cycle.set(HAS_CLAIMS, ())?;
        Ok(Scope::AllNodes)
    }
}

impl Filter for DynamicResources {
    fn filter(&mut self, cycle: &mut Cycle, pod: Pod, nodes: &Nodes) -> Result<Verdicts> {
        let Some(needs) = self.needs(cycle, pod)? else {
            return require_pre_filter(cycle).map(|()| Verdicts::pass(nodes));
        };
        let mut obstacles = vec![None; nodes.len()];
        for selector in needs.allocated.iter().filter_map(Claim::node_selector) {
            let unreached = obstacles.iter_mut().zip(nodes.matching(selector)).filter(|(_, reached)| !reached);
            unreached.for_each(|(obstacle, _)| *obstacle = Some(Obstacle::Unavailable));
        }
        let mut error = String::new();
        if !needs.demand.claims.is_empty() {
            let mut search = Search::new(&needs.demand, self.budget());
            for (index, offer) in self.inventory.offers(nodes).enumerate() {
                match search.run(offer) {
                    Ok(Some(_)) => {}
                    Ok(None) => obstacles[index] = Some(Obstacle::NoDevices),
                    Err(Stop::TooCostly) => obstacles[index] = Some(Obstacle::TooCostly),
                    // An error ends the attempt, so later nodes need no search.
                    Err(Stop::Error(problem)) => {
                        obstacles[index..].fill(Some(Obstacle::Error));
                        error = problem;
                        break;
                    }
                }
            }
        }
        Ok(Verdicts::from_causes(obstacles, |obstacle| match obstacle {
            Obstacle::NoDevices => Status::unresolvable("cannot allocate all claims"),
            Obstacle::TooCostly => Status::unresolvable("timed out trying to allocate devices"),
            Obstacle::Unavailable => Status::unresolvable(UNAVAILABLE),
            Obstacle::Error => Status::error(error.as_str()),
        }))
    }
}

impl PostFilter for DynamicResources {
    /// Deallocates one claim that kept the pod off a node, if no other pod uses it.
    fn post_filter(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<()> {
        let Some(needs) = self.needs(cycle, pod)? else {
            require_pre_filter(cycle)?;
            return Err(Status::unschedulable("no new claims to deallocate"));
        };
        let uid = pod.uid();
        let is_unshared = |claim: &&Claim| claim.status.reserved_for.iter().all(|consumer| consumer["uid"] == uid);
        let mut culprits: Vec<_> = needs.allocated.iter().filter(is_unshared).collect();
        culprits.retain(|claim| is_in_the_way(claim));
        if culprits.is_empty() {
            return Err(Status::unschedulable("still not schedulable"));
        }
        binding::deallocate(culprits[(host::random() % culprits.len() as u64) as usize]);
        Err(Status::unschedulable("deallocation of ResourceClaim completed"))
    }
}

/// Whether filter rejected some node because this claim's devices are out of its reach.
fn is_in_the_way(claim: &Claim) -> bool {
    let Some(selector) = claim.node_selector() else { return false };
    let nodes = handle::rejected_nodes(Code::UnschedulableAndUnresolvable);
    let unreached = nodes.iter().zip(nodes.matching(selector)).filter(|(_, reached)| !reached);
    unreached.filter_map(|(node, _)| handle::rejection(node)).any(|(_, status)| status.reasons() == [UNAVAILABLE])
}

impl Reserve for DynamicResources {
    fn reserve(&mut self, cycle: &mut Cycle, pod: Pod, node: Node) -> Result<()> {
        let Some(needs) = self.needs(cycle, pod)? else { return Ok(()) };
        let Needs { allocated, demand } = &*needs;
        let mut reservations: Vec<_> = allocated.iter().map(|claim| Reservation::make(claim, None)).collect();
        if !demand.claims.is_empty() {
            let not_found = || Status::error("claim allocation not found for node");
            let (mut search, nodes) = (Search::new(demand, self.budget()), Nodes::from(node));
            let offer = self.inventory.offers(&nodes).next().ok_or_else(not_found)?;
            let picks = search.run(offer).ok().flatten().ok_or_else(not_found)?;
            for (index, claim) in demand.claims.iter().enumerate() {
                reservations.push(Reservation::make(claim, Some(allocation::describe(demand, index, offer, picks))));
            }
        }
        cycle.set(RESERVATIONS, reservations).map(drop)
    }

    /// The host takes back what was assumed.
    fn unreserve(&mut self, cycle: &mut Cycle, pod: Pod, _node: Node) {
        let Ok(Some(reservations)) = cycle.get(RESERVATIONS) else { return };
        for problem in reservations.iter().filter_map(|reservation| reservation.cancel(&pod.uid()).err()) {
            host::warning(format_args!("leaving a reservation of {}: {problem}", pod.key()));
        }
    }
}

impl PreBind for DynamicResources {
    fn pre_bind(&mut self, cycle: &mut Cycle, pod: Pod, _node: Node) -> Result<Progress> {
        match cycle.get(RESERVATIONS)? {
            Some(reservations) => self.writer.advance(cycle, pod, &reservations),
            None => Ok(Progress::Skip),
        }
    }
}

export!(DynamicResources: PreEnqueue, QueueingHints, PreFilter, Filter, PostFilter, Reserve, PreBind);
