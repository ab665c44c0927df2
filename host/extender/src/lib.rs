//! Calls Kubernetes scheduler extenders over HTTP.
