//! The misbehaving plugin as a filter and scorer, which can run in shadow mode.

#[path = "../../misbehaving/src/plugin/mod.rs"]
mod plugin;

pub use plugin::Mischief;

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
const _: () = {
    wasched_sdk::__export_point!(Lifecycle Mischief);
    wasched_sdk::__export_point!(Filter Mischief);
    wasched_sdk::__export_point!(Score Mischief);
};
