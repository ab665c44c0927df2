//! Orders the queue by priority, then by time of arrival.

use std::time::Duration;

use wasched_sdk::prelude::*;

/// The plugin. It takes no arguments.
#[derive(Deserialize)]
pub struct PrioritySort {}

impl QueueSort for PrioritySort {
    fn sort_key(&mut self, pod: Pod, queued_at: Duration) -> Vec<i64> {
        vec![-i64::from(pod.priority()), queued_at.as_millis() as i64]
    }
}

export!(PrioritySort: QueueSort);
