use std::fmt;
use std::sync::Arc;

use crate::text::tidy;

const MOST_REASONS: usize = 64;
const LONGEST_REASON: usize = 4096;

/// How a call to a plugin went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`wit/types.wit` describes each")]
pub enum Code {
    Success,
    Error,
    Unschedulable,
    UnschedulableAndUnresolvable,
    Wait,
    Skip,
    Pending,
}

impl Code {
    /// Whether it says that the pod does not fit, as opposed to not knowing.
    pub(crate) fn is_rejection(self) -> bool {
        matches!(self, Self::Unschedulable | Self::UnschedulableAndUnresolvable | Self::Pending)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A code with its reasons, which are always printable and of bounded size.
#[derive(Clone, Debug, Eq)]
pub struct Status {
    code: Code,
    /// Shared, since one status may be copied for thousands of nodes. Never an empty list.
    reasons: Option<Arc<[String]>>,
}

/// Copies of one status are compared for thousands of nodes, and need no look at their words.
impl PartialEq for Status {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.reasons(), other.reasons());
        self.code == other.code && (std::ptr::eq(ours, theirs) || ours == theirs)
    }
}

/// Without words.
impl From<Code> for Status {
    fn from(code: Code) -> Self {
        Self { code, reasons: None }
    }
}

impl Status {
    /// Tidies the reasons, wherever they came from.
    pub fn new<R: AsRef<str>>(code: Code, reasons: impl IntoIterator<Item = R>) -> Self {
        let reasons = reasons.into_iter().take(MOST_REASONS).map(|reason| tidy(reason.as_ref(), LONGEST_REASON));
        let mut reasons = reasons.peekable();
        Self { code, reasons: reasons.peek().is_some().then(|| reasons.collect()) }
    }

    /// Its code.
    pub fn code(&self) -> Code {
        self.code
    }

    /// Its reasons.
    pub fn reasons(&self) -> &[String] {
        self.reasons.as_deref().unwrap_or_default()
    }

    /// Its reasons as one text.
    pub fn message(&self) -> String {
        self.reasons().join(", ")
    }
}
