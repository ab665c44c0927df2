//! What a pod asks for, over all of its containers.

use std::collections::BTreeMap;

use serde_json::Value;
use wasched_model::Quantity;

use crate::fields::Fields;

pub(crate) const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

pub(crate) type Amounts<'a> = BTreeMap<&'a str, Quantity>;

pub(crate) fn quantity(value: &Value) -> Option<Quantity> {
    value.as_str()?.parse().ok()
}

/// The resource list in one field of `holder`.
pub(crate) fn amounts<'a>(holder: &'a Value, field: &'a str) -> Amounts<'a> {
    holder.entries(field).filter_map(|(name, amount)| Some((name.as_str(), quantity(amount)?))).collect()
}

pub(crate) fn add<'a>(total: &mut Amounts<'a>, more: &Amounts<'a>) {
    for (name, &amount) in more {
        let sum = total.entry(name).or_default();
        *sum = *sum + amount;
    }
}

pub(crate) fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    CONTAINER_LISTS.into_iter().flat_map(|list| spec.list(list))
}

/// The most that a pod's containers need at one time. `field` is `requests` or `limits`.
pub(crate) fn of_containers<'a>(spec: &'a Value, field: &'a str) -> Amounts<'a> {
    let (mut running, mut peak) = (Amounts::new(), Amounts::new());
    let mut reach = |level: Amounts<'a>| {
        for (name, amount) in level {
            peak.entry(name).and_modify(|most| *most = amount.max(*most)).or_insert(amount);
        }
    };
    for container in spec.list("initContainers") {
        let mut level = amounts(&container["resources"], field);
        if container["restartPolicy"] == "Always" {
            add(&mut running, &level);
        } else {
            add(&mut level, &running);
            reach(level);
        }
    }
    for container in spec.list("containers") {
        add(&mut running, &amounts(&container["resources"], field));
    }
    reach(running);
    peak
}

/// As [`of_containers`], except for what the pod states for itself. Overhead is not included.
pub(crate) fn of_pod<'a>(spec: &'a Value, field: &'a str) -> Amounts<'a> {
    let mut total = of_containers(spec, field);
    total.extend(amounts(&spec["resources"], field));
    total
}

pub(crate) fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

/// Copies a resource list into a field of `holder`, leaving alone the amounts that are already there.
pub(crate) fn fill<'a>(holder: &mut Value, field: &str, from: impl IntoIterator<Item = (&'a String, &'a Value)>) {
    for (name, amount) in from {
        if !holder[field].has(name) {
            holder[field][name] = amount.clone();
        }
    }
}
