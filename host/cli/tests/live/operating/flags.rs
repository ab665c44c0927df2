//! These end before they would reach a cluster.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::json;
use wasched_config::Config;

use super::wasched_run;
use crate::replica::config;

/// The exit status and the log.
fn write_config(folder: &std::path::Path, flags: &str) -> (Option<i32>, String) {
    let mut command = wasched_run();
    let output = command.arg("--write-config-to=out.yaml").args(flags.split(' ')).current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn flags_go_before_the_file_and_the_result_is_private() {
    let folder = tempfile::tempdir().unwrap();
    let (given, written) = (folder.path().join("in.yaml"), folder.path().join("out.yaml"));
    fs::write(&given, config(json!({"parallelism": 3, "clientConnection": {"burst": 7}}), &[])).unwrap();
    fs::write(&written, "left over\n".repeat(10_000)).unwrap();
    fs::set_permissions(&written, PermissionsExt::from_mode(0o644)).unwrap();
    let flags = "--config=in.yaml --leader-elect --leader-elect-lease-duration=1m30s --leader-elect-renew-deadline=1m \
                 --leader-elect-retry-period=1.5s --leader-elect-resource-name=a --leader-elect-resource-namespace=b \
                 --leader-elect-resource-lock=leases --kube-api-qps=12.5 --kubeconfig=/k --profiling=false";
    assert_eq!(write_config(folder.path(), flags), (Some(0), String::new()));

    let mut expected = Config::load(&given).unwrap();
    let Config { leader_election: election, client_connection: connection, .. } = &mut expected;
    [election.lease_duration, election.renew_deadline, election.retry_period] =
        [90_000, 60_000, 1_500].map(Duration::from_millis);
    (election.leader_elect, election.resource_name, election.resource_namespace) = (true, "a".into(), "b".into());
    (connection.qps, connection.kubeconfig) = (12.5, "/k".into());
    assert_eq!(fs::read_to_string(&written).unwrap(), expected.to_yaml().unwrap());
    assert_eq!(fs::metadata(&written).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let cases = [
        ("--feature-gates=A=true --feature-gates=B=false", 0, "--feature-gates has no effect"),
        ("--profiling", 0, "--profiling has no effect"),
        ("--leader-elect-lease-duration=5s", 1, "leaseDuration"),
        ("--leader-elect-resource-lock=endpoints", 1, "resourceLock"),
        ("--leader-elect-retry-period=2", 2, "such as 15s"),
        ("--leader-elect-retry-period=-2s", 2, "above zero"),
        ("--leader-elect=perhaps", 2, "--leader-elect"),
        ("--kube-api-qps=NaN", 2, "--kube-api-qps"),
        ("--tls-cert-file=alone.pem", 2, "--tls-private-key-file"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (flags, status, words) in cases {
        let (code, log) = write_config(folder.path(), flags);
        assert!(code == Some(status) && log.contains(words), "{flags}: {code:?} {log}");
    }
}
