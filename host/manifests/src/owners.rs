//! Gives owner references the uids that a manifest cannot know.

use foldhash::HashMap;

use crate::fields::Fields;
use crate::listing::Entry;
use crate::object::{DEFAULT_NAMESPACE, Draft, key_of, uid_of};

/// The uid that each object was written with, perhaps none, by kind and key.
pub(crate) struct Owners(HashMap<(String, String), String>);

impl Owners {
    pub(crate) fn among(entries: &[Entry]) -> Self {
        let identify = |entry: &Entry| {
            let namespace = match (entry.known_kind(), entry.namespace.as_str()) {
                (Some(known), _) if !known.namespaced => "",
                (_, "") => DEFAULT_NAMESPACE,
                (_, namespace) => namespace,
            };
            ((entry.kind.clone(), key_of(namespace, &entry.name)), entry.uid.clone())
        };
        Self(entries.iter().map(identify).collect())
    }

    /// Nobody can write down a uid that has yet to be given, so where either side lacks one, the name decides.
    pub(crate) fn resolve(&self, draft: &mut Draft) {
        if !draft.metadata().has("ownerReferences") {
            return;
        }
        let namespace = draft.namespace().to_owned();
        for owner in draft.value["metadata"].list_mut("ownerReferences") {
            let identities =
                [&*namespace, ""].map(|it| (owner.text("kind").to_owned(), key_of(it, owner.text("name"))));
            match identities.iter().find_map(|identity| self.0.get_key_value(identity)) {
                Some(((kind, key), uid)) if uid.is_empty() => owner["uid"] = uid_of(kind, key).into(),
                Some((_, uid)) => owner.set_default("uid", uid.as_str()),
                None => owner.set_default("uid", uid_of(&identities[0].0, &identities[0].1)),
            }
        }
    }
}
