//! Which changes can bring a pod the company that it needs, or take away what stands in its way.

use wasched_sdk::census::Identity;
use wasched_sdk::model::Labels;
use wasched_sdk::prelude::*;

use crate::InterPodAffinity;
use crate::term::{Force, Terms};

const LABELS: &str = "/metadata/labels";

impl QueueingHints for InterPodAffinity {
    fn interests(&self) -> Vec<Interest> {
        vec![
            Interest::pods().added().deleted().updated(LABELS),
            Interest::nodes().added().deleted().updated(LABELS),
            Interest::objects("namespaces").added().deleted().updated(LABELS),
        ]
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        match (change.kind.as_str(), change.action) {
            ("pods", _) => self.after_pod_change(change, pods),
            ("nodes", Action::Updated) => self.after_relabelling(change, pods),
            _ => Ok(vec![true; pods.len()]),
        }
    }
}

impl InterPodAffinity {
    fn after_pod_change(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let [before, after] = Identity::across(change)?;
        let departed = match (&before, &after) {
            (Some(before), None) => Terms::of_departed(change, before.namespace())?,
            _ => Terms::default(),
        };
        let judge = |&pod: &Pod| {
            let own = self.reader.of(pod)?;
            let [was_needed, is_needed] =
                [&before, &after].map(|it| it.as_ref().is_some_and(|it| self.needs(&own, it)));
            let mut selects =
                |term, pod: &Option<_>| pod.as_ref().is_some_and(|pod| self.namespaces.selects(term, pod));
            Ok(own.with(Force::Forbids).any(|term| selects(term, &before) && !selects(term, &after))
                || departed.with(Force::Forbids).any(|term| self.namespaces.targets(term, &Identity::of(pod)))
                || is_needed && !was_needed
                // With the last of its kind gone, a pod that needs its own kind may go anywhere.
                || was_needed && !is_needed && self.needs(&own, &Identity::of(pod)))
        };
        pods.iter().map(judge).collect()
    }

    fn after_relabelling(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        let before: Labels = change.before(LABELS)?.unwrap_or_default();
        let after: Labels = change.after(LABELS)?.unwrap_or_default();
        let moves = |terms: &Terms, force| terms.with(force).any(|term| before.get(&term.key) != after.get(&term.key));
        // Anti-affinity of other pods, on this node or not, may have kept any pod out.
        let mut everyone = self.residents.sync().forbidding_keys().any(|key| before.get(key) != after.get(key));
        for nominated in change.node().map(handle::nominated_pods).unwrap_or_default() {
            everyone |= moves(&self.reader.of(nominated)?, Force::Forbids);
        }
        let judge = |&pod: &Pod| {
            Ok(everyone
                || self.reader.of(pod).map(|own| moves(&own, Force::Requires) || moves(&own, Force::Forbids))?)
        };
        pods.iter().map(judge).collect()
    }
}
