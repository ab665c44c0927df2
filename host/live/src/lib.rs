//! Runs the wasched Kubernetes scheduler against an API server.
