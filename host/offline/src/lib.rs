//! Runs the wasched Kubernetes scheduler on a cluster in memory.
//!
//! A [`Simulation`] stands in for the API server and for the controllers that scheduling depends on. The scheduler
//! inside it is the one that runs on a real cluster, on a [`VirtualClock`] that jumps over every wait.
//! `docs/planning.md` has a tour, and `examples/simulation.rs` of the `wasched` package a whole program.

mod api;
mod capacity;
mod clock;
mod comparison;
mod controllers;
mod drain;
mod error;
mod extenders;
mod json;
mod report;
mod simulation;
mod usage;

pub use capacity::{Capacity, Obstacle, Refusal};
pub use clock::VirtualClock;
pub use comparison::{Comparison, Difference};
pub use error::Error;
pub use report::{Placement, Progress};
pub use simulation::Simulation;
pub use usage::Fullness;
