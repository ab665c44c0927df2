//! Writes a search's picks as a claim's `status.allocation`.

use serde_json::{Value, json};
use wasched_sdk::model::{NODE_NAME_FIELD, NodeSelectorTerm, Requirement};

use crate::demand::{Alternative, Demand};
use crate::offer::{Offer, Offered};
use crate::search::Pick;

/// The allocation of the demand's claim with this index.
pub(crate) fn describe(demand: &Demand, claim: usize, offer: &Offer, picks: &[Pick]) -> Value {
    let picks = picks.iter().map(|pick| (&demand.alternatives[pick.alternative], &offer.devices[pick.device]));
    let picks: Vec<_> = picks.filter(|(alternative, _)| alternative.claim == claim).collect();
    let mut chosen: Vec<&Alternative> = picks.iter().map(|pick| pick.0).collect();
    chosen.dedup_by(|a, b| a.name == b.name);

    let mut allocation = json!({"devices": {}});
    set_list(&mut allocation["devices"], "results", picks.iter().map(|pick| result(pick.0, pick.1)).collect());
    set_list(&mut allocation["devices"], "config", config(&chosen, &demand.claims[claim].spec.devices.config));
    let term = reach(picks.iter().map(|pick| pick.1));
    if term != NodeSelectorTerm::default() {
        let mut written = json!({});
        set_list(&mut written, "matchExpressions", term.match_expressions.iter().map(requirement).collect());
        set_list(&mut written, "matchFields", term.match_fields.iter().map(requirement).collect());
        allocation["nodeSelector"] = json!({"nodeSelectorTerms": [written]});
    }
    allocation
}

/// The API leaves out empty lists.
fn set_list(object: &mut Value, field: &str, list: Vec<Value>) {
    if !list.is_empty() {
        object[field] = list.into();
    }
}

fn requirement(requirement: &Requirement) -> Value {
    let mut written = json!({"key": requirement.key, "operator": requirement.operator});
    set_list(&mut written, "values", requirement.values.iter().map(|value| value.as_str().into()).collect());
    written
}

fn result(alternative: &Alternative, offered: &Offered) -> Value {
    let (slice, device) = (&offered.slice.spec, &offered.device().name);
    let mut result =
        json!({"request": alternative.name, "driver": slice.driver, "pool": slice.pool.name, "device": device});
    if alternative.admin_access {
        result["adminAccess"] = true.into();
    }
    result
}

/// Each class's configuration once, then whatever of the claim's own concerns an alternative that was chosen.
fn config(chosen: &[&Alternative], of_claim: &[Value]) -> Vec<Value> {
    let from = |source: &str, entry: &Value| {
        let mut entry = entry.as_object().cloned().unwrap_or_default();
        entry.insert("source".into(), source.into());
        Value::Object(entry)
    };
    let mut config = Vec::new();
    for (index, first) in chosen.iter().enumerate() {
        let has_class = |other: &&&Alternative| other.class_name == first.class_name;
        if chosen[..index].iter().any(|other| has_class(&other)) {
            continue;
        }
        let requests: Vec<_> = chosen.iter().filter(has_class).map(|alternative| alternative.name.as_str()).collect();
        for mut entry in first.class.spec.config.iter().map(|entry| from("FromClass", entry)) {
            entry["requests"] = requests.clone().into();
            config.push(entry);
        }
    }
    for entry in of_claim {
        let requests = entry["requests"].as_array().map_or(&[][..], Vec::as_slice);
        let names = || requests.iter().map(|name| name.as_str().unwrap_or_default());
        if requests.is_empty() || chosen.iter().any(|alternative| alternative.is_among(names())) {
            config.push(from("FromClaim", entry));
        }
    }
    config
}

/// The nodes that reach all of these devices. An empty term stands for every node.
fn reach<'a>(devices: impl Iterator<Item = &'a Offered>) -> NodeSelectorTerm {
    let mut reach = NodeSelectorTerm::default();
    for slice in devices.map(|offered| &offered.slice.spec) {
        if !slice.node_name.is_empty() {
            let match_fields = vec![Requirement::equals(NODE_NAME_FIELD, &slice.node_name)];
            return NodeSelectorTerm { match_expressions: Vec::new(), match_fields };
        }
        // The API allows a slice one term.
        for term in slice.node_selector.iter().flat_map(|selector| &selector.node_selector_terms) {
            merge(&mut reach.match_expressions, &term.match_expressions);
            merge(&mut reach.match_fields, &term.match_fields);
        }
    }
    reach
}

fn merge(merged: &mut Vec<Requirement>, more: &[Requirement]) {
    let covers = |a: &Requirement, b: &Requirement| b.values.iter().all(|value| a.values.contains(value));
    for new in more {
        let same = |old: &Requirement| {
            (&old.key, old.operator) == (&new.key, new.operator) && covers(old, new) && covers(new, old)
        };
        if !merged.iter().any(same) {
            merged.push(new.clone());
        }
    }
}
