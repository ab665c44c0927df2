use serde_json::{Value, json};
use wasched_manifests::Manifests;

use crate::{SPEC, assert_refused, keys, load, node, object, pod, try_load, values, warnings};

const WORKLOADS: &str = include_str!("data/workloads.yaml");

/// Its pods are labelled `app: a`.
pub(crate) fn workload(kind: &str, metadata: &str, spec: &str) -> String {
    let selector = if kind == "ReplicationController" { "" } else { "selector: {matchLabels: {app: a}}," };
    let template = format!("template: {{metadata: {{labels: {{app: a}}}}, spec: {{{SPEC}}}}}");
    object(kind, metadata, &format!("spec: {{{selector} {template}, {spec}}}"))
}

fn job(spec: &str, status: &str) -> String {
    object("Job", "a", &format!("spec: {{template: {{spec: {{{SPEC}}}}}, {spec}}}, status: {{{status}}}"))
}

fn owned(name: &str, kind: &str, owner: &str) -> String {
    format!("{name}, labels: {{app: a}}, ownerReferences: [{{kind: {kind}, name: {owner}, controller: true}}]")
}

fn member(metadata: &str, phase: &str) -> String {
    object("Pod", metadata, &format!("spec: {{{SPEC}, nodeName: n1}}, status: {{phase: {phase}}}"))
}

fn running(name: &str, kind: &str, owner: &str) -> String {
    member(&owned(name, kind, owner), "Running")
}

fn pending(manifests: &Manifests) -> Vec<Value> {
    values(manifests, "pods").into_iter().filter(|pod| pod["spec"]["nodeName"].is_null()).collect()
}

#[test]
fn workloads_become_the_pods_that_are_missing() {
    let three = |kind| workload(kind, "a", "replicas: 3");
    let revision = |name, replicas| workload("ReplicaSet", &owned(name, "Deployment", "a"), replicas);
    let orphan = member("stray, labels: {app: a}", "Running");
    let leaving = member(&owned("x, deletionTimestamp: '2025-01-01T00:00:00Z'", "ReplicaSet", "a"), "Running");
    let indexed = "completionMode: Indexed, completions: 9, parallelism: 3";
    let cases: Vec<(&str, Vec<String>, &[&str])> = vec![
        ("one by default", vec![workload("ReplicationController", "a", "")], &["a-00001"]),
        ("scaled to zero", vec![workload("Deployment", "a", "replicas: 0")], &[]),
        ("paused from the start", vec![workload("Deployment", "a", "paused: true")], &[]),
        (
            "own and adopted pods",
            vec![three("ReplicaSet"), running("x", "ReplicaSet", "a"), orphan.clone()],
            &["a-00001"],
        ),
        ("a name that is taken", vec![workload("ReplicaSet", "a", ""), member("a-00001", "Running")], &["a-00002"]),
        (
            "pods that are gone, or another's",
            vec![
                workload("ReplicaSet", "a", ""),
                leaving,
                running("z", "Job", "a"),
                member(&owned("w", "ReplicaSet", "a"), "Failed"),
            ],
            &["a-00001"],
        ),
        (
            "a dump, through its ReplicaSets",
            vec![
                running("x", "ReplicaSet", "a-new"),
                running("z", "ReplicaSet", "a-old"),
                revision("a-old", "replicas: 1").replace("name: main", "name: older"),
                revision("a-new", "replicas: 3"),
                three("Deployment"),
            ],
            &["a-new-00001"],
        ),
        ("a dump without ReplicaSets", vec![workload("Deployment", "a", ""), running("x", "ReplicaSet", "a-5f6")], &[]),
        ("a dump without Deployments", vec![revision("a-new", "")], &["a-new-00001"]),
        ("a gap in the ordinals", vec![three("StatefulSet"), running("a-1", "StatefulSet", "a")], &["a-0", "a-2"]),
        ("an ordinal too high", vec![workload("StatefulSet", "a", ""), running("a-1", "StatefulSet", "a")], &["a-0"]),
        ("a stand-in", vec![three("StatefulSet"), orphan], &["a-0", "a-1"]),
        ("parallelism", vec![job("parallelism: 2, completions: 5", "")], &["a-00001", "a-00002"]),
        ("the last completion", vec![job("parallelism: 2, completions: 5", "succeeded: 4")], &["a-00001"]),
        ("a running job", vec![job("parallelism: 2", ""), running("x", "Job", "a")], &["a-00001"]),
        ("a drained queue", vec![job("parallelism: 2", "succeeded: 1")], &[]),
        ("suspended", vec![job("suspend: true", "")], &[]),
        ("failed", vec![job("", "conditions: [{type: Failed, status: 'True'}]")], &[]),
        (
            "indexes",
            vec![job(indexed, "succeeded: 3, completedIndexes: '0,2-3'")],
            &["a-1-00001", "a-4-00002", "a-5-00003"],
        ),
    ];
    for (case, objects, expected) in cases {
        let names: Vec<_> = pending(&load(&objects)).iter().map(|pod| pod["metadata"]["name"].clone()).collect();
        assert_eq!(names, expected, "{case}");
    }
}

