//! What `simulate` and `explain` both say of a pod.

use std::sync::Arc;

use serde::Serialize;
use wasched_core::Verdict;
use wasched_core::object::Pod;

/// The first fields of a pod's entry.
#[derive(Serialize)]
pub(crate) struct PodVerdict {
    pub pod: Arc<str>,
    pub result: Verdict,
    pub node: Option<Arc<str>>,
    pub message: String,
}

pub(crate) fn keys(pods: &[Arc<Pod>]) -> Vec<Arc<str>> {
    pods.iter().map(|pod| Arc::clone(pod.key())).collect()
}
