//! Records a pod's allocations and reservations in its claims, and takes them back.
//!
//! A merge patch replaces a whole list, so every write names the `resourceVersion` that it was made from.

use std::time::Duration;

use serde_json::{Value, json};
use wasched_sdk::model::NodeSelector;
use wasched_sdk::prelude::*;
use wasched_sdk::writes::{Outcome, Ticket};

use crate::claim::{CLAIMS, Claim, patch_of};

const CLAIM_STATUS: &str = "resourceclaims.resource.k8s.io/status";
const FINALIZER: &str = "resource.kubernetes.io/delete-protection";
/// The most entries that the API allows in `status.reservedFor`.
const MAX_CONSUMERS: usize = 256;
/// For how long conflicts over one claim are retried.
const PATIENCE: Duration = Duration::from_secs(60);
/// For how long a pod stands back for another's write to a claim that they share.
const TURN: Duration = Duration::from_secs(1);
/// For how many claims turns are remembered.
const MAX_TURNS: usize = 1024;

const PROGRESS: Key<Writing> = Key::new("writing");

/// What reserve decided for one claim.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reservation {
    key: String,
    uid: String,
    /// The JSON of its new allocation. None if it had one already.
    allocation: Option<String>,
    /// The nodes that the allocation which it already had could serve.
    node_selector: Option<NodeSelector>,
}

impl Reservation {
    /// Later cycles see a new allocation at once.
    pub(crate) fn make(claim: &Claim, allocation: Option<Value>) -> Self {
        let key = claim.key();
        if let Some(allocation) = &allocation {
            writes::assume(CLAIMS, &key, &json!({"status": {"allocation": allocation}}));
        }
        let (uid, node_selector) = (claim.metadata.uid.clone(), claim.node_selector().cloned());
        Self { key, uid, allocation: allocation.map(|allocation| allocation.to_string()), node_selector }
    }

    /// Takes the pod out of `reservedFor`. As upstream, an allocation that was written stays, for the next attempt.
    pub(crate) fn cancel(&self, pod_uid: &str) -> Result<()> {
        if let Some(claim) = objects::stored::<Claim>(CLAIMS, &self.key)?.filter(|claim| claim.is_reserved_for(pod_uid))
        {
            let others: Vec<_> =
                claim.status.reserved_for.iter().filter(|consumer| consumer["uid"] != pod_uid).collect();
            let others = (!others.is_empty()).then_some(others);
            writes::patch(CLAIM_STATUS, &self.key, &patch_of(&claim, json!({"status": {"reservedFor": others}})));
        }
        Ok(())
    }

    /// The claim as the API server has it, if the decision still holds for it.
    fn current_claim(&self) -> Result<Claim> {
        let changed = |how: &str| Err(Status::error(format!("claim {} got {how} in the meantime", self.key)));
        let Some(claim) = objects::stored::<Claim>(CLAIMS, &self.key)? else { return changed("deleted") };
        if claim.metadata.uid != self.uid || claim.metadata.deletion_timestamp.is_some() {
            return changed("deleted");
        }
        match (&self.allocation, &claim.status.allocation) {
            (None, None) => changed("deallocated"),
            (Some(_), Some(_)) => changed("allocated elsewhere"),
            (None, Some(found)) if found.node_selector != self.node_selector => changed("allocated elsewhere"),
            _ => Ok(claim),
        }
    }

    fn next_write(&self, claim: &Claim, pod: Pod) -> Result<(Step, Value)> {
        let finalizers = &claim.metadata.finalizers;
        if self.allocation.is_some() && !finalizers.iter().any(|finalizer| finalizer == FINALIZER) {
            let finalizers: Vec<_> = finalizers.iter().map(String::as_str).chain([FINALIZER]).collect();
            return Ok((Step::Finalizer, json!({"metadata": {"finalizers": finalizers}})));
        }
        let mut consumers = claim.status.reserved_for.clone();
        consumers.push(json!({"resource": "pods", "name": pod.name(), "uid": pod.uid()}));
        if consumers.len() > MAX_CONSUMERS {
            let count = consumers.len();
            let problem = format!("status.reservedFor: Too many: {count}: must have at most {MAX_CONSUMERS} items");
            return Err(self.failure(Step::Status, &problem));
        }
        let mut patch = json!({"status": {"reservedFor": consumers}});
        if let Some(allocation) = &self.allocation {
            patch["status"]["allocation"] = serde_json::from_str(allocation)?;
        }
        Ok((Step::Status, patch))
    }

