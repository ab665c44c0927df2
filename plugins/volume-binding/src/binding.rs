//! Making the choices of reserve real: write them, then wait for the volume controller and the provisioners.

use std::time::Duration;

use serde_json::{Value, json};
use storage::{BOUND_BY_CONTROLLER, CLAIMS, Claim, SELECTED_NODE, VOLUMES, Volume};
use wasched_sdk::prelude::*;
use wasched_sdk::writes::{Outcome, Ticket};

use crate::reach::{Affinity, Migrations};

/// A change to a node does not wake pre-bind, so it looks now and then whether its own is still there.
const RECHECK: Duration = Duration::from_secs(5);

/// What is asked of the cluster for one claim.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Request {
    namespace: String,
    name: String,
    uid: String,
    /// The volume that is to name the claim. Without one, the claim is to name the node.
    volume: Option<String>,
    /// Whether a person set the volume aside for the claim. It is not marked as the controller's, which may free those.
    was_kept: bool,
    /// The `resourceVersion` of the object to be written, when it was chosen.
    version: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// The requests before this one are written.
    Writing {
        next: usize,
        ticket: Option<Ticket>,
    },
    Waiting {
        deadline: Duration,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binding {
    /// By name, since the node may be deleted meanwhile.
    node: String,
    requests: Vec<Request>,
    stage: Stage,
}

impl Binding {
    /// Lets later cycles see the choices at once.
    pub(crate) fn assume<'a>(node: String, choices: impl Iterator<Item = (&'a Claim, Option<&'a Volume>)>) -> Self {
        let request = |(claim, volume): (&Claim, Option<&Volume>)| Request {
            namespace: claim.namespace.clone(),
            name: claim.name.clone(),
            uid: claim.uid.clone(),
            volume: volume.map(|volume| volume.name.clone()),
            was_kept: volume.is_some_and(|volume| volume.claim.is_some() && !volume.is_claimed_by_controller),
            version: volume.map_or(&claim.version, |volume| &volume.version).clone(),
        };
        let mut requests: Vec<_> = choices.map(request).collect();
        // Volumes go first: if one has been lost to a rival, nothing is provisioned for this node.
        requests.sort_by_key(|request| request.volume.is_none());
        for request in &requests {
            let (kind, key, patch) = request.patch(&node);
            writes::assume(kind, &key, &patch);
        }
        Self { node, requests, stage: Stage::Writing { next: 0, ticket: None } }
    }

    pub(crate) fn advance(&mut self, timeout: Duration, migrations: &mut Migrations) -> Result<Progress> {
        loop {
            self.stage = match self.stage {
                Stage::Writing { next, ticket } => match self.requests.get(next) {
                    Some(request) => match request.write(&self.node, ticket)? {
                        Some(pending) => {
                            self.stage = Stage::Writing { next, ticket: Some(pending) };
                            // The host completes every ticket, and asks again when it does.
                            return Ok(Progress::Wait(Duration::MAX));
                        }
                        None => Stage::Writing { next: next + 1, ticket: None },
                    },
                    None => Stage::Waiting { deadline: host::now().saturating_add(timeout) },
                },
                Stage::Waiting { deadline } => {
                    let progress = self.wait(deadline, migrations);
                    return progress.map_err(|problem| Status::error(format!("binding volumes: {problem}")));
                }
            };
        }
    }

    fn wait(&self, deadline: Duration, migrations: &mut Migrations) -> Result<Progress> {
        let gone = || Status::error(format!("failed to get node {0:?}: node {0:?} not found", self.node));
        let node = Node::find(&self.node).ok_or_else(gone)?;
        let mut all_bound = true;
        for request in &self.requests {
            all_bound &= request.is_bound(node, &self.node, migrations)?;
        }
        match deadline.saturating_sub(host::now()) {
            _ if all_bound => Ok(Progress::Done),
            Duration::ZERO => Err(Status::error("context deadline exceeded")),
            left => Ok(Progress::Wait(left.min(RECHECK))),
        }
    }
}

