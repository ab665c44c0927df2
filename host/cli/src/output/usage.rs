//! How full a cluster is, and what its plugins cost.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wasched_core::Setup;
use wasched_offline::Fullness;

use super::Table;

const BAR: usize = 20;

/// An amount in the unit that people use for its resource.
pub(crate) fn amount(resource: &str, value: i64) -> String {
    let short = |number: f64| format!("{number:.2}").trim_end_matches('0').trim_end_matches('.').to_owned();
    if resource == "cpu" {
        return short(value as f64 / 1000.0);
    }
    let is_bytes = matches!(resource, "memory" | "ephemeral-storage") || resource.starts_with("hugepages-");
    match [(40, "Ti"), (30, "Gi"), (20, "Mi")].into_iter().find(|&(shift, _)| is_bytes && value >> shift > 0) {
        Some((shift, unit)) => short(value as f64 / (1_i64 << shift) as f64) + unit,
        None => value.to_string(),
    }
}

pub(crate) fn fullness_table(title: String, resources: &BTreeMap<String, Fullness>) -> Table {
    let mut table = Table::titled(title, ["RESOURCE", "REQUESTED", "ALLOCATABLE", "FULL"]);
    for (resource, total) in resources {
        let filled = ((total.share() * BAR as f64).round() as usize).min(BAR);
        let bar = format!("{}{} {:.0}%", "█".repeat(filled), "░".repeat(BAR - filled), total.share() * 100.0);
        table.row([resource.clone(), amount(resource, total.requested), amount(resource, total.allocatable), bar]);
    }
    table
}

/// One plugin, over all profiles.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PluginCost {
    pub name: Arc<str>,
    pub calls: u64,
    pub seconds: f64,
    pub faults: u64,
    pub memory_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowCount>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShadowCount {
    pub choices: u64,
    pub would_change: u64,
}

pub(crate) fn plugin_costs(setup: &Setup) -> Vec<PluginCost> {
    let mut costs = BTreeMap::<_, PluginCost>::new();
    for plugin in setup.plugins() {
        let (cost, usage) = (costs.entry(plugin.name()).or_default(), plugin.usage());
        cost.name = Arc::clone(plugin.name());
        for (_, calls, time) in usage.calls {
            (cost.calls, cost.seconds) = (cost.calls + calls, cost.seconds + time.as_secs_f64());
        }
        cost.faults += usage.faults.iter().map(|&(_, count)| count).sum::<u64>();
        cost.memory_bytes += plugin.memory();
        if plugin.identity().mode == wasched_core::spec::Mode::Shadow {
            let shadow = cost.shadow.get_or_insert_default();
            (shadow.choices, shadow.would_change) =
                (shadow.choices + usage.shadowed, shadow.would_change + usage.would_change);
        }
    }
    costs.into_values().collect()
}

/// The plugins that faulted or ran in shadow mode.
pub(crate) fn notable_plugins(costs: &[PluginCost]) -> Table {
    let mut table = Table::titled("Plugins", ["PLUGIN", "FAULTS", "IN SHADOW MODE"]);
    for cost in costs.iter().filter(|cost| cost.faults > 0 || cost.shadow.is_some()) {
        let shadow =
            cost.shadow.as_ref().map(|it| format!("would have changed {} of {} choices", it.would_change, it.choices));
        table.row([cost.name.to_string(), cost.faults.to_string(), shadow.unwrap_or_else(|| "-".into())]);
    }
    table
}
