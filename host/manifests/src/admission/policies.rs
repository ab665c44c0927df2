//! The objects by which others are admitted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::Value;

use super::{limit_range, pod};
use crate::Error;
use crate::fields::Fields;
use crate::kinds::{KnownKind, Role};
use crate::object::Draft;

const DEFAULT_CLASS_MARKS: [&str; 2] =
    ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];

/// By kind, namespace and name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policies(BTreeMap<&'static str, BTreeMap<String, BTreeMap<String, Value>>>);

impl Policies {
    /// Keeps the object if it is of a kind that admission consults.
    pub(crate) fn remember(&mut self, draft: &Draft) {
        if let Some(known) = KnownKind::named(&draft.resource).filter(|known| known.role == Role::Policy) {
            let by_name = self.0.entry(known.kind).or_default().entry(draft.namespace().into()).or_default();
            by_name.insert(draft.name().into(), draft.value.clone());
        }
    }

    pub(super) fn forget(&mut self, resource: &str, key: &str) {
        let (namespace, name) = key.split_once('/').unwrap_or(("", key));
        let by_name = KnownKind::named(resource).and_then(|known| self.0.get_mut(known.kind)?.get_mut(namespace));
        if let Some(by_name) = by_name {
            by_name.remove(name);
        }
    }

    pub(crate) fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<&Value> {
        self.0.get(kind)?.get(namespace)?.get(name)
    }

    /// In order of name.
    pub(super) fn all<'a>(&'a self, kind: &str, namespace: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.0.get(kind).and_then(|by_namespace| by_namespace.get(namespace)).into_iter().flat_map(BTreeMap::values)
    }

    /// Leaves alone whatever an API server has admitted, perhaps under other policies than today's.
    pub(crate) fn admit(&self, draft: &mut Draft) -> Result<(), Error> {
        let verdict = match draft.resource.as_str() {
            // Admission gives every pod a priority, so one that has none only looks like part of a dump.
            "pods" if draft.stored && draft.spec().has("priority") => Ok(()),
            "pods" => pod::admit(self, &mut draft.value),
            "persistentvolumeclaims" if !draft.stored => {
                self.default_storage_class(&mut draft.value);
                limit_range::admit_claim(self, &draft.value)
            }
            _ => Ok(()),
        };
        verdict.map_err(|flaw| draft.error(flaw))
    }

    fn default_storage_class(&self, claim: &mut Value) {
        let annotations = &claim["metadata"]["annotations"];
        if claim["spec"].has("storageClassName") || annotations.has("volume.beta.kubernetes.io/storage-class") {
            return;
        }
        let classes = self.all("StorageClass", "").map(|class| &class["metadata"]);
        let defaults =
            classes.filter(|class| DEFAULT_CLASS_MARKS.iter().any(|mark| class["annotations"][mark] == "true"));
        if let Some(newest) = defaults.min_by_key(|class| Reverse(class.text("creationTimestamp"))) {
            claim["spec"]["storageClassName"] = newest["name"].clone();
        }
    }
}
