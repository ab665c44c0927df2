//! Why one node beat the next.

use std::sync::Arc;

/// Weighted scores by plugin.
pub(crate) type Scores = [(Arc<str>, i64)];

/// Names the plugin that gave the winner most of its lead over the runner-up.
pub(crate) fn decider(winner: &Scores, runner_up: Option<(&str, &Scores)>) -> String {
    let Some((name, other)) = runner_up else { return "the only candidate".into() };
    let leads = winner.iter().zip(other).map(|((plugin, ours), (_, theirs))| (plugin, ours - theirs));
    match (leads.clone().map(|(_, lead)| lead).sum::<i64>(), leads.max_by_key(|&(_, lead)| lead)) {
        (lead @ 1.., Some((plugin, most))) => format!("{lead} ahead of {name}; {plugin} gave it {most} more"),
        (0, _) | (1.., None) => format!("tied with {name}, and chosen by chance"),
        _ => "nominated by an earlier preemption".into(),
    }
}
