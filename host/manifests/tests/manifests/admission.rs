use serde_json::{Value, json};
use wasched_manifests::{Document, Origin, parse_documents};

use crate::{SPEC, assert_refused, load, node, object, pod, pod_with, values};

fn document(text: &str) -> Document {
    parse_documents("extra", text.as_bytes()).unwrap().remove(0)
}

fn range(item: &str) -> String {
    object("LimitRange", "bounds", &format!("spec: {{limits: [{{{item}}}]}}"))
}

#[test]
fn admission_refuses_with_the_reason() {
    let class = object("PriorityClass", "high", "value: 9");
    let runtime = object("RuntimeClass", "vm", "overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {vm: a}}");
    let sized = pod_with("a", "requests: {cpu: 1}, limits: {cpu: 3}");
    let claim = object("PersistentVolumeClaim", "a", "spec: {resources: {requests: {storage: 2Gi}}}");
    for (objects, expected) in [
        ([pod("a", "priorityClassName: low"), class.clone()], "there is no PriorityClass named \"low\"; add it"),
        ([pod("a", "priorityClassName: high, priority: 1"), class], "spec.priority: differs from the 9 of"),
        ([pod("a", "runtimeClassName: other"), runtime.clone()], "there is no RuntimeClass named \"other\""),
        ([pod("a", "runtimeClassName: vm, overhead: {cpu: 2}"), runtime.clone()], "spec.overhead: differs"),
        ([pod("a", "runtimeClassName: vm, nodeSelector: {vm: b}"), runtime], "spec.nodeSelector.vm: differs"),
        (
            [sized.clone(), range("type: Container, max: {cpu: 2}")],
            "spec.containers[0].resources: LimitRange bounds requires at most 2 of cpu for a Container, but the request \
             is 1 and the limit is 3",
        ),
        ([sized.clone(), range("type: Container, min: {cpu: 2}")], "at least 2 of cpu"),
        ([sized.clone(), range("type: Container, maxLimitRequestRatio: {cpu: 2.5}")], "ratio of limit to request"),
        ([sized, range("type: Pod, max: {memory: 1Gi}")], "for a Pod, but the request is not set"),
        ([pod_with("a", "requests: {cpu: 2}"), range("type: Container, default: {cpu: 1}")], "gives by default; set a"),
        ([claim, range("type: PersistentVolumeClaim, max: {storage: 1Gi}")], "at most 1Gi of storage"),
    ] {
        assert_refused(&objects.concat(), expected);
    }
}

#[test]
fn later_policies_leave_a_dump_alone() {
    let manifests = load(&[
        range("type: Container, min: {cpu: 1}"),
        object("PriorityClass", "usual", "value: 9, globalDefault: true"),
        pod("old, resourceVersion: '7'", "priority: 0, runtimeClassName: gone"),
        pod("ranked", "priority: 5, priorityClassName: gone"),
        pod("new", ""),
    ]);
    let facts = |pod: &Value| json!([pod["spec"]["priority"], pod["spec"]["containers"][0]["resources"]["requests"]]);
    let facts: Value = values(&manifests, "pods").iter().map(facts).collect();
    assert_eq!(facts, json!([[0, null], [5, {"cpu": "1"}], [9, {"cpu": "1"}]]));
}

