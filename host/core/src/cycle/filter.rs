//! Pre-filter and filter: which nodes are looked at, and which of them fit.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Diagnosis, Failure, Rejection};
use crate::plugin::{Answer, Call, Fault, FaultKind, Instance, Plugin, Verdicts};
use crate::setup::Stage;
use crate::spec::{PerPoint, Point};
use crate::{Code, Handle, NodeId, Status};

/// How far to look for feasible nodes.
pub(crate) enum Search<'a> {
    /// Until enough are found, from a start that moves on, so that every node has its turn.
    Enough(&'a mut Sweep),
    /// At every node.
    Thorough,
}

/// What one search leaves for the next.
#[derive(Default)]
pub(crate) struct Sweep {
    /// Where in the order of nodes to begin.
    start: usize,
    /// How many nodes it examined.
    examined: usize,
}

/// What pre-filter leaves of the cluster.
pub(super) enum Scope {
    Everything,
    Only(Vec<NodeId>),
    Nothing,
}

/// How many feasible nodes are enough. `percentage` is 0 for one that shrinks as the cluster grows.
fn enough(percentage: u8, nodes: usize) -> usize {
    const FEWEST: usize = 100;
    let percentage = if percentage == 0 { 50_usize.saturating_sub(nodes / 125).max(5) } else { percentage.into() };
    (nodes * percentage / 100).max(FEWEST).min(nodes)
}

/// How many more nodes to filter. A further batch costs as much as some hundred nodes, so it aims a little over.
fn batch_size(wanted: usize, found: usize, examined: usize, examined_before: usize) -> usize {
    let nodes = match examined {
        // The last pod is a guide to this one, though it may have been far harder to place.
        0 => examined_before.clamp(wanted, wanted.saturating_mul(3) / 2),
        _ => (wanted - found).saturating_mul(examined) / found.max(1),
    };
    nodes.saturating_add(nodes / 8 + 8)
}

impl Handle {
    pub(super) fn find_feasible(
        &mut self,
        search: Search<'_>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<NodeId>, Failure> {
        let profile = self.profile();
        let all = Arc::clone(self.cluster.nodes.order());
        let scope = self.timed(Point::PreFilter, |handle| handle.pre_filter(&profile.stages, diagnosis))?;
        let candidates = match &scope {
            Scope::Everything => &*all,
            Scope::Only(nodes) => nodes,
            Scope::Nothing => return Ok(Vec::new()),
        };
        let Search::Enough(sweep) = search else {
            let feasible = self.filter_nodes(candidates.to_vec(), diagnosis)?;
            return self.filter_with_extenders(feasible, diagnosis);
        };

        if let Ok(Some(nominated)) = self.nomination(self.pod_id()) {
            let feasible = self.filter_nodes(vec![nominated], diagnosis)?;
            if let feasible @ [_] = &*self.filter_with_extenders(feasible, diagnosis)? {
                return Ok(feasible.to_vec());
            }
        }

        let has_a_say = |role: &crate::extender::Role| role.filters || role.weight.is_some();
        let any_will_do =
            profile.stages[Point::Score].is_empty() && !self.setup.extenders.iter().any(|it| has_a_say(it.role()));
        let wanted = if any_will_do { 1 } else { enough(profile.percentage_of_nodes_to_score, candidates.len()) };
        let (feasible, examined) =
            self.timed(Point::Filter, |handle| handle.filter_until(candidates, sweep, wanted, diagnosis))?;
        *sweep = Sweep { start: (sweep.start + examined) % all.len(), examined };
        self.filter_with_extenders(feasible, diagnosis)
    }

