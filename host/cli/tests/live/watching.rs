//! Lists, watches and permissions.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::sleep;

use serde_json::json;
use wasched_testkit::{node, pod};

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
