use std::fmt;

use serde::{Deserialize, Serialize};

use crate::bindings::imports::types as wit;

/// What a plugin's methods return: their answer, or the [`Status`] that takes its place.
pub type Result<T, E = Status> = std::result::Result<T, E>;

/// Why a call gave no plain answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    /// The plugin could not tell. The attempt ends, and the pod is retried after its backoff.
    Error,
    /// The pod does not fit, though evicting others might change that.
    Unschedulable,
    /// The pod does not fit, and no eviction would help.
    UnschedulableAndUnresolvable,
    /// The pod must wait for something that is under way, and is then retried without backoff.
    Pending,
}

/// A rejection or an error, with the words that users see. Any [`std::error::Error`] becomes one through `?`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Status {
    code: Code,
    reasons: Vec<String>,
}

impl Status {
    /// A status with any number of reasons.
    pub fn new<R: Into<String>>(code: Code, reasons: impl IntoIterator<Item = R>) -> Self {
        Self { code, reasons: reasons.into_iter().map(Into::into).collect() }
    }

    /// See [`Code::Error`].
    pub fn error(reason: impl Into<String>) -> Self {
        Self::new(Code::Error, [reason])
    }

    /// See [`Code::Unschedulable`].
    pub fn unschedulable(reason: impl Into<String>) -> Self {
        Self::new(Code::Unschedulable, [reason])
    }

    /// See [`Code::UnschedulableAndUnresolvable`].
    pub fn unresolvable(reason: impl Into<String>) -> Self {
        Self::new(Code::UnschedulableAndUnresolvable, [reason])
    }

    /// See [`Code::Pending`].
    pub fn pending(reason: impl Into<String>) -> Self {
        Self::new(Code::Pending, [reason])
    }

    /// Its code.
    pub fn code(&self) -> Code {
        self.code
    }

    /// Its reasons.
    pub fn reasons(&self) -> &[String] {
        &self.reasons
    }

    pub(crate) fn lower(self) -> wit::Status {
        let code = match self.code {
            Code::Error => wit::Code::Error,
            Code::Unschedulable => wit::Code::Unschedulable,
            Code::UnschedulableAndUnresolvable => wit::Code::UnschedulableAndUnresolvable,
            Code::Pending => wit::Code::Pending,
        };
        wit::Status { code, reasons: self.reasons }
    }

    pub(crate) fn lift(status: wit::Status) -> Result<()> {
        let code = match status.code {
            wit::Code::Success | wit::Code::Skip => return Ok(()),
            wit::Code::Error | wit::Code::Wait => Code::Error,
            wit::Code::Unschedulable => Code::Unschedulable,
            wit::Code::UnschedulableAndUnresolvable => Code::UnschedulableAndUnresolvable,
            wit::Code::Pending => Code::Pending,
        };
        Err(Self { code, reasons: status.reasons })
    }
}

/// The reasons, separated by commas.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reasons.join(", "))
    }
}

impl<E: std::error::Error> From<E> for Status {
    fn from(error: E) -> Self {
        Self::error(error.to_string())
    }
}

/// Decodes what the host found at a pointer.
pub(crate) fn decode<T: serde::de::DeserializeOwned>(json: Option<String>, pointer: &str) -> Result<Option<T>> {
    let decode = |json: String| serde_json::from_str(&json);
    json.map(decode).transpose().map_err(|error| Status::error(format!("reading {pointer:?}: {error}")))
}