    /// The first `wanted` nodes that pass, going round the nodes, and how many nodes lie up to the last of them.
    fn filter_until(
        &mut self,
        nodes: &[NodeId],
        sweep: &Sweep,
        wanted: usize,
        diagnosis: &mut Diagnosis,
    ) -> Result<(Vec<NodeId>, usize), Failure> {
        let (before, after) = nodes.split_at(sweep.start.checked_rem(nodes.len()).unwrap_or(0));
        let stretch = |from: usize, to: usize| {
            let split = after.len();
            [&after[from.min(split)..to.min(split)], &before[from.saturating_sub(split)..to.saturating_sub(split)]]
                .concat()
        };
        let (mut feasible, mut examined) = (Vec::new(), 0);
        while examined < nodes.len() {
            let end =
                examined.saturating_add(batch_size(wanted, feasible.len(), examined, sweep.examined)).min(nodes.len());
            feasible.extend(self.filter_nodes(stretch(examined, end), diagnosis)?);
            if let Some(&last) = feasible.get(wanted - 1) {
                feasible.truncate(wanted);
                let beyond_cut = stretch(examined, end).iter().rev().take_while(|&&node| node != last).count();
                return Ok((feasible, end - beyond_cut));
            }
            examined = end;
        }
        Ok((feasible, examined))
    }

