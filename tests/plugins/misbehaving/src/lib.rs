//! A scorer that misbehaves as its arguments say. Two crates beside it export the same code at further points.

mod plugin;

pub use plugin::Mischief;

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
const _: () = {
    wasched_sdk::__export_point!(Lifecycle Mischief);
    wasched_sdk::__export_point!(Score Mischief);
};
