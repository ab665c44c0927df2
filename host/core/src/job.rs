//! Work that a driver does for the scheduler, off the scheduling thread.

use std::fmt;
use std::sync::Arc;

use crate::effect::{Outcome, Ticket};
use crate::extender::Extender;
use crate::object::Pod;
use crate::plugin::{Fault, Instance, Plugin};
use crate::text::tidy;

/// Work that may block: starting or closing a plugin, or an extender's bind.
pub struct Job(Box<dyn FnOnce() -> Finished + Send>);

/// The result of a [`Job`].
pub struct Completion(pub(crate) Finished);

pub(crate) enum Finished {
    Nothing,
    Rebuilt(Arc<Plugin>, Result<Vec<Box<dyn Instance>>, Fault>),
    Bound(Ticket, Outcome),
}

impl Job {
    pub(crate) fn new(work: impl FnOnce() -> Finished + Send + 'static) -> Self {
        Self(Box::new(work))
    }

    pub(crate) fn bind(extender: Arc<dyn Extender>, ticket: Ticket, pod: Arc<Pod>, node: Arc<str>) -> Self {
        Self::new(move || {
            let outcome = match extender.bind(pod.namespace(), pod.name(), pod.uid(), &node) {
                Ok(()) => Outcome::Done(None),
                Err(problem) => {
                    Outcome::Failed(format!("extender {:?}: {}", extender.role().name, tidy(&problem, 1024)))
                }
            };
            Finished::Bound(ticket, outcome)
        })
    }

    /// Does the work.
    pub fn run(self) -> Completion {
        Completion((self.0)())
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Job")
    }
}
