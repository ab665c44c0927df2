//! Reaching the API server: proxies and credentials.

use std::net::TcpListener;

use serde_json::{Value, json};
use wasched_testkit::{node, pod};

use super::wasched_run;
use crate::cluster::{Cluster, NODES, PODS};
use crate::replica::{Replica, config, save};
use crate::until;

#[test]
fn loopback_is_reached_through_the_kubeconfigs_proxy_but_not_the_environments() {
    for is_in_kubeconfig in [false, true] {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        listeners.iter().for_each(|listener| listener.set_nonblocking(true).unwrap());
        let [server, proxy] = listeners.each_ref().map(|it| format!("http://{}", it.local_addr().unwrap()));
        let cluster = json!({"server": server, "proxy-url": is_in_kubeconfig.then_some(&proxy)});
        let kubeconfig = json!({
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": {}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "it",
        });
        let mut command = wasched_run();
        command.args(["--listen=127.0.0.1:0", "--kubeconfig=kubeconfig"]).env_remove("NO_PROXY").env_remove("no_proxy");
        if !is_in_kubeconfig {
            command.env("HTTPS_PROXY", &proxy);
        }
        let _replica = Replica::spawn(&mut command, |folder| {
            save(&folder.join("config.yaml"), config(json!({}), &[]));
            save(&folder.join("kubeconfig"), kubeconfig.to_string());
        });
        let mut reached = [false; 2];
        until("a connection", || {
            reached = listeners.each_ref().map(|listener| listener.accept().is_ok());
            reached.contains(&true)
        });
        assert_eq!(reached, [!is_in_kubeconfig, is_in_kubeconfig]);
    }
}

#[test]
fn credentials_that_are_refused_are_read_again() {
    const VERSION: &str = "client.authentication.k8s.io/v1";
    let cluster = Cluster::shared();
    cluster.create(NODES, [node("n1", "1")]);
    cluster.create(PODS, [pod("p", "1")]);
    let folder = tempfile::tempdir().unwrap();
    let (path, issued) = (folder.path().join("kubeconfig"), folder.path().join("credential"));
    let issue = |token: &Value| {
        save(&issued, json!({"apiVersion": VERSION, "kind": "ExecCredential", "status": {"token": token}}).to_string());
    };
    let mut kubeconfig: Value = serde_json::from_slice(&std::fs::read(cluster.kubeconfig()).unwrap()).unwrap();
    let plugin = json!({"apiVersion": VERSION, "command": "cat", "args": [&issued], "interactiveMode": "Never"});
    let admin = std::mem::replace(&mut kubeconfig["users"][0]["user"], json!({"exec": plugin}));
    save(&path, kubeconfig.to_string());

    issue(&json!("revoked"));
    let replica = Replica::start(&path, json!({}));
    replica.logs("Unauthorized");
    issue(&admin["token"]);
    assert_eq!(cluster.binds("p"), "n1");
}
