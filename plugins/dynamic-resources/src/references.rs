//! From a pod to the claims that it names.

use wasched_sdk::prelude::*;

use crate::claim::{CLAIMS, Claim};

/// Where a pod lists its claims.
pub(crate) const POD_CLAIMS: &str = "/spec/resourceClaims";

/// An entry of a pod's `spec.resourceClaims` or `status.resourceClaimStatuses`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    name: String,
    resource_claim_name: Option<String>,
    resource_claim_template_name: Option<String>,
}

fn references(pod: Pod, pointer: &str) -> Result<Vec<Reference>> {
    Ok(pod.field(pointer)?.unwrap_or_default())
}

/// The pod's claims, each once, with what has been assumed of them. If one cannot be used yet, why.
pub(crate) fn claims_of(pod: Pod) -> Result<Vec<Claim>> {
    let mut claims = Vec::new();
    let mut seen = Set::default();
    let mut generated = None;
    for reference in references(pod, POD_CLAIMS)? {
        let claim = if let Some(name) = &reference.resource_claim_name {
            usable_claim(pod, name)?
        } else if reference.resource_claim_template_name.is_some() {
            if generated.is_none() {
                generated = Some(references(pod, "/status/resourceClaimStatuses")?);
            }
            let Some(status) = generated.iter().flatten().find(|status| status.name == reference.name) else {
                return Err(Status::unresolvable(format!("pod {:?}: ResourceClaim not created yet", pod.key())));
            };
            // A status without a name means that the controller found no claim necessary.
            let Some(name) = &status.resource_claim_name else { continue };
            owned_by(pod, usable_claim(pod, name)?)?
        } else {
            let (pod, name) = (pod.key(), reference.name);
            let reason = format!("pod {pod:?}, spec.resourceClaim {name:?}: none of the supported fields are set");
            return Err(Status::unresolvable(reason));
        };
        if seen.insert(claim.metadata.name.clone()) {
            claims.push(claim);
        }
    }
    Ok(claims)
}

/// Whether the pod names this claim, itself or through a template.
pub(crate) fn names_claim(pod: Pod, namespace: &str, name: &str) -> Result<bool> {
    if pod.namespace() != namespace {
        return Ok(false);
    }
    // Most pods are told apart without decoding anything.
    for pointer in [POD_CLAIMS, "/status/resourceClaimStatuses"] {
        if pod.json(pointer).is_some_and(|json| json.contains(name))
            && references(pod, pointer)?.iter().any(|entry| entry.resource_claim_name.as_deref() == Some(name))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn usable_claim(pod: Pod, name: &str) -> Result<Claim> {
    let key = format!("{}/{name}", pod.namespace());
    match objects::get::<Claim>(CLAIMS, &key)? {
        None => Err(Status::unresolvable(format!("could not find ResourceClaim {key:?}"))),
        Some(claim) if claim.metadata.deletion_timestamp.is_some() => {
            Err(Status::unresolvable(format!("resourceclaim {name:?} is being deleted")))
        }
        Some(claim) => Ok(claim),
    }
}

fn owned_by(pod: Pod, claim: Claim) -> Result<Claim> {
    let controller = claim.metadata.owner_references.iter().find(|owner| owner["controller"] == true);
    if controller.is_some_and(|owner| owner["uid"] == pod.uid()) {
        return Ok(claim);
    }
    let reason = format!("ResourceClaim {} was not created for pod {} (pod is not owner)", claim.key(), pod.key());
    Err(Status::unresolvable(reason))
}
