//! Runs the wasched Kubernetes scheduler on a cluster in memory.
