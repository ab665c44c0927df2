//! What input may not exceed.

/// The bytes in one file or stream.
pub const MAX_BYTES: u64 = 1 << 30;

/// How deeply lists and mappings nest.
pub const MAX_DEPTH: usize = 64;

/// The keys and values that YAML aliases may add to a document.
pub const MAX_ALIASED_VALUES: usize = 400_000;

/// The bytes of text that a file's YAML aliases may add to it, beyond the file's own size.
pub const MAX_ALIASED_BYTES: usize = 32 << 20;

/// The objects made from all workloads together, or as copies of nodes.
pub const MAX_GENERATED_OBJECTS: usize = 500_000;

/// The bytes of JSON in those objects.
pub const MAX_GENERATED_BYTES: usize = 512 << 20;
