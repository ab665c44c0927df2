//! Lists, watches and permissions.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread::sleep;

use serde_json::{Value, json};
use wasched_testkit::{cache_dir, node, pod};

use crate::cluster::{Cluster, NODES, PODS, with_spec};
use crate::proxy::{Fate, Proxy};
use crate::reloading::{declaration, example, version};
use crate::replica::{Replica, config, save};
use crate::{QUIET, until};

#[test]
fn a_deletion_that_the_watch_missed_is_found_by_listing_again() {
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "1")]);
    cluster.create(PODS, [with_spec(pod("holder", "1"), json!({"nodeName": "n1"})), pod("waiter", "1")]);
    let fate = Arc::new(Mutex::new(Fate::Drop));
    let shared = Arc::clone(&fate);
    let rule = move |request: &str| if request.contains("/pods?watch") { *shared.lock().unwrap() } else { Fate::Pass };
    let proxy = Proxy::start(&cluster, rule);
    let _replica = Replica::start(&proxy.kubeconfig(), json!({}));
    cluster.refuses("waiter");

    cluster.delete(&format!("{PODS}/holder"));
    assert_eq!(proxy.count("/pods?limit"), 1, "a broken connection calls for no list");
    *fate.lock().unwrap() = Fate::Refuse(410);
    assert_eq!(cluster.binds("waiter"), "n1");
}

#[test]
fn a_missing_permission_is_reported_once_and_holds_up_the_first_sync() {
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "1")]);
    cluster.create(PODS, [pod("p", "1")]);
    let proxy = Proxy::start(&cluster, |_| Fate::Pass);
    let spec = json!({"source": "example.wasm", "grants": {"points": ["reserve", "preBind"], "read": ["configmaps"]}});
    let needy = config(example("note"), &[declaration(spec)]);
    let prepare = |folder: &Path| {
        save(&folder.join("example.wasm"), version(0));
        save(&folder.join("config.yaml"), &needy);
    };
    let replica = Replica::start_in(&proxy.kubeconfig(), prepare, &[]);
    until("several refusals", || proxy.count("/configmaps") > 3);
    sleep(QUIET);
    let [report] = &replica.logged("missing permission")[..] else { panic!("not exactly one report") };
    assert!(report.contains(r#""verb":"list","resource":"configmaps""#), "{report}");
    assert_eq!(cluster.node_of("p"), None);

    assert_eq!(replica.reconfigure(json!({})), Ok(()));
    cluster.binds("p");
    let problem = replica.reloads(|| save(&replica.file("config.yaml"), &needy)).unwrap_err();
    assert!(problem.contains("configmaps is forbidden"), "{problem}");
}

#[test]
fn a_list_that_expires_is_had_in_one_piece() {
    const COUNT: usize = 501;
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "1")]);
    let foreign = |n| with_spec(pod(&format!("foreign-{n}"), "1"), json!({"schedulerName": "another"}));
    cluster.create(PODS, (1..COUNT).map(foreign).chain([pod("on-the-second-page", "1")]));
    let proxy = Proxy::start(&cluster, |request| match request.split_once("/pods?limit=500&continue=") {
        Some((_, token)) if !token.starts_with('&') => Fate::Refuse(410),
        _ => Fate::Pass,
    });

    let mut snapshot = Command::new(env!("CARGO_BIN_EXE_wasched"));
    snapshot.args(["snapshot", "--kubeconfig"]).arg(proxy.kubeconfig()).env("WASCHED_CACHE_DIR", cache_dir());
    let output = snapshot.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let saved: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(saved["items"].as_array().unwrap().iter().filter(|it| it["kind"] == "Pod").count(), COUNT);

    let _replica = Replica::start(&proxy.kubeconfig(), json!({}));
    assert_eq!(cluster.binds("on-the-second-page"), "n1");
    assert_eq!(proxy.count("/pods?limit=0"), 2);
}

#[test]
fn a_kind_that_cannot_be_watched_is_listed_again_and_again() {
    const GROUP: &str = r#"{"versions":[{"version":"v1beta1"}],"preferredVersion":{"version":"v1beta1"}}"#;
    const KINDS: &str = r#"{"groupVersion":"metrics.k8s.io/v1beta1",
        "resources":[{"name":"nodes","kind":"NodeMetrics","namespaced":false,"verbs":["get","list"]}]}"#;
    const WITHOUT_VERSIONS: &str = r#"{"metadata":{},"items":[{"metadata":{"name":"n1"},"usage":{"cpu":"1"}}]}"#;
    let cluster = Cluster::shared();
    cluster.create(PODS, [pod("p", "1")]);
    let proxy = Proxy::start(&cluster, |request| match request.strip_prefix("GET /apis/metrics.k8s.io") {
        Some("") => Fate::Answer(GROUP),
        Some("/v1beta1") => Fate::Answer(KINDS),
        Some(path) if path.contains("?watch") => Fate::Refuse(405),
        Some(_) => Fate::Answer(WITHOUT_VERSIONS),
        None if request.contains("/nodes?watch") => Fate::Refuse(403),
        None => Fate::Pass,
    });
    let grants = json!({"points": ["reserve", "preBind"], "read": ["nodes.metrics.k8s.io"]});
    let plugin = declaration(json!({"source": "example.wasm", "grants": grants}));
    let prepare = |folder: &Path| {
        save(&folder.join("example.wasm"), version(0));
        save(&folder.join("config.yaml"), config(example("note"), &[plugin]));
    };
    let replica = Replica::start_in(&proxy.kubeconfig(), prepare, &[]);
    replica.logs("the cache has synced");

    cluster.create(NODES, [node("n1", "1")]);
    assert_eq!(cluster.binds("p"), "n1");
    until("fresh metrics", || proxy.count("/v1beta1/nodes?limit") > 1);
    assert_eq!(replica.logged("skipped an object"), [""; 0]);
}
