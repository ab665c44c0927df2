//! The built-in plugins of wasched, as WebAssembly components.
//!
//! The build script compiles every folder of `plugins/` that has a `plugin.yaml`. They get no import and no grant that
//! another plugin could not have.

use wasched_runtime::BuiltIn;

/// Every built-in plugin.
pub const BUILT_INS: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_ins.rs"));
