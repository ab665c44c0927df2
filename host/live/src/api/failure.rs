use std::error::Error;
use std::fmt;
use std::time::Duration;

use http::StatusCode;
use serde::Deserialize;
use wasched_core::text::tidy;

const LONGEST_MESSAGE: usize = 1024;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);

/// A request that was refused, or whose answer did not arrive whole.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// `None` if there was no answer.
    pub code: Option<StatusCode>,
    /// How long the server asked to be left alone.
    pub retry_after: Duration,
    message: String,
}

/// The API's `Status`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    code: u16,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    retry_after_seconds: Option<u64>,
}

impl Failure {
    pub(crate) fn new(code: StatusCode, message: &str) -> Self {
        Self { code: Some(code), ..Self::unanswered(message) }
    }

    pub(crate) fn unanswered(message: &str) -> Self {
        Self { code: None, retry_after: Duration::ZERO, message: tidy(message, LONGEST_MESSAGE) }
    }

    pub(crate) fn lost(error: &dyn Error) -> Self {
        Self::unanswered(&chain(error))
    }

    pub(crate) fn silence(time: Duration) -> Self {
        Self::unanswered(&format!("nothing from the API server for {time:.0?}"))
    }

    pub(super) fn answered(code: StatusCode, body: &[u8], retry_after_seconds: Option<u64>) -> Self {
        let Reply { message, .. } = serde_json::from_slice(body).unwrap_or_default();
        let message = if message.is_empty() { format!("the API server answered {code}") } else { message };
        let retry_after = Duration::from_secs(retry_after_seconds.unwrap_or(0)).min(LONGEST_RETRY_AFTER);
        Self { retry_after, ..Self::new(code, &message) }
    }

    /// From the `Status` that ends a watch. It comes after the headers, so it holds its own `Retry-After`.
    pub(crate) fn reported(status: &str) -> Self {
        let Reply { code, details, .. } = serde_json::from_str(status).unwrap_or_default();
        let code = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Self::answered(code, status.as_bytes(), details.retry_after_seconds)
    }

    pub(crate) fn is(&self, code: StatusCode) -> bool {
        self.code == Some(code)
    }

    /// Whether a write may have been applied all the same, or may yet be.
    pub(crate) fn leaves_doubt(&self) -> bool {
        self.code.is_none_or(|code| code.is_server_error() || code == StatusCode::REQUEST_TIMEOUT)
    }

    /// Whether the same request may fare better later.
    pub(crate) fn is_transient(&self) -> bool {
        self.leaves_doubt() || self.is(StatusCode::TOO_MANY_REQUESTS)
    }

    /// Admission answers 403 too, as for a namespace that is being deleted. Only the authorizer names a user.
    pub(crate) fn is_missing_permission(&self) -> bool {
        self.is(StatusCode::FORBIDDEN) && self.message.contains("User \"")
    }

    /// Whether a watch cannot go on from its version: that is too old, or from before etcd was restored.
    pub(crate) fn is_out_of_step(&self) -> bool {
        self.is(StatusCode::GONE) || self.message.contains("Too large resource version")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// An error with those of its causes that it does not already quote.
pub(super) fn chain(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_that_ends_a_watch_says_what_to_do() {
        // Whether to list again, and how many seconds to wait.
        for (status, expected) in [
            (r#"{"code":410,"message":"too old resource version: 1 (9)"}"#, (true, 0)),
            (r#"{"code":504,"message":"Too large resource version","details":{"retryAfterSeconds":1}}"#, (true, 1)),
            (r#"{"code":429,"details":{"retryAfterSeconds":86400}}"#, (false, 30)),
            ("null", (false, 0)),
        ] {
            let failure = Failure::reported(status);
            assert_eq!((failure.is_out_of_step(), failure.retry_after.as_secs()), expected, "{status}");
        }
    }
}
