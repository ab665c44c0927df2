//! Required terms: the pod's own, and running pods' anti-affinity for it.

use std::rc::Rc;

use wasched_sdk::census::{DomainCounts, Identity, Topology};
use wasched_sdk::prelude::*;

use crate::InterPodAffinity;
use crate::term::{Force, Term, Terms};

const NO_COMPANY: &str = "node(s) didn't match pod affinity rules";
const BAD_COMPANY: &str = "node(s) didn't match pod anti-affinity rules";
const UNWELCOME: &str = "node(s) didn't satisfy existing pods anti-affinity rules";

const RULES: Key<Rules> = Key::new("rules");
const IMAGINED: Key<Vec<Imagined>> = Key::new("imagined");

/// What another pod can be to the pod being scheduled.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Relation {
    /// It matches all of the pod's affinity terms at once.
    Needed,
    /// It matches one of the pod's anti-affinity terms.
    Avoided,
    /// One of its own anti-affinity terms matches the pod.
    Hostile,
}

/// So many pods that a what-if has put on a node, for the terms with one topology key.
#[derive(Clone, Serialize, Deserialize)]
struct Imagined {
    relation: Relation,
    key: String,
    node: Node,
    pods: i64,
}

struct Rules {
    own: Terms,
    /// Where the pods of each relation are, by the topology of each term.
    related: Vec<(Relation, Rc<Term>, DomainCounts)>,
}

/// The pods of one relation, by the domains of one topology key.
struct Presence<'a> {
    key: &'a str,
    topology: Rc<Topology>,
    running: Vec<&'a DomainCounts>,
    imagined: Vec<&'a Imagined>,
}

impl Presence<'_> {
    /// For each node, how many of them its domain holds; 0 if it is in none.
    fn around(&self, nodes: &Nodes) -> Vec<i64> {
        let mut around = vec![0; nodes.len()];
        for counts in &self.running {
            around
                .iter_mut()
                .zip(nodes.iter())
                .for_each(|(pods, node)| *pods += i64::from(counts.around(node).unwrap_or(0)));
        }
        for imagined in &self.imagined {
            let Some(domain) = self.topology.domain(imagined.node) else { continue };
            let inside =
                around.iter_mut().zip(nodes.iter()).filter(|(_, node)| self.topology.domain(*node) == Some(domain));
            inside.for_each(|(pods, _)| *pods += imagined.pods);
        }
        around
    }

    fn total(&self) -> i64 {
        let imagined = self.imagined.iter().filter(|it| self.topology.domain(it.node).is_some()).map(|it| it.pods);
        self.running.iter().map(|counts| i64::from(counts.total())).chain(imagined).sum()
    }
}

impl InterPodAffinity {
    fn rules(&mut self, pod: Pod) -> Result<Rules> {
        let own = self.reader.of(pod)?;
        let hostile = self.terms_about(pod, |force| force == Force::Forbids);
        let mut related: Vec<_> = hostile.into_iter().map(|(term, counts)| (Relation::Hostile, term, counts)).collect();
        for term in own.iter() {
            let (relation, selector) = match term.force {
                Force::Requires => (Relation::Needed, self.namespaces.resolve(own.with(Force::Requires))),
                Force::Forbids => (Relation::Avoided, self.namespaces.resolve([term])),
                Force::Prefers(_) => continue,
            };
            let counts = self.census.tally(&selector).by(&self.topologies.of_label(&term.key));
            related.push((relation, Rc::clone(term), counts));
        }
        Ok(Rules { own, related })
    }

    /// Whether a pod with these terms needs one such as `other` nearby.
    pub(crate) fn needs(&mut self, terms: &Terms, other: &Identity) -> bool {
        let mut required = terms.with(Force::Requires).peekable();
        required.peek().is_some() && required.all(|term| self.namespaces.selects(term, other))
    }

