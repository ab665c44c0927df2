use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use wasched_builtins::BUILT_INS;
use wasched_core::spec::Points;
use wasched_testkit::{With, component, node, object, pod};

use super::{bind_and_preempt, free_port, get, kubernetes, status, wasched_run};
use crate::cluster::{Cluster, NODES, PODS, with_spec};
use crate::replica::{Replica, config, save};
use crate::until;

fn scrape(url: &str) -> String {
    get(url).send().unwrap().error_for_status().unwrap().text().unwrap()
}

/// The types and the series of some families. Of counts that depend on timing, only the labels' names are kept.
fn shapes(page: &str, families: &[&str]) -> BTreeSet<String> {
    let is_wanted = |line: &&str| families.iter().any(|it| line.trim_start_matches("# TYPE ").starts_with(it));
    let shape = |line: &str| match line.rsplit_once(' ') {
        _ if line.starts_with('#') => line.into(),
        _ if line.contains("incoming") && !line.contains("PodAdd\"") => line.split('"').step_by(2).take(2).collect(),
        Some((series, _)) => series.replace(r#"attempts="3""#, r#"attempts="2""#),
        None => panic!("no value in {line}"),
    };
    page.lines().filter(is_wanted).map(shape).collect()
}

#[test]
fn the_same_work_gives_the_same_series_as_kube_scheduler() {
    let cluster = Cluster::shared();
    let [theirs, ours] = [kubernetes("kube-scheduler"), wasched_run()].map(|mut command| {
        let (port, settings) = (free_port(), json!({"clientConnection": {"kubeconfig": cluster.kubeconfig()}}));
        command.args(["--bind-address=127.0.0.1", "--authorization-always-allow-paths=*", "--leader-elect=true"]);
        let prepare = |folder: &Path| save(&folder.join("config.yaml"), config(settings, &[]));
        cluster.clear();
        let _replica = Replica::spawn(command.arg(format!("--secure-port={port}")), prepare);
        bind_and_preempt(&cluster, "default-scheduler");
        let page = || scrape(&format!("https://127.0.0.1:{port}/metrics"));
        until("three pods to be counted", || page().contains("\nscheduler_pod_scheduling_attempts_count 3\n"));
        page()
    });
    let stable = theirs.lines().filter_map(|line| Some(line.strip_prefix("# HELP ")?.split_once(" [STABLE]")?.0));
    let mut families: Vec<_> = stable.filter(|name| name.starts_with("scheduler_")).collect();
    assert_eq!(families.len(), 8, "{families:?}");
    families.extend([
        "scheduler_scheduling_algorithm_duration_seconds",
        "scheduler_pod_scheduling_sli_duration_seconds",
        "leader_election_master_status",
    ]);
    let [theirs, ours] = [&theirs, &ours].map(|page| shapes(page, &families));
    let only = |these: &BTreeSet<String>, those| these.difference(those).cloned().collect::<Vec<_>>();
    assert_eq!((only(&theirs, &ours), only(&ours, &theirs)), (vec![], vec![]), "missing, and surplus");
}

/// Enables a scorer in the default profile, beside a profile whose name needs escaping.
fn with_probe(spec: Value) -> String {
    let plugins = json!({"score": {"enabled": [{"name": "Probe", "weight": 100}]}});
    let profiles = json!([{"schedulerName": "default-scheduler", "plugins": plugins}, {"schedulerName": "a\"b\\"}]);
    config(json!({"profiles": profiles}), &[with_spec(object("wasched/v1", "Plugin", "Probe"), spec)])
}

#[test]
fn plugins_are_shown_while_they_are_in_service() {
    const PROBE: &str = r#"plugin="Probe",profile="default-scheduler""#;
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "4"), node("n2", "4")]);
    let prepare = |folder: &Path| {
        let scorer = BUILT_INS.iter().find(|it| it.document.contains("ImageLocality")).unwrap();
        save(&folder.join("scorer.wasm"), scorer.component);
        save(&folder.join("config.yaml"), with_probe(json!({"source": "scorer.wasm", "mode": "shadow"})));
    };
    let replica = Replica::start_in(&cluster.kubeconfig(), prepare, &[]);
    let field = |line: String, name: &str| serde_json::from_str::<Value>(&line).unwrap()[name].take();
    let address = field(replica.logs("serving HTTP"), "address");
    let url = |path: &str| format!("http://{}{path}", address.as_str().unwrap());
    let of_probe = |name: &str, labels: &str| replica.metric(&format!("wasched_{name}{{{PROBE}{labels}}}"));
    until("readiness", || status(get(&url("/readyz"))) == Some(200));
    assert_eq!(replica.logged("serving HTTPS"), [""; 0], "--listen alone opens no other port");

    cluster.create(PODS, [pod("watched", "1")]);
    cluster.binds("watched");
    let digest = || field(replica.logged(r#"in service","plugin":"Probe""#).pop().unwrap(), "digest");
    assert_eq!(of_probe("plugin_info", &format!(r#",digest={},mode="shadow""#, digest())), 1.0);
    assert_eq!(of_probe("shadow_choices_total", ""), 1.0);
    assert!(of_probe("plugin_call_seconds_total", r#",call="Score""#) > 0.0);
    assert!(of_probe("plugin_memory_bytes", "") >= 65536.0);
    assert!(scrape(&url("/metrics")).contains(r#"wasched_plugin_quarantined{plugin="NodeName",profile="a\"b\\"} 0"#));

    let grants = json!({"points": Points::ALL, "handle": ["events"]});
    let promoted = with_probe(json!({"source": component("probe"), "onFault": "ignore", "grants": grants}));
    assert_eq!(replica.reloads(|| save(&replica.file("config.yaml"), promoted)), Ok(()));
    assert_eq!(of_probe("plugin_info", &format!(r#",digest={},mode="enforce""#, digest())), 1.0);
    cluster.create(PODS, [pod("trap", "1").with(json!({"metadata": {"annotations": {"Probe.score": "panic"}}}))]);
    cluster.binds("trap");
    assert_eq!(of_probe("plugin_faults_total", r#",kind="trap""#), 1.0);

    replica.reconfigure(json!({"parallelism": "many"})).unwrap_err();
    assert_eq!(replica.metric("wasched_last_reload_successful"), 0.0);
    assert_eq!(replica.reconfigure(json!({"profiles": [{"schedulerName": "other"}]})), Ok(()));
    assert_eq!(replica.metric("wasched_last_reload_successful"), 1.0);
    assert_eq!(replica.metric(r#"wasched_reloads_total{result="success"}"#), 2.0);
    assert!(replica.metric("wasched_swap_longest_pause_seconds") > 0.0);
    let page = scrape(&url("/metrics"));
    assert!(!page.contains("Probe") && !page.contains("default-scheduler"), "{page}");
}