#[test]
fn daemons_go_where_they_would_run_and_are_not_yet() {
    let manifests = load(&[
        node("n1", ""),
        node("cordoned", "taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]"),
        node("reserved", "taints: [{key: gpu, effect: NoSchedule}]"),
        node("avoided", "taints: [{key: gpu, effect: PreferNoSchedule}]"),
        running("x", "DaemonSet", "a"),
        workload("DaemonSet", "a", ""),
        workload("DaemonSet", "picky", "").replace(SPEC, &format!("{SPEC}, nodeSelector: {{pool: none}}")),
    ]);
    let path =
        "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields";
    let targets: Vec<_> = pending(&manifests).iter().map(|pod| pod.pointer(path).unwrap()[0].clone()).collect();
    assert_eq!(
        targets,
        ["cordoned", "avoided"].map(|it| json!({"key": "metadata.name", "operator": "In", "values": [it]}))
    );
}

#[test]
fn generated_objects_are_what_controllers_make() {
    let manifests = try_load(WORKLOADS).unwrap();
    let [web, _, db, agent, train] = &values(&manifests, "pods")[..] else { panic!("{:?}", keys(&manifests, "pods")) };

    let set = &values(&manifests, "replicasets.apps")[0];
    let hash = &web["metadata"]["labels"]["pod-template-hash"];
    assert_eq!(set["spec"]["selector"]["matchLabels"], json!({"app": "web", "pod-template-hash": hash}));
    assert_eq!(web["metadata"]["ownerReferences"][0]["uid"], set["metadata"]["uid"]);
    assert_eq!(web["spec"]["topologySpreadConstraints"][0]["labelSelector"]["matchExpressions"][0]["values"][0], *hash);
    assert_eq!(web["spec"]["containers"][0]["resources"]["requests"], json!({"cpu": "1"}));

    assert_eq!(db["metadata"]["labels"]["apps.kubernetes.io/pod-index"], "3");
    assert_eq!(db["spec"]["volumes"], json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-3"}}]));
    assert_eq!(keys(&manifests, "persistentvolumeclaims"), ["data-db-3", "train-0-00001-scratch"]);
    let claims = values(&manifests, "persistentvolumeclaims");
    assert_eq!(
        json!([claims[0]["spec"]["storageClassName"], claims[0]["status"]["phase"]]),
        json!(["standard", "Pending"])
    );
    assert_eq!(claims[1]["metadata"]["ownerReferences"][0]["uid"], train["metadata"]["uid"]);

    assert_eq!(agent["spec"]["tolerations"].as_array().unwrap().len(), 7);
    assert_eq!(agent["spec"]["containers"][0]["ports"][0]["hostPort"], 9100);

    assert_eq!(train["metadata"]["labels"]["job-name"], "train");
    let device = &values(&manifests, "resourceclaims.resource.k8s.io")[0];
    assert_eq!(train["status"]["resourceClaimStatuses"][0]["resourceClaimName"], device["metadata"]["name"]);
    assert_eq!(device["spec"]["devices"]["requests"][0]["exactly"]["count"], 1);
}

#[test]
fn a_dump_of_the_result_needs_nothing_more() {
    let lines = |manifests: Manifests| manifests.objects.into_iter().map(|object| object.json).collect::<Vec<_>>();
    let first = lines(try_load(WORKLOADS).unwrap());
    assert_eq!(lines(load(&first)), first);
}

#[test]
fn a_bare_pod_gets_device_claims_and_no_volume_claims() {
    let claims =
        "resourceClaims: [{name: a, resourceClaimTemplateName: gpu}, {name: b, resourceClaimTemplateName: gone}]";
    let manifests = load(&[
        pod("p", &format!("{claims}, volumes: [{{name: v, ephemeral: {{volumeClaimTemplate: {{spec: {{}}}}}}}}]")),
        object("ResourceClaimTemplate", "gpu", "spec: {spec: {}}"),
    ]);
    assert_eq!(keys(&manifests, "resourceclaims.resource.k8s.io"), ["p-a"]);
    assert_eq!(keys(&manifests, "persistentvolumeclaims"), [""; 0]);
    let statuses = &values(&manifests, "pods")[0]["status"]["resourceClaimStatuses"];
    assert_eq!(*statuses, json!([{"name": "a", "resourceClaimName": "p-a"}]));
}

#[test]
fn too_many_replicas_are_refused() {
    let billion = "replicas: 1000000000";
    let padded =
        workload("Deployment", "a", "replicas: 9000").replace("name: main", &format!("name: {}", "x".repeat(1 << 16)));
    for text in [
        workload("Deployment", "a", billion),
        workload("StatefulSet", "a", billion),
        job("parallelism: 1000000000", ""),
        workload("ReplicaSet", "a", "replicas: 300000") + &workload("ReplicaSet", "b", "replicas: 300000"),
        padded,
    ] {
        assert_refused(&text, "would pass the limit of 500000 generated objects");
    }
}

#[test]
fn a_workload_whose_pods_are_refused_stops_all_but_a_dump() {
    let refused =
        |metadata| workload("ReplicaSet", metadata, "").replace(SPEC, &format!("{SPEC}, priorityClassName: x"));
    assert_refused(&refused("a"), "no PriorityClass named \"x\"");
    assert!(
        warnings(&load(&[refused("a, resourceVersion: '1'")]))[0].contains("ReplicaSet default/a: gets no more pods")
    );
}

#[test]
fn budgets_get_the_status_that_their_controller_would_give() {
    let unready =
        running("w", "ReplicaSet", "a").replace("phase: Running", "conditions: [{type: Ready, status: 'False'}]");
    for (rule, status, expected) in [
        ("minAvailable: 1", "", [5, 1, 3, 2]),
        ("minAvailable: 30%", "", [5, 2, 3, 1]),
        ("maxUnavailable: 1", "", [5, 4, 3, 0]),
        ("maxUnavailable: 50%", "status: {}", [5, 2, 3, 1]),
        (
            "minAvailable: 1",
            "status: {expectedPods: 9, desiredHealthy: 9, currentHealthy: 9, disruptionsAllowed: 9}",
            [9; 4],
        ),
    ] {
        let budget = format!("spec: {{{rule}, selector: {{matchLabels: {{app: a}}}}}}, {status}");
        let mut objects = vec![object("PodDisruptionBudget", "b", &budget), workload("ReplicaSet", "a", "replicas: 5")];
        objects
            .extend(["p", "q", "r"].map(|name| running(name, "ReplicaSet", "a")).into_iter().chain([unready.clone()]));
        let status = &values(&load(&objects), "poddisruptionbudgets.policy")[0]["status"];
        let counts =
            ["expectedPods", "desiredHealthy", "currentHealthy", "disruptionsAllowed"].map(|it| status[it].clone());
        assert_eq!(counts, expected, "{rule}");
    }
}