    fn imagine(&mut self, cycle: &mut Cycle, pod: Pod, other: Pod, node: Node, pods: i64) -> Result<()> {
        let rules = cycle.recall(RULES, || self.rules(pod))?;
        let (identity, terms) = (Identity::of(other), self.reader.of(other)?);
        let mut related = Vec::new();
        if self.needs(&rules.own, &identity) {
            related.extend(rules.own.with(Force::Requires).map(|term| (Relation::Needed, term)));
        }
        let avoided = rules.own.with(Force::Forbids).filter(|term| self.namespaces.selects(term, &identity));
        related.extend(avoided.map(|term| (Relation::Avoided, term)));
        let hostile = terms.with(Force::Forbids).filter(|term| self.namespaces.targets(term, &Identity::of(pod)));
        related.extend(hostile.map(|term| (Relation::Hostile, term)));

        for (relation, term) in related {
            cycle.update(IMAGINED, |imagined| {
                match imagined.iter_mut().find(|it| (it.relation, it.node) == (relation, node) && it.key == term.key) {
                    Some(known) => known.pods += pods,
                    None => imagined.push(Imagined { relation, key: term.key.clone(), node, pods }),
                }
            })?;
        }
        Ok(())
    }

    fn presences<'a>(&mut self, relation: Relation, rules: &'a Rules, imagined: &'a [Imagined]) -> Vec<Presence<'a>> {
        let running = rules.related.iter().filter(|related| related.0 == relation);
        let imagined = imagined.iter().filter(|imagined| imagined.relation == relation);
        let mut presences: Vec<Presence<'a>> = Vec::new();
        for key in running.clone().map(|(_, term, _)| &term.key).chain(imagined.clone().map(|it| &it.key)) {
            if presences.iter().all(|known| known.key != key) {
                presences.push(Presence {
                    key,
                    topology: self.topologies.of_label(key),
                    running: running.clone().filter(|(_, term, _)| term.key == *key).map(|it| &it.2).collect(),
                    imagined: imagined.clone().filter(|it| it.key == *key).collect(),
                });
            }
        }
        presences
    }
}

impl PreFilter for InterPodAffinity {
    fn pre_filter(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<Scope> {
        let rules = self.rules(pod)?;
        // As upstream does, this overlooks the anti-affinity of pods that are only nominated.
        if rules.related.is_empty() {
            return Ok(Scope::Skip);
        }
        cycle.remember(RULES, rules);
        Ok(Scope::AllNodes)
    }
}

impl PreFilterExtensions for InterPodAffinity {
    fn add_pod(&mut self, cycle: &mut Cycle, pod: Pod, other: Pod, node: Node) -> Result<()> {
        self.imagine(cycle, pod, other, node, 1)
    }

    fn remove_pod(&mut self, cycle: &mut Cycle, pod: Pod, other: Pod, node: Node) -> Result<()> {
        self.imagine(cycle, pod, other, node, -1)
    }
}

impl Filter for InterPodAffinity {
    fn filter(&mut self, cycle: &mut Cycle, pod: Pod, nodes: &Nodes) -> Result<Verdicts> {
        let rules = cycle.recall(RULES, || self.rules(pod))?;
        let imagined = cycle.get(IMAGINED)?;
        let imagined = imagined.as_deref().map_or(&[][..], Vec::as_slice);
        let mut verdicts = Verdicts::pass(nodes);

        let needed = self.presences(Relation::Needed, &rules, imagined);
        // The first of a set of pods that need each other may go to any domain.
        let is_first = !needed.is_empty()
            && needed.iter().all(|presence| presence.total() == 0)
            && self.needs(&rules.own, &Identity::of(pod));
        for presence in needed {
            let accompanied = nodes.iter().zip(presence.around(nodes));
            let passes =
                accompanied.map(|(node, pods)| pods > 0 || is_first && presence.topology.domain(node).is_some());
            verdicts = verdicts.and_reject_unless(passes, || Status::unresolvable(NO_COMPANY));
        }

        for (relation, reason) in [(Relation::Avoided, BAD_COMPANY), (Relation::Hostile, UNWELCOME)] {
            for presence in self.presences(relation, &rules, imagined) {
                let passes = presence.around(nodes).into_iter().map(|pods| pods <= 0);
                verdicts = verdicts.and_reject_unless(passes, || Status::unschedulable(reason));
            }
        }
        Ok(verdicts)
    }
}
