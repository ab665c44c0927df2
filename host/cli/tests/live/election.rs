//! Taking turns with other schedulers.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;

use serde_json::json;
use wasched_testkit::{With, node, pod};

use crate::cluster::{Cluster, LEASE, NODES, PODS};
use crate::proxy::{Fate, Proxy};
use crate::replica::{Replica, elected};
use crate::{QUIET, until};

const LEADING: &str = r#""message":"leading""#;

fn holder(cluster: &Cluster) -> String {
    cluster.get(LEASE)["spec"]["holderIdentity"].as_str().unwrap_or_default().into()
}

/// Waits for longer than the Lease lasts, and checks that it has stayed in one hand.
fn outlast_the_lease(cluster: &Cluster) {
    let before = holder(cluster);
    sleep(5 * QUIET);
    assert_eq!(holder(cluster), before);
}

#[test]
fn takes_turns_with_kube_scheduler() {
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "4")]);
    let mut first = Replica::start(&cluster.kubeconfig(), elected());
    first.logs(LEADING);
    let theirs = Replica::kube_scheduler(&cluster.kubeconfig(), elected());
    theirs.logs("attempting to acquire leader lease");
    outlast_the_lease(&cluster);

    first.signal("TERM");
    assert!(first.exits().success());
    first.logs("released the Lease");
    theirs.logs("successfully acquired lease");
    let proxy = Proxy::start(&cluster, |_| Fate::Pass);
    let second = Replica::start(&proxy.kubeconfig(), elected());
    second.logs("the cache has synced");
    cluster.create(PODS, [pod("theirs", "3"), pod("too-big", "3")]);
    outlast_the_lease(&cluster);
    cluster.binds("theirs");
    assert_eq!(["POST ", "PUT ", "PATCH "].map(|method| proxy.count(method)), [0; 3], "a standby writes nothing");

    drop(theirs);
    cluster.create(PODS, [pod("ours", "1")]);
    cluster.binds("ours");
    assert!(second.logs(LEADING).contains(&holder(&cluster)));
    assert_eq!(cluster.get(LEASE)["spec"]["leaseTransitions"], 2);
    assert_eq!(proxy.count("/pods?limit=500"), 1, "its cache was warm");
}

#[test]
fn a_leader_that_cannot_renew_stops_writing_and_exits() {
    let cluster = Cluster::shared();
    for is_frozen in [true, false] {
        cluster.clear();
        cluster.create(NODES, [node("n1", "100")]);
        cluster.create(PODS, (0..100).map(|n| pod(&format!("p{n}"), "1")));
        let is_cut_off = Arc::new(AtomicBool::new(false));
        let cut_off = Arc::clone(&is_cut_off);
        let proxy = Proxy::start(&cluster, move |request| match request.contains("/leases") && cut_off.load(SeqCst) {
            true => Fate::Refuse(500),
            false => Fate::Pass,
        });
        // At this rate most binds are still queued when the Lease is lost.
        let settings = elected().with(json!({"clientConnection": {"qps": 2, "burst": 15}}));
        let mut leader = Replica::start(&proxy.kubeconfig(), settings);
        until("a first bind", || proxy.count("/binding") > 0);

        if is_frozen {
            leader.signal("STOP");
            sleep(4 * QUIET);
            let before = proxy.count("POST ") + proxy.count("PUT ");
            leader.signal("CONT");
            leader.exits();
            sleep(QUIET / 4);
            assert_eq!(proxy.count("POST ") + proxy.count("PUT "), before, "it wrote on waking");
        } else {
            is_cut_off.store(true, SeqCst);
        }
        assert_eq!(leader.exits().code(), Some(1));
        leader.logs("stopped leading: the Lease was not renewed within 6s");
        assert!(proxy.count("/binding") < 100);
    }
}

#[test]
fn a_standby_may_delay_its_cache_and_a_leader_finishes_its_binds() {
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "4")]);
    let slow = Proxy::start(&cluster, |request| {
        sleep(if request.ends_with("/binding") { QUIET } else { Default::default() });
        Fate::Pass
    });
    let mut leader = Replica::start(&slow.kubeconfig(), elected());
    leader.logs(LEADING);
    let proxy = Proxy::start(&cluster, |_| Fate::Pass);
    let standby = Replica::start(&proxy.kubeconfig(), elected().with(json!({"delayCacheUntilActive": true})));
    standby.logs("standing by");

    cluster.create(PODS, [pod("in-flight", "3")]);
    until("the bind to be on its way", || slow.count("/binding") == 1);
    assert_eq!(proxy.count("/api/v1"), 0);
    leader.signal("INT");
    assert!(leader.exits().success());
    assert_eq!(cluster.node_of("in-flight").as_deref(), Some("n1"));

    cluster.create(PODS, [pod("next", "1")]);
    cluster.binds("next");
    assert_eq!(proxy.count("/binding"), 1);
}

#[test]
fn a_new_leader_does_not_take_a_watch_that_ends_early_for_one_that_has_caught_up() {
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "4")]);
    let leader = Replica::start(&cluster.kubeconfig(), elected());
    leader.logs(LEADING);
    let is_stalled = Arc::new(AtomicBool::new(true));
    let stalled = Arc::clone(&is_stalled);
    let proxy = Proxy::start(&cluster, move |request| match request.contains("/pods?watch") && stalled.load(SeqCst) {
        true => Fate::Answer(""),
        false => Fate::Pass,
    });
    let standby = Replica::start(&proxy.kubeconfig(), elected());
    standby.logs("the cache has synced");
    cluster.create(PODS, [pod("missed", "3")]);
    cluster.binds("missed");

    leader.signal("TERM");
    standby.logs(LEADING);
    until("many tries to catch up", || proxy.count("timeoutSeconds=1&fieldSelector") > 5);
    assert_eq!(standby.logged(r#""message":"scheduling""#), [""; 0]);
    is_stalled.store(false, SeqCst);
    cluster.create(PODS, [pod("next", "3")]);
    assert!(cluster.refuses("next").contains("Insufficient cpu"));
    assert_eq!(proxy.count("/pods?limit=500"), 1);
}
