//! The labels that say where a node or a volume is.

/// The zone.
pub const ZONE: &str = "topology.kubernetes.io/zone";

/// The region.
pub const REGION: &str = "topology.kubernetes.io/region";

/// The older name of [`ZONE`].
pub const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";

/// The older name of [`REGION`].
pub const BETA_REGION: &str = "failure-domain.beta.kubernetes.io/region";

/// The places that a volume's label lists: one that spans two zones has `a__b`.
pub fn listed(value: &str) -> impl Iterator<Item = &str> {
    value.split("__").map(str::trim)
}
