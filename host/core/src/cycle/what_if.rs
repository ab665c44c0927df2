//! Filtering a node as it is not: with its nominees on it, or without some of its pods.

use super::{Diagnosis, Failure, Rejection};
use crate::cluster::Load;
use crate::handle::CycleState;
use crate::plugin::{Answer, Call, FaultKind, Instance};
use crate::spec::Point;
use crate::{Code, Handle, NodeId, PodId, Status};

/// The last what-if, from which the next one for the same node goes on.
pub(crate) struct Trial {
    imagined: (NodeId, Load),
    state: CycleState,
}

#[derive(Clone, Copy)]
enum Move {
    On,
    Off,
}

impl Handle {
    /// A what-if: the filters' verdict on a node without the pods `removed` and with the pods `added`.
    pub(crate) fn try_node(&mut self, node: NodeId, removed: Vec<PodId>, added: Vec<PodId>) -> Answer<Status> {
        let wanted = self.pods_after(node, removed, added)?;
        let Trial { imagined, state } = match self.trial.take().filter(|trial| trial.imagined.0 == node) {
            Some(trial) => trial,
            None => Trial { imagined: (node, self.load(node)?.clone()), state: self.attempt().state.clone() },
        };
        let present = imagined.1.pods();
        let leaving = present.iter().filter(|pod| wanted.binary_search(pod).is_err()).map(|&pod| (pod, Move::Off));
        let coming = wanted.iter().filter(|pod| present.binary_search(pod).is_err()).map(|&pod| (pod, Move::On));
        let moves: Vec<_> = leaving.chain(coming).collect();

        let (trial, verdict) = self.imagining(imagined, state, |handle| {
            moves.into_iter().try_for_each(|(pod, direction)| handle.imagine(pod, direction))?;
            let mut diagnosis = Diagnosis::default();
            handle.filter_nodes(vec![node], &mut diagnosis)?;
            Ok(diagnosis.into_first())
        });
        self.trial = verdict.is_ok().then_some(trial);
        Ok(match verdict {
            Ok(rejection) => rejection.map_or(Status::SUCCESS, |rejection| rejection.status),
            Err(Failure { message, .. }) => Status::new(Code::Error, [message]),
        })
    }

    /// The node's pods, in order, after a change that must make sense.
    fn pods_after(&self, node: NodeId, mut removed: Vec<PodId>, added: Vec<PodId>) -> Answer<Vec<PodId>> {
        let present = self.load(node)?.pods();
        let is_on = |pod: &PodId| present.binary_search(pod).is_ok();
        if let Some(PodId(odd)) = removed.iter().find(|pod| !is_on(pod)).or_else(|| added.iter().find(|pod| is_on(pod)))
        {
            let message =
                format_args!("its what-if removed pod {odd} from a node that lacks it, or added it to its own");
            return Err(FaultKind::Malformed.because(message));
        }
        added.iter().try_for_each(|&pod| self.pod(pod).map(drop))?;
        removed.sort_unstable();
        let mut pods: Vec<_> =
            present.iter().copied().filter(|pod| removed.binary_search(pod).is_err()).chain(added).collect();
        pods.sort_unstable();
        pods.dedup();
        Ok(pods)
    }

    /// Filters a node with the pods nominated to it that are at least as important as this one. `None` if it passes,
    /// or has none.
    pub(super) fn filter_with_nominees(&mut self, node: NodeId) -> Result<Option<Rejection>, Failure> {
        let (Ok(object), Ok(load), attempt) = (self.node(node), self.load(node), self.attempt()) else {
            return Ok(None);
        };
        let outranks = |&id: &PodId| self.cluster.pod(id).is_some_and(|pod| pod.priority() >= attempt.pod.priority());
        let is_other = |id: &PodId| *id != attempt.id && !load.pods().contains(id);
        let nominees: Vec<_> = self.cluster.nominees(object.name()).filter(is_other).filter(outranks).collect();
        if nominees.is_empty() {
            return Ok(None);
        }
        let (imagined, state, profile) = ((node, load.clone()), attempt.state.clone(), self.profile());
        let (_, verdict) = self.imagining(imagined, state, |handle| {
            nominees.into_iter().try_for_each(|pod| handle.imagine(pod, Move::On))?;
            let mut diagnosis = Diagnosis::default();
            handle.run_filters(&profile.stages[Point::Filter], vec![node], &mut diagnosis)?;
            Ok(diagnosis.into_first())
        });
        verdict
    }

    /// Runs `work` with plugins seeing this node and this state, and then puts back what they saw before.
    fn imagining<T>(
        &mut self,
        imagined: (NodeId, Load),
        state: CycleState,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (Trial, T) {
        let outer_node = self.imagined.replace(imagined);
        let outer_state = std::mem::replace(&mut self.attempt_mut().state, state);
        let result = work(self);
        let imagined = std::mem::replace(&mut self.imagined, outer_node).unwrap_or_default();
        (Trial { imagined, state: std::mem::replace(&mut self.attempt_mut().state, outer_state) }, result)
    }

    /// Moves a pod on or off the imagined node, and tells the plugins whose pre-filter did not skip.
    fn imagine(&mut self, other: PodId, direction: Move) -> Result<(), Failure> {
        let (Ok(object), Some((node, load))) = (self.pod(other).cloned(), &mut self.imagined) else { return Ok(()) };
        match direction {
            Move::On => load.add(other, &object),
            Move::Off => load.remove(other, &object),
        }
        let (node, pod, profile, skipped) = (*node, self.pod_id(), self.profile(), self.attempt().skipped);
        for stage in &profile.stages[Point::PreFilter] {
            if skipped.contains(stage) || !stage.plugin.exports().extensions {
                continue;
            }
            let ask = |instance: &mut dyn Instance, handle: &mut Self| match direction {
                Move::On => instance.add_pod(handle, pod, other, node),
                Move::Off => instance.remove_pod(handle, pod, other, node),
            };
            match self.consult(&stage.plugin, Call::Adjust, ask, Ok)? {
                Some(status) if status.code() == Code::Success => {}
                Some(status) => return Err(Failure::of_status(&stage.plugin, Call::Adjust, &status)),
                None => self.attempt_mut().skipped.insert(stage),
            }
        }
        Ok(())
    }
}
