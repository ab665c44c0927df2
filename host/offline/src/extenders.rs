//! Keeps a simulation from writing to a real cluster through an extender.

use std::sync::Arc;

use wasched_core::Setup;
use wasched_core::extender::{Candidate, Extender, Filtered, Named, Role};

/// Asked everything but to bind, which it would do in the cluster that it serves.
struct Advisory(Arc<dyn Extender>);

pub(crate) fn without_binding(mut setup: Setup) -> Setup {
    setup.extenders = setup.extenders.into_iter().map(|extender| Arc::new(Advisory(extender)) as _).collect();
    setup
}

impl Extender for Advisory {
    fn role(&self) -> &Role {
        self.0.role()
    }

    fn filter(&self, pod: &str, nodes: &[Named<'_>]) -> Result<Filtered, String> {
        self.0.filter(pod, nodes)
    }

    fn prioritize(&self, pod: &str, nodes: &[Named<'_>]) -> Result<Vec<(String, i64)>, String> {
        self.0.prioritize(pod, nodes)
    }

    fn preempt(&self, pod: &str, candidates: &[Candidate<Named<'_>>]) -> Result<Vec<Candidate<String>>, String> {
        self.0.preempt(pod, candidates)
    }

    /// It keeps its role, so that the bind plugins are passed over as they would be.
    fn bind(&self, _namespace: &str, _name: &str, _uid: &str, _node: &str) -> Result<(), String> {
        Ok(())
    }
}
