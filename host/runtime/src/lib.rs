//! Runs wasched plugins as sandboxed WebAssembly components.
