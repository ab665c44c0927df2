//! Volumes of the plugins built into Kubernetes, as the CSI drivers that took them over see them.

use serde::{Deserialize, Serialize};
use wasched_sdk::model::{Labels, NodeSelector, NodeSelectorTerm, Operator, Requirement};

use crate::zones::{self, BETA_REGION, BETA_ZONE, REGION, ZONE};
use crate::{Reach, Volume};

/// A built-in volume plugin whose migration to CSI bears on scheduling. Those for Azure Files and vSphere do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InTree {
    /// AWS Elastic Block Store.
    AwsEbs,
    /// Azure Disk.
    AzureDisk,
    /// OpenStack Cinder.
    Cinder,
    /// GCE Persistent Disk.
    GcePd,
    /// Portworx.
    Portworx,
}

impl InTree {
    /// The plugin, or provisioner, of this name.
    pub fn named(name: &str) -> Option<Self> {
        match name.strip_prefix("kubernetes.io/")? {
            "aws-ebs" => Some(Self::AwsEbs),
            "azure-disk" => Some(Self::AzureDisk),
            "cinder" => Some(Self::Cinder),
            "gce-pd" => Some(Self::GcePd),
            "portworx-volume" => Some(Self::Portworx),
            _ => None,
        }
    }

    /// The driver that took it over.
    pub fn driver(self) -> &'static str {
        match self {
            Self::AwsEbs => "ebs.csi.aws.com",
            Self::AzureDisk => "disk.csi.azure.com",
            Self::Cinder => "cinder.csi.openstack.org",
            Self::GcePd => "pd.csi.storage.gke.io",
            Self::Portworx => "pxd.portworx.com",
        }
    }

    /// What the driver calls one of its disks. `labels` are those of the volume, if there is one.
    pub fn handle(self, disk: &str, labels: &Labels) -> String {
        match self {
            Self::AwsEbs if disk.starts_with("aws://") => {
                disk.rsplit('/').find(|part| !part.is_empty()).unwrap_or(disk).into()
            }
            Self::GcePd => {
                let label = [BETA_ZONE, ZONE].into_iter().filter_map(|key| labels.get(key)).find(|it| !it.is_empty());
                let zones: Vec<_> = zones::listed(label.map_or("UNSPECIFIED", String::as_str)).collect();
                let place = match zones[0].rsplit_once('-') {
                    Some((region, _)) if zones.len() > 1 => format!("regions/{region}"),
                    _ => format!("zones/{}", zones[0]),
                };
                format!("projects/UNSPECIFIED/{place}/disks/{disk}")
            }
            _ => disk.into(),
        }
    }

    /// The label by which the driver gives a node's zone, if it has one of its own.
    fn zone_label(self) -> Option<&'static str> {
        match self {
            Self::AwsEbs => Some("topology.ebs.csi.aws.com/zone"),
            Self::Cinder => Some("topology.cinder.csi.openstack.org/zone"),
            Self::GcePd => Some("topology.gke.io/zone"),
            Self::AzureDisk | Self::Portworx => None,
        }
    }
}

impl Volume {
    /// Its plugin, and the reach that takes the place of its own for nodes that have migrated that plugin, if the two
    /// differ: such nodes are judged by the driver's zone label.
    pub fn migrated_reach(&self) -> Option<(InTree, Reach)> {
        let (plugin, _) = self.disk.as_ref()?.migrated()?;
        let driver_zone = plugin.zone_label()?;
        let mut terms = match &self.reach {
            Reach::Everywhere => vec![NodeSelectorTerm::default()],
            Reach::Only(selector) => selector.node_selector_terms.clone(),
        };
        let mentioned = |key: &&str| terms.iter().flat_map(|term| &term.match_expressions).any(|it| it.key == *key);
        let in_affinity = [ZONE, BETA_ZONE].into_iter().find(mentioned);
        let zone = in_affinity.or_else(|| [ZONE, BETA_ZONE].into_iter().find(|key| self.labels.contains_key(*key)))?;
        for term in &mut terms {
            for requirement in &mut term.match_expressions {
                if requirement.key == zone {
                    requirement.key = driver_zone.into();
                } else if requirement.key == BETA_REGION && zone == BETA_ZONE {
                    requirement.key = REGION.into();
                }
            }
            if in_affinity.is_none() {
                let values = zones::listed(&self.labels[zone]).filter(|it| !it.is_empty()).map(Into::into).collect();
                term.match_expressions.push(Requirement { key: driver_zone.into(), operator: Operator::In, values });
            }
        }
        Some((plugin, Reach::Only(NodeSelector { node_selector_terms: terms })))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn handles() {
        let cases = [
            (InTree::AwsEbs, "vol-1", None, "vol-1"),
            (InTree::AwsEbs, "aws://us-east-1a/vol-1", None, "vol-1"),
            (InTree::GcePd, "d", None, "projects/UNSPECIFIED/zones/UNSPECIFIED/disks/d"),
            (InTree::GcePd, "d", Some("us-west1-a"), "projects/UNSPECIFIED/zones/us-west1-a/disks/d"),
            (InTree::GcePd, "d", Some("us-west1-a__us-west1-b"), "projects/UNSPECIFIED/regions/us-west1/disks/d"),
        ];
        for (plugin, disk, zone, expected) in cases {
            let labels = zone.map(|zone| (ZONE.to_owned(), zone.to_owned())).into_iter().collect();
            assert_eq!(plugin.handle(disk, &labels), expected);
        }
    }

    #[test]
    fn migrated_nodes_are_judged_by_the_drivers_label() {
        let selector = |pairs: &[(&str, &[&str])]| {
            let one = |(key, values): &(&str, &[&str])| json!({"key": key, "operator": "In", "values": values});
            json!({"nodeSelectorTerms": [{"matchExpressions": pairs.iter().map(one).collect::<Value>()}]})
        };
        let gke = "topology.gke.io/zone";
        let cases = [
            ("no zone", json!({}), Value::Null, None),
            ("a label", json!({ZONE: "a__b"}), Value::Null, Some(selector(&[(gke, &["a", "b"])]))),
            ("affinity wins", json!({ZONE: "b"}), selector(&[(ZONE, &["a"])]), Some(selector(&[(gke, &["a"])]))),
            (
                "beta labels",
                json!({}),
                selector(&[(BETA_ZONE, &["a"]), (BETA_REGION, &["r"])]),
                Some(selector(&[(gke, &["a"]), (REGION, &["r"])])),
            ),
        ];
        for (case, labels, required, expected) in cases {
            let spec = json!({"gcePersistentDisk": {"pdName": "d"}, "nodeAffinity": {"required": required}});
            let volume: Volume = serde_json::from_value(json!({"metadata": {"labels": labels}, "spec": spec})).unwrap();
            let expected = expected.map(|it| (InTree::GcePd, Reach::Only(serde_json::from_value(it).unwrap())));
            assert_eq!(volume.migrated_reach(), expected, "{case}");
        }
    }
}
