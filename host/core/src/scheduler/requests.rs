//! Doing what plugins have asked for, and telling them how their writes went.

use std::sync::Arc;

use super::Scheduler;
use super::binding::refusal;
use super::in_flight::Step;
use crate::effect::{Effect, Outcome, Ticket};
use crate::handle::Request;
use crate::object::{Object, Pod};
use crate::plugin::Plugin;
use crate::{Code, PodId, Status};

impl Scheduler {
    /// Returns the pods that the requests evict.
    pub(super) fn apply_requests(&mut self) -> Vec<Arc<Pod>> {
        let requests = self.handle.take_requests();
        let victims = requests.iter().filter_map(|(_, request)| request.victim()).collect();
        requests.into_iter().for_each(|(plugin, request)| self.apply_request(&plugin, request));
        victims
    }

    pub(super) fn apply_request(&mut self, plugin: &Plugin, request: Request) {
        match request {
            Request::Allow(id, name) => self.allow(id, name),
            Request::Reject(id, message) => {
                if self.bindings.get_mut(id).is_some_and(|binding| binding.step == Step::Permit) {
                    self.bindings.doom(id, refusal(plugin.name(), &Status::new(Code::Unschedulable, [message])));
                }
            }
            Request::Activate(pods) => {
                let cause = "ForceActivate".into();
                pods.into_iter().for_each(|id| self.queue.retry(id, &cause, true));
            }
            Request::Nominate(id, node) => self.nominate(id, node),
            Request::Emit(event) => self.effects.push(Effect::Event(event)),
            Request::Write(ticket, write, pod) => {
                let holder = pod.and_then(|id| self.bindings.get_mut(id));
                self.handle.tickets.open(ticket, Some(plugin), pod, holder.is_some());
                holder.into_iter().for_each(|binding| binding.tickets.push(ticket));
                self.effects.push(Effect::Write(ticket, write));
            }
            Request::Assume { kind, key, patch, pod } => {
                if let Some(binding) = self.bindings.get_mut(pod) {
                    self.handle.cluster_mut().objects.assume(&kind, &key, pod, patch);
                    binding.assumptions.insert((kind, key));
                }
            }
        }
    }

    /// The nomination of the pod being tried goes out with its decision, and any other's on its own.
    fn nominate(&mut self, id: PodId, node: Option<Arc<str>>) {
        let Some(entry) = self.handle.cluster.entry(id).filter(|entry| entry.is_pending() && entry.nomination != node)
        else {
            return;
        };
        if !self.queue.is_in_flight(id) {
            self.effects.push(Effect::Nominated(Arc::clone(&entry.pod), node.clone()));
        }
        self.set_nomination(id, node);
    }

    /// Room that was promised and is now neither promised nor taken may help other pods.
    pub(super) fn set_nomination(&mut self, id: PodId, node: Option<Arc<str>>) {
        let Some(entry) = self.handle.cluster.entry(id).filter(|entry| entry.nomination != node) else { return };
        let (pod, taken) = (Arc::clone(&entry.pod), entry.reservation.clone());
        if let Some(old) = self.handle.cluster_mut().nominate(id, node).filter(|old| Some(old) != taken.as_ref()) {
            self.room_freed(id, &pod, &old);
        }
    }

    /// Takes the outcome of an [`Effect::Write`].
    pub fn complete(&mut self, ticket: Ticket, outcome: Outcome) {
        if let Outcome::Done(Some(Object::Other(object))) = &outcome {
            let shown = self.handle.cluster_mut().objects.written(Arc::clone(object));
            self.object_changed(shown);
        }
        let has_failed = matches!(outcome, Outcome::Conflict(_) | Outcome::Failed(_));
        let Some((owner, pod)) = self.handle.tickets.complete(ticket, outcome) else { return };
        if let Some(id) = pod {
            self.bindings.wake(id);
            // A post-filter's write was to make room. No change will follow from one that failed.
            if has_failed && !self.queue.rejectors(id).is_empty() {
                self.queue.retry_as_error(id);
            }
        }
        self.retry_polling(|plugin| owner.as_ref().is_some_and(|owner| Arc::ptr_eq(owner, &plugin.lineage)));
    }
}
