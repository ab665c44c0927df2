//! When extenders are asked, and what is made of their answers.

use std::sync::Arc;

use foldhash::HashMap;

use super::score::{MAX_SCORE, Opinion};
use super::{Diagnosis, Failure, Rejection, Scores};
use crate::extender::{self, Extender, Named, Role};
use crate::object::Pod;
use crate::text::tidy;
use crate::{Code, Handle, NodeId, PodId, Status};

const MAX_EXTENDER_SCORE: i64 = 10;

/// A node that would fit the pod without its victims.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The node.
    pub node: NodeId,
    /// The pods to evict.
    pub victims: Vec<PodId>,
    /// How many of those evictions break a disruption budget.
    pub budget_violations: u32,
}

/// An extender's failure, as an error if it matters.
fn tolerate<T>(role: &Role, result: Result<T, String>, ignorable: bool) -> Result<Option<T>, String> {
    match result.map_err(|problem| tidy(&problem, 1024)) {
        Ok(answer) => Ok(Some(answer)),
        Err(problem) if ignorable => {
            tracing::warn!(extender = role.name, "going on without an extender: {problem}");
            Ok(None)
        }
        Err(problem) => Err(format!("extender {:?}: {problem}", role.name)),
    }
}

/// The nodes that were sent to an extender, which are the only ones that it may name.
struct Offer<'a> {
    nodes: Vec<Named<'a>>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Offer<'a> {
    fn new(handle: &'a Handle, nodes: impl Iterator<Item = NodeId>) -> Self {
        let objects = nodes.filter_map(|node| handle.node(node).ok());
        let nodes: Vec<_> = objects.map(|node| Named { id: node.name(), json: node.document().json() }).collect();
        Self { places: nodes.iter().enumerate().map(|(place, node)| (node.id, place)).collect(), nodes }
    }

    fn place(&self, name: &str) -> Result<usize, String> {
        self.places.get(name).copied().ok_or_else(|| format!("it named the node {name:?}, which it was not offered"))
    }
}

impl Handle {
    /// The extenders that take a kind of call, for this pod.
    pub(crate) fn extenders_for(
        &self,
        pod: &Pod,
        takes: fn(&Role) -> bool,
    ) -> impl Iterator<Item = &Arc<dyn Extender>> {
        let cares = move |role: &Role| role.managed_resources.is_empty() || pod.names_any(&role.managed_resources);
        self.setup.extenders.iter().filter(move |extender| takes(extender.role()) && cares(extender.role()))
    }

    pub(super) fn filter_with_extenders(
        &self,
        mut nodes: Vec<NodeId>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<NodeId>, Failure> {
        let pod = &self.attempt().pod;
        for extender in self.extenders_for(pod, |role| role.filters) {
            if nodes.is_empty() {
                break;
            }
            let (role, offer) = (extender.role(), Offer::new(self, nodes.iter().copied()));
            let answer = extender.filter(pod.details().json(), &offer.nodes).and_then(|filtered| {
                let mut passes = vec![false; nodes.len()];
                for name in &filtered.passed {
                    passes[offer.place(name)?] = true;
                }
                Ok((passes, filtered))
            });
            let Some((passes, filtered)) = tolerate(role, answer, role.ignorable).map_err(Failure::error)? else {
                continue;
            };
            for (place, &node) in nodes.iter().enumerate().filter(|&(place, _)| !passes[place]) {
                let status = match filtered.unresolvable.get(offer.nodes[place].id) {
                    Some(reason) => Status::new(Code::UnschedulableAndUnresolvable, [reason]),
                    None => Status::new(Code::Unschedulable, filtered.failed.get(offer.nodes[place].id)),
                };
                diagnosis.reject_one(node, Rejection { plugin: "".into(), status });
            }
            nodes = nodes.into_iter().zip(passes).filter_map(|(node, passes)| passes.then_some(node)).collect();
        }
        Ok(nodes)
    }

    /// As upstream, an extender that fails to score is left out, ignorable or not.
    pub(super) fn score_with_extenders(&self, nodes: &[NodeId], scores: &mut Scores) {
        let pod = &self.attempt().pod;
        for extender in self.extenders_for(pod, |role| role.weight.is_some()) {
            let (role, offer) = (extender.role(), Offer::new(self, nodes.iter().copied()));
            let answer = extender.prioritize(pod.details().json(), &offer.nodes).and_then(|answer| {
                let mut scores = vec![0; nodes.len()];
                for (name, score) in answer {
                    // Upstream takes a score past the documented range as it comes. This bound only keeps sums exact.
                    scores[offer.place(&name)?] = score.clamp(-1 << 20, 1 << 20) * (MAX_SCORE / MAX_EXTENDER_SCORE);
                }
                Ok(scores)
            });
            if let Ok(Some(given)) = tolerate(role, answer, true) {
                let weight = role.weight.unwrap_or(1).clamp(0, i32::MAX.into());
                scores.add(Opinion { scorer: role.name.as_str().into(), weight, scores: given });
            }
        }
    }

    pub(crate) fn review_with_extenders(&self, mut candidates: Vec<Candidate>) -> Result<Vec<Candidate>, String> {
        let pod = &self.attempt().pod;
        for extender in self.extenders_for(pod, |role| role.preempts) {
            if candidates.is_empty() {
                break;
            }
            let offer = Offer::new(self, candidates.iter().map(|candidate| candidate.node));
            let named =
                |&victim: &PodId| self.pod(victim).ok().map(|pod| Named { id: pod.uid(), json: pod.details().json() });
            let describe = |candidate: &Candidate| extender::Candidate {
                node: self.node_name(candidate.node).to_string(),
                victims: candidate.victims.iter().filter_map(named).collect(),
                budget_violations: candidate.budget_violations,
            };
            let resolve = |reviewed: extender::Candidate<String>| {
                let node = candidates[offer.place(&reviewed.node)?].node;
                let on_node = self.node_pods(node).unwrap_or_default();
                let find = |uid: &String| {
                    let found = on_node.iter().copied().find(|&pod| self.pod(pod).is_ok_and(|pod| pod.uid() == uid));
                    found.ok_or_else(|| format!("it named the pod {uid:?}, which is not on {:?}", reviewed.node))
                };
                let victims = reviewed.victims.iter().map(find).collect::<Result<_, String>>()?;
                Ok(Candidate { node, victims, budget_violations: reviewed.budget_violations })
            };
            let answer = extender.preempt(pod.details().json(), &candidates.iter().map(describe).collect::<Vec<_>>());
            let answer =
                answer.and_then(|reviewed| reviewed.into_iter().map(resolve).collect::<Result<Vec<_>, String>>());
            if let Some(mut reviewed) = tolerate(extender.role(), answer, extender.role().ignorable)? {
                reviewed.retain(|candidate| !candidate.victims.is_empty());
                candidates = reviewed;
            }
        }
        Ok(candidates)
    }
}
