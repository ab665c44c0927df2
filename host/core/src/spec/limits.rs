use std::time::Duration;

use serde::{Deserialize, Serialize};

const MIB: usize = 1 << 20;

/// What one plugin may cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The time for one call.
    pub call: Duration,
    /// The time for starting an instance, `init` included.
    pub init: Duration,
    /// The mean time of its last 32 calls.
    pub mean_call: Duration,
    /// Bytes of linear memory in one instance.
    pub memory: usize,
    /// Bytes that it may return, or pass to one import, and bytes that one import may answer with.
    pub transfer: usize,
    /// Bytes of cycle state in one attempt.
    pub cycle_state: usize,
    /// Bytes in its store.
    pub store: usize,
}

impl Limits {
    /// For a plugin that ships with the scheduler. Its indexes grow with the cluster and are first built in one call.
    pub const BUILT_IN: Self = Self {
        call: Duration::from_secs(30),
        init: Duration::from_secs(30),
        mean_call: Duration::from_secs(30),
        memory: 2048 * MIB,
        transfer: 64 * MIB,
        cycle_state: 64 * MIB,
        store: 64 * MIB,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            call: Duration::from_secs(1),
            init: Duration::from_secs(10),
            mean_call: Duration::from_millis(100),
            memory: 256 * MIB,
            transfer: 8 * MIB,
            cycle_state: MIB,
            store: 16 * MIB,
        }
    }
}

/// What a plugin's fault does to the attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum OnFault {
    /// It goes on without the plugin's opinion.
    Ignore,
    /// It ends, and the pod is retried later.
    Fail,
}

/// Whether a plugin is obeyed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Mode {
    /// Its answers decide.
    #[default]
    Enforce,
    /// It is called and reported, and changes nothing.
    Shadow,
}
