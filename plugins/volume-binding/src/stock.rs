//! The volumes that a waiting claim might take, and the room that there is to make new ones.

use std::collections::BTreeMap;
use std::rc::Rc;

use storage::{CLASSES, Claim, Class, Reach, VOLUMES, Volume};
use wasched_sdk::model::{LabelSelector, NodeSelector, NodeSelectorTerm, Quantity};
use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

use crate::reach::Migrations;
use crate::shelves::{Atlas, Shelves};

pub(crate) const CAPACITIES: &str = "csistoragecapacities.storage.k8s.io";
pub(crate) const DRIVERS: &str = "csidrivers.storage.k8s.io";

/// A CSIStorageCapacity.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Capacity {
    storage_class_name: String,
    node_topology: Option<LabelSelector>,
    capacity: Option<Quantity>,
    maximum_volume_size: Option<Quantity>,
}

impl Capacity {
    /// The largest volume that can be made, in whole bytes.
    pub(crate) fn largest_volume(&self) -> Option<Quantity> {
        self.maximum_volume_size.or(self.capacity).map(|size| Quantity::from_value(size.value()))
    }

    fn reach(&self) -> Reach {
        match &self.node_topology {
            None => Reach::NOWHERE,
            Some(selector) if selector.is_empty() => Reach::Everywhere,
            Some(selector) => {
                let match_expressions = selector.requirements().collect();
                let term = NodeSelectorTerm { match_expressions, match_fields: Vec::new() };
                Reach::Only(NodeSelector { node_selector_terms: vec![term] })
            }
        }
    }
}

/// [`Shelves`] for each storage class that has anything on them.
struct ByClass<T>(Map<String, Shelves<T>>);

impl<T> ByClass<T> {
    fn change(&mut self, class: &str, change: impl FnOnce(&mut Shelves<T>)) {
        let shelves = self.0.entry(class.into()).or_default();
        change(shelves);
        if shelves.is_empty() {
            self.0.remove(class);
        }
    }

    fn place(&mut self, class: &str, atlas: &mut Atlas) {
        if let Some(shelves) = self.0.get_mut(class) {
            shelves.place(atlas);
        }
    }
}

pub(crate) struct Stock {
    pub(crate) migrations: Migrations,
    classes: Mirror<Class>,
    volumes: Mirror<Volume>,
    capacities: Mirror<Capacity>,
    free: ByClass<Rc<Volume>>,
    /// The volumes that name a claim, by its key and their name.
    claimed: BTreeMap<(String, String), Rc<Volume>>,
    room: ByClass<()>,
    atlas: Atlas,
}

impl Default for Stock {
    fn default() -> Self {
        Self {
            migrations: Migrations::default(),
            classes: Mirror::new(CLASSES),
            volumes: Mirror::new(VOLUMES),
            capacities: Mirror::new(CAPACITIES),
            free: ByClass(Map::default()),
            claimed: BTreeMap::new(),
            room: ByClass(Map::default()),
            atlas: Atlas::default(),
        }
    }
}

impl Stock {
    /// Catches up with the cluster.
    pub(crate) fn sync(&mut self) -> &mut Self {
        self.atlas.sync();
        self.classes.sync();
        self.volumes.sync_with(|name, old, new| {
            if let Some(old) = old {
                if let Some(claim) = &old.claim {
                    self.claimed.remove(&(claim.key(), name.into()));
                } else if old.is_free() {
                    self.free.change(&old.class, |shelves| shelves.remove(&old.reach, old.size, name));
                }
            }
            if let Some(new) = new {
                if let Some(claim) = &new.claim {
                    self.claimed.insert((claim.key(), name.into()), Rc::clone(new));
                } else if new.is_free() {
                    self.free.change(&new.class, |shelves| shelves.insert(&new.reach, new.size, name, Rc::clone(new)));
                }
            }
        });
        self.capacities.sync_with(|key, old, new| {
            if let Some((old, size)) = old.and_then(|old| Some((old, old.largest_volume()?))) {
                self.room.change(&old.storage_class_name, |shelves| shelves.remove(&old.reach(), size, key));
            }
            if let Some((new, size)) = new.and_then(|new| Some((new, new.largest_volume()?))) {
                self.room.change(&new.storage_class_name, |shelves| shelves.insert(&new.reach(), size, key, ()));
            }
        });
        self
    }

    /// Makes a class's shelves fit to be searched.
    pub(crate) fn place(&mut self, class: &str) {
        self.free.place(class, &mut self.atlas);
        self.room.place(class, &mut self.atlas);
    }

    pub(crate) fn class(&self, name: &str) -> Option<&Rc<Class>> {
        self.classes.get(name)
    }

    pub(crate) fn free(&self, class: &str) -> Option<&Shelves<Rc<Volume>>> {
        self.free.0.get(class)
    }

    pub(crate) fn room(&self, class: &str) -> Option<&Shelves<()>> {
        self.room.0.get(class)
    }

    pub(crate) fn kept_for(&self, claim: &Claim) -> Option<&Volume> {
        let key = claim.key();
        let named = self.claimed.range((key.clone(), String::new())..).take_while(|((claim, _), _)| *claim == key);
        named.map(|(_, volume)| &**volume).find(|volume| volume.is_kept_for(claim))
    }
}
