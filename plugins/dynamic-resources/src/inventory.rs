//! Which devices each node can reach and which are taken, kept fresh by the change feeds.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

use crate::claim::{CLAIMS, Claim};
use crate::offer::Offer;
use crate::slice::{SLICES, Slice};

pub(crate) struct Inventory {
    slices: Mirror<Slice>,
    holdings: Mirror<Holding>,
    ledger: Ledger,
    /// Slices by their node's name and then their own. Those that name no node are under the empty name.
    by_node: Map<String, BTreeMap<String, Rc<Slice>>>,
    /// By node index, filled on demand. It holds for one revision of the nodes.
    offers: Vec<Option<Offer>>,
    revision: u64,
}

impl Default for Inventory {
    fn default() -> Self {
        Self {
            slices: Mirror::new(SLICES),
            holdings: Mirror::new(CLAIMS),
            ledger: Ledger::default(),
            by_node: Map::default(),
            offers: Vec::new(),
            revision: 0,
        }
    }
}

impl Inventory {
    /// Catches up with the cluster, at a cost in proportion to what has changed.
    pub(crate) fn sync(&mut self) {
        let Self { slices, holdings, ledger, by_node, offers, revision } = self;
        let current = Nodes::revision();
        if std::mem::replace(revision, current) != current {
            offers.clear();
        }
        slices.sync_with(|name, old, new| {
            for node in old.iter().chain(&new).map(|slice| &slice.spec.node_name) {
                if node.is_empty() {
                    offers.clear();
                } else if let Some(offer) = Node::find(node).and_then(|node| offers.get_mut(node.index())) {
                    *offer = None;
                }
            }
            if let Some(node) = old.map(|old| &old.spec.node_name)
                && let Some(siblings) = by_node.get_mut(node)
                && siblings.remove(name).is_some()
                && siblings.is_empty()
            {
                by_node.remove(node);
            }
            if let Some(new) = new {
                for device in &new.spec.devices {
                    let id = device_id(&new.spec.driver, &new.spec.pool.name, &device.name);
                    device.holders.get_or_init(|| ledger.holders(id));
                }
                by_node.entry(new.spec.node_name.clone()).or_default().insert(name.into(), Rc::clone(new));
            }
        });
        holdings.sync_with(|_, old, new| {
            for (holding, step) in [(old, -1), (new, 1)] {
                for id in holding.iter().flat_map(|holding| &holding.0) {
                    ledger.holders(id.clone()).update(|holders| holders.saturating_add_signed(step));
                }
            }
        });
        ledger.sweep();
    }

    /// What each of these nodes can reach, as of the last sync.
    pub(crate) fn offers(&mut self, nodes: &Nodes) -> impl Iterator<Item = &Offer> {
        let unknown: Nodes =
            nodes.iter().filter(|node| self.offers.get(node.index()).is_none_or(Option::is_none)).collect();
        if !unknown.is_empty() {
            self.gather(&unknown);
        }
        nodes.iter().filter_map(|node| self.offers[node.index()].as_ref())
    }

    fn gather(&mut self, nodes: &Nodes) {
        let slices_of = |node: &str| self.by_node.get(node).into_iter().flat_map(BTreeMap::values);
        let mut reached: Vec<Vec<_>> = nodes.iter().map(|node| slices_of(&node.name()).collect()).collect();
        for slice in slices_of("") {
            let selected = match &slice.spec.node_selector {
                Some(selector) => nodes.matching(selector),
                None => vec![slice.spec.all_nodes; nodes.len()],
            };
            reached.iter_mut().zip(selected).filter(|(_, selected)| *selected).for_each(|(list, _)| list.push(slice));
        }
        for (node, slices) in nodes.iter().zip(reached) {
            self.offers.resize_with(self.offers.len().max(node.index() + 1), || None);
            self.offers[node.index()] = Some(Offer::gather(slices.into_iter()));
        }
    }
}

/// Only a pool's name can contain a slash, so this is unambiguous.
fn device_id(driver: &str, pool: &str, device: &str) -> String {
    format!("{driver}/{pool}/{device}")
}

/// The devices that one claim keeps from others. Admin access keeps none.
#[derive(Deserialize)]
#[serde(from = "Claim")]
struct Holding(Vec<String>);

impl From<Claim> for Holding {
    fn from(claim: Claim) -> Self {
        let results = claim.status.allocation.iter().flat_map(|allocation| &allocation.devices.results);
        let exclusive = results.filter(|result| result.admin_access != Some(true));
        Self(exclusive.map(|result| device_id(&result.driver, &result.pool, &result.device)).collect())
    }
}

/// How many claims hold each device. Devices keep their counter, so a search looks nothing up.
#[derive(Default)]
struct Ledger {
    counters: Map<String, Rc<Cell<u32>>>,
    swept_to: usize,
}

impl Ledger {
    fn holders(&mut self, id: String) -> Rc<Cell<u32>> {
        Rc::clone(self.counters.entry(id).or_default())
    }

    /// Forgets devices that are neither listed nor held, each time that the ledger has doubled.
    fn sweep(&mut self) {
        if self.counters.len() > 2 * self.swept_to {
            self.counters.retain(|_, holders| holders.get() > 0 || Rc::strong_count(holders) > 1);
            self.swept_to = self.counters.len();
        }
    }
}
