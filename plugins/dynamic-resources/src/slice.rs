//! ResourceSlices: the devices that drivers publish.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Deserializer};
use wasched_sdk::model::{NodeSelector, Quantity};

use crate::selector::Remembered;

pub(crate) const SLICES: &str = "resourceslices.resource.k8s.io";

#[derive(Deserialize)]
pub(crate) struct Slice {
    pub(crate) spec: SliceSpec,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct SliceSpec {
    pub(crate) driver: String,
    pub(crate) pool: Pool,
    pub(crate) node_name: String,
    pub(crate) node_selector: Option<NodeSelector>,
    pub(crate) all_nodes: bool,
    pub(crate) devices: Vec<Device>,
}

impl Slice {
    /// `driver/pool`. A driver's name has no slash, so this is unambiguous.
    pub(crate) fn pool_id(&self) -> String {
        format!("{}/{}", self.spec.driver, self.spec.pool.name)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Pool {
    pub(crate) name: String,
    pub(crate) generation: i64,
    pub(crate) resource_slice_count: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Device {
    pub(crate) name: String,
    pub(crate) attributes: Named<Attribute>,
    pub(crate) capacity: Named<Capacity>,
    /// How many claims hold it. The inventory shares this counter with every other listing of the device.
    #[serde(skip)]
    pub(crate) holders: OnceCell<Rc<Cell<u32>>>,
    #[serde(skip)]
    pub(crate) verdicts: Remembered,
}

impl Device {
    pub(crate) fn is_taken(&self) -> bool {
        self.holders.get().is_some_and(|holders| holders.get() > 0)
    }

    /// The attribute `domain/name`. One that was published without a domain is in its driver's.
    pub(crate) fn attribute(&self, driver: &str, qualified: &str) -> Option<&Attribute> {
        let find = |name: &str| self.attributes.0.iter().find(|entry| *entry.0 == *name).map(|entry| &entry.1);
        find(qualified).or_else(|| find(qualified.strip_prefix(driver)?.strip_prefix('/')?))
    }
}

/// Values by name. A cluster may have a million of these, and a list is far smaller than a tree.
pub(crate) struct Named<T>(pub(crate) Vec<(Box<str>, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(BTreeMap::deserialize(deserializer)?.into_iter().collect()))
    }
}

#[derive(PartialEq, Deserialize)]
#[serde(from = "AttributeFields")]
pub(crate) enum Attribute {
    Int(i64),
    Bool(bool),
    String(Rc<str>),
    Version(Rc<str>),
    /// Of a type that a later Kubernetes added.
    Unknown,
}

#[derive(Deserialize)]
struct AttributeFields {
    int: Option<i64>,
    bool: Option<bool>,
    string: Option<Rc<str>>,
    version: Option<Rc<str>>,
}

impl From<AttributeFields> for Attribute {
    fn from(fields: AttributeFields) -> Self {
        let scalar = fields.int.map(Self::Int).or(fields.bool.map(Self::Bool));
        scalar.or(fields.string.map(Self::String)).or(fields.version.map(Self::Version)).unwrap_or(Self::Unknown)
    }
}

#[derive(Deserialize)]
pub(crate) struct Capacity {
    pub(crate) value: Quantity,
}
