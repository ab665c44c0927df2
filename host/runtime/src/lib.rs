//! Runs wasched plugins as sandboxed WebAssembly components.
//!
//! A [`Runtime`] compiles components, and a [`Loader`] turns a configuration into the started plugins of a
//! [`Setup`](wasched_core::Setup). This crate carries calls across the boundary and enforces the limits on time, memory
//! and transfers. What an import answers, and whether it is granted, is decided in `wasched-core`.

mod bindings;
mod cache;
mod component;
mod engine;
mod exports;
mod imports;
mod loader;
mod sandbox;
mod screening;
mod wasi;

pub use cache::default_cache_dir;
pub use component::{Component, ComponentError};
pub use engine::Runtime;
pub use loader::{BuiltIn, LoadError, Loader, Trial};
