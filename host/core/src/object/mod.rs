//! Kubernetes objects as the scheduler keeps them: trimmed JSON, beside the facts that it reads often.
//!
//! Decoding is apart from the scheduler, so that a driver can do it on any thread.

mod document;
mod node;
mod pod;
mod requests;
mod trim;

use std::sync::Arc;

pub use document::Document;
pub use node::Node;
pub use pod::{HostPort, Pod};
pub use requests::Amounts;
use serde::Deserialize;
use serde_json::Value;

/// The kind of nodes.
pub const NODES: &str = "nodes";
/// The kind of pods.
pub const PODS: &str = "pods";

/// An object of any kind. A kind is named by plural and group: `storageclasses.storage.k8s.io`.
#[derive(Clone, Debug)]
pub enum Object {
    /// A node.
    Node(Arc<Node>),
    /// A pod.
    Pod(Arc<Pod>),
    /// Anything else.
    Other(Arc<Other>),
}

/// Whether to keep pods whole as well as trimmed, for extenders and for plugins with the grant `podDetails`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodDetails {
    /// Environments and commands never reach memory.
    Drop,
    /// They are kept.
    Keep,
}

/// An object that the scheduler cannot read.
#[derive(Debug, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct DecodeError {
    field: String,
    problem: String,
}

impl Object {
    /// Reads an object as the API server serves it. Fields that this version does not know are kept for plugins.
    pub fn decode(kind: &str, mut value: Value, details: PodDetails) -> Result<Self, DecodeError> {
        trim::bookkeeping(&mut value);
        Ok(match kind {
            NODES => Self::Node(Arc::new(Node::decode(value)?)),
            PODS => Self::Pod(Arc::new(Pod::decode(value, details)?)),
            _ => Self::Other(Arc::new(Other::decode(kind, value)?)),
        })
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        match self {
            Self::Node(_) => NODES,
            Self::Pod(_) => PODS,
            Self::Other(other) => &other.kind,
        }
    }

    /// Its `namespace/name`, or `name`.
    pub fn key(&self) -> &Arc<str> {
        match self {
            Self::Node(node) => node.name(),
            Self::Pod(pod) => pod.key(),
            Self::Other(other) => &other.key,
        }
    }

    /// Its trimmed JSON.
    pub fn document(&self) -> &Document {
        match self {
            Self::Node(node) => node.document(),
            Self::Pod(pod) => pod.document(),
            Self::Other(other) => &other.document,
        }
    }
}

/// An object that is neither a node nor a pod. The scheduler only carries it to plugins.
#[derive(Debug)]
pub struct Other {
    pub(crate) kind: Arc<str>,
    pub(crate) key: Arc<str>,
    pub(crate) document: Document,
}

impl Other {
    fn decode(kind: &str, mut value: Value) -> Result<Self, DecodeError> {
        #[derive(Deserialize)]
        struct Shape<'a> {
            #[serde(borrow)]
            metadata: Metadata<'a>,
        }

        let key = read::<Shape<'_>>(&value)?.metadata.key();
        trim::details(&mut value);
        Ok(Self { kind: kind.into(), key, document: Document::new(&value) })
    }

    pub(crate) fn uid(&self) -> Option<&str> {
        self.document.field("/metadata/uid")
    }

    /// API servers count versions up, though they call them opaque. One that does not parse is never thought older.
    pub(crate) fn is_older_than(&self, other: &Self) -> bool {
        let version =
            |object: &Self| object.document.field("/metadata/resourceVersion")?.trim_matches('"').parse::<u128>().ok();
        version(self).zip(version(other)).is_some_and(|(ours, theirs)| ours < theirs)
    }
}

/// Labels, ordered by key.
pub type Labels = Box<[(Box<str>, Box<str>)]>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    name: &'a str,
    #[serde(default)]
    namespace: &'a str,
    #[serde(default)]
    uid: &'a str,
    #[serde(default)]
    labels: std::collections::BTreeMap<&'a str, &'a str>,
    deletion_timestamp: Option<&'a str>,
}

impl Metadata<'_> {
    fn key(&self) -> Arc<str> {
        if self.namespace.is_empty() { self.name.into() } else { format!("{}/{}", self.namespace, self.name).into() }
    }

    fn labels(&self) -> Labels {
        self.labels.iter().map(|(&key, &value)| (key.into(), value.into())).collect()
    }
}

fn label<'a>(labels: &'a Labels, key: &str) -> Option<&'a str> {
    labels.binary_search_by(|(known, _)| (**known).cmp(key)).ok().map(|index| &*labels[index].1)
}

/// Tracking the path costs as much as reading, so only a failure is read again to find its field.
fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, DecodeError> {
    T::deserialize(value).or_else(|_| {
        serde_path_to_error::deserialize(value)
            .map_err(|error| DecodeError { field: error.path().to_string(), problem: error.into_inner().to_string() })
    })
}
