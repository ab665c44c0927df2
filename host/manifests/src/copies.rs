//! More of the same: nodes to grow a cluster by, and pods to fill it with.

use serde_json::Value;

use crate::admission::Policies;
use crate::controllers::{Replica, Template, replica_set_for};
use crate::input::new_namespace;
use crate::kinds::KnownKind;
use crate::limits::{MAX_GENERATED_BYTES, MAX_GENERATED_OBJECTS};
use crate::object::{Draft, forget_identity};
use crate::{Document, Error, Object};

const HOSTNAME_LABEL: &str = "/metadata/labels/kubernetes.io~1hostname";

/// What has been generated so far.
#[derive(Default)]
pub(crate) struct Allowance {
    objects: usize,
    bytes: usize,
}

impl Allowance {
    /// Counts so many of something that comes to a number of objects and of bytes.
    pub(crate) fn spend(&mut self, count: usize, (objects, bytes): (usize, usize)) -> Result<(), String> {
        self.objects = self.objects.saturating_add(count.saturating_mul(objects));
        self.bytes = self.bytes.saturating_add(count.saturating_mul(bytes));
        if self.objects <= MAX_GENERATED_OBJECTS && self.bytes <= MAX_GENERATED_BYTES {
            return Ok(());
        }
        Err(format!(
            "{count} replicas would pass the limit of {MAX_GENERATED_OBJECTS} generated objects, or {} MiB of them, \
             in all; ask for fewer",
            MAX_GENERATED_BYTES >> 20
        ))
    }
}

/// Copies of an object, named `NAME-1` to `NAME-count`, to [add to an input](crate::Input::add) or to admit.
///
/// A node's `kubernetes.io/hostname` label follows its name, so that each copy is a topology domain of its own.
///
/// # Errors
/// If the object has no name, or the copies would pass the [`limits`](crate::limits).
pub fn numbered_copies(original: &Document, count: usize) -> Result<impl Iterator<Item = Document> + use<>, Error> {
    let mut model = original.clone();
    let Some(stem) = model.value["metadata"]["name"].as_str().map(str::to_owned) else {
        return Err(Error::new(&model.origin, "metadata.name: is required"));
    };
    let cost = (1, model.value.to_string().len());
    Allowance::default().spend(count, cost).map_err(|problem| Error::new(&model.origin, problem))?;
    forget_identity(&mut model.value);
    let is_node = model.value["kind"] == "Node";
    Ok((1..=count).map(move |number| {
        let (mut copy, name) = (model.clone(), Value::from(format!("{stem}-{number}")));
        if let Some(hostname) = copy.value.pointer_mut(HOSTNAME_LABEL).filter(|_| is_node) {
            *hostname = name.clone();
        }
        copy.value["metadata"]["name"] = name;
        copy
    }))
}

/// Makes admitted, pending pods like one pod, or like those of one workload. See [`Admission::replicator`].
///
/// [`Admission::replicator`]: crate::Admission::replicator
#[derive(Clone, Debug)]
pub struct Replicator {
    template: Template,
    policies: Policies,
    has_ordinals: bool,
    sample: Object,
    prerequisites: Vec<Object>,
}

impl Replicator {
    pub(crate) fn new(source: Draft, policies: Policies) -> Result<Self, Error> {
        let mut prerequisites = vec![new_namespace(source.namespace(), &source.origin)];
        let template = if source.resource == "pods" {
            Template::of_pod(&source)
        } else if KnownKind::named(&source.resource).is_some_and(KnownKind::is_workload) {
            let owner = if source.kind() == "Deployment" { replica_set_for(&source, None) } else { source.clone() };
            prerequisites.push(owner.to_object());
            Template::of_workload(&owner)
        } else {
            return Err(source.error("is neither a pod nor a workload that makes pods"));
        };
        let sample = template.make(source.name().into(), &Replica::Anonymous, &policies)?.0.to_object();
        let has_ordinals = source.kind() == "StatefulSet";
        Ok(Self { template, policies, has_ordinals, sample, prerequisites })
    }

    /// A pod such as it makes, under the name of the original.
    pub fn sample(&self) -> &Object {
        &self.sample
    }

    /// What to add to the cluster first, unless it is there: the pods' namespace, and the workload that controls them.
    pub fn prerequisites(&self) -> &[Object] {
        &self.prerequisites
    }

    /// The claims that one pod needs, and last the pod. Each number gives a different name,
    /// which may be that of a pod that the workload already has: pass over such a number.
    ///
    /// # Errors
    /// If an API server would refuse one of them.
    pub fn replica(&self, number: u64) -> Result<Vec<Object>, Error> {
        let replica = if self.has_ordinals { Replica::Ordinal(number) } else { Replica::Anonymous };
        let (pod, claims) = self.template.make(self.template.name_for(&replica, number), &replica, &self.policies)?;
        Ok(claims.iter().chain([&pod]).map(Draft::to_object).collect())
    }
}
