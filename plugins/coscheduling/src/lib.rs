//! Schedules the pods of a PodGroup together or not at all. It is off by default.
//!
//! Each member holds its room in permit until `minMember` of them do. Who holds room is always asked of the host, and
//! backoffs are in the store, so the instance can be replaced while members wait.

mod backoff;
mod group;
mod members;

use std::rc::Rc;
use std::time::Duration;

use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

use crate::backoff::Backoffs;
use crate::group::{GroupKey, PodGroup};
use crate::members::{Members, Roster};

/// When a member's wait in permit runs out.
const DEADLINE: Key<Duration> = Key::new("deadline");

const DEFAULT_WAIT: Duration = Duration::from_secs(60);

/// The host lets no pod wait longer.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// The plugin.
#[derive(Deserialize)]
#[serde(from = "Arguments")]
pub struct Coscheduling {
    wait: Duration,
    backoffs: Backoffs,
    groups: Mirror<PodGroup>,
    roster: Roster,
    /// The members rejected since the last permit. They went together, so each need not reject all the others again.
    dismissed: Set<Pod>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Arguments {
    permit_waiting_time_seconds: u32,
    pod_group_backoff_seconds: u32,
}

impl From<Arguments> for Coscheduling {
    fn from(arguments: Arguments) -> Self {
        let wait = Duration::from_secs(arguments.permit_waiting_time_seconds.into());
        Self {
            wait: if wait.is_zero() { DEFAULT_WAIT } else { wait },
            backoffs: Backoffs::new(Duration::from_secs(arguments.pod_group_backoff_seconds.into())),
            groups: Mirror::new(group::KIND),
            roster: Roster::default(),
            dismissed: Set::default(),
        }
    }
}

impl Coscheduling {
    /// The PodGroup that a pod names, if it exists.
    fn group_of(&mut self, pod: Pod) -> Option<(GroupKey, Rc<PodGroup>)> {
        let key = GroupKey::of(pod)?;
        let group = Rc::clone(self.groups.sync().get(key.as_str())?);
        Some((key, group))
    }
}

fn reject_waiting(members: &Members, message: &str, dismissed: &mut Set<Pod>) {
    for member in members.waiting() {
        handle::reject(member, message);
        dismissed.insert(member);
    }
}

impl QueueSort for Coscheduling {
    /// By priority, then by the age of the group or else the pod. Groups of one age go by name, so they do not mingle.
    fn sort_key(&mut self, pod: Pod, queued_at: Duration) -> Vec<i64> {
        let rank = -i64::from(pod.priority());
        match self.group_of(pod) {
            Some((key, group)) => [rank, group.created_millis()].into_iter().chain(key.as_numbers()).take(16).collect(),
            None => vec![rank, queued_at.as_millis() as i64],
        }
    }
}

impl PreEnqueue for Coscheduling {
    /// No event marks the end of a backoff, so a member that is woken during one is held here until it is over.
    fn pre_enqueue(&mut self, pod: Pod) -> Result<Progress> {
        let Some(key) = GroupKey::of(pod) else { return Ok(Progress::Done) };
        Ok(self.backoffs.remaining(&key)?.map_or(Progress::Done, Progress::Wait))
    }
}

impl PreFilter for Coscheduling {
    fn pre_filter(&mut self, _: &mut Cycle, pod: Pod) -> Result<Scope> {
        let Some((key, group)) = self.group_of(pod) else { return Ok(Scope::Skip) };
        if self.backoffs.remaining(&key)?.is_some() {
            return Err(Status::unresolvable(format!("podGroup {key} failed recently")));
        }
        let members = self.roster.members(&key);
        if members.count() < group.quorum() {
            return Err(Status::unresolvable(format!(
                "pre-filter pod {} cannot find enough sibling pods, current pods number: {}, minMember of group: {}",
                pod.name(),
                members.count(),
                group.quorum()
            )));
        }
        // Once members are waiting, the check has been passed in this round.
        if members.waiting().next().is_none() {
            group.check_resources(&members.placed)?;
        }
        Ok(Scope::Skip)
    }
}

impl PostFilter for Coscheduling {
    /// If one member fits nowhere, the rest are unlikely to, so those that wait give up their room.
    fn post_filter(&mut self, _: &mut Cycle, pod: Pod) -> Result<()> {
        let (key, group) = self.group_of(pod).ok_or_else(|| Status::unschedulable("can not find pod group"))?;
        let members = self.roster.members(&key);
        // With no more than a tenth missing, other members may yet fill the gap.
        if group.quorum().saturating_sub(members.placed.len()) <= group.quorum() / 10 {
            return Err(Status::new::<String>(Code::Unschedulable, []));
        }
        reject_waiting(members, "optimistic rejection in PostFilter", &mut self.dismissed);
        if members.count() >= group.quorum() {
            self.backoffs.start(&key)?;
        }
        let name = pod.name();
        Err(Status::unschedulable(format!(
            "PodGroup {key} gets rejected due to Pod {name} is unschedulable even after PostFilter"
        )))
    }
}

impl Reserve for Coscheduling {
    fn reserve(&mut self, _: &mut Cycle, _: Pod, _: Node) -> Result<()> {
        Ok(())
    }

