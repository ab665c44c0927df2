use std::path::Path;
use std::time::Duration;

use serde_json::json;
use wasched_config::{Config, PluginSpec, Source};
use wasched_core::spec::{Grants, Limits, Mode, OnFault};

use crate::{exports, parse, plugin, scheduler};

#[test]
fn defaults_are_what_kube_scheduler_writes() {
    let mut upstream = parse(include_str!("kube-scheduler-v1.34.3.yaml")).unwrap();
    assert_eq!(upstream.profiles[0].args["VolumeBinding"], json!({"bindTimeoutSeconds": 600}));
    upstream.profiles[0].args.clear();
    assert_eq!(upstream.to_yaml(), Config::default().to_yaml());

    let zeros = "clientConnection: {qps: 0, burst: 0}\nleaderElection: {retryPeriod: 0s, resourceName: ''}\nprofiles:";
    for fields in ["", zeros] {
        assert_eq!(parse(&scheduler(fields)).unwrap(), upstream);
    }
}

#[test]
fn recorded_configurations_load() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/cases").read_dir().unwrap();
    let paths: Vec<_> = cases.map(|case| case.unwrap().path().join("config.json")).filter(|it| it.exists()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let config = Config::load(&path).unwrap();
        assert_eq!((config.warnings(), config.path), (vec![], Some(path)));
    }
}

#[test]
fn go_durations() {
    for (text, micros) in
        [("1m30s", 90_000_000), ("1h0m0s", 3_600_000_000), ("1.5s", 1_500_000), ("5us", 5), ("5µs", 5)]
    {
        let config = parse(&plugin("A", &format!("source: a, limits: {{call: {text}}}"))).unwrap();
        assert_eq!(config.plugins[0].limits.call, Duration::from_micros(micros), "{text}");
    }
}

#[test]
fn a_profiles_percentage_overrides_the_global_one() {
    let fields =
        "percentageOfNodesToScore: 30\nprofiles: [{schedulerName: a}, {schedulerName: b, percentageOfNodesToScore: 0}]";
    let profiles = parse(&scheduler(fields)).unwrap().profiles;
    assert_eq!((profiles[0].percentage_of_nodes_to_score, profiles[1].percentage_of_nodes_to_score), (30, 0));
}

#[test]
fn arguments_lose_only_upstreams_markers() {
    let fields = "profiles: [{pluginConfig: [
        {name: NodeAffinity, args: {kind: NodeAffinityArgs, addedAffinity: null}},
        {name: Gang, args: {apiVersion: kubescheduler.config.k8s.io/v1, kind: GangArgs, size: 2}},
        {name: Owner, args: {apiVersion: apps/v1, kind: Deployment, limit: null}},
        {name: Bare}]}]";
    let expected = json!({
        "NodeAffinity": {}, "Gang": {"size": 2}, "Owner": {"apiVersion": "apps/v1", "kind": "Deployment", "limit": null},
    });
    assert_eq!(json!(parse(&scheduler(fields)).unwrap().profiles[0].args), expected);
}

#[test]
fn ignorable_extenders_go_last() {
    let fields = "extenders: [{urlPrefix: 'http://a', ignorable: true}, {urlPrefix: 'http://b', httpTimeout: 0s}]";
    let extenders = parse(&scheduler(fields)).unwrap().extenders;
    assert_eq!((&*extenders[0].name(), extenders[0].http_timeout), ("http://b", Duration::from_secs(5)));
}

#[test]
fn plugin_documents() {
    let digest = "Ab".repeat(32);
    let spec = format!(
        "source: 'https://me:hunter2@a.example/b.wasm?token=hunter2', sha256: 'sha256:{digest}', mode: shadow, \
         onFault: fail, limits: {{meanCall: 5ms, memory: 64Mi, store: 1000}}, grants: {{read: [podgroups.x-k8s.io]}}"
    );
    let config = parse(&(plugin("Least", "source: ./link/../a.wasm") + &plugin("Most", &spec))).unwrap();
    assert_eq!(config.plugins[0], PluginSpec::new("Least", Source::File("/etc/wasched/link/../a.wasm".into())));

    let most = config.plugin("Most").unwrap();
    assert_eq!((most.mode, most.on_fault, &most.sha256), (Mode::Shadow, Some(OnFault::Fail), &Some("ab".repeat(32))));
    let (mut limits, mut grants) = (Limits::default(), Grants::default());
    (limits.mean_call, limits.memory, limits.store) = (Duration::from_millis(5), 64 << 20, 1000);
    grants.read.insert("podgroups.x-k8s.io".into());
    assert_eq!((most.limits, &most.grants), (limits, &Some(grants)));
    assert_eq!(most.source.to_string(), "https://a.example/b.wasm");
    assert!(!format!("{config:?}").contains("hunter2"));
}

#[test]
fn sources_are_found_beside_the_link_and_not_its_target() {
    let dir = tempfile::tempdir().unwrap();
    let (target, link) = (dir.path().join("..data/c.yaml"), dir.path().join("c.yaml"));
    std::fs::create_dir(target.parent().unwrap()).unwrap();
    std::fs::write(&target, format!("\u{feff}{}", plugin("A", "source: a.wasm").replace('\n', "\r\n"))).unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    assert_eq!(Config::load(link).unwrap().plugins[0].source, Source::File(dir.path().join("a.wasm")));
}

#[test]
fn likely_mistakes_are_warnings() {
    let fields = "profiles: [{plugins: {score: {disabled: [{name: Image}]}}, pluginConfig: [{name: Fit, args: {}}]}]
extenders: [{urlPrefix: 'https://a', enableHTTPS: true}]";
    let config = parse(&(scheduler(fields) + &plugin("Idle", "source: a"))).unwrap();
    config.layouts(exports).unwrap();
    let warnings = config.warnings();
    let expected = [r#"enables Plugin "Idle""#, r#"configures "Fit""#, r#"disables "Image""#, "is not checked"];
    assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
    assert!(warnings.iter().zip(expected).all(|(warning, part)| warning.contains(part)), "{warnings:?}");
}

#[test]
fn only_some_changes_need_a_restart() {
    let changed = |fields| Config::default().needs_restart(&parse(&scheduler(fields)).unwrap());
    assert!(changed("parallelism: 2\npodMaxBackoffSeconds: 60\nprofiles: [{schedulerName: a}]").is_empty());
    assert_eq!(
        changed("clientConnection: {qps: 1}\nleaderElection: {leaderElect: false}\ndelayCacheUntilActive: true"),
        ["clientConnection", "leaderElection", "delayCacheUntilActive"]
    );
}

#[test]
fn flags_are_held_to_the_files_rules() {
    let mut config = Config::default();
    assert_eq!(config.check_overrides(), Ok(()));
    config.plugins.push(PluginSpec::new("two words", Source::File("a".into())));
    assert!(config.check_overrides().unwrap_err().to_string().contains("metadata.name"));
    config.leader_election.lease_duration = Duration::from_secs(1);
    assert!(config.check_overrides().unwrap_err().to_string().contains("leaseDuration"));
}