#[test]
fn objects_can_be_admitted_and_forgotten_later() {
    let mut admission = load(&[]).admission;
    let ranked = document(&pod("a", "priorityClassName: high, nodename: n1")).value;
    let class =
        admission.admit(Origin::new("api"), document(&object("PriorityClass", "high", "value: 9")).value).unwrap();
    assert!(admission.admit(Origin::new("api"), ranked.clone()).unwrap().json.contains(r#""priority":9"#));
    assert_eq!(admission.take_warnings().len(), 1);
    admission.forget(&class.kind, &class.key);
    assert!(admission.admit(Origin::new("api"), ranked).is_err());
    assert!(admission.admit(Origin::new("api"), json!(3)).is_err());
}

#[test]
fn quotas_bound_the_copies_of_a_pod() {
    let sized = "requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 1, a.b/gpu: 2}";
    let ranked = "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [high]}]}";
    for (quota, expected) in [
        ("spec: {hard: {pods: 10}}", Some((8, "pods", false))),
        ("spec: {hard: {count/pods: 10}}", Some((7, "count/pods", false))),
        ("spec: {hard: {pods: 10, cpu: 2.2}}", Some((3, "cpu", false))),
        ("spec: {hard: {limits.cpu: 3, requests.memory: 1Ei}}", Some((2, "limits.cpu", false))),
        ("spec: {hard: {requests.memory: 1Ei}}", Some(((1 << 30) - 1, "requests.memory", false))),
        ("spec: {hard: {requests.a.b/gpu: 1}}", Some((0, "requests.a.b/gpu", false))),
        ("spec: {hard: {limits.memory: 1Ti}}", Some((0, "limits.memory", true))),
        ("spec: {hard: {pods: 10}}, status: {used: {pods: 6}}", Some((4, "pods", false))),
        ("spec: {hard: {pods: 10}, scopes: [NotBestEffort, NotTerminating]}", Some((9, "pods", false))),
        (&format!("spec: {{hard: {{pods: 10}}, {ranked}}}"), Some((8, "pods", false))),
        ("spec: {hard: {pods: 0}, scopes: [BestEffort]}", None),
        ("spec: {hard: {pods: 0}, scopes: [CrossNamespacePodAffinity]}", None),
        ("spec: {hard: {services: 0, requests.storage: 0}}", None),
    ] {
        let mut manifests = load(&[
            object("ResourceQuota", "q", quota),
            pod_with("sized", sized),
            pod("best-effort", ""),
            object("Pod", "done", &format!("spec: {{{SPEC}}}, status: {{phase: Succeeded}}")),
            pod_with("other, namespace: elsewhere", sized),
        ]);
        let replicator = manifests.admission.replicator(document(&pod_with("new", sized))).unwrap();
        let pods = manifests.objects.iter().filter(|object| object.kind == "pods").map(|pod| pod.json.as_str());
        let room = manifests.admission.quota_room(&replicator.sample().json, pods);
        assert_eq!(room.as_ref().map(|room| (room.copies, &*room.resource, room.unstated)), expected, "{quota}");
    }
}

#[test]
fn pods_are_replicated_from_a_pod_or_a_workload() {
    let mut admission = load(&[range("type: Container, defaultRequest: {cpu: 2}")]).admission;
    let stateful = "volumeClaimTemplates: [{metadata: {name: data}}]";
    for (source, prerequisites, expected) in [
        (pod("a, uid: u1", "nodeName: n1"), vec![], vec!["default/a-00007"]),
        (crate::workloads::workload("Deployment", "a", ""), vec!["replicasets.apps"], vec!["-00007"]),
        (
            crate::workloads::workload("StatefulSet", "a", stateful),
            vec!["statefulsets.apps"],
            vec!["/data-a-7", "/a-7"],
        ),
    ] {
        let replicator = admission.replicator(document(&source)).unwrap();
        assert_eq!(replicator.prerequisites()[1..].iter().map(|it| &it.kind).collect::<Vec<_>>(), prerequisites);
        let made = replicator.replica(7).unwrap();
        assert!(made.len() == expected.len() && made.iter().zip(expected).all(|(it, end)| it.key.ends_with(end)));
        let pod = &made.last().unwrap().json;
        assert!(pod.contains(r#""requests":{"cpu":"2"}"#) && !pod.contains("nodeName") && !pod.contains("u1"), "{pod}");
    }
    assert!(admission.replicator(document(&node("a", ""))).unwrap_err().to_string().contains("neither a pod nor"));
}

#[test]
fn copies_of_a_node_are_hosts_of_their_own() {
    let original = document(&node("big, uid: u1, labels: {kubernetes.io/hostname: big}", ""));
    let mut input = crate::input();
    input.read_bytes("f.yaml", node("big-2", "").as_bytes()).unwrap();
    input.add_nodes(&original, 2).unwrap();
    assert!(input.add_nodes(&original, usize::MAX).unwrap_err().to_string().contains("limit"));
    assert!(input.add_nodes(&document(&pod("p", "")), 1).unwrap_err().to_string().contains("expected a Node"));
    let nodes = crate::values(&input.finish().unwrap(), "nodes");
    for (copy, name) in nodes[1..].iter().zip(["big-1", "big-3"]) {
        let metadata = &copy["metadata"];
        assert_eq!([&metadata["name"], &metadata["labels"]["kubernetes.io/hostname"]], [name; 2]);
        assert_ne!(metadata["uid"], "u1");
    }
    assert_eq!(nodes.len(), 3);
}
