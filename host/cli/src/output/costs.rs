//! What a run's plugins cost.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wasched_core::Setup;
use wasched_core::spec::Mode;

use super::Table;

/// One plugin, over all profiles.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PluginCost {
    pub name: Arc<str>,
    calls: u64,
    seconds: f64,
    pub faults: u64,
    memory_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    shadow: Option<ShadowCount>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ShadowCount {
    choices: u64,
    would_change: u64,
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
        if plugin.identity().mode == Mode::Shadow {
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
