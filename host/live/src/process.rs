//! What tells this replica from the others.

use std::hash::{BuildHasher, RandomState};

pub(crate) fn hostname() -> String {
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname");
    name.as_deref().map_or("wasched", str::trim).into()
}

pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(())
}
