//! What an operator meets: flags, probes, metrics, the manifests in `deploy/` and the demo.

mod chart;
mod connecting;
mod deploying;
mod flags;
mod image;
mod metrics;
mod monitoring;
mod observing;
mod promtool;
mod recording;
mod serving;

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use serde_json::{Value, json};
use wasched_testkit::{cache_dir, node, pod, root};

use crate::cluster::{Cluster, NODES, PODS, with_spec};
use crate::until;

fn wasched_run() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wasched"));
    command.args(["run", "--logging-format=json"]).env("WASCHED_CACHE_DIR", cache_dir());
    command
}

fn kubernetes(program: &str) -> Command {
    Command::new(PathBuf::from(std::env::var_os("K8S_BIN").unwrap_or_default()).join(program))
}

/// Runs kubectl as an administrator, and returns what it prints. It must have nothing to warn of.
pub(crate) fn kubectl(cluster: &Cluster, words: &str) -> String {
    let mut command = kubernetes("kubectl");
    command.env("KUBECONFIG", cluster.kubeconfig()).env("KUBECACHEDIR", cluster.kubeconfig().with_file_name("cache"));
    let output = command.args(words.split(' ')).current_dir(root()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Runs a command that must succeed, and returns what it prints.
#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// `--secure-port=0` means none, so a test has to choose.
/// One that stays free: the system hands out only higher ones, and this hands out each once.
fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + 100 * (std::process::id() % 100) as u16;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// Takes any certificate, as the kubelet's probes do.
fn prober() -> ClientBuilder {
    Client::builder().no_proxy().tls_danger_accept_invalid_certs(true)
}

fn get(url: &str) -> RequestBuilder {
    prober().build().unwrap().get(url)
}

/// `None` if there is no answer.
fn status(request: RequestBuilder) -> Option<u16> {
    request.send().ok().map(|answer| answer.status().as_u16())
}

/// Has a scheduler bind one pod, and then preempt it for another.
fn bind_and_preempt(cluster: &Cluster, scheduler: &str) {
    const CLASSES: &str = "/apis/scheduling.k8s.io/v1/priorityclasses";
    cluster.delete(&format!("{CLASSES}/pressing"));
    cluster.create(CLASSES, [json!({"metadata": {"name": "pressing"}, "value": 1000})]);
    cluster.create(NODES, [node("n1", "4"), node("n2", "2")]);
    let ask = |name, cpu, class: Value| {
        let spec = json!({"schedulerName": scheduler, "priorityClassName": class});
        cluster.create(PODS, [with_spec(pod(name, cpu), spec)]);
    };
    ask("victim", "3", Value::Null);
    assert_eq!(cluster.binds("victim"), "n1");
    ask("pressing", "4", json!("pressing"));
    until("an eviction", || cluster.pod("victim")["metadata"]["deletionTimestamp"].is_string());
    until("a nomination", || cluster.pod("pressing")["status"]["nominatedNodeName"] == "n1");
    cluster.delete(&format!("{PODS}/victim"));
    assert_eq!(cluster.binds("pressing"), "n1");
    // This one has a choice, so it is scored.
    ask("small", "0", Value::Null);
    cluster.binds("small");
}
