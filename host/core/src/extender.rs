//! The scheduler's view of an HTTP extender. The core decides when to ask and checks the answers; an implementation
//! only carries them.

use std::collections::BTreeMap;

/// An outside service with a say in scheduling. Every call blocks, for no longer than the extender's time-out.
///
/// An error is a sentence for the pod's message, without the extender's name.
pub trait Extender: Send + Sync {
    /// What it is for.
    fn role(&self) -> &Role;

    /// Rules out nodes.
    fn filter(&self, pod: &str, nodes: &[Named<'_>]) -> Result<Filtered, String>;

    /// Gives nodes, by name, a score from 0 to 10.
    fn prioritize(&self, pod: &str, nodes: &[Named<'_>]) -> Result<Vec<(String, i64)>, String>;

    /// Reviews candidates for preemption. The answer lists those that remain, with victims by UID.
    fn preempt(&self, pod: &str, candidates: &[Candidate<Named<'_>>]) -> Result<Vec<Candidate<String>>, String>;

    /// Binds a pod.
    fn bind(&self, namespace: &str, name: &str, uid: &str, node: &str) -> Result<(), String>;
}

/// Which calls an extender takes, and for which pods.
#[derive(Clone, Debug, Default)]
pub struct Role {
    /// What messages call it: its URL prefix, without credentials.
    pub name: String,
    /// Whether it filters.
    pub filters: bool,
    /// The weight of its scores, if it gives any.
    pub weight: Option<i64>,
    /// Whether it reviews preemption.
    pub preempts: bool,
    /// Whether it binds.
    pub binds: bool,
    /// Whether scheduling goes on when it fails.
    pub ignorable: bool,
    /// It is asked only about pods that name one of these resources; if there are none, about every pod.
    pub managed_resources: Vec<String>,
}

/// An object to send, whole or by reference.
#[derive(Clone, Copy, Debug)]
pub struct Named<'a> {
    /// A node's name, or a pod's UID.
    pub id: &'a str,
    /// The object.
    pub json: &'a str,
}

/// The answer to [`Extender::filter`], by node name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filtered {
    /// The nodes that pass.
    pub passed: Vec<String>,
    /// Nodes that do not, with reasons.
    pub failed: BTreeMap<String, String>,
    /// Nodes that do not and that no eviction would help, with reasons.
    pub unresolvable: BTreeMap<String, String>,
}

/// A node that would fit a pod without its victims.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate<Victim> {
    /// The node's name.
    pub node: String,
    /// The pods to evict.
    pub victims: Vec<Victim>,
    /// How many of those evictions break a disruption budget.
    pub budget_violations: u32,
}
