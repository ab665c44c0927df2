//! How full a cluster is.

use std::collections::BTreeMap;

use wasched_offline::Fullness;

use super::Table;

const BAR: usize = 20;

/// An amount in the unit that people use for its resource.
fn amount(resource: &str, value: i64) -> String {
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
