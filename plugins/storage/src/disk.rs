use serde::Deserialize;

use crate::InTree;

/// A disk that a pod or a volume names directly, through one of the plugins built into Kubernetes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the names are those of the Kubernetes API")]
pub enum Disk {
    AwsElasticBlockStore {
        #[serde(rename = "volumeID", default)]
        volume_id: String,
    },
    AzureDisk {
        #[serde(rename = "diskURI", default)]
        disk_uri: String,
    },
    Cinder {
        #[serde(rename = "volumeID", default)]
        volume_id: String,
    },
    GcePersistentDisk {
        #[serde(default)]
        pd_name: String,
        #[serde(default)]
        read_only: bool,
    },
    Iscsi {
        #[serde(default)]
        iqn: String,
        #[serde(default)]
        read_only: bool,
    },
    PortworxVolume {
        #[serde(rename = "volumeID", default)]
        volume_id: String,
    },
    Rbd {
        #[serde(default)]
        monitors: Vec<String>,
        #[serde(default = "default_pool")]
        pool: String,
        #[serde(default)]
        image: String,
        #[serde(default)]
        read_only: bool,
    },
}

fn default_pool() -> String {
    "rbd".into()
}

impl Disk {
    /// Whether a field of this name holds a disk.
    pub(crate) fn is_field(name: &[u8]) -> bool {
        matches!(
            name,
            b"awsElasticBlockStore"
                | b"azureDisk"
                | b"cinder"
                | b"gcePersistentDisk"
                | b"iscsi"
                | b"portworxVolume"
                | b"rbd"
        )
    }

    /// Its plugin and its name there, if a CSI driver has taken that plugin over.
    pub fn migrated(&self) -> Option<(InTree, &str)> {
        match self {
            Self::AwsElasticBlockStore { volume_id } => Some((InTree::AwsEbs, volume_id)),
            Self::AzureDisk { disk_uri } => Some((InTree::AzureDisk, disk_uri)),
            Self::Cinder { volume_id } => Some((InTree::Cinder, volume_id)),
            Self::GcePersistentDisk { pd_name, .. } => Some((InTree::GcePd, pd_name)),
            Self::PortworxVolume { volume_id } => Some((InTree::Portworx, volume_id)),
            Self::Iscsi { .. } | Self::Rbd { .. } => None,
        }
    }

    /// A name that it shares with every disk that it conflicts with, if there can be any.
    pub fn contested_name(&self) -> Option<&str> {
        match self {
            Self::AwsElasticBlockStore { volume_id: name }
            | Self::GcePersistentDisk { pd_name: name, .. }
            | Self::Iscsi { iqn: name, .. }
            | Self::Rbd { image: name, .. } => Some(name),
            Self::AzureDisk { .. } | Self::Cinder { .. } | Self::PortworxVolume { .. } => None,
        }
    }

    /// Whether two pods of one node cannot mount these two.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.contested_name() == other.contested_name()
            && match (self, other) {
                (Self::AwsElasticBlockStore { .. }, Self::AwsElasticBlockStore { .. }) => true,
                (Self::GcePersistentDisk { read_only, .. }, Self::GcePersistentDisk { read_only: also, .. })
                | (Self::Iscsi { read_only, .. }, Self::Iscsi { read_only: also, .. }) => !(*read_only && *also),
                (
                    Self::Rbd { monitors, pool, read_only, .. },
                    Self::Rbd { monitors: other_monitors, pool: other_pool, read_only: also, .. },
                ) => {
                    pool == other_pool
                        && !(*read_only && *also)
                        && monitors.iter().any(|monitor| other_monitors.contains(monitor))
                }
                _ => false,
            }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn conflicts() {
        let gce = |name, read_only| json!({"gcePersistentDisk": {"pdName": name, "readOnly": read_only}});
        let ebs = json!({"awsElasticBlockStore": {"volumeID": "a", "readOnly": true}});
        let cinder = json!({"cinder": {"volumeID": "a"}});
        let rbd = |monitors: &[&str], pool| json!({"rbd": {"monitors": monitors, "pool": pool, "image": "a"}});
        let cases = [
            ("a writer and a reader", gce("a", false), gce("a", true), true),
            ("two readers", gce("a", true), gce("a", true), false),
            ("two disks", gce("a", false), gce("b", false), false),
            ("two readers of an EBS volume", ebs.clone(), ebs.clone(), true),
            ("one name in two clouds", ebs, gce("a", false), false),
            ("a kind without a rule", cinder.clone(), cinder, false),
            ("a monitor in common", rbd(&["m1", "m2"], "p"), rbd(&["m2"], "p"), true),
            ("no monitor in common", rbd(&["m1"], "p"), rbd(&["m2"], "p"), false),
            ("two pools", rbd(&["m1"], "p"), rbd(&["m1"], "q"), false),
        ];
        let disk = |json: Value| serde_json::from_value::<Disk>(json).unwrap();
        for (case, left, right, expected) in cases {
            let (left, right) = (disk(left), disk(right));
            assert_eq!((left.conflicts_with(&right), right.conflicts_with(&left)), (expected, expected), "{case}");
        }
    }
}