    fn failure(&self, step: Step, problem: &str) -> Status {
        let what = match step {
            Step::Finalizer => "finalizer",
            Step::Status if self.allocation.is_some() => "allocation and reservation",
            Step::Status => "reservation",
        };
        Status::error(format!("add {what} to claim {}: {problem}", self.key))
    }
}

/// Frees a claim's devices, unless the claim has changed since it was read.
pub(crate) fn deallocate(claim: &Claim) {
    let patch = json!({"status": {"allocation": null, "reservedFor": null, "devices": null}});
    writes::patch(CLAIM_STATUS, &claim.key(), &patch_of(claim, patch));
}

/// Each claim takes up to two writes, since the finalizer is not part of the status.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Step {
    Finalizer,
    Status,
}

/// How far one attempt's pre-bind has come.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Writing {
    /// How many claims are finished.
    done: usize,
    /// The latest write to the next one.
    write: Option<Write>,
    /// When to stop retrying that claim, once it has had a conflict.
    deadline: Option<Duration>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Write {
    step: Step,
    ticket: Ticket,
    version: Option<String>,
}

/// Runs pre-bind for every attempt in flight.
#[derive(Default)]
pub(crate) struct Writer {
    /// For each claim being written, the version that the write names and until when it has its turn. A second write
    /// from that version could only conflict, so n pods that share a claim take turns, and send n writes and not n².
    turns: Map<String, (Option<String>, Duration)>,
}

impl Writer {
    pub(crate) fn advance(&mut self, cycle: &mut Cycle, pod: Pod, reservations: &[Reservation]) -> Result<Progress> {
        let mut writing = cycle.get(PROGRESS)?.as_deref().cloned().unwrap_or_default();
        while let Some(reservation) = reservations.get(writing.done) {
            if let Some(wait) = self.write_claim(pod, reservation, &mut writing)? {
                cycle.set(PROGRESS, writing)?;
                return Ok(Progress::Wait(wait));
            }
            writing = Writing { done: writing.done + 1, ..Writing::default() };
        }
        Ok(Progress::Done)
    }

    /// How long to wait, unless the claim is finished. A ticket or a change to any claim ends a wait sooner.
    fn write_claim(&mut self, pod: Pod, reservation: &Reservation, writing: &mut Writing) -> Result<Option<Duration>> {
        let now = host::now();
        if let Some(write) = &writing.write {
            match (write.ticket.poll(), write.step) {
                (Outcome::Pending, _) => return Ok(Some(Duration::MAX)),
                (Outcome::Done(_), Step::Status) => return Ok(None),
                (Outcome::Done(_), Step::Finalizer) => {}
                (Outcome::NotFound, step) => return Err(reservation.failure(step, "not found")),
                (Outcome::Failed(problem), step) => return Err(reservation.failure(step, &problem)),
                (Outcome::Conflict(problem), step) => {
                    let deadline = *writing.deadline.get_or_insert(now + PATIENCE);
                    if now >= deadline {
                        return Err(reservation.failure(step, &problem));
                    }
                    // The watch has yet to bring the version that won.
                    if reservation.current_claim()?.metadata.resource_version == write.version {
                        return Ok(Some(deadline - now));
                    }
                }
            }
        }
        let claim = reservation.current_claim()?;
        if reservation.allocation.is_none() && claim.is_reserved_for(&pod.uid()) {
            return Ok(None);
        }
        let version = claim.metadata.resource_version.clone();
        if let Some((named, until)) = self.turns.get(&reservation.key)
            && version.is_some()
            && *named == version
            && *until > now
        {
            return Ok(Some(*until - now));
        }
        let (step, patch) = reservation.next_write(&claim, pod)?;
        let kind = match step {
            Step::Finalizer => CLAIMS,
            Step::Status => CLAIM_STATUS,
        };
        if reservation.allocation.is_none() {
            if self.turns.len() >= MAX_TURNS {
                self.turns.clear();
            }
            self.turns.insert(reservation.key.clone(), (version.clone(), now + TURN));
        }
        let ticket = writes::patch(kind, &reservation.key, &patch_of(&claim, patch));
        writing.write = Some(Write { step, ticket, version });
        Ok(Some(Duration::MAX))
    }
}
