//! The built-in plugins of wasched, as WebAssembly components.
