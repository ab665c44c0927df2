//! Why one node beat the next.

use std::sync::Arc;

use wasched_offline::Placement;

use super::pod::keys;

/// Weighted scores by plugin.
pub(crate) type Scores = [(Arc<str>, i64)];

/// Why a pod that was bound went where it did.
pub(crate) fn placed_because(Placement { victims, top_nodes, .. }: &Placement) -> String {
    if !victims.is_empty() {
        return format!("evicted {}", keys(victims).join(", "));
    }
    let runner_up = top_nodes.get(1).map(|node| (&*node.name, &*node.scores));
    decider(top_nodes.first().map_or(&[], |node| &node.scores), runner_up)
}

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
