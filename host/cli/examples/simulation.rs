//! Drives a cluster in memory: `cargo run --example simulation`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use wasched_builtins::BUILT_INS;
use wasched_config::Config;
use wasched_core::{Clock, Options};
use wasched_offline::{Simulation, VirtualClock};
use wasched_runtime::{Loader, default_cache_dir};

fn node(name: &str, cpu: u32) -> Value {
    let capacity = json!({"cpu": cpu, "pods": 110});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"capacity": capacity}})
}

fn pod(name: &str, cpu: u32) -> Value {
    let container = json!({"name": "main", "image": "app:1", "resources": {"requests": {"cpu": cpu}}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [container]}})
}

fn run(step: &str, cluster: &mut Simulation) {
    println!("{step}");
    for placement in cluster.run() {
        println!("  {}: {}", placement.pod.name(), placement.node.as_deref().unwrap_or(&placement.message));
    }
}

fn main() -> Result<()> {
    let clock = VirtualClock::starting_at(Duration::from_secs(1_900_000_000));
    let (loader, options) = (Loader::new(BUILT_INS, default_cache_dir())?, Options::default());
    let setup = loader.load(&Config::default(), &[], None, &(clock.clone() as Arc<dyn Clock>), options.seed)?;
    let mut cluster = Simulation::new(setup, clock, options);

    for object in [node("n1", 2), pod("web", 2), pod("batch", 2)] {
        cluster.apply(object)?;
    }
    run("One node with room for one pod", &mut cluster);

    cluster.apply(node("n1", 4))?;
    run("The node grows", &mut cluster);

    cluster.apply(node("n2", 2))?;
    cluster.delete("pods", "default/batch");
    cluster.drain(&["n1"])?;
    run("One pod is deleted, and the node is replaced", &mut cluster);
    Ok(())
}
