//! What a scheduler asks of its driver, and what it tells it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value;

use crate::Code;
use crate::cycle::ScoredNode;
use crate::job::Job;
use crate::object::{Object, Pod};
use crate::spec::Point;

/// Something for the driver to do.
#[derive(Debug)]
pub enum Effect {
    /// Change the cluster, and answer with [`Scheduler::complete`](crate::Scheduler::complete), whatever happens.
    Write(Ticket, Write),
    /// An attempt has ended, or a pod has been gated.
    Decided(Decision),
    /// A plugin has set or cleared the nomination of a pod other than the one being scheduled.
    Nominated(Arc<Pod>, Option<Arc<str>>),
    /// A plugin has something to record.
    Event(Event),
    /// Run this off the scheduling thread, and pass its result to [`Scheduler::finish`](crate::Scheduler::finish).
    Job(Job),
}

/// Stands for one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

impl Ticket {
    /// Unique in the process, since plugins that are still starting on other threads take tickets too.
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A change to the cluster.
#[derive(Clone, Debug)]
pub enum Write {
    /// Bind a pod, if it is still the one with this UID.
    Bind {
        /// The pod.
        pod: Arc<Pod>,
        /// The node's name.
        node: Arc<str>,
    },
    /// Give a pod the condition `DisruptionTarget`, then delete it.
    Evict {
        /// The pod.
        pod: Arc<Pod>,
        /// The condition's reason.
        reason: String,
        /// The condition's message.
        message: String,
    },
    /// Apply a JSON merge patch.
    Patch {
        /// The object's kind.
        kind: String,
        /// Its key.
        key: String,
        /// Whether the patch is for its `status` subresource.
        status: bool,
        /// The patch.
        patch: Value,
    },
}

/// What became of a write.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It was applied. For a patch, this is the result.
    Done(Option<Object>),
    /// A precondition did not hold.
    Conflict(String),
    /// The object does not exist.
    NotFound,
    /// Anything else, including not knowing.
    Failed(String),
}

/// How a pod's attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It has a node.
    Scheduled,
    /// It fits nowhere, or was refused.
    Unschedulable,
    /// A pre-enqueue plugin holds it.
    Gated,
    /// Something failed.
    Error,
}

impl Verdict {
    /// Its name in reports and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scheduled => "scheduled",
            Self::Unschedulable => "unschedulable",
            Self::Gated => "gated",
            Self::Error => "error",
        }
    }
}

/// What was decided about a pod.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// The pod.
    pub pod: Arc<Pod>,
    /// How it went.
    pub verdict: Verdict,
    /// Its node, if it has one.
    pub node: Option<Arc<str>>,
    /// Why not, otherwise.
    pub message: String,
    /// The node on which it has been promised room.
    pub nominated_node: Option<Arc<str>>,
    /// The pods that this attempt evicts for it.
    pub victims: Vec<Arc<Pod>>,
    /// The best nodes, the chosen one first, if [`Options::top_nodes`](crate::Options::top_nodes) asks for any.
    pub top_nodes: Vec<ScoredNode>,
}

impl Decision {
    pub(crate) fn new(pod: Arc<Pod>, verdict: Verdict, message: String) -> Self {
        Self { pod, verdict, node: None, message, nominated_node: None, victims: Vec::new(), top_nodes: Vec::new() }
    }
}

/// A Kubernetes Event about a pod. Its texts are printable and within the API's limits.
#[derive(Clone, Debug)]
pub struct Event {
    /// The profile that reports it.
    pub profile: Arc<str>,
    /// The pod.
    pub pod: Arc<Pod>,
    /// Whether its type is `Warning` rather than `Normal`.
    pub warning: bool,
    /// Why it happened.
    pub reason: String,
    /// What the scheduler was doing.
    pub action: String,
    /// A sentence for people.
    pub note: String,
    /// Another pod that had a part in it.
    pub related: Option<Arc<Pod>>,
}

/// A figure for a driver's metrics, over the same span as upstream's of the same meaning.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Measurement {
    /// From taking a pod to choosing its node, or to the end of post-filter.
    Algorithm(Duration),
    /// One point of one attempt, in a profile.
    Point(Arc<str>, Point, Code, Duration),
    /// A whole attempt, binding included, in a profile.
    Attempt(Arc<str>, Verdict, Duration),
    /// A pod was bound: after how many attempts, and how long after it first entered the active queue.
    Scheduled(u32, Duration),
    /// Post-filter ran, and evicted so many pods.
    Preemption(usize),
    /// A pod entered the queue of this name, for this cause.
    Queued(&'static str, Arc<str>),
}
