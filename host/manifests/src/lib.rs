//! Reads Kubernetes manifests as an API server and its controllers would.
