//! The storage objects, and what they say that a pod attaches.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use storage::{CLAIMS, CLASSES, CSI_NODES, Claim, Class, CsiNode, Disk, InTree, Mount, Mounts, VOLUMES, Volume};
use wasched_sdk::model::Labels;
use wasched_sdk::objects::{Feed, Mirror};
use wasched_sdk::prelude::*;

use crate::usage::{Attachable, Usage};

pub(crate) const ATTACHMENTS: &str = "volumeattachments.storage.k8s.io";

/// The kind and key of something that an answer was drawn from. The attachments of a node go under the node's name.
pub(crate) type Source = (&'static str, String);

/// The objects of one kind that have been asked for since they last changed.
struct Cache<T> {
    kind: &'static str,
    feed: Feed,
    objects: Map<String, Rc<T>>,
}

impl<T: DeserializeOwned> Cache<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, feed: Feed::new(kind), objects: Map::default() }
    }

    fn sync(&mut self, changed: &mut impl FnMut(Option<Source>)) {
        self.feed.sync(|key| {
            match &key {
                Some(key) => drop(self.objects.remove(key)),
                None => self.objects.clear(),
            }
            changed(key.map(|key| (self.kind, key)));
        });
    }

    fn get(&mut self, key: String, sources: &mut Vec<Source>) -> Result<Option<Rc<T>>> {
        let mut object = self.objects.get(&key).cloned();
        if object.is_none() {
            object = objects::get(self.kind, &key)?.map(Rc::new);
            self.objects.extend(object.clone().map(|object| (key.clone(), object)));
        }
        sources.push((self.kind, key));
        Ok(object)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    spec: AttachmentSpec,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AttachmentSpec {
    attacher: String,
    node_name: String,
    source: AttachmentSource,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AttachmentSource {
    persistent_volume_name: Option<String>,
}

/// What to make of a claim that does not exist.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfMissing {
    Reject,
    Ignore,
}

pub(crate) struct Catalog {
    claims: Cache<Claim>,
    volumes: Cache<Volume>,
    classes: Cache<Class>,
    nodes: Cache<CsiNode>,
    attachments: Mirror<Attachment>,
    /// By the name of their node, then by their own.
    attached: Map<String, Map<String, Rc<Attachment>>>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            claims: Cache::new(CLAIMS),
            volumes: Cache::new(VOLUMES),
            classes: Cache::new(CLASSES),
            nodes: Cache::new(CSI_NODES),
            attachments: Mirror::new(ATTACHMENTS),
            attached: Map::default(),
        }
    }
}

impl Catalog {
    /// Catches up with the cluster, and reports each source that changed, or `None` if any may have.
    pub(crate) fn sync(&mut self, mut changed: impl FnMut(Option<Source>)) {
        self.claims.sync(&mut changed);
        self.volumes.sync(&mut changed);
        self.classes.sync(&mut changed);
        self.nodes.sync(&mut changed);
        self.attachments.sync_with(|key, old, new| {
            if let Some(node) = old.map(|old| &old.spec.node_name) {
                let on_node = self.attached.entry(node.clone()).or_default();
                on_node.remove(key);
                if on_node.is_empty() {
                    self.attached.remove(node);
                }
                changed(Some((ATTACHMENTS, node.clone())));
            }
            if let Some(new) = new {
                self.attached.entry(new.spec.node_name.clone()).or_default().insert(key.into(), Rc::clone(new));
                changed(Some((ATTACHMENTS, new.spec.node_name.clone())));
            }
        });
    }

    /// How full a node is with these pods on it.
    pub(crate) fn usage(
        &mut self,
        node: Node,
        pods: impl FnOnce() -> Result<Vec<(Pod, Rc<Mounts>)>>,
        sources: &mut Vec<Source>,
    ) -> Result<Usage> {
        let name = node.name();
        let mut usage = self.nodes.get(name.clone(), sources)?.as_deref().map(Usage::new).unwrap_or_default();
        if usage.is_unlimited() {
            return Ok(usage);
        }
        for (pod, mounts) in pods()? {
            self.attachables(pod, &mounts, IfMissing::Ignore, sources)?.into_iter().for_each(|it| usage.mount(it));
        }
        for attachment in self.attached.get(&name).into_iter().flat_map(Map::values) {
            if let Some(volume) = &attachment.spec.source.persistent_volume_name
                && let Some(volume) = self.volumes.get(volume.clone(), sources)?
                && let Some((_, handle)) = &volume.csi
            {
                usage.attach(&attachment.spec.attacher, handle);
            }
        }
        sources.push((ATTACHMENTS, name));
        Ok(usage)
    }

    /// The volumes of a pod that count against some driver's limit. One may be repeated.
    pub(crate) fn attachables(
        &mut self,
        pod: Pod,
        mounts: &Mounts,
        if_missing: IfMissing,
        sources: &mut Vec<Source>,
    ) -> Result<Vec<Attachable>> {
        let mut found: Vec<_> = mounts.disks().filter_map(|disk| migrated(disk, &Labels::new())).collect();
        for mount in &mounts.all {
            let Some(name) = mount.claim() else { continue };
            match self.claims.get(mounts.key(name), sources)? {
                Some(claim) => {
                    if matches!(mount, Mount::Ephemeral(_)) {
                        claim.check_owner(pod).map_err(Status::error)?;
                    }
                    found.extend(self.behind(&claim, sources)?);
                }
                None if if_missing == IfMissing::Ignore => {}
                None => {
                    let (key, problem) = (mounts.key(name), storage::not_found(CLAIMS, name));
                    return Err(Status::unresolvable(format!("looking up PVC {key}: {problem}")));
                }
            }
        }
        Ok(found)
    }

    /// The volume that a claim has, or else the one that its class would make for it.
    fn behind(&mut self, claim: &Claim, sources: &mut Vec<Source>) -> Result<Option<Attachable>> {
        if let Some(name) = &claim.volume
            && let Some(volume) = self.volumes.get(name.clone(), sources)?
        {
            return Ok(match volume.csi.clone() {
                Some((driver, handle)) => Some(Attachable { driver, handle, in_tree: None }),
                None => volume.disk.as_ref().and_then(|disk| migrated(disk, &volume.labels)),
            });
        }
        Ok(self.classes.get(claim.class.clone(), sources)?.map(|class| {
            let in_tree = InTree::named(&class.provisioner);
            let driver = in_tree.map_or(class.provisioner.as_str(), |plugin| plugin.driver()).into();
            // No real handle starts with a control character.
            Attachable { driver, handle: format!("\0{}", claim.key()), in_tree }
        }))
    }
}

fn migrated(disk: &Disk, labels: &Labels) -> Option<Attachable> {
    let (plugin, name) = disk.migrated()?;
    Some(Attachable { driver: plugin.driver().into(), handle: plugin.handle(name, labels), in_tree: Some(plugin) })
}
