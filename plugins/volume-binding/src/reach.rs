//! Which nodes can mount a volume that exists.

use storage::{CSI_NODES, CsiNode, InTree, Reach, Volume};
use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

/// A volume's reach, which may differ for nodes that hand its plugin to a CSI driver.
#[derive(Serialize, Deserialize)]
pub(crate) struct Affinity {
    own: Reach,
    migrated: Option<(InTree, Reach)>,
}

impl Affinity {
    pub(crate) fn of(volume: Volume) -> Self {
        Self { migrated: volume.migrated_reach(), own: volume.reach }
    }

    /// For each node, whether it can mount the volume.
    pub(crate) fn covers(&self, nodes: &Nodes, migrations: &mut Migrations) -> Vec<bool> {
        let mut covered = self.own.covers(nodes);
        if let Some((plugin, reach)) = &self.migrated {
            let csi_nodes = migrations.0.sync();
            for ((node, covered), if_migrated) in nodes.iter().zip(&mut covered).zip(reach.covers(nodes)) {
                // The two nearly always agree, and then the node need not be looked up.
                if *covered != if_migrated && csi_nodes.get(&node.name()).is_some_and(|it| it.has_migrated(*plugin)) {
                    *covered = if_migrated;
                }
            }
        }
        covered
    }
}

/// Which nodes have migrated which plugins.
pub(crate) struct Migrations(Mirror<CsiNode>);

impl Default for Migrations {
    fn default() -> Self {
        Self(Mirror::new(CSI_NODES))
    }
}
