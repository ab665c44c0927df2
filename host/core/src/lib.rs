//! The cache, queue and pipeline of the wasched Kubernetes scheduler.

pub mod extender;
pub mod spec;
