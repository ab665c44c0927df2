//! The imports that act: `waiting-pods`, `queue`, `nominations`, `what-if`, `extenders`, `events` and `writes`.
//!
//! Each checks its grant at every call. A plugin in shadow mode passes the same checks, and then nothing happens.

use std::sync::Arc;

use serde_json::Value;

use super::{Handle, denied, misplaced};
use crate::cycle::Candidate;
use crate::effect::{Event, Outcome, Ticket, Write};
use crate::plugin::{Answer, Call, FaultKind};
use crate::spec::{Capability, Point};
use crate::text::tidy;
use crate::{NodeId, PodId, Status};

/// What a request costs beyond its texts.
const REQUEST_OVERHEAD: usize = 256;
const MOST_PENDING_WRITES: usize = 1 << 16;
/// The API's limits on an Event.
const LONGEST_WORD: usize = 128;
const LONGEST_NOTE: usize = 1024;

/// Something that a plugin has asked for, to be done when its call has returned.
#[derive(Debug)]
pub(crate) enum Request {
    Allow(PodId, String),
    Reject(PodId, String),
    Activate(Vec<PodId>),
    Nominate(PodId, Option<Arc<str>>),
    Emit(Event),
    /// With the pod whose attempt asked, if any did.
    Write(Ticket, Write, Option<PodId>),
    Assume {
        kind: String,
        key: String,
        patch: Value,
        pod: PodId,
    },
}

impl Request {
    /// The pod that it evicts, if any.
    pub(crate) fn victim(&self) -> Option<Arc<crate::object::Pod>> {
        match self {
            Self::Write(_, Write::Evict { pod, .. }, _) => Some(Arc::clone(pod)),
            _ => None,
        }
    }
}

#[expect(missing_docs, reason = "`wit/handle.wit` describes each")]
impl Handle {
    pub fn waiting_pods(&self) -> Answer<Vec<PodId>> {
        self.require(Capability::WaitingPods)?;
        Ok(self.waiting.keys().copied().collect())
    }

    pub fn pending_plugins(&self, pod: PodId) -> Answer<Vec<&str>> {
        self.require(Capability::WaitingPods)?;
        self.pod(pod)?;
        Ok(self.waiting.get(&pod).into_iter().flatten().map(|wait| &*wait.plugin).collect())
    }

    pub fn allow(&mut self, pod: PodId, plugin: String) -> Answer<()> {
        self.require(Capability::WaitingPods)?;
        self.pod(pod)?;
        self.request(plugin.len(), Request::Allow(pod, plugin))
    }

    pub fn reject(&mut self, pod: PodId, message: String) -> Answer<()> {
        self.require(Capability::WaitingPods)?;
        self.pod(pod)?;
        self.request(message.len(), Request::Reject(pod, message))
    }

    pub fn activate(&mut self, pods: Vec<PodId>) -> Answer<()> {
        self.require(Capability::Activate)?;
        pods.iter().try_for_each(|&pod| self.pod(pod).map(drop))?;
        self.request(size_of_val(&*pods), Request::Activate(pods))
    }

    pub fn nomination(&self, pod: PodId) -> Answer<Option<NodeId>> {
        self.pod(pod)?;
        Ok(self.cluster.entry(pod).and_then(|entry| self.find_node(entry.nomination.as_ref()?)))
    }

    pub fn nominees(&self, node: NodeId) -> Answer<Vec<PodId>> {
        Ok(self.cluster.nominees(self.node(node)?.name()).collect())
    }

    pub fn nominate(&mut self, pod: PodId, node: Option<NodeId>) -> Answer<()> {
        self.require(Capability::Nominate)?;
        self.pod(pod)?;
        let node = node.map(|node| self.node(node).map(|node| Arc::clone(node.name()))).transpose()?;
        self.request(0, Request::Nominate(pod, node))
    }

    pub fn what_if(&mut self, node: NodeId, removed: Vec<PodId>, added: Vec<PodId>) -> Answer<Status> {
        self.require(Capability::WhatIf)?;
        self.in_post_filter("a what-if")?;
        self.try_node(node, removed, added)
    }

    pub fn review_preemption(&mut self, candidates: Vec<Candidate>) -> Answer<Result<Vec<Candidate>, String>> {
        self.require(Capability::Extenders)?;
        self.in_post_filter("the extenders")?;
        for Candidate { node, victims, .. } in &candidates {
            self.node(*node)?;
            victims.iter().try_for_each(|&victim| self.pod(victim).map(drop))?;
        }
        // A call can afford only a few reviews, so that excused time cannot go on for ever.
        self.charge(self.identity()?.limits.transfer / 8)?;
        Ok(self.excuse(|handle| handle.review_with_extenders(candidates)))
    }

    pub fn emit(&mut self, pod: PodId, warning: bool, texts: [&str; 3], related: Option<PodId>) -> Answer<()> {
        self.require(Capability::Events)?;
        let (pod, related) = (self.pod(pod)?, related.map(|related| self.pod(related)).transpose()?);
        let (plugin, [reason, action, note]) = (self.caller()?, texts);
        if plugin.lineage.events.lock().admit(self.clock.stopwatch(), note.len().min(LONGEST_NOTE)).is_none() {
            return Ok(());
        }
        let event = Event {
            profile: Arc::clone(&plugin.identity().profile),
            pod: Arc::clone(pod),
            warning,
            reason: tidy(reason, LONGEST_WORD),
            action: tidy(action, LONGEST_WORD),
            note: tidy(note, LONGEST_NOTE),
            related: related.cloned(),
        };
        self.request(event.note.len(), Request::Emit(event))
    }

