//! DynamicResources.