    pub(super) fn pre_filter(
        &mut self,
        stages: &PerPoint<Vec<Stage>>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Scope, Failure> {
        const CALL: Call = Call::At(Point::PreFilter);
        let (pod, mut refused) = (self.pod_id(), false);
        let (mut names, mut narrowers) = (None::<BTreeSet<String>>, Vec::new());
        for stage in &stages[Point::PreFilter] {
            let ask = |instance: &mut dyn Instance, handle: &mut Self| instance.pre_filter(handle, pod);
            let check = |answer: (Status, _)| check_shadow(&stage.plugin, [&answer.0]).map(|()| answer);
            let answer = self.consult(&stage.plugin, CALL, ask, check)?;
            let Some((status, only)) = answer.filter(|(status, _)| status.code() != Code::Skip) else {
                self.attempt_mut().skipped.insert(stage);
                continue;
            };
            match (status.code(), only) {
                (Code::Success, None) => {}
                (Code::Success, Some(only)) => {
                    let is_left = |name: &String| names.as_ref().is_none_or(|names| names.contains(name));
                    let left: BTreeSet<_> = only.into_iter().filter(is_left).collect();
                    narrowers.push(Arc::clone(stage.plugin.name()));
                    if names.insert(left).is_empty() {
                        break;
                    }
                }
                (code, _) if code.is_rejection() => {
                    diagnosis.reject_pod(Rejection { plugin: Arc::clone(stage.plugin.name()), status });
                    refused = true;
                    // Preemption may help with a plain rejection, and then needs the other plugins' state.
                    if code != Code::Unschedulable {
                        break;
                    }
                }
                _ => return Err(Failure::of_status(&stage.plugin, CALL, &status)),
            }
        }
        Ok(match names {
            _ if refused => Scope::Nothing,
            Some(names) => self.narrow(&names, narrowers, diagnosis),
            None => Scope::Everything,
        })
    }

    fn narrow(&self, names: &BTreeSet<String>, mut plugins: Vec<Arc<str>>, diagnosis: &mut Diagnosis) -> Scope {
        plugins.sort_unstable();
        let list = plugins.join(" ");
        let reason = match (names.is_empty(), plugins.len()) {
            (false, _) => format!("node(s) didn't satisfy plugin(s) [{list}]"),
            (true, 1) => format!("node(s) didn't satisfy plugin {list}"),
            (true, _) => format!("node(s) didn't satisfy plugin(s) [{list}] simultaneously"),
        };
        diagnosis.narrowed_by(plugins, Status::new(Code::UnschedulableAndUnresolvable, [reason]));
        if names.is_empty() {
            diagnosis.make_outright();
            return Scope::Nothing;
        }
        Scope::Only(names.iter().filter_map(|name| self.find_node(name)).collect())
    }

    /// The nodes that pass, in order. One with pods nominated to it must pass both with them and without: with, so
    /// that their room is kept; without, since they may never come and so cannot satisfy an affinity.
    pub(super) fn filter_nodes(
        &mut self,
        mut nodes: Vec<NodeId>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<NodeId>, Failure> {
        let profile = self.profile();
        let mut failed = Vec::new();
        for node in self.contested(&nodes) {
            if let Some(rejection) = self.filter_with_nominees(node)? {
                diagnosis.reject_one(node, rejection);
                failed.push(node);
            }
        }
        if !failed.is_empty() {
            failed.sort_unstable();
            nodes.retain(|node| failed.binary_search(node).is_err());
        }
        self.run_filters(&profile.stages[Point::Filter], nodes, diagnosis)
    }

    /// Those of the nodes that may have nominees.
    fn contested(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        if nodes.len() == 1 {
            return nodes.to_vec();
        }
        let mut nominated: Vec<_> = self.cluster.nominated_nodes().collect();
        if !nominated.is_empty() {
            nominated.sort_unstable();
            nominated = nodes.iter().copied().filter(|node| nominated.binary_search(node).is_ok()).collect();
        }
        nominated
    }

    /// Each filter sees only what those before it passed, so a node's reason is that of the first to reject it.
    pub(super) fn run_filters(
        &mut self,
        stages: &[Stage],
        mut nodes: Vec<NodeId>,
        diagnosis: &mut Diagnosis,
    ) -> Result<Vec<NodeId>, Failure> {
        const CALL: Call = Call::At(Point::Filter);
        let (pod, skipped) = (self.pod_id(), self.attempt().skipped);
        for stage in stages.iter().filter(|stage| !skipped.contains(stage)) {
            if nodes.is_empty() {
                break;
            }
            let ask = |instance: &mut dyn Instance, handle: &mut Self| instance.filter(handle, pod, &nodes);
            let check = |verdicts: Verdicts| {
                check_shadow(&stage.plugin, &verdicts.statuses).and_then(|()| check(verdicts, nodes.len()))
            };
            let Some(answer) = self.consult(&stage.plugin, CALL, ask, check)? else {
                self.attempt_mut().skipped.insert(stage);
                continue;
            };
            let Some(Verdicts { nodes: verdicts, statuses }) = answer else { continue };
            let mut places = vec![None; statuses.len()];
            let mut kept = 0;
            for (index, verdict) in verdicts.into_iter().enumerate() {
                let node = nodes[index];
                let Some(verdict) = usize::from(verdict).checked_sub(1) else {
                    nodes[kept] = node;
                    kept += 1;
                    continue;
                };
                let status = &statuses[verdict];
                if !status.code().is_rejection() {
                    return Err(Failure::of_status(&stage.plugin, CALL, status));
                }
                let rejection = || Rejection { plugin: Arc::clone(stage.plugin.name()), status: status.clone() };
                let place = *places[verdict].get_or_insert_with(|| diagnosis.add(rejection()));
                diagnosis.reject(node, place);
            }
            nodes.truncate(kept);
        }
        Ok(nodes)
    }
}

/// An error from a plugin in shadow mode ends no attempt, so only as a fault would anyone hear of it.
fn check_shadow<'a>(plugin: &Plugin, statuses: impl IntoIterator<Item = &'a Status>) -> Answer<()> {
    let is_error = |status: &&Status| matches!(status.code(), Code::Error | Code::Wait);
    match plugin.is_shadow().then(|| statuses.into_iter().find(is_error)).flatten() {
        Some(odd) => Err(Fault::refusal(odd)),
        None => Ok(()),
    }
}

/// `None` if every node passes.
fn check(verdicts: Verdicts, nodes: usize) -> Answer<Option<Verdicts>> {
    let (given, statuses) = (verdicts.nodes.len(), verdicts.statuses.len());
    let highest = verdicts.nodes.iter().fold(0, |highest, &verdict| verdict.max(highest));
    if given != nodes {
        Err(FaultKind::Malformed.because(format_args!("it gave {given} verdicts for {nodes} nodes")))
    } else if usize::from(highest) > statuses {
        Err(FaultKind::Malformed.because(format_args!("it gave the verdict {highest} but only {statuses} statuses")))
    } else {
        Ok((highest > 0).then_some(verdicts))
    }
}

#[cfg(test)]
mod tests {
    use super::enough;

    #[test]
    fn enough_nodes_are_as_many_as_upstream_wants() {
        for (percentage, nodes, expected) in [
            (0, 99, 99),
            (10, 50, 50),
            (0, 200, 100),
            (0, 1000, 420),
            (0, 5000, 500),
            (0, 50_000, 2500),
            (40, 1000, 400),
            (100, 777, 777),
        ] {
            assert_eq!(enough(percentage, nodes), expected, "{percentage}% of {nodes}");
        }
    }
}
