//! Holds defaults and admission to what a real API server returned.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wasched_manifests::{Manifests, Origin, read_objects};
use wasched_model::Quantity;

use crate::{input, warnings};

/// What the server sets and no scheduler reads, and what differs from run to run.
const IRRELEVANT: &str = "uid creationTimestamp deletionTimestamp deletionGracePeriodSeconds resourceVersion generation \
    finalizers imagePullPolicy terminationMessagePath terminationMessagePolicy dnsPolicy enableServiceLinks qosClass \
    terminationGracePeriodSeconds lastPhaseTransitionTime defaultMode keyring user clusterIPs internalTrafficPolicy \
    ipFamilies ipFamilyPolicy sessionAffinity persistentVolumeClaimRetentionPolicy podManagementPolicy \
    revisionHistoryLimit updateStrategy kubernetes.io/limit-ranger";

/// As Go would write it, with no empty values, and with quantities in one spelling.
fn canonical(value: &Value) -> Value {
    let is_set =
        |value: &Value| ![json!(null), json!(""), json!(0), json!(false), json!([]), json!({})].contains(value);
    match value {
        Value::Object(fields) => {
            let relevant = fields.iter().filter(|(name, _)| !IRRELEVANT.split(' ').any(|it| it == *name));
            relevant.map(|(name, value)| (name, canonical(value))).filter(|(_, value)| is_set(value)).collect()
        }
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::String(text) => text.parse::<Quantity>().map_or_else(|_| value.clone(), |it| it.to_string().into()),
        _ => value.clone(),
    }
}

fn relevant(object: &Value) -> Value {
    match object["kind"].as_str().unwrap() {
        "Service" | "ReplicationController" => json!([object["metadata"]["name"], object["spec"]["selector"]]),
        _ => canonical(object),
    }
}

fn load(path: &Path) -> (Manifests, Vec<Value>) {
    let mut input = input();
    input.read_path(path).unwrap();
    let manifests = input.finish().unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(warnings(&manifests), [""; 0]);
    let read = manifests.objects.iter().map(|object| serde_json::from_str::<Value>(&object.json).unwrap());
    let read = read.filter(|object| object["metadata"]["name"] != "default").collect();
    (manifests, read)
}

fn assert_loads_as(path: &Path, stored: &Path) {
    let mut expected: Vec<_> = read_objects(stored).unwrap().into_iter().map(|document| document.value).collect();
    expected.retain(|object| object["metadata"]["name"] != "default");
    let (_, mut actual) = load(path);
    for objects in [&mut actual, &mut expected] {
        objects.sort_by_cached_key(|it| {
            json!([it["kind"], it["metadata"]["namespace"], it["metadata"]["name"]]).to_string()
        });
    }
    assert_eq!(actual.len(), expected.len(), "{}", path.display());
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_eq!(relevant(actual).to_string(), relevant(expected).to_string(), "{}", path.display());
    }
}

fn cases() -> Vec<PathBuf> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/conformance/cases")).unwrap();
    folder.map(|case| case.unwrap().path()).collect()
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/manifests/data").join(name)
}

#[test]
fn submitted_objects_become_what_the_server_stored() {
    let with_raw: Vec<_> = cases().into_iter().filter(|case| case.join("raw.json").exists()).collect();
    assert!(with_raw.len() >= 14);
    for case in with_raw {
        assert_loads_as(&case.join("raw.json"), &case.join("cluster.json"));
    }
    assert_loads_as(&data("submitted.yaml"), &data("stored.json"));
}

#[test]
fn stored_objects_stay_as_they_are() {
    for dump in cases().iter().map(|case| case.join("cluster.json")).chain([data("stored.json")]) {
        assert_loads_as(&dump, &dump);
    }
}

#[test]
fn workloads_become_what_the_real_controllers_made() {
    let summary = |objects: Vec<Value>| {
        let summarise = |object: &Value| {
            let (metadata, mut spec) = (&object["metadata"], canonical(&object["spec"]));
            // These hold generated names and hashes, or no scheduler reads them.
            let unlike = ["topologySpreadConstraints", "selector", "template", "containers", "hostname"];
            spec.as_object_mut()?.retain(|field, _| !unlike.contains(&field.as_str()));
            let labels: Vec<_> = metadata["labels"].as_object().into_iter().flatten().map(|(key, _)| key).collect();
            let labels: Vec<_> = labels.into_iter().filter(|key| *key != "pod-template-generation").collect();
            let budget = ["expectedPods", "desiredHealthy", "disruptionsAllowed"].map(|it| &object["status"][it]);
            Some(json!([object["kind"], metadata["ownerReferences"][0]["kind"], labels, spec, budget]).to_string())
        };
        let made = ["Pod", "ReplicaSet", "PersistentVolumeClaim", "ResourceClaim", "PodDisruptionBudget"];
        let made = objects.iter().filter(|object| made.iter().any(|kind| object["kind"] == *kind));
        let mut lines: Vec<_> = made.map(|object| summarise(object).unwrap()).collect();
        lines.sort();
        lines
    };
    let real = summary(read_objects(data("controlled.yaml")).unwrap().into_iter().map(|it| it.value).collect());
    assert_eq!(real.len(), 10);
    for file in ["controlled.yaml", "workloads.yaml"] {
        let ours = summary(load(&data(file)).1);
        assert_eq!(ours.len(), real.len(), "{file}");
        ours.iter().zip(&real).for_each(|(ours, real)| assert_eq!(ours, real, "{file}"));
    }
}

#[test]
fn loading_what_was_loaded_changes_nothing() {
    let (first, _) = load(&data("submitted.yaml"));
    let lines = |manifests: &Manifests| manifests.objects.iter().map(|it| it.json.clone()).collect::<Vec<_>>();
    assert_eq!(lines(&crate::load(&lines(&first))), lines(&first));
}

/// The path of every part of a value.
fn pointers(value: &Value, prefix: &str) -> Vec<String> {
    let parts: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(name, part)| (name.replace('/', "~1"), part)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, part)| (index.to_string(), part)).collect(),
        _ => Vec::new(),
    };
    parts.iter().flat_map(|(name, part)| pointers(part, &format!("{prefix}/{name}"))).chain([prefix.into()]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn any_damage_gives_an_error_or_clean_json(
        file in prop::sample::select(vec!["submitted.yaml", "workloads.yaml"]),
        stored: bool,
        place: prop::sample::Index,
        damage in prop::sample::select(vec![json!(null), json!(""), json!("x"), json!(-1), json!(1e30), json!([null]), json!({})]),
    ) {
        let mut objects: Value = read_objects(data(file)).unwrap().into_iter().map(|it| it.value).collect();
        for object in objects.as_array_mut().unwrap().iter_mut().filter(|_| stored) {
            object["metadata"]["resourceVersion"] = "1".into();
        }
        let pointer = place.get(&pointers(&objects, "")).clone();
        *objects.pointer_mut(&pointer).unwrap() = damage;
        let mut input = input();
        match input.add(Origin::new("f"), json!({"items": objects})).and_then(|()| input.finish()) {
            Ok(manifests) => prop_assert!(manifests.objects.iter().all(|it| !it.json.contains("null")), "{pointer}"),
            Err(error) => prop_assert!(error.to_string().starts_with('f')),
        }
    }
}
