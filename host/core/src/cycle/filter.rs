//! Filter: which of some nodes fit.

use super::{Cycle, Promised};
use crate::caller::Call;
use crate::cluster::NodeId;
use crate::diagnosis::Diagnosis;
use crate::failure::Failure;
use crate::fault::{Answer, Fault, FaultKind};
use crate::handle::Handle;
use crate::plugin::{Instance, Plugin, Verdicts};
use crate::setup::Stage;
use crate::spec::Point;
use crate::status::{Code, Status};

const CALL: Call = Call::At(Point::Filter);

impl Cycle<'_> {
    /// The nodes that pass, in order. One with pods nominated to it must pass both with them and without: with, so
    /// that their room is kept; without, since they may never come and so cannot satisfy an affinity.
    pub(super) fn filter_nodes(
        &mut self,
        mut nodes: Vec<NodeId>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<NodeId>, Failure> {
        if self.handle.cluster().has_nominations() {
            let failed = self.filter_with_nominees(&nodes, diagnosis)?;
            nodes.retain(|node| !failed.contains(node));
        }
        self.run_filters(self.attempt.at(Point::Filter), nodes, diagnosis)
    }

    /// Each filter sees only what those before it passed, so a node's reason is that of the first to reject it.
    pub(super) fn run_filters(
        &mut self,
        stages: &[Stage],
        mut nodes: Vec<NodeId>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<NodeId>, Failure> {
        for stage in stages {
            if nodes.is_empty() || self.skipped.contains(stage) {
                continue;
            }
            let plugin = &stage.plugin;
            let ask = |cycle: &mut Self, nodes: &[NodeId]| cycle.call_filter(plugin, nodes);
            match self.reuse_or_ask(plugin, &mut plugin.kept.lock().filter, &nodes, ask)? {
                Some(verdicts) => remove_rejected(&mut nodes, plugin, &verdicts, diagnosis)?,
                None => self.skipped.insert(stage),
            }
        }
        Ok(nodes)
    }

    fn call_filter(&mut self, plugin: &Plugin, nodes: &[NodeId]) -> Promised<Verdicts> {
        let pod = self.pod();
        let ask = |instance: &mut dyn Instance, handle: &mut Handle| instance.filter(handle, pod, nodes);
        let check = |verdicts: Verdicts| {
            check_shadow_statuses(plugin, &verdicts.statuses)?;
            check_verdicts(verdicts, nodes.len())
        };
        let answer = self.consult_for_reuse(plugin, CALL, ask, check)?;
        if let Some((verdicts, promise)) = &answer {
            // An error for one node would end a what-if for them all.
            let has_error = verdicts.statuses.iter().any(|status| !status.code().is_rejection());
            self.needs_single_what_ifs |= promise.is_none() || has_error;
        }
        Ok(answer)
    }
}

fn remove_rejected(
    nodes: &mut Vec<NodeId>,
    plugin: &Plugin,
    verdicts: &Verdicts,
    diagnosis: &mut Diagnosis,
) -> Result<(), Failure> {
    if highest(verdicts) == 0 {
        return Ok(());
    }
    let is_error = |status: &&Status| !status.code().is_rejection();
    if verdicts.statuses.iter().any(|status| is_error(&status)) {
        let mut given =
            verdicts.nodes.iter().filter_map(|&verdict| verdicts.statuses.get(usize::from(verdict).checked_sub(1)?));
        if let Some(error) = given.find(is_error) {
            return Err(Failure::of_status(plugin.name(), CALL, error));
        }
    }
    diagnosis.sift(nodes, plugin.name(), &verdicts.statuses, &verdicts.nodes);
    Ok(())
}

fn highest(verdicts: &Verdicts) -> u16 {
    verdicts.nodes.iter().fold(0, |highest, &verdict| verdict.max(highest))
}

/// An error from a plugin in shadow mode ends no attempt, so only as a fault would anyone hear of it.
pub(super) fn check_shadow_statuses<'a>(plugin: &Plugin, statuses: impl IntoIterator<Item = &'a Status>) -> Answer<()> {
    if !plugin.is_shadow() {
        return Ok(());
    }
    match statuses.into_iter().find(|status| matches!(status.code(), Code::Error | Code::Wait)) {
        Some(error) => Err(Fault::refusal(error)),
        None => Ok(()),
    }
}

fn check_verdicts(verdicts: Verdicts, nodes: usize) -> Answer<Verdicts> {
    let given = verdicts.nodes.len();
    if given != nodes {
        return Err(FaultKind::Malformed.because(format_args!("it gave {given} verdicts for {nodes} nodes")));
    }
    let statuses = verdicts.statuses.len();
    let highest = highest(&verdicts);
    if usize::from(highest) > statuses {
        let message = format_args!("it gave the verdict {highest} but only {statuses} statuses");
        return Err(FaultKind::Malformed.because(message));
    }
    Ok(verdicts)
}
