use std::time::Duration;

use crate::api::Failure;
use crate::process::random;

/// Waits that double.
pub(crate) struct Backoff {
    first: Duration,
    longest: Duration,
    next: Duration,
}

impl Backoff {
    pub(crate) fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, next: first }
    }

    /// For requests to the API server.
    pub(crate) fn brisk() -> Self {
        Self::new(Duration::from_millis(100), Duration::from_secs(5))
    }

    pub(crate) fn reset(&mut self) {
        self.next = self.first;
    }

    pub(crate) fn next(&mut self) -> Duration {
        let wait = self.next;
        self.next = wait.saturating_mul(2).min(self.longest);
        jittered(wait)
    }
}

/// Up to a fifth longer, so that those who failed together do not return together.
pub(crate) fn jittered(wait: Duration) -> Duration {
    wait.saturating_add(wait / 1000 * (random() % 200) as u32)
}

/// Tries a request a few times, while it fails in a way that may pass.
pub(crate) async fn persist<T, F: Future<Output = Result<T, Failure>>>(request: impl Fn() -> F) -> Result<T, Failure> {
    persist_while(Failure::is_transient, request).await
}

/// Tries a request a few times, while it fails in a given way.
pub(crate) async fn persist_while<T, F: Future<Output = Result<T, Failure>>>(
    may_pass: fn(&Failure) -> bool,
    request: impl Fn() -> F,
) -> Result<T, Failure> {
    const RETRIES: usize = 4;
    let mut backoff = Backoff::brisk();
    for _ in 0..RETRIES {
        match request().await {
            Err(failure) if may_pass(&failure) => tokio::time::sleep(backoff.next().max(failure.retry_after)).await,
            result => return result,
        }
    }
    request().await
}
