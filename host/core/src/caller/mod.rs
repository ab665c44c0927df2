//! A plugin as its imports know it: who it is, what it may do, and what the host keeps for it.

mod call;
mod metrics;
mod rate;
mod shared;
mod store;
mod usage;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use call::Call;
use metrics::Metrics;
pub use metrics::{MetricKind, Series};
use parking_lot::Mutex;
pub(crate) use shared::SharedState;
pub(crate) use store::Staged;
pub use usage::Usage;

use crate::kubernetes::Kubernetes;
use crate::object::{Document, Pod};
use crate::spec::{Grants, Limits, Match, Mode, OnFault};

/// Everything that makes one version of a plugin what it is. An unchanged one survives a reload untouched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The name under which it is enabled.
    pub name: Arc<str>,
    /// The profile that it serves.
    pub profile: Arc<str>,
    /// The SHA-256 of its component, in hex.
    pub digest: String,
    /// Its arguments, as a JSON object.
    pub arguments: String,
    /// What it may do.
    pub grants: Grants,
    /// What it may cost.
    pub limits: Limits,
    /// Whether it is obeyed.
    pub mode: Mode,
    /// What its faults do.
    pub on_fault: OnFault,
}

/// The rest of what makes a version, since programs build an [`Identity`] field by field and it cannot grow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// The version of Kubernetes that it is to follow.
    pub kubernetes: Kubernetes,
    /// The pods that it is asked about, if not all.
    pub matcher: Option<Match>,
    /// The namespace of the team that brought it. It is asked about, and sees, that namespace and its pods alone.
    pub tenant: Option<Arc<str>>,
}

/// One version of one plugin in one profile.
#[derive(Debug)]
pub(crate) struct Caller {
    pub identity: Identity,
    pub terms: Terms,
    pub shared: Arc<SharedState>,
    /// While present, writes to the store go here.
    pub staged: Mutex<Option<Staged>>,
    pub metrics: Mutex<Metrics>,
    pub allows_parallel_pre_bind: AtomicBool,
    /// The date that it was last told, if it has ever asked.
    pub last_date: Mutex<Option<Duration>>,
}

impl Caller {
    /// A new version starts staged: nothing that it writes is real until a scheduler puts it into service.
    pub(crate) fn new(identity: Identity, terms: Terms, shared: Arc<SharedState>) -> Self {
        Self {
            identity,
            terms,
            shared,
            staged: Mutex::new(Some(Staged::default())),
            metrics: Mutex::default(),
            allows_parallel_pre_bind: AtomicBool::new(false),
            last_date: Mutex::default(),
        }
    }

    pub(crate) fn is_shadow(&self) -> bool {
        self.identity.mode == Mode::Shadow
    }

    /// What its faults do. In shadow mode that is nothing, whatever its document says.
    pub(crate) fn on_fault(&self) -> OnFault {
        if self.is_shadow() { OnFault::Ignore } else { self.identity.on_fault }
    }

    /// Whether its calls are only a trial: before it goes into service, or for an explanation.
    pub(crate) fn is_staged(&self) -> bool {
        self.staged.lock().is_some()
    }

    pub(crate) fn may_see(&self, pod: &Pod) -> bool {
        self.terms.tenant.as_deref().is_none_or(|tenant| tenant == pod.namespace())
    }

    /// As much of a pod's JSON as it is granted.
    pub(crate) fn document_of<'a>(&self, pod: &'a Pod) -> &'a Document {
        if self.identity.grants.pod_details { pod.details() } else { pod.document() }
    }
}