impl Request {
    fn claim_key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The kind and key of the object to change, and the change.
    fn patch(&self, node: &str) -> (&'static str, String, Value) {
        let Some(volume) = &self.volume else {
            return (CLAIMS, self.claim_key(), json!({"metadata": {"annotations": {SELECTED_NODE: node}}}));
        };
        let Self { namespace, name, uid, .. } = self;
        let mut patch = json!({"spec": {"claimRef": {
            "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": namespace, "name": name, "uid": uid,
        }}});
        if !self.was_kept {
            patch["metadata"] = json!({"annotations": {BOUND_BY_CONTROLLER: "yes"}});
        }
        (VOLUMES, volume.clone(), patch)
    }

    /// Whether the API server has the change already, from an earlier attempt or a pod that shares the claim.
    fn is_written(&self, node: &str) -> Result<bool> {
        Ok(match &self.volume {
            Some(volume) => objects::stored::<Volume>(VOLUMES, volume)?
                .and_then(|volume| volume.claim)
                .is_some_and(|owner| owner.uid == self.uid && owner.key() == self.claim_key()),
            None => objects::stored::<Claim>(CLAIMS, &self.claim_key())?
                .is_some_and(|claim| claim.selected_node.as_deref() == Some(node)),
        })
    }

    /// Starts or follows the write, and returns its ticket for as long as it is under way.
    fn write(&self, node: &str, ticket: Option<Ticket>) -> Result<Option<Ticket>> {
        let (kind, key, mut patch) = self.patch(node);
        let Some(ticket) = ticket else {
            if self.is_written(node)? {
                return Ok(None);
            }
            patch["metadata"]["resourceVersion"] = self.version.as_str().into();
            return Ok(Some(writes::patch(kind, &key, &patch)));
        };
        match ticket.poll() {
            Outcome::Pending => Ok(Some(ticket)),
            Outcome::Done(_) => Ok(None),
            Outcome::Conflict(_) if self.is_written(node)? => Ok(None),
            Outcome::Conflict(message) | Outcome::Failed(message) => Err(Status::error(message)),
            Outcome::NotFound => Err(Status::error(storage::not_found(kind, &key))),
        }
    }

    /// Whether the claim is bound to a volume that the node can mount, or an error if it no longer will be.
    fn is_bound(&self, node: Node, node_name: &str, migrations: &mut Migrations) -> Result<bool> {
        let step = if self.volume.is_some() { "binding" } else { "provisioning pvc" };
        let gone = |kind, name| Status::error(format!("failed to check {step}: {}", storage::not_found(kind, name)));
        let claim: Claim = objects::stored(CLAIMS, &self.claim_key())?.ok_or_else(|| gone(CLAIMS, &self.name))?;
        if let Some(name) = &self.volume {
            let volume: Volume = objects::stored(VOLUMES, name)?.ok_or_else(|| gone(VOLUMES, name))?;
            if volume.claim.is_none_or(|owner| owner.uid.is_empty()) {
                return Err(Status::error(format!("ClaimRef got reset for pv {name:?}")));
            }
        } else if claim.selected_node.as_deref() != Some(node_name) {
            // A provisioner that cannot serve the node takes the annotation away, to ask for another.
            return Err(Status::error(format!("provisioning failed for PVC {:?}", self.name)));
        }
        let Some(name) = claim.volume.as_ref().or(self.volume.as_ref()) else { return Ok(false) };
        // The claim's watch may be ahead of the volume's.
        let Some(volume) = objects::stored(VOLUMES, name)? else { return Ok(false) };
        if Affinity::of(volume).covers(&node.into(), migrations) != [true] {
            let problem = "no matching NodeSelectorTerms";
            return Err(Status::error(format!(
                "pv {name:?} node affinity doesn't match node {node_name:?}: {problem}"
            )));
        }
        Ok(claim.is_bound)
    }
}
