use serde::de::DeserializeOwned;

use crate::bindings::imports::changed;
use crate::export::hints;
use crate::status::decode;
use crate::{Node, Pod, Result};

/// The changes to one kind that can help a stuck pod.
///
/// ```
/// # use wasched_sdk::Interest;
/// let interests = vec![Interest::nodes().added().updated("/metadata/labels"), Interest::pods().deleted()];
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Interest(pub(crate) hints::Interest);

impl Interest {
    /// In a kind of [`objects`](crate::objects) that the plugin may read.
    pub fn objects(kind: &str) -> Self {
        Self(hints::Interest { kind: kind.into(), added: false, deleted: false, updated: Vec::new() })
    }

    /// In nodes. Their kind is `nodes`.
    pub fn nodes() -> Self {
        Self::objects("nodes")
    }

    /// In pods that hold room on a node. Their kind is `pods`. One is added when it is bound, and deleted when it
    /// finishes, is deleted, or loses its reservation or nomination.
    pub fn pods() -> Self {
        Self::objects("pods")
    }

    /// In other pods that have no node yet. Their kind is `pending-pods`.
    pub fn pending_pods() -> Self {
        Self::objects("pending-pods")
    }

    /// A new one matters.
    pub fn added(mut self) -> Self {
        self.0.added = true;
        self
    }

    /// A deletion matters.
    pub fn deleted(mut self) -> Self {
        self.0.deleted = true;
        self
    }

    /// An update matters if it changes the JSON at this pointer; the empty pointer is the whole object.
    pub fn updated(mut self, pointer: &str) -> Self {
        self.0.updated.push(pointer.into());
        self
    }

    /// An update to a pod matters if it changes [`Pod::requests`].
    pub fn resized(self) -> Self {
        self.updated("requests")
    }
}

/// What happened to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It is new.
    Added,
    /// It was edited.
    Updated,
    /// It is gone.
    Deleted,
}

/// A change that matches one of the plugin's [`Interest`]s. The object may have changed again since.
#[derive(Debug)]
#[non_exhaustive]
pub struct Change {
    /// The interest's kind.
    pub kind: String,
    /// The object's `namespace/name`, or `name`.
    pub key: String,
    /// What happened.
    pub action: Action,
}

impl Change {
    pub(crate) fn lift(kind: String, key: String, action: hints::Action) -> Self {
        let action = match action {
            hints::Action::Added => Action::Added,
            hints::Action::Updated => Action::Updated,
            hints::Action::Deleted => Action::Deleted,
        };
        Self { kind, key, action }
    }

    /// Decodes a part of the object as it was.
    pub fn before<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        decode(changed::before(pointer), pointer)
    }

    /// Decodes a part of the object as it became.
    pub fn after<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        decode(changed::after(pointer), pointer)
    }

    /// The node that changed, if this is about a node that still exists.
    pub fn node(&self) -> Option<Node> {
        (self.kind == "nodes").then(|| Node::find(&self.key)).flatten()
    }

    /// The pod that changed, if this is about a pod that still exists.
    pub fn pod(&self) -> Option<Pod> {
        matches!(self.kind.as_str(), "pods" | "pending-pods").then(|| Pod::find(&self.key)).flatten()
    }
}
