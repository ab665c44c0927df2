//! Plugins in shadow mode. Each is asked alone, after the choice is made, about the nodes that were feasible.

use std::sync::Arc;

use super::filter::Scope;
use super::{Diagnosis, Failure, Scores};
use crate::setup::Stage;
use crate::spec::{PerPoint, Point};
use crate::{Handle, NodeId, Status};

/// What a plugin in shadow mode would have done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShadowOpinion {
    /// The plugin.
    pub plugin: Arc<str>,
    /// The node that would have been chosen, if any would.
    pub choice: Option<Arc<str>>,
    /// Whether that is not the one that was.
    pub would_change: bool,
    /// Its weighted score for each node that it passed, if it gave any.
    pub(crate) scores: Vec<(NodeId, i64)>,
    /// The nodes that it rejected.
    pub(crate) rejected: Vec<(NodeId, Status)>,
}

impl Handle {
    pub(super) fn ask_shadows(
        &mut self,
        feasible: &[NodeId],
        scores: Option<&Scores>,
        chosen: NodeId,
    ) -> Vec<ShadowOpinion> {
        if self.attempt().profile.shadows.is_empty() {
            return Vec::new();
        }
        let profile = self.profile();
        let ask = |stages: &PerPoint<Vec<Stage>>| {
            let plugin = &stages.iter().find_map(|(_, stages)| stages.first())?.plugin;
            let faults = || plugin.usage().faults.iter().map(|&(_, count)| count).sum::<u64>();
            let (faults_before, was_out) = (faults(), plugin.is_out_of_service());
            let opinion = self.ask_shadow(plugin.name(), stages, feasible, scores, chosen).ok()?;
            if was_out || faults() != faults_before {
                return None;
            }
            let own_score = opinion.scores.iter().find(|&&(node, _)| node == chosen).map_or(0, |&(_, score)| score);
            let weight = stages[Point::Score].first().map_or(1, |stage| stage.weight);
            plugin.lineage.count_shadow(opinion.would_change, own_score / weight.max(1));
            Some(opinion)
        };
        profile.shadows.iter().filter_map(ask).collect()
    }

    fn ask_shadow(
        &mut self,
        plugin: &Arc<str>,
        stages: &PerPoint<Vec<Stage>>,
        feasible: &[NodeId],
        scores: Option<&Scores>,
        chosen: NodeId,
    ) -> Result<ShadowOpinion, Failure> {
        let mut diagnosis = Diagnosis::default();
        let in_scope = match self.pre_filter(stages, &mut diagnosis)? {
            Scope::Everything => feasible.to_vec(),
            Scope::Only(mut nodes) => {
                nodes.sort_unstable();
                feasible.iter().copied().filter(|node| nodes.binary_search(node).is_ok()).collect()
            }
            Scope::Nothing => Vec::new(),
        };
        let passed = self.run_filters(&stages[Point::Filter], in_scope, &mut diagnosis)?;
        diagnosis.index(self.cluster.nodes.span());

        // What passed is in the order of `feasible`, so one walk finds the places.
        let mut remaining = passed.iter().peekable();
        let (places, failed): (Vec<_>, Vec<_>) =
            (0..feasible.len()).partition(|&place| remaining.next_if_eq(&&feasible[place]).is_some());
        let rejection = |place: usize| Some((feasible[place], diagnosis.of(feasible[place])?.status.clone()));
        let rejected = failed.into_iter().filter_map(rejection).collect();

        let (mut together, mut own) = (scores.cloned().unwrap_or_else(|| Scores::new(feasible.len())), Vec::new());
        if let ([stage], [_, _, ..]) = (&*stages[Point::Score], &*passed)
            && !self.pre_score(stages, &passed)?.contains(stage)
            && let Some(mut opinion) = self.opinion(stage, &passed)?
        {
            own = passed.iter().copied().zip(opinion.scores.iter().map(|score| score * stage.weight)).collect();
            let given = std::mem::replace(&mut opinion.scores, vec![0; feasible.len()]);
            places.iter().zip(given).for_each(|(&place, score)| opinion.scores[place] = score);
            together.add(opinion);
        }
        let choice = together.best_among(self, feasible, places.into_iter()).map(|place| feasible[place]);
        Ok(ShadowOpinion {
            plugin: Arc::clone(plugin),
            choice: choice.map(|node| self.node_name(node)),
            would_change: choice != Some(chosen),
            scores: own,
            rejected,
        })
    }
}
