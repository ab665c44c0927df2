//! Judging one pod without scheduling it.

use std::sync::Arc;

use foldhash::HashMap;

use super::Scheduler;
use crate::cycle::{Finding, Search, ShadowOpinion};
use crate::effect::{Decision, Verdict};
use crate::handle::{Attempt, Request};
use crate::plugin::Staged;
use crate::{Handle, NodeId, Status};

/// What every plugin makes of one pod on every node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What would be decided.
    pub decision: Decision,
    /// The feasible nodes, best first, and then the others. Empty if the pod is gated or a plugin failed.
    pub nodes: Vec<NodeReport>,
    /// What the plugins in shadow mode would have done.
    pub shadows: Vec<ShadowOpinion>,
}

/// One node of an [`Explanation`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeReport {
    /// Its name.
    pub name: Arc<str>,
    /// The plugin that ruled it out, and how. The name is empty for an extender or a pre-filter's subset.
    pub rejection: Option<(Arc<str>, Status)>,
    /// Its weighted scores. A plugin that skipped has none, and so has a node that is the only feasible one.
    pub scores: Vec<(Arc<str>, i64)>,
    /// Their sum.
    pub total: i64,
    /// The weighted scores that plugins in shadow mode gave it.
    pub shadow_scores: Vec<(Arc<str>, i64)>,
    /// The plugins in shadow mode that would have ruled it out.
    pub shadow_rejections: Vec<(Arc<str>, Status)>,
}

impl Scheduler {
    /// Judges a pending pod alone, against every node. Nothing that plugins write or ask for meanwhile takes effect.
    /// `None` if there is no such pod, or no profile for it.
    pub fn explain(&mut self, key: &str) -> Option<Explanation> {
        self.tend();
        let attempt = self.attempt_for(self.handle.find_pod(key)?)?;
        let stage = |staged: fn() -> Option<Staged>| {
            attempt.profile.plugins().iter().for_each(|it| *it.staged.lock() = staged())
        };
        stage(|| Some(Staged::default()));
        let explanation = self.judge(attempt.clone());
        stage(|| None);
        self.handle.take_requests();
        self.note_outages();
        Some(explanation)
    }

    fn judge(&mut self, attempt: Attempt) -> Explanation {
        let (id, pod) = (attempt.id, Arc::clone(&attempt.pod));
        if let Some(gate) = self.pre_enqueue(&attempt.profile, id) {
            return Explanation {
                decision: Decision::new(pod, Verdict::Gated, gate.message),
                nodes: Vec::new(),
                shadows: Vec::new(),
            };
        }
        let may_preempt = self.options.post_filter;
        let (_, (nodes, Finding { choice, shadows, .. })) = self.handle.within(attempt, |handle| {
            let mut finding = handle.choose_node(Search::Thorough, may_preempt);
            (handle.report_nodes(&mut finding), finding)
        });
        let mut decision = match choice {
            Ok(node) => Decision {
                node: Some(self.handle.node_name(node)),
                ..Decision::new(pod, Verdict::Scheduled, String::new())
            },
            Err(failure) if failure.is_error() => Decision::new(pod, Verdict::Error, failure.message),
            Err(failure) => {
                let nominated_node = self.handle.cluster.entry(id).and_then(|entry| entry.nomination.clone());
                Decision { nominated_node, ..Decision::new(pod, Verdict::Unschedulable, failure.message) }
            }
        };
        for (_, request) in self.handle.take_requests() {
            match request {
                Request::Nominate(nominee, node) if nominee == id => decision.nominated_node = node,
                request => decision.victims.extend(request.victim()),
            }
        }
        Explanation { decision, nodes, shadows }
    }
}

impl Handle {
    fn report_nodes(&self, finding: &mut Finding) -> Vec<NodeReport> {
        let Finding { choice, feasible, diagnosis, scores, shadows } = finding;
        let named = |node: NodeId| NodeReport { name: self.node_name(node), ..NodeReport::default() };
        let mut reports: Vec<_> = match (choice, scores) {
            (Err(failure), _) if failure.is_error() => return Vec::new(),
            (Ok(chosen), Some(scores)) => {
                let ranking = scores.ranking(self, feasible, *chosen, usize::MAX).into_iter();
                ranking
                    .map(|it| NodeReport { name: it.name, scores: it.scores, total: it.total, ..NodeReport::default() })
                    .collect()
            }
            _ => feasible.iter().copied().map(named).collect(),
        };
        let places: HashMap<_, _> =
            reports.iter().enumerate().filter_map(|(place, it)| Some((self.find_node(&it.name)?, place))).collect();
        for shadow in shadows.iter() {
            for (node, score) in &shadow.scores {
                reports[places[node]].shadow_scores.push((Arc::clone(&shadow.plugin), *score));
            }
            for (node, status) in &shadow.rejected {
                reports[places[node]].shadow_rejections.push((Arc::clone(&shadow.plugin), status.clone()));
            }
        }
        diagnosis.index(self.cluster.nodes.span());
        reports.extend(self.all_nodes().iter().filter(|node| !places.contains_key(node)).map(|&node| NodeReport {
            rejection: diagnosis.of(node).map(|rejection| (Arc::clone(&rejection.plugin), rejection.status.clone())),
            ..named(node)
        }));
        reports
    }
}
