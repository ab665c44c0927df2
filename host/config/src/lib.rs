//! Reads the configuration of the wasched Kubernetes scheduler.
