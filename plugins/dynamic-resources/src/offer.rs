//! The devices within one node's reach.

use std::collections::BTreeMap;
use std::rc::Rc;

use wasched_sdk::Set;

use crate::slice::{Device, Slice};

/// The current generation of every pool that a node can reach, ordered by pool and then by slice.
#[derive(Default)]
pub(crate) struct Offer {
    pub(crate) devices: Vec<Offered>,
    pub(crate) flaws: Vec<Flaw>,
}

/// One device, with the slice that lists it.
pub(crate) struct Offered {
    pub(crate) slice: Rc<Slice>,
    position: usize,
    /// If its pool is invalid, which of the offer's flaws says so.
    pub(crate) invalid: Option<usize>,
}

impl Offered {
    pub(crate) fn device(&self) -> &Device {
        &self.slice.spec.devices[self.position]
    }
}

/// What is wrong with the pool of one slice.
pub(crate) struct Flaw {
    pub(crate) slice: Rc<Slice>,
    pub(crate) incomplete: bool,
    /// The name of a device that the pool lists twice, which makes the pool invalid.
    pub(crate) duplicate: Option<String>,
}

impl Offer {
    /// From the slices that select a node. As upstream, only those count towards a pool's generation and size.
    pub(crate) fn gather<'a>(slices: impl Iterator<Item = &'a Rc<Slice>>) -> Self {
        let mut pools: BTreeMap<String, Vec<&Rc<Slice>>> = BTreeMap::new();
        for slice in slices {
            pools.entry(slice.pool_id()).or_default().push(slice);
        }
        let mut offer = Self::default();
        for mut slices in pools.into_values() {
            let newest = slices.iter().map(|slice| slice.spec.pool.generation).max();
            slices.retain(|slice| Some(slice.spec.pool.generation) == newest);
            offer.add_pool(&slices);
        }
        offer
    }

    fn add_pool(&mut self, slices: &[&Rc<Slice>]) {
        let mut seen = Set::default();
        let mut names = slices.iter().flat_map(|slice| &slice.spec.devices).map(|device| &device.name);
        let duplicate = names.find(|&name| !seen.insert(name)).cloned();
        let invalid = duplicate.is_some().then_some(self.flaws.len());
        let incomplete = slices.len() != slices[0].spec.pool.resource_slice_count;
        if incomplete || duplicate.is_some() {
            self.flaws.push(Flaw { slice: Rc::clone(slices[0]), incomplete, duplicate });
        }
        for &slice in slices {
            let offered = |position| Offered { slice: Rc::clone(slice), position, invalid };
            self.devices.extend((0..slice.spec.devices.len()).map(offered));
        }
    }
}
