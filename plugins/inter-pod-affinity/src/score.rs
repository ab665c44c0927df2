//! Preferred terms, both the pod's own and those of running pods, whose required affinity draws it too.

use wasched_sdk::census::DomainCounts;
use wasched_sdk::prelude::*;

use crate::InterPodAffinity;
use crate::term::Force;

/// Pods that draw the pod to their domains, each with this weight, or push it away.
const PULLS: Key<Vec<(i64, DomainCounts)>> = Key::new("pulls");

impl InterPodAffinity {
    fn pulls(&mut self, pod: Pod) -> Result<Vec<(i64, DomainCounts)>> {
        let mut pulls = Vec::new();
        for term in self.reader.of(pod)?.iter() {
            let Force::Prefers(weight) = term.force else { continue };
            let selected = self.census.tally(&self.namespaces.resolve([term]));
            pulls.push((weight, selected.by(&self.topologies.of_label(&term.key))));
        }
        if pulls.is_empty() && self.ignores_residents {
            return Ok(pulls);
        }
        pulls.retain(|(_, counts)| counts.total() > 0);

        let hard_weight = self.hard_weight;
        let weight = |force| match force {
            Force::Prefers(weight) => weight,
            Force::Requires => hard_weight,
            Force::Forbids => 0,
        };
        let theirs = self.terms_about(pod, |force| weight(force) != 0);
        pulls.extend(theirs.into_iter().map(|(term, holders)| (weight(term.force), holders)));
        Ok(pulls)
    }
}

impl PreScore for InterPodAffinity {
    fn pre_score(&mut self, cycle: &mut Cycle, pod: Pod, _nodes: &Nodes) -> Result<Scoring> {
        let pulls = self.pulls(pod)?;
        if pulls.is_empty() {
            return Ok(Scoring::Skip);
        }
        cycle.remember(PULLS, pulls);
        Ok(Scoring::Run)
    }
}

impl Score for InterPodAffinity {
    fn score(&mut self, cycle: &mut Cycle, pod: Pod, nodes: &Nodes) -> Result<Vec<i64>> {
        let mut scores = vec![0_i64; nodes.len()];
        for (weight, counts) in cycle.recall(PULLS, || self.pulls(pod))?.iter() {
            for (score, node) in scores.iter_mut().zip(nodes.iter()) {
                *score = score.saturating_add(weight * i64::from(counts.around(node).unwrap_or(0)));
            }
        }
        stretch(&mut scores);
        Ok(scores)
    }
}

/// Makes the lowest score 0 and the highest the top. Upstream divides in floating point before it multiplies, so 29 of
/// 100 comes to 28.
fn stretch(scores: &mut [i64]) {
    let (least, most) = scores.iter().fold((i64::MAX, i64::MIN), |(least, most), &it| (least.min(it), most.max(it)));
    let range = most.saturating_sub(least).max(1) as f64;
    for score in scores {
        *score = (MAX_SCORE as f64 * (score.saturating_sub(least) as f64 / range)) as i64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_fill_the_range() {
        for (mut scores, expected) in
            [([7, 7, 7], [0, 0, 0]), ([-50, 0, 50], [0, 50, 100]), ([0, 29, 100], [0, 28, 100])]
        {
            stretch(&mut scores);
            assert_eq!(scores, expected);
        }
    }
}
