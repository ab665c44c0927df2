//! Fetches wasched plugins from files, HTTPS and OCI registries.
