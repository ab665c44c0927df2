use serde::Deserialize;

use crate::InTree;
use crate::object::Object;

/// A CSINode: what the CSI drivers of the node of the same name report.
#[derive(Debug, Deserialize)]
#[serde(from = "Object<Spec>")]
pub struct CsiNode {
    /// For each driver that has a limit, how many of its volumes the node can attach.
    pub limits: Vec<(String, i64)>,
    migrated: Vec<InTree>,
}

impl CsiNode {
    /// Whether the node says that it hands this plugin's volumes to a CSI driver.
    pub fn has_migrated(&self, plugin: InTree) -> bool {
        self.migrated.contains(&plugin)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    /// The API server writes `null` for none.
    drivers: Option<Vec<Driver>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Driver {
    name: String,
    allocatable: Allocatable,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Allocatable {
    count: Option<i64>,
}

impl From<Object<Spec>> for CsiNode {
    fn from(Object { metadata, spec, .. }: Object<Spec>) -> Self {
        let limit = |driver: Driver| Some((driver.name, driver.allocatable.count?));
        Self {
            limits: spec.drivers.into_iter().flatten().filter_map(limit).collect(),
            migrated: metadata.annotations.migrated_plugins.split(',').filter_map(InTree::named).collect(),
        }
    }
}
