//! What node updates cost while a backlog fits nowhere. Reads a cluster of `tests/bench/workloads.py` from standard
//! input, makes its pending pods too large for any node, and prints one JSON line.

use std::time::Instant;

use serde_json::{Value, json};
use wasched_testkit::{Testbed, With};

const UPDATES: usize = 200;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut list: Value = serde_json::from_reader(std::io::stdin().lock())?;
    let mut objects: Vec<Value> = serde_json::from_value(list["items"].take())?;
    for pod in objects.iter_mut().filter(|it| it["kind"] == "Pod" && it["spec"]["nodeName"].is_null()) {
        // All of the largest node, so that only the pod already on it is in the way and preemption has to look.
        pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "64".into();
    }
    let small = |it: &&Value| it["kind"] == "Node" && it["status"]["allocatable"]["cpu"] == "32";
    let nodes: Vec<_> = objects.iter().filter(small).take(UPDATES).cloned().collect();
    let mut testbed = Testbed::new("", objects);

    let started = Instant::now();
    let stuck = testbed.run().len();
    let mut figures =
        json!({"benchmark": "stuck", "pods": stuck, "us_per_pod": started.elapsed().as_micros() as usize / stuck});

    for (name, patch) in [
        ("heartbeat", json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}})),
        ("label", json!({"metadata": {"labels": {"updated": "yes"}}})),
        ("allocatable", json!({"status": {"allocatable": {"cpu": "31"}}})),
    ] {
        let (started, mut retried) = (Instant::now(), 0);
        for node in &nodes {
            let name = node["metadata"]["name"].as_str().unwrap_or_default();
            let updated = testbed.get("nodes", name).map(|node| node.with(patch.clone()));
            testbed.apply(updated);
            retried += testbed.run().len();
        }
        figures[name] =
            json!({"us_per_update": started.elapsed().as_micros() as usize / nodes.len(), "retried": retried});
    }
    println!("{figures}");
    Ok(())
}
