//! A `Plugin` document as a file spells it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wasched_core::spec::{Grants, Limits, Mode, OnFault};

use super::PluginSpec;
use crate::error::{Checked, Invalid};
use crate::source::Source;
use crate::units::{duration, size};

pub(crate) const API_VERSION: &str = "wasched/v1";
pub(crate) const KIND: &str = "Plugin";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PluginDocument {
    api_version: String,
    kind: String,
    metadata: Metadata,
    spec: Spec,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a mapping with a name")]
struct Metadata {
    name: String,
    // Tools that handle manifests add these.
    #[serde(rename = "labels", default, skip_serializing)]
    _labels: BTreeMap<String, String>,
    #[serde(rename = "annotations", default, skip_serializing)]
    _annotations: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a mapping with a source")]
struct Spec {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
    #[serde(default)]
    mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_fault: Option<OnFault>,
    #[serde(default)]
    limits: LimitsFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    grants: Option<Grants>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[serde(expecting = "a mapping such as {call: 50ms, memory: 64Mi}")]
struct LimitsFields {
    #[serde(with = "duration")]
    call: Duration,
    #[serde(with = "duration")]
    init: Duration,
    #[serde(with = "duration")]
    mean_call: Duration,
    #[serde(with = "size")]
    memory: usize,
    #[serde(with = "size")]
    transfer: usize,
    #[serde(with = "size")]
    cycle_state: usize,
    #[serde(with = "size")]
    store: usize,
}

impl Default for LimitsFields {
    fn default() -> Self {
        Limits::default().into()
    }
}

impl From<Limits> for LimitsFields {
    fn from(Limits { call, init, mean_call, memory, transfer, cycle_state, store, .. }: Limits) -> Self {
        Self { call, init, mean_call, memory, transfer, cycle_state, store }
    }
}

impl From<LimitsFields> for Limits {
    fn from(LimitsFields { call, init, mean_call, memory, transfer, cycle_state, store }: LimitsFields) -> Self {
        let mut limits = Self::default();
        (limits.call, limits.init, limits.mean_call) = (call, init, mean_call);
        (limits.memory, limits.transfer, limits.cycle_state, limits.store) = (memory, transfer, cycle_state, store);
        limits
    }
}

impl PluginDocument {
    pub(crate) fn resolve(self, base_dir: &Path) -> Checked<PluginSpec> {
        let Spec { source, sha256, mode, on_fault, limits, grants } = self.spec;
        let source = Source::parse(&source, base_dir).map_err(|error| Invalid::new("spec.source", error))?;
        let sha256 = sha256.map(|digest| digest.strip_prefix("sha256:").unwrap_or(&digest).to_ascii_lowercase());
        let plugin =
            PluginSpec { name: self.metadata.name, source, sha256, mode, on_fault, grants, limits: limits.into() };
        plugin.check()?;
        Ok(plugin)
    }
}

impl From<&PluginSpec> for PluginDocument {
    fn from(plugin: &PluginSpec) -> Self {
        let PluginSpec { name, source, sha256, mode, on_fault, grants, limits } = plugin.clone();
        Self {
            api_version: API_VERSION.into(),
            kind: KIND.into(),
            metadata: Metadata { name, _labels: BTreeMap::new(), _annotations: BTreeMap::new() },
            spec: Spec { source: source.spelling(), sha256, mode, on_fault, limits: limits.into(), grants },
        }
    }
}
