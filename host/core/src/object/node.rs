use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use wasched_model::Taint;

use super::document::Document;
use super::metadata::{DecodeError, Labels, Metadata, label, read};
use super::requests::{Amounts, ResourceList};
use super::trim;
use crate::chance::fingerprint;

/// A Node.
#[derive(Debug)]
pub struct Node {
    name: Arc<str>,
    labels: Labels,
    allocatable: Amounts,
    document: Document,
    pub(crate) fingerprint: u64,
    pub(crate) taints: Arc<[Taint]>,
    pub(crate) unschedulable: bool,
}

#[derive(Deserialize)]
struct Shape<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    taints: Vec<Taint>,
    unschedulable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status<'a> {
    #[serde(borrow)]
    allocatable: ResourceList<'a>,
    /// Read only so that a malformed list is refused.
    #[serde(borrow, rename = "images")]
    _images: Vec<Image<&'a str>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Image<Name> {
    /// The API writes `null` for a dangling image.
    names: Option<Vec<Name>>,
    size_bytes: i64,
}

impl Node {
    pub(super) fn decode(mut value: Value) -> Result<Self, DecodeError> {
        trim::last_applied(&mut value);
        let Shape { metadata, spec, status } = read(&value)?;
        Ok(Self {
            name: metadata.name.into(),
            labels: metadata.labels(),
            allocatable: Amounts::of(&status.allocatable),
            fingerprint: fingerprint(metadata.name),
            taints: spec.taints.into(),
            unschedulable: spec.unschedulable,
            document: Document::new(&value),
        })
    }

    /// Its name.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Its value for one label.
    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        label(&self.labels, key)
    }

    /// Its region and zone, either of which may be empty. As upstream, the deprecated labels come first.
    pub fn zone(&self) -> (&str, &str) {
        let either = |old, new| self.label(old).or_else(|| self.label(new)).unwrap_or_default();
        (
            either("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
            either("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
        )
    }

    /// What it offers.
    pub fn allocatable(&self) -> &Amounts {
        &self.allocatable
    }

    pub(crate) fn images_json(&self) -> Option<&str> {
        self.document.field("/status/images")
    }

    /// Each name of each image, with the size. They are a large part of a node and seldom needed, so this parses them.
    pub(crate) fn images(&self) -> impl Iterator<Item = (String, i64)> {
        let images: Vec<Image<String>> =
            self.images_json().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        images.into_iter().flat_map(|image| image.names.into_iter().flatten().map(move |name| (name, image.size_bytes)))
    }

    /// Its JSON.
    pub fn document(&self) -> &Document {
        &self.document
    }
}
