//! Finds a pod's peers, for default constraints, from the Services and the controller that it belongs to.

use std::rc::Rc;

use wasched_sdk::census::{Identity, PodSelector, SelectorMap};
use wasched_sdk::model::{LabelSelector, Labels};
use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

const SERVICES: &str = "services";
const REPLICATION_CONTROLLERS: &str = "replicationcontrollers";
const REPLICA_SETS: &str = "replicasets.apps";
const STATEFUL_SETS: &str = "statefulsets.apps";

pub(crate) const KINDS: [&str; 4] = [SERVICES, REPLICATION_CONTROLLERS, REPLICA_SETS, STATEFUL_SETS];

pub(crate) const SELECTOR: &str = "/spec/selector";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Service {
    spec: ServiceSpec,
}

#[derive(Default, Deserialize)]
struct ServiceSpec {
    selector: Option<Labels>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Owner {
    api_version: String,
    kind: String,
    name: String,
    controller: Option<bool>,
}

pub(crate) struct Workloads {
    services: Mirror<Service>,
    /// The labels that each selector asks for, and how many Services have it.
    selectors: SelectorMap<(Labels, usize)>,
    owners: Memo<Vec<Owner>>,
}

impl Default for Workloads {
    fn default() -> Self {
        Self { services: Mirror::new(SERVICES), selectors: SelectorMap::default(), owners: Memo::default() }
    }
}

impl Workloads {
    /// The pod's identity, and what its Services and its controller all select, unless that is everything.
    pub(crate) fn peers(&mut self, pod: Pod) -> Result<Option<(Identity, LabelSelector)>> {
        self.sync();
        let owners = self.owners.field(pod, "/metadata/ownerReferences")?;
        if owners.is_none() && self.selectors.is_empty() {
            return Ok(None);
        }
        let identity = Identity::of(pod);
        let mut peers = LabelSelector::default();
        self.selectors.for_each_matching(&identity, |(labels, _)| peers.match_labels.extend(labels.clone()));
        if let Some(owner) = owners.iter().flat_map(|owners| owners.iter()).find(|it| it.controller == Some(true)) {
            owner.narrow(&mut peers, identity.namespace())?;
        }
        Ok((!peers.is_empty()).then_some((identity, peers)))
    }

    fn sync(&mut self) {
        self.services.sync_with(|key, old, new| {
            let namespace = key.split_once('/').map_or("", |(namespace, _)| namespace);
            let mut count = |service: Option<&Rc<Service>>, change: isize| {
                let Some(labels) = service.and_then(|service| service.spec.selector.as_ref()) else { return };
                let selector = PodSelector::all().in_namespaces([namespace]).labelled(&labels.clone().into());
                let (_, services) = self.selectors.get_or_insert_with(&selector, || (labels.clone(), 0));
                *services = services.saturating_add_signed(change);
                if *services == 0 {
                    self.selectors.remove(&selector);
                }
            };
            count(new, 1);
            count(old, -1);
        });
    }
}

impl Owner {
    /// Upstream finds the controller by name alone, whatever its UID.
    fn narrow(&self, peers: &mut LabelSelector, namespace: &str) -> Result<()> {
        let key = format!("{namespace}/{}", self.name);
        let kind = match (self.api_version.as_str(), self.kind.as_str()) {
            ("apps/v1", "ReplicaSet") => REPLICA_SETS,
            ("apps/v1", "StatefulSet") => STATEFUL_SETS,
            ("v1", "ReplicationController") => {
                let labels: Option<Labels> = objects::field(REPLICATION_CONTROLLERS, &key, SELECTOR)?;
                peers.match_labels.extend(labels.unwrap_or_default());
                return Ok(());
            }
            _ => return Ok(()),
        };
        let selector: Option<LabelSelector> = objects::field(kind, &key, SELECTOR)?;
        peers.match_expressions.extend(selector.iter().flat_map(LabelSelector::requirements));
        Ok(())
    }
}
