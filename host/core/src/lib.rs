//! The cache, queue and pipeline of the wasched Kubernetes scheduler.
//!
//! A [`Scheduler`] is a state machine. Objects and the outcomes of writes go in, and [`Effect`]s come out. It does no
//! I/O, reads no system clock and knows nothing of WebAssembly, so the same code runs a cluster and a simulation.
//!
//! It holds no policy either. It runs the extension points, and answers plugins' questions through a [`Handle`].

mod chance;
mod clock;
mod cluster;
mod cycle;
mod effect;
pub mod extender;
mod handle;
pub mod object;
mod pace;
pub mod plugin;
mod queue;
mod scheduler;
mod setup;
pub mod spec;
mod status;
pub mod text;

pub use clock::Clock;
pub use cluster::{Cluster, NodeId, NodeUsage, Page, PodId};
pub use cycle::{Candidate, ScoredNode, ShadowOpinion};
pub use effect::{Decision, Effect, Event, Job, Measurement, Outcome, Ticket, Verdict, Write};
pub use handle::{Handle, Level, PodChanges};
pub use queue::QueueLengths;
pub use scheduler::{Completion, Explanation, NodeReport, Options, Scheduler};
pub use setup::{Profile, ProfileError, Setup, Stage};
pub use status::{Code, Status};
