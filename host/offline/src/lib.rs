//! Runs the wasched Kubernetes scheduler on a cluster in memory.
//!
//! A [`Simulation`] stands in for the API server and for the controllers that scheduling depends on. The scheduler
//! inside it is the one that runs on a real cluster, on a [`VirtualClock`] that jumps over every wait.

mod api;
mod clock;
mod controllers;
mod report;
mod simulation;

pub use clock::VirtualClock;
pub use report::{Placement, Progress};
pub use simulation::{Error, Simulation};
