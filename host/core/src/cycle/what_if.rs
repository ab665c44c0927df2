//! What a post-filter plugin asks: whether the pod would fit on nodes without some of their pods.

use std::sync::Arc;
use std::time::Duration;

use super::Cycle;
use super::hypothesis::{Hypothesis, Move};
use crate::cluster::{Difference, Imagined, Load, NodeId, PodId};
use crate::diagnosis::Diagnosis;
use crate::failure::Failure;
use crate::fault::{Answer, Fault, FaultKind};
use crate::plugin::Verdicts;
use crate::status::{Code, Status};

/// How many pods a what-if moves between two looks at its caller's deadline.
const MOVES_BETWEEN_CHECKS: usize = 16;

impl Cycle<'_> {
    /// The filters' verdict on a node without the pods `removed` and with the pods `added`.
    pub(super) fn what_if(
        &mut self,
        last: &mut Option<Hypothesis>,
        node: NodeId,
        removed: Vec<PodId>,
        added: Vec<PodId>,
    ) -> Answer<Status> {
        let wanted = self.pods_after(node, removed, added)?;
        self.filter_with_only(last, node, &wanted)
    }

    /// The same for each node, without its own among the pods `removed`.
    pub(super) fn what_if_each(
        &mut self,
        last: &mut Option<Hypothesis>,
        nodes: &[NodeId],
        removed: &[PodId],
    ) -> Answer<Verdicts> {
        let imagined = Arc::new(self.imagine_without(nodes, removed)?);
        if let Some(verdicts) = self.what_if_together(nodes, &imagined) {
            return Ok(verdicts);
        }
        let mut verdicts = VerdictsBuilder::default();
        for &(node, ref difference) in imagined.iter() {
            self.handle.check_deadline(Duration::ZERO)?;
            let wanted = difference.pods(self.load(node)?);
            let status = self.filter_with_only(last, node, &wanted)?;
            verdicts.push(Some(&status).filter(|status| status.code() != Code::Success));
        }
        Ok(verdicts.0)
    }

    fn load(&self, node: NodeId) -> Answer<&Load> {
        let load = self.handle.cluster().nodes.load(node);
        load.map(|load| &**load).ok_or_else(|| Fault::unknown("node", node.0))
    }

    /// Shares out the pods among the nodes.
    fn imagine_without(&self, nodes: &[NodeId], mut removed: &[PodId]) -> Answer<Imagined> {
        let mut imagined = Imagined::with_capacity(nodes.len().min(self.handle.node_count()));
        for &node in nodes {
            if imagined.place(node).is_some() {
                return Err(FaultKind::Malformed.because(format_args!("its what-if named node {} twice", node.0)));
            }
            imagined.push(node, Difference::removing(self.load(node)?, &mut removed));
        }
        if let Some(PodId(odd)) = removed.first() {
            let message = format_args!("its what-if removed pod {odd} from no node that has it, or out of order");
            return Err(FaultKind::Malformed.because(message));
        }
        Ok(imagined)
    }

    /// One call to each filter, if they all allow that.
    fn what_if_together(&mut self, nodes: &[NodeId], imagined: &Arc<Imagined>) -> Option<Verdicts> {
        if !self.can_imagine_many() {
            return None;
        }
        let mut verdicts = VerdictsBuilder::default();
        let filter = |cycle: &mut Self, diagnosis: &mut Diagnosis| cycle.filter_nodes(nodes.to_vec(), diagnosis);
        match self.imagine_many(Arc::clone(imagined), filter)? {
            Ok(diagnosis) => {
                let mut statuses = vec![None; nodes.len()];
                for (node, rejection) in diagnosis.rejected() {
                    statuses[imagined.place(node)?] = Some(&rejection.status);
                }
                statuses.into_iter().for_each(|status| verdicts.push(status));
            }
            Err(failure) => {
                let status = error(failure);
                nodes.iter().for_each(|_| verdicts.push(Some(&status)));
            }
        }
        Some(verdicts.0)
    }

    /// The filters' verdict on a node that has these pods, in order. It goes on from `last` if that is of the same node.
    fn filter_with_only(&mut self, last: &mut Option<Hypothesis>, node: NodeId, wanted: &[PodId]) -> Answer<Status> {
        let same = last.take().filter(|last| last.difference(node).is_some());
        let mut hypothesis = same.unwrap_or_else(|| self.as_it_is(node));
        let load = self.load(node)?;
        let present = hypothesis.difference(node).map(|difference| difference.pods(load)).unwrap_or_default();

        for (count, step) in (1..).zip(moves(&present, wanted)) {
            if count % MOVES_BETWEEN_CHECKS == 0 {
                self.handle.check_deadline(Duration::ZERO)?;
            }
            if let Err(failure) = self.move_pod(&mut hypothesis, node, step) {
                return Ok(error(failure));
            }
        }
        let mut diagnosis = Diagnosis::default();
        if let Err(failure) = self.under(&mut hypothesis, |cycle| cycle.filter_nodes(vec![node], &mut diagnosis)) {
            return Ok(error(failure));
        }
        *last = Some(hypothesis);
        Ok(diagnosis.rejected().next().map_or(Code::Success.into(), |(_, rejection)| rejection.status.clone()))
    }

    /// The node's pods, in order, after a change that must make sense.
    fn pods_after(&self, node: NodeId, mut removed: Vec<PodId>, added: Vec<PodId>) -> Answer<Vec<PodId>> {
        let load = self.load(node)?;
        let absent = removed.iter().find(|&&pod| !load.contains(pod));
        let present = added.iter().find(|&&pod| load.contains(pod));
        if let Some(PodId(odd)) = absent.or(present) {
            let message =
                format_args!("its what-if removed pod {odd} from a node that lacks it, or added it to its own");
            return Err(FaultKind::Malformed.because(message));
        }
        self.handle.check_pods(&added)?;
        removed.sort_unstable();
        let staying = load.pods().iter().copied().filter(|pod| removed.binary_search(pod).is_err());
        let mut pods: Vec<_> = staying.chain(added).collect();
        pods.sort_unstable();
        pods.dedup();
        Ok(pods)
    }
}

fn error(failure: Failure) -> Status {
    Status::new(Code::Error, [failure.message])
}

/// What turns one sorted list of pods into another.
fn moves(present: &[PodId], wanted: &[PodId]) -> Vec<Move> {
    let leaving = present.iter().copied().filter(|pod| wanted.binary_search(pod).is_err());
    let coming = wanted.iter().copied().filter(|pod| present.binary_search(pod).is_err());
    leaving.map(Move::Remove).chain(coming.map(Move::Add)).collect()
}

/// Gathers verdicts node by node.
#[derive(Default)]
struct VerdictsBuilder(Verdicts);

impl VerdictsBuilder {
    /// Looking further back for an equal status would cost more than repeating it.
    const RECENT: usize = 8;

    /// `None` passes. Past 65,535 statuses, further ones read as the last.
    fn push(&mut self, status: Option<&Status>) {
        let Verdicts { nodes, statuses } = &mut self.0;
        let Some(status) = status else { return nodes.push(0) };
        let from_end = statuses.iter().rev().take(Self::RECENT).position(|known| known == status);
        if from_end.is_none() && statuses.len() < u16::MAX.into() {
            statuses.push(status.clone());
        }
        nodes.push((statuses.len() - from_end.unwrap_or(0)) as u16);
    }
}