    pub fn bind(&mut self, pod: PodId, node: NodeId) -> Answer<Ticket> {
        self.require_write("pods/binding")?;
        self.write(0, Write::Bind { pod: Arc::clone(self.pod(pod)?), node: Arc::clone(self.node(node)?.name()) })
    }

    pub fn evict(&mut self, pod: PodId, reason: &str, message: &str) -> Answer<Ticket> {
        self.require_write("pods")?;
        let (reason, message) = (tidy(reason, LONGEST_WORD), tidy(message, LONGEST_NOTE));
        self.write(message.len(), Write::Evict { pod: Arc::clone(self.pod(pod)?), reason, message })
    }

    pub fn patch(&mut self, kind: &str, key: String, patch: &str) -> Answer<Ticket> {
        self.require_write(kind)?;
        let (kind, status) = kind.strip_suffix("/status").map_or((kind, false), |kind| (kind, true));
        check_object(kind, &key)?;
        self.write(key.len() + patch.len(), Write::Patch { kind: kind.into(), key, status, patch: parse(patch)? })
    }

    /// `None` while it is pending.
    pub fn poll(&self, ticket: Ticket) -> Answer<Option<Outcome>> {
        let is_queued =
            |(_, request): &(_, Request)| matches!(request, Request::Write(queued, ..) if *queued == ticket);
        Ok(match self.tickets.outcome(ticket, Some(self.caller()?)) {
            Some(outcome) => outcome.cloned(),
            None if self.requests.iter().any(is_queued) => None,
            None => Some(Outcome::Failed("the ticket is unknown, or has been forgotten".into())),
        })
    }

    pub fn assume(&mut self, kind: String, key: String, patch: &str) -> Answer<()> {
        self.require_write(&format!("{kind}/status")).or_else(|_| self.require_write(&kind))?;
        check_object(&kind, &key)?;
        let is_binding = matches!(self.frame()?.call, Call::At(point) if point >= Point::Reserve);
        let pod =
            self.attempt.as_ref().filter(|_| is_binding).ok_or_else(|| misplaced("assume", "from reserve on"))?.id;
        self.request(key.len() + patch.len(), Request::Assume { kind, key, patch: parse(patch)?, pod })
    }
}

impl Handle {
    fn require(&self, capability: Capability) -> Answer<()> {
        self.identity()?.grants.handle.contains(&capability).then_some(()).ok_or_else(|| denied("handle", capability))
    }

    fn require_write(&self, kind: &str) -> Answer<()> {
        self.identity()?.grants.write.contains(kind).then_some(()).ok_or_else(|| denied("write", kind))
    }

    /// Inside a what-if the call is a filter's, so this also stops one what-if from starting another.
    fn in_post_filter(&self, import: &str) -> Answer<()> {
        let is_post_filter = self.frame()?.call == Call::At(Point::PostFilter);
        is_post_filter.then_some(()).ok_or_else(|| misplaced(import, "directly in post-filter"))
    }

    fn write(&mut self, bytes: usize, write: Write) -> Answer<Ticket> {
        if self.tickets.pending() > MOST_PENDING_WRITES {
            return Err(FaultKind::Limit.because(format_args!("{MOST_PENDING_WRITES} writes are already under way")));
        }
        let ticket = Ticket::fresh();
        self.request(bytes, Request::Write(ticket, write, self.attempt.as_ref().map(|attempt| attempt.id)))?;
        Ok(ticket)
    }

    fn request(&mut self, bytes: usize, request: Request) -> Answer<()> {
        self.charge(bytes + REQUEST_OVERHEAD)?;
        let plugin = Arc::clone(self.caller()?);
        // What is asked about an imagined node is as imaginary.
        if !plugin.is_shadow() && self.imagined.is_none() {
            self.requests.push((plugin, request));
        }
        Ok(())
    }

    fn charge(&mut self, bytes: usize) -> Answer<()> {
        let limit = self.identity()?.limits.transfer;
        let Some(frame) = &mut self.frame else { return Ok(()) };
        frame.requested_bytes = frame.requested_bytes.saturating_add(bytes);
        if frame.requested_bytes > limit {
            let message = format_args!("what it asked for in one call passed limits.transfer, {limit} bytes");
            return Err(FaultKind::Limit.because(message));
        }
        Ok(())
    }
}

/// A key ends up in a URL, so it must be one or two plain names.
fn check_object(kind: &str, key: &str) -> Answer<()> {
    if matches!(kind, "nodes" | "pods") || kind.contains('/') {
        return Err(FaultKind::Denied.because(format_args!("it tried to patch {kind}, which `objects` does not hold")));
    }
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_' | ':');
    let is_name = |name: &str| !matches!(name, "" | "." | "..") && name.len() <= 253 && name.chars().all(is_plain);
    if key.splitn(2, '/').all(is_name) {
        return Ok(());
    }
    Err(FaultKind::Malformed.because(format_args!("{key:?} is not an object's key")))
}

fn parse(patch: &str) -> Answer<Value> {
    let patch = serde_json::from_str(patch).map(Value::Object);
    patch.map_err(|error| FaultKind::Malformed.because(format_args!("its merge patch is not a JSON object: {error}")))
}
