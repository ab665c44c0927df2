//! Pre-score and score: ranking the feasible nodes.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::Failure;
use crate::chance::{fingerprint, mix};
use crate::plugin::{Answer, Call, Fault, FaultKind, Instance, Plugin};
use crate::setup::{PluginSet, Stage};
use crate::spec::{PerPoint, Point};
use crate::{Code, Handle, NodeId, Status};

pub(super) const MAX_SCORE: i64 = 100;

/// Starting a thread costs some tens of microseconds, so only a scorer that takes several times that gains by one.
const WORTH_A_THREAD: Duration = Duration::from_micros(300);

/// One scorer's opinion of each feasible node.
#[derive(Clone, Debug)]
pub(crate) struct Opinion {
    pub scorer: Arc<str>,
    pub weight: i64,
    pub scores: Vec<i64>,
}

/// The scores of the feasible nodes, in their order.
#[derive(Clone, Debug)]
pub(crate) struct Scores {
    opinions: Vec<Opinion>,
    totals: Vec<i64>,
}

/// A feasible node with its weighted scores.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScoredNode {
    /// Its name.
    pub name: Arc<str>,
    /// By plugin or extender, for those that had an opinion.
    pub scores: Vec<(Arc<str>, i64)>,
    /// Their sum.
    pub total: i64,
}

impl Scores {
    pub(super) fn new(nodes: usize) -> Self {
        Self { opinions: Vec::new(), totals: vec![0; nodes] }
    }

    pub(super) fn add(&mut self, opinion: Opinion) {
        for (total, score) in self.totals.iter_mut().zip(&opinion.scores) {
            // Weights fit 31 bits, and even an extender's scores 24, so nothing here can overflow.
            *total += score * opinion.weight;
        }
        self.opinions.push(opinion);
    }

    /// The place of the best node. Among equals, chance decides by the names of the pod and the node.
    pub(super) fn best(&self, handle: &Handle, nodes: &[NodeId]) -> usize {
        self.best_among(handle, nodes, 0..nodes.len()).unwrap_or_default()
    }

    pub(super) fn best_among(
        &self,
        handle: &Handle,
        nodes: &[NodeId],
        places: impl Iterator<Item = usize> + Clone,
    ) -> Option<usize> {
        let (top, luck) = (places.clone().map(|place| self.totals[place]).max()?, handle.luck());
        places.filter(|&place| self.totals[place] == top).max_by_key(|&place| luck(nodes[place]))
    }

    /// The best `count` nodes, the chosen one first.
    pub(crate) fn ranking(&self, handle: &Handle, nodes: &[NodeId], chosen: NodeId, count: usize) -> Vec<ScoredNode> {
        let luck = handle.luck();
        let rank = |&place: &usize| Reverse((nodes[place] == chosen, self.totals[place], luck(nodes[place])));
        let mut ranks: Vec<_> = (0..nodes.len()).map(|place| (rank(&place), place)).collect();
        if count < ranks.len() {
            ranks.select_nth_unstable(count);
            ranks.truncate(count);
        }
        ranks.sort_unstable();
        let describe = |(_, place): (_, usize)| ScoredNode {
            name: handle.node_name(nodes[place]),
            scores: self.opinions.iter().map(|it| (Arc::clone(&it.scorer), it.scores[place] * it.weight)).collect(),
            total: self.totals[place],
        };
        ranks.into_iter().map(describe).collect()
    }
}

impl Handle {
    fn luck(&self) -> impl Fn(NodeId) -> u64 {
        let seed = mix(self.seed, fingerprint(self.attempt().pod.key()));
        move |node| mix(seed, self.cluster.nodes.fingerprint(node))
    }

    pub(super) fn score(&mut self, nodes: &[NodeId]) -> Result<Scores, Failure> {
        let profile = self.profile();
        let skipped = self.timed(Point::PreScore, |handle| handle.pre_score(&profile.stages, nodes))?;
        let stages: Vec<_> = profile.stages[Point::Score].iter().filter(|stage| !skipped.contains(stage)).collect();
        let mut scores = Scores::new(nodes.len());
        self.timed(Point::Score, |handle| handle.opinions(&stages, nodes))?.into_iter().for_each(|it| scores.add(it));
        self.score_with_extenders(nodes, &mut scores);
        Ok(scores)
    }

