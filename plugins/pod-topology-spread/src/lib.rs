//! Spreads related pods over zones, hosts and other topology domains.

mod arguments;
mod constraint;
mod filter;
mod hints;
mod layout;
mod score;
mod workloads;

use std::rc::Rc;

use wasched_sdk::census::{Census, Identity};
use wasched_sdk::prelude::*;

use crate::arguments::Defaults;
use crate::constraint::{Applied, Constraint, Strength};
use crate::layout::Layouts;
use crate::workloads::Workloads;

/// The plugin.
#[derive(Deserialize)]
#[serde(from = "Defaults")]
pub struct PodTopologySpread {
    defaults: Defaults,
    declared: Memo<Vec<Rc<Constraint>>>,
    workloads: Workloads,
    layouts: Layouts,
    census: Census,
}

impl From<Defaults> for PodTopologySpread {
    fn from(defaults: Defaults) -> Self {
        let (declared, workloads, layouts, census) = Default::default();
        Self { defaults, declared, workloads, layouts, census }
    }
}

/// The constraints of one strength that bear on a pod. There is at least one.
struct Spreading {
    identity: Identity,
    constraints: Vec<Applied>,
    /// Whether a node takes part only if it has every constraint's label. The system's defaults do not ask that, so
    /// that a cluster without zones still spreads over hosts.
    needs_every_label: bool,
}

impl PodTopologySpread {
    /// A pod that declares any constraint, of either strength, gets no defaults.
    fn spreading(&mut self, pod: Pod, strength: Strength) -> Result<Option<Spreading>> {
        let declared = self.declared.field(pod, "/spec/topologySpreadConstraints")?.filter(|list| !list.is_empty());
        let candidates = declared.as_deref().unwrap_or(&self.defaults.constraints);
        let mut chosen = candidates.iter().filter(|constraint| constraint.when_unsatisfiable == strength).peekable();
        if chosen.peek().is_none() {
            return Ok(None);
        }
        let (identity, constraints) = if declared.is_some() {
            let identity = Identity::of(pod);
            let constraints = chosen.map(|constraint| Applied::declared(constraint, &identity)).collect();
            (identity, constraints)
        } else {
            let Some((identity, peers)) = self.workloads.peers(pod)? else { return Ok(None) };
            let constraints = chosen.map(|constraint| Applied::new(constraint, &identity, Some(&peers))).collect();
            (identity, constraints)
        };
        Ok(Some(Spreading {
            identity,
            constraints,
            needs_every_label: declared.is_some() || !self.defaults.are_system,
        }))
    }
}

export!(PodTopologySpread: QueueingHints, PreFilter, PreFilterExtensions, Filter, PreScore, Score);
