//! What the core asks of a plugin's code. The runtime implements it on WebAssembly; `wit/points.wit` has the rules.

use std::fmt;
use std::time::Duration;

use crate::spec::{Limits, Points};
use crate::{Handle, NodeId, PodId, Status};

/// Something that a plugin did wrong, as opposed to an answer that it gave.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Fault {
    /// Its kind.
    pub kind: FaultKind,
    /// What happened, in printable words that follow the plugin's name.
    pub message: String,
    /// The guest's stack, innermost first, if it trapped.
    pub backtrace: Vec<String>,
}

impl Fault {
    /// A status that would end the attempt, from a plugin that may not.
    pub(crate) fn refusal(status: &Status) -> Self {
        FaultKind::Refused.because(format_args!("it answered {}: {}", status.code(), status.message()))
    }

    /// An interpreter logs an exception as its message and then its frames, which say more than its own stack would.
    pub(crate) fn add_last_words(&mut self, words: &str) {
        let mut lines = words.lines().map(|line| crate::text::tidy(line.trim(), 1024));
        self.message = format!("{}: {}", self.message, lines.next().unwrap_or_default());
        self.backtrace.splice(..0, lines);
    }
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// It panicked, overflowed its stack or the like.
    Trap,
    /// A call passed its deadline.
    Timeout,
    /// Its recent calls took too long on average.
    Slow,
    /// It passed a limit on memory, state or the size of a message.
    Limit,
    /// It used an import without the grant, or where the import is not allowed.
    Denied,
    /// It gave an id that names nothing, or an answer of the wrong length or range.
    Malformed,
    /// It refused its arguments, or failed where its failures are ignored.
    Refused,
    /// It was not called, since an earlier fault put it out of service.
    Unavailable,
}

impl FaultKind {
    pub(super) const COUNTED: [Self; 7] =
        [Self::Trap, Self::Timeout, Self::Slow, Self::Limit, Self::Denied, Self::Malformed, Self::Refused];

    /// A fault of this kind.
    pub fn because(self, message: impl fmt::Display) -> Fault {
        Fault { kind: self, message: crate::text::tidy(&message.to_string(), 2048), backtrace: Vec::new() }
    }

    /// Its name in logs and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trap => "trap",
            Self::Timeout => "timeout",
            Self::Slow => "slow",
            Self::Limit => "limit",
            Self::Denied => "denied",
            Self::Malformed => "malformed",
            Self::Refused => "refused",
            Self::Unavailable => "unavailable",
        }
    }
}

/// What a component exports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exports {
    /// Its extension points.
    pub points: Points,
    /// Whether it has queueing hints.
    pub hints: bool,
    /// Whether it has add-pod and remove-pod.
    pub extensions: bool,
    /// Whether it normalises its scores in a call of their own.
    pub normalizes: bool,
}

/// A plugin's compiled code.
pub trait Program: Send + Sync {
    /// What it exports.
    fn exports(&self) -> Exports;

    /// A new instance, on which `init` has yet to be called.
    fn instantiate(&self, handle: &mut Handle, limits: &Limits) -> Result<Box<dyn Instance>, Fault>;
}

/// The answer of a point that can say "wait".
#[derive(Clone, Debug)]
pub struct Progress {
    /// How it went.
    pub status: Status,
    /// How long to wait, if that is the status.
    pub timeout: Duration,
}

/// A filter's answer.
#[derive(Clone, Debug)]
pub struct Verdicts {
    /// For each node, 0 if it passes or else a place in `statuses`, counting from 1.
    pub nodes: Vec<u16>,
    /// The rejections and errors.
    pub statuses: Vec<Status>,
}

/// The changes to one kind that can help the pods that a plugin rejected.
#[derive(Clone, Debug)]
pub struct Interest {
    /// The kind.
    pub kind: String,
    /// Whether a new object matters.
    pub added: bool,
    /// Whether a deletion does.
    pub deleted: bool,
    /// The fields whose change does.
    pub updated: Vec<String>,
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

/// The result of one call.
pub type Answer<T> = Result<T, Fault>;

/// One running copy of a plugin. The core calls only what [`Program::exports`] reports, checks every answer, and drops an
/// instance as soon as a call returns a fault.
#[expect(missing_docs, reason = "`wit/points.wit` describes each")]
pub trait Instance: Send {
    /// The bytes of memory that it holds.
    fn memory(&self) -> usize;

    fn init(&mut self, handle: &mut Handle, arguments: &str) -> Answer<Result<(), String>>;
    fn close(&mut self, handle: &mut Handle) -> Answer<()>;
    fn pre_enqueue(&mut self, handle: &mut Handle, pod: PodId) -> Answer<Progress>;
    fn sort_key(&mut self, handle: &mut Handle, pod: PodId, queued_at: Duration) -> Answer<Vec<i64>>;
    fn interests(&mut self, handle: &mut Handle) -> Answer<Vec<Interest>>;
    fn hint(&mut self, handle: &mut Handle, kind: &str, key: &str, action: Action, pods: &[PodId])
    -> Answer<Vec<bool>>;
    fn pre_filter(&mut self, handle: &mut Handle, pod: PodId) -> Answer<(Status, Option<Vec<String>>)>;
    fn add_pod(&mut self, handle: &mut Handle, pod: PodId, other: PodId, node: NodeId) -> Answer<Status>;
    fn remove_pod(&mut self, handle: &mut Handle, pod: PodId, other: PodId, node: NodeId) -> Answer<Status>;
    fn filter(&mut self, handle: &mut Handle, pod: PodId, nodes: &[NodeId]) -> Answer<Verdicts>;
    fn post_filter(&mut self, handle: &mut Handle, pod: PodId) -> Answer<Status>;
    fn pre_score(&mut self, handle: &mut Handle, pod: PodId, nodes: &[NodeId]) -> Answer<Status>;
    fn score(&mut self, handle: &mut Handle, pod: PodId, nodes: &[NodeId]) -> Answer<Result<Vec<i64>, Status>>;
    fn normalize_score(
        &mut self,
        handle: &mut Handle,
        pod: PodId,
        nodes: &[NodeId],
        scores: &[i64],
    ) -> Answer<Result<Vec<i64>, Status>>;
    fn reserve(&mut self, handle: &mut Handle, pod: PodId, node: NodeId) -> Answer<Status>;
    fn unreserve(&mut self, handle: &mut Handle, pod: PodId, node: NodeId) -> Answer<()>;
    fn permit(&mut self, handle: &mut Handle, pod: PodId, node: NodeId) -> Answer<Progress>;
    fn pre_bind(&mut self, handle: &mut Handle, pod: PodId, node: NodeId) -> Answer<Progress>;
    fn bind(&mut self, handle: &mut Handle, pod: PodId, node: NodeId) -> Answer<Progress>;
    fn post_bind(&mut self, handle: &mut Handle, pod: PodId, node: NodeId) -> Answer<()>;
}