    fn unreserve(&mut self, cycle: &mut Cycle, pod: Pod, _: Node) {
        let Some((key, group)) = self.group_of(pod).filter(|_| !self.dismissed.contains(&pod)) else { return };
        let members = self.roster.members(&key);
        if members.placed_besides(pod) >= group.quorum() {
            return;
        }
        reject_waiting(members, "rejection in Unreserve", &mut self.dismissed);
        let has_timed_out = matches!(cycle.get(DEADLINE), Ok(Some(deadline)) if host::now() >= *deadline);
        if has_timed_out && let Err(status) = self.backoffs.start(&key) {
            host::warning(format_args!("not backing off {key}: {status}"));
        }
    }
}

impl Permit for Coscheduling {
    fn permit(&mut self, cycle: &mut Cycle, pod: Pod, _: Node) -> Result<Progress> {
        let Some(key) = GroupKey::of(pod) else { return Ok(Progress::Done) };
        self.dismissed.clear();
        let group = self.groups.sync().get(key.as_str()).ok_or_else(|| Status::unschedulable("PodGroup not found"))?;
        let members = self.roster.members(&key);
        if members.placed_besides(pod) + 1 >= group.quorum() {
            members.waiting().for_each(handle::allow);
            return Ok(Progress::Done);
        }
        if members.waiting().next().is_none() {
            // The first to wait calls the others, which may be stuck or backing off.
            handle::activate(&members.pending.iter().copied().filter(|&member| member != pod).collect::<Vec<_>>());
        }
        let wait = group.timeout().unwrap_or(self.wait).min(LONGEST_WAIT);
        cycle.set(DEADLINE, host::now() + wait)?;
        Ok(Progress::Wait(wait))
    }
}

impl QueueingHints for Coscheduling {
    fn interests(&self) -> Vec<Interest> {
        vec![
            Interest::objects(group::KIND).added().deleted().updated("/spec"),
            Interest::pending_pods().added().updated(group::LABEL_POINTER),
            Interest::pods().added().deleted().resized().updated(group::LABEL_POINTER),
            Interest::nodes().added().updated("/status/allocatable"),
        ]
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let (about, frees_room) = match change.kind.as_str() {
            group::KIND => (Some(GroupKey::from(change.key.clone())), false),
            "nodes" => (None, true),
            kind => (GroupKey::of_changed_pod(change)?, kind == "pods" && change.action != Action::Added),
        };
        // A member that leaves is no help to the others, and its room was counted as theirs already.
        let is_growth = change.kind == group::KIND || change.action != Action::Deleted;
        let groups = self.groups.sync();
        let helps = |key: GroupKey| match &about {
            Some(about) if *about == key => is_growth,
            _ => frees_room && groups.get(key.as_str()).is_some_and(|group| group.has_min_resources()),
        };
        Ok(pods.iter().map(|&pod| GroupKey::of(pod).is_none_or(&helps)).collect())
    }
}

export!(Coscheduling: QueueSort, PreEnqueue, PreFilter, PostFilter, Reserve, Permit, QueueingHints);