    /// Returns the plugins whose score is to be skipped.
    pub(super) fn pre_score(&mut self, stages: &PerPoint<Vec<Stage>>, nodes: &[NodeId]) -> Result<PluginSet, Failure> {
        const CALL: Call = Call::At(Point::PreScore);
        let (pod, mut skipped) = (self.pod_id(), PluginSet::default());
        for stage in &stages[Point::PreScore] {
            let ask = |instance: &mut dyn Instance, handle: &mut Self| instance.pre_score(handle, pod, nodes);
            match self.consult(&stage.plugin, CALL, ask, |status| check_status(&stage.plugin, status))? {
                Some(status) if status.code() == Code::Success => {}
                Some(status) if status.code() != Code::Skip => {
                    return Err(Failure::of_status(&stage.plugin, CALL, &status));
                }
                _ => skipped.insert(stage),
            }
        }
        Ok(skipped)
    }

    /// Slow scorers each get a thread, up to `parallelism`, except the first: this thread takes that, and the rest.
    fn opinions(&mut self, stages: &[&Stage], nodes: &[NodeId]) -> Result<Vec<Opinion>, Failure> {
        let is_slow = |stage: &Stage| stage.plugin.lineage.mean_time(Call::At(Point::Score)) > WORTH_A_THREAD;
        let slow = (0..stages.len()).filter(|&place| is_slow(stages[place]));
        let apart: Vec<_> = slow.take(self.setup.parallelism).skip(1).collect();
        if apart.is_empty() {
            return stages.iter().filter_map(|stage| self.opinion(stage, nodes).transpose()).collect();
        }
        std::thread::scope(|scope| {
            // A scorer that the system has no thread for is asked here, with the rest.
            let spawn = |&place: &usize| {
                let mut fork = self.fork();
                let ask = move || (fork.opinion(stages[place], nodes), fork);
                Some((place, std::thread::Builder::new().spawn_scoped(scope, ask).ok()?))
            };
            let threads: Vec<_> = apart.iter().filter_map(spawn).collect();
            let is_apart = |place| threads.iter().any(|&(apart, _)| apart == place);
            let own = |place| if is_apart(place) { Ok(None) } else { self.opinion(stages[place], nodes) };
            let mut opinions: Vec<_> = (0..stages.len()).map(own).collect();
            for (place, thread) in threads {
                let (opinion, fork) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                self.join(fork, &stages[place].plugin);
                opinions[place] = opinion;
            }
            opinions.into_iter().filter_map(Result::transpose).collect()
        })
    }

    pub(super) fn opinion(&mut self, stage: &Stage, nodes: &[NodeId]) -> Result<Option<Opinion>, Failure> {
        const CALL: Call = Call::At(Point::Score);
        let (pod, Stage { plugin, weight, .. }) = (self.pod_id(), stage);
        let check = |answer: Result<Vec<i64>, Status>, is_final| match answer {
            Ok(scores) => check_scores(scores, nodes.len(), is_final).map(Ok),
            Err(status) => check_status(plugin, status).map(Err),
        };
        let ask = |instance: &mut dyn Instance, handle: &mut Self| instance.score(handle, pod, nodes);
        let mut answer = self.consult(plugin, CALL, ask, |answer| check(answer, !plugin.exports().normalizes))?;
        if let (Some(Ok(raw)), true) = (&answer, plugin.exports().normalizes) {
            let ask =
                |instance: &mut dyn Instance, handle: &mut Self| instance.normalize_score(handle, pod, nodes, raw);
            answer = self.consult(plugin, CALL, ask, |answer| check(answer, true))?;
        }
        match answer {
            Some(Ok(scores)) => Ok(Some(Opinion { scorer: Arc::clone(plugin.name()), weight: *weight, scores })),
            Some(Err(status)) if !matches!(status.code(), Code::Skip | Code::Success) => {
                Err(Failure::of_status(plugin, CALL, &status))
            }
            _ => Ok(None),
        }
    }
}

/// A plugin whose faults are ignored must not be able to end the attempt with a status either.
fn check_status(plugin: &Plugin, status: Status) -> Answer<Status> {
    if plugin.is_dispensable() && !matches!(status.code(), Code::Success | Code::Skip) {
        return Err(Fault::refusal(&status));
    }
    Ok(status)
}

fn check_scores(scores: Vec<i64>, nodes: usize, is_final: bool) -> Answer<Vec<i64>> {
    if scores.len() != nodes {
        return Err(FaultKind::Malformed.because(format_args!("it gave {} scores for {nodes} nodes", scores.len())));
    }
    // The sign bit is set by any score below 0 or above the maximum. Without an early exit, the loop is vectorised.
    let signs = scores.iter().fold(0, |signs, &score| signs | score | MAX_SCORE.wrapping_sub(score));
    if is_final && signs < 0 {
        let odd = scores.iter().find(|score| !(0..=MAX_SCORE).contains(score)).unwrap_or(&0);
        return Err(FaultKind::Malformed.because(format_args!("it gave the score {odd}, outside 0 to {MAX_SCORE}")));
    }
    Ok(scores)
}
