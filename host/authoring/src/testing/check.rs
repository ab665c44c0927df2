//! Comparing what happened with what a case expects.

use std::collections::BTreeSet;

use wasched_core::{Explanation, NodeReport, Verdict};
use wasched_offline::Placement;

use super::case::Expectation;

impl Expectation {
    /// Each way in which the explanation differs. `weight` is that of the plugin named `scorer`.
    pub(super) fn differences(&self, found: &Explanation, scorer: &str, weight: i64) -> Vec<String> {
        let verdict = found.decision.verdict;
        let ending = ending(verdict, found.decision.node.as_deref(), &found.decision.message);
        let mut differences = Vec::new();
        match self.result {
            Some(wanted) if wanted != verdict => {
                differences.push(format!("expected the result {}, but {ending}", wanted.name()));
            }
            None if matches!(verdict, Verdict::Error | Verdict::Gated) => return vec![ending],
            _ => {}
        }

        let feasible: BTreeSet<_> =
            found.nodes.iter().filter(|it| it.rejection.is_none()).map(|it| &*it.name).collect();
        if let Some(wanted) = &self.feasible {
            let wanted: BTreeSet<_> = wanted.iter().map(String::as_str).collect();
            for name in wanted.symmetric_difference(&feasible) {
                let not = if wanted.contains(name) { "" } else { " not" };
                differences.push(format!("expected {name}{not} to be feasible, but {}", standing(node(found, name))));
            }
        }
        for (name, reason) in &self.rejected {
            let status = node(found, name).and_then(|node| node.rejection.as_ref()).map(|(_, status)| status);
            if !status.is_some_and(|status| status.reasons().contains(reason) || status.message() == *reason) {
                let standing = standing(node(found, name));
                differences.push(format!("expected {name} to be rejected with {reason:?}, but {standing}"));
            }
        }
        for (name, &wanted) in &self.scores {
            let scores = node(found, name).iter().flat_map(|node| &node.scores).collect::<Vec<_>>();
            let instead = match scores.iter().find(|(plugin, _)| **plugin == *scorer).map(|(_, it)| it / weight) {
                Some(score) if score == wanted => continue,
                Some(score) => format!("it scored {score}"),
                None if !feasible.contains(&**name) => standing(node(found, name)),
                None if feasible.len() == 1 => "it is the only feasible node, so nothing was scored".into(),
                None => "the plugin gave no scores".into(),
            };
            differences.push(format!("expected {name} to score {wanted}, but {instead}"));
        }
        differences
    }
}

/// How a pod's placement differs from `wanted`, which is a node or a result.
pub(super) fn misplacement(wanted: &str, found: Option<&Placement>) -> Option<String> {
    let Some(Placement { verdict, node, message, .. }) = found else {
        return Some(format!("expected {wanted}, but no such pod was pending"));
    };
    let is_met = verdict.name() == wanted || node.as_deref() == Some(wanted);
    (!is_met).then(|| format!("expected {wanted}, but {}", ending(*verdict, node.as_deref(), message)))
}

fn node<'a>(found: &'a Explanation, name: &str) -> Option<&'a NodeReport> {
    found.nodes.iter().find(|node| *node.name == *name)
}

fn standing(node: Option<&NodeReport>) -> String {
    match node.map(|node| &node.rejection) {
        None => "no such node was judged".into(),
        Some(None) => "it is feasible".into(),
        Some(Some((plugin, status))) if plugin.is_empty() => format!("it was ruled out: {}", status.message()),
        Some(Some((plugin, status))) => format!("{plugin} rejected it: {}", status.message()),
    }
}

fn ending(verdict: Verdict, node: Option<&str>, message: &str) -> String {
    match node {
        Some(node) => format!("it goes to {node}"),
        None => format!("the result is {}: {message}", verdict.name()),
    }
}
