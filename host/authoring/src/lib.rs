//! Creates, builds and tests wasched plugins.
