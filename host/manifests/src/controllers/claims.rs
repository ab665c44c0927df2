//! The claims that controllers make for a pod.

use serde_json::{Value, json};

use crate::admission::Policies;
use crate::fields::Fields;
use crate::object::Draft;
use crate::schema::apply_defaults;

/// Of a template's metadata, only labels and annotations pass to what is made from it.
pub(super) fn metadata_from(template: &Value, namespace: &str, name: &str) -> Value {
    let mut metadata = json!({"name": name, "namespace": namespace});
    for field in ["labels", "annotations"] {
        if let Some(map) = template["metadata"].get(field) {
            metadata[field] = map.clone();
        }
    }
    metadata
}

fn claim_for(pod: &Draft, resource: &'static str, template: &Value, name: &str) -> Draft {
    let spec = template.get("spec").cloned().unwrap_or_else(|| json!({}));
    let mut claim = Draft::new(resource, metadata_from(template, pod.namespace(), name), spec, &pod.origin);
    let kind = claim.kind().to_owned();
    apply_defaults(&kind, &mut claim.value);
    claim
}

fn owned_claim(pod: &Draft, resource: &'static str, template: &Value, entry: &Value) -> Draft {
    let mut claim = claim_for(pod, resource, template, &format!("{}-{}", pod.name(), entry.text("name")));
    claim.value["metadata"]["ownerReferences"] = pod.as_controller();
    claim
}

pub(super) fn for_ephemeral_volumes(pod: &Draft) -> Vec<Draft> {
    let claim = |volume: &Value| {
        Some(owned_claim(pod, "persistentvolumeclaims", volume["ephemeral"].get("volumeClaimTemplate")?, volume))
    };
    pod.spec().list("volumes").iter().filter_map(claim).collect()
}

/// Makes a claim from one of a StatefulSet's templates, and mounts it in place of any volume of that name.
pub(super) fn for_stateful_volume(pod: &mut Draft, template: &Value) -> Draft {
    let volume = template["metadata"].text("name");
    let claim = claim_for(pod, "persistentvolumeclaims", template, &format!("{volume}-{}", pod.name()));
    let others = pod.spec().list("volumes").iter().filter(|other| other["name"] != volume).cloned();
    let mounted = json!({"name": volume, "persistentVolumeClaim": {"claimName": claim.name()}});
    pod.value["spec"]["volumes"] = others.chain([mounted]).collect();
    claim
}

/// Makes the ResourceClaims whose templates exist, and names them in the pod's status.
pub(super) fn for_devices(pod: &mut Draft, policies: &Policies) -> Vec<Draft> {
    let mut claims = Vec::new();
    for entry in pod.spec().list("resourceClaims").to_vec() {
        let template = policies.get("ResourceClaimTemplate", pod.namespace(), entry.text("resourceClaimTemplateName"));
        let is_made = pod.value["status"].list("resourceClaimStatuses").iter().any(|it| it["name"] == entry["name"]);
        let Some(template) = template.filter(|_| !is_made) else { continue };
        let mut claim = owned_claim(pod, "resourceclaims.resource.k8s.io", &template["spec"], &entry);
        claim.value["metadata"]["annotations"]["resource.kubernetes.io/pod-claim-name"] = entry.text("name").into();
        let status = json!({"name": entry.text("name"), "resourceClaimName": claim.name()});
        pod.value["status"].include("resourceClaimStatuses", status);
        claims.push(claim);
    }
    claims
}
