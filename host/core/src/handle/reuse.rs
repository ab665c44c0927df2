//! The import `reuse`.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::Handle;
use crate::caller::Caller;
use crate::fault::Answer;
use crate::reuse::{Basis, Part, Promise, Signature};

/// What a call has touched, so that a promise which has not kept up with its plugin's code costs only speed.
#[derive(Default)]
pub(super) struct Touched {
    /// The pod being scheduled, or what the plugin has noted of it.
    pub pod: Cell<bool>,
    /// A node's pods, or what they request.
    pub load: Cell<bool>,
    /// What no basis covers.
    pub other: Cell<bool>,
}

impl Touched {
    fn contradicts(&self, promise: &Promise) -> bool {
        self.other.get()
            || (self.pod.get() && promise.parts.is_empty())
            || (self.load.get() && promise.basis != Basis::NodeAndPods)
    }
}

impl Handle {
    /// `wit/reuse.wit` describes it.
    pub fn allow_reuse(&mut self, basis: Basis, signature: Vec<String>) -> Answer<()> {
        let promise = Promise::parse(basis, signature)?;
        if let Some(frame) = &mut self.inner.frame {
            frame.caller.shared.has_allowed_reuse.store(true, Relaxed);
            frame.promise = Some(promise);
        }
        Ok(())
    }

    /// What the call in progress has promised, and may be believed.
    pub(crate) fn take_promise(&mut self) -> Option<Promise> {
        let frame = self.inner.frame.as_mut()?;
        frame.promise.take().filter(|promise| self.inner.world.reuses_answers && !frame.touched.contradicts(promise))
    }

    pub(super) fn touch(&self, what: impl FnOnce(&Touched) -> &Cell<bool>) {
        if let Some(frame) = &self.inner.frame {
            what(&frame.touched).set(true);
        }
    }

    /// That of the pod being scheduled, unless it is too long.
    pub(crate) fn signature(&self, caller: &Caller, promise: &Promise) -> Option<Signature> {
        let pod = &self.inner.phase.subject()?.pod;
        let document = caller.document_of(pod);
        let mut signature = Signature::default();
        for part in &promise.parts {
            match part {
                Part::Field(pointer) => signature.push(document.field(pointer))?,
                Part::Label(key) => signature.push(pod.label(key))?,
                Part::State(key) => signature.push(self.inner.state.get(caller, key))?,
                Part::VolumeTypes => signature.push(Some(&*pod.volume_types))?,
                Part::Requests => {
                    for amounts in [pod.requests(), &pod.nonzero] {
                        for (resource, amount) in amounts.iter() {
                            signature.push(Some(resource))?;
                            signature.push(Some(amount.to_le_bytes()))?;
                        }
                        signature.end_list()?;
                    }
                }
                Part::Images => {
                    for image in &pod.images {
                        signature.push(Some(&**image))?;
                    }
                    signature.end_list()?;
                }
                Part::HostPorts => {
                    for port in &pod.host_ports {
                        signature.push(Some(&port.address))?;
                        signature.push(Some(&port.protocol))?;
                        signature.push(Some(port.port.to_le_bytes()))?;
                    }
                    signature.end_list()?;
                }
            }
        }
        Some(signature)
    }
}
