use serde_json::{Value, json};
use wasched_testkit::{Testbed, With, node, object, pod};

use crate::{Desk, bound, deployment, pairs, workload, zoned};

#[test]
fn a_drain_moves_all_but_daemons_and_mirrors() {
    let marked = |name, metadata| bound(name, "1", "n1").with(json!({"metadata": metadata}));
    let owner = |kind| json!([{"apiVersion": "apps/v1", "kind": kind, "name": "web", "controller": true}]);
    let desk = Desk::new([
        node("n1", "64"),
        node("n2", "2"),
        bound("bare", "1", "n1"),
        workload("ReplicaSet", "web", "1"),
        marked("replica", json!({"ownerReferences": owner("ReplicaSet")})),
        marked("daemon", json!({"ownerReferences": owner("DaemonSet")})),
        marked("mirror", json!({"annotations": {"kubernetes.io/config.mirror": "hash"}})),
        marked("leaving", json!({"deletionTimestamp": "2025-01-01T00:00:00Z"})),
    ]);
    for command in ["simulate", "explain"] {
        let placements = desk.placements(&format!("{command} -f cluster.json --drain n1 --fail-on-unschedulable"));
        assert_eq!(placements, pairs([("bare", "n2"), ("replica", "n2")]));
        desk.run(&format!("{command} -f cluster.json --drain n1,n2 --fail-on-unschedulable")).assert_says(3, "");
    }
    desk.run("simulate -f cluster.json --drain n9").assert_says(1, "--drain: there is no node named \"n9\"");
}

/// Places a pod, drains its node, and expects to find it on the other.
fn moved_by_a_drain(objects: impl IntoIterator<Item = Value>) -> (Testbed, String) {
    let mut testbed = Testbed::new("", [zoned("n1", "4", "a"), zoned("n2", "4", "b")].into_iter().chain(objects));
    let first = testbed.run()["p"].clone();
    assert_eq!(testbed.drain(&[&first]).unwrap(), ["default/p".into()]);
    let other = if first == "n1" { "n2" } else { "n1" };
    assert_eq!(testbed.run(), pairs([("p", other)]));
    (testbed, other.into())
}

#[test]
fn a_drained_pod_gives_up_its_devices() {
    let resource = |kind, name, spec| object("resource.k8s.io/v1", kind, name).with(json!({"spec": spec}));
    let slice = |node| {
        let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
        let spec = json!({"driver": "gpu.example.com", "nodeName": node, "pool": pool, "devices": [{"name": "gpu"}]});
        resource("ResourceSlice", node, spec)
    };
    let requests = json!([{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]);
    let (testbed, node) = moved_by_a_drain([
        slice("n1"),
        slice("n2"),
        resource("DeviceClass", "gpu", json!({})),
        resource("ResourceClaim", "mine", json!({"devices": {"requests": requests}})),
        pod("p", "1").with(json!({"spec": {"resourceClaims": [{"name": "gpu", "resourceClaimName": "mine"}]}})),
    ]);
    let claim = testbed.get("resourceclaims.resource.k8s.io", "default/mine").unwrap();
    assert_eq!(claim["status"]["allocation"]["devices"]["results"][0]["pool"], node);
}

#[test]
fn a_drained_pod_gets_a_new_ephemeral_volume() {
    let class = json!({"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"});
    let spec = json!({"storageClassName": "zonal", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": "u", "controller": true});
    let volume = json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": spec}}});
    let (testbed, node) = moved_by_a_drain([
        object("storage.k8s.io/v1", "StorageClass", "zonal").with(class),
        object("v1", "PersistentVolumeClaim", "p-scratch")
            .with(json!({"metadata": {"ownerReferences": [owner]}, "spec": spec})),
        pod("p", "1").with(json!({"metadata": {"uid": "u"}, "spec": {"volumes": [volume]}})),
    ]);
    let claim = testbed.get("persistentvolumeclaims", "default/p-scratch").unwrap();
    assert_eq!(claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"], node);
}

#[test]
fn added_nodes_get_free_names_and_their_daemons() {
    let desk = Desk::new([node("pool-1", "2"), workload("DaemonSet", "agent", "1"), deployment("web", "1", 3)]);
    desk.objects("node.json", [node("pool", "2")]).objects("pod.json", [pod("p", "1")]);
    let simulate = |flags| desk.run(&format!("simulate -f cluster.json --fail-on-unschedulable {flags}"));
    simulate("--add-nodes node.json=1").assert_says(3, "");
    let summary = &desk.json("simulate -f cluster.json --add-nodes node.json=1 --add-nodes node.json=1")["summary"];
    assert_eq!([&summary["nodes"], &summary["scheduled"], &summary["unschedulable"]], [3, 6, 0]);
    simulate("--add-nodes node.json").assert_says(2, "node.yaml=3");
    simulate("--add-nodes pod.json=1").assert_says(1, "expected a Node");
    simulate("--add-nodes stdin=1").assert_says(1, "holds no node");
    simulate("--add-nodes node.json=1000000000").assert_says(1, "limit");
}
