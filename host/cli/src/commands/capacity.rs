//! The flags, the JSON and the sentences that scripts read are those of kubernetes-sigs/cluster-capacity.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;
use wasched_core::Options;
use wasched_core::object::{NODES, Pod};
use wasched_core::text::printable;
use wasched_manifests::read_podspec;
use wasched_model::Quantity;
use wasched_offline::Obstacle;

use crate::options::{SimulationOptions, warn_of};
use crate::output::{Format, Report, Table, count, some_of};

#[derive(clap::Args)]
#[command(mut_arg("config", |config| config.visible_alias("default-config")))]
#[command(mut_arg("fail_on_unschedulable", |it| it.help("Exit with 3 if no copy fits, or fewer than --max-limit")))]
pub(crate) struct Capacity {
    /// The pod to make copies of, or a workload that makes such pods
    #[arg(long, value_name = "FILE")]
    podspec: PathBuf,

    /// Stop after so many copies [default: 256 a node or 100000, whichever is more]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    max_limit: u64,

    /// Leave out these nodes, and the pods on them
    #[arg(long, value_name = "NODE,...", value_delimiter = ',')]
    exclude_nodes: Vec<String>,

    /// Show where the copies go, and what runs out on which nodes
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = clap::ArgAction::Set, default_value_t = false, hide_default_value = true)]
    verbose: bool,

    #[command(flatten)]
    simulation: SimulationOptions,

    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Review {
    spec: Spec,
    status: Status,
    #[serde(skip)]
    verbose: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    templates: [Value; 1],
    /// The `--max-limit`, or 0.
    replicas: u64,
    pod_requirements: [Requirements; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Requirements {
    pod_name: String,
    resources: Resources,
    node_selectors: Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Resources {
    primary_resources: BTreeMap<&'static str, Quantity>,
    scalar_resources: Option<BTreeMap<String, i64>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    creation_timestamp: jiff::Timestamp,
    replicas: u64,
    fail_reason: FailReason,
    pods: [PodResult; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    quota: Option<Quota>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FailReason {
    fail_type: &'static str,
    fail_message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PodResult {
    pod_name: String,
    replicas_on_nodes: Vec<OnNode>,
    fail_summary: Vec<Failure>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OnNode {
    node_name: Arc<str>,
    replicas: u64,
}

#[derive(Serialize)]
struct Failure {
    reason: String,
    count: usize,
    plugin: Arc<str>,
    nodes: Vec<Arc<str>>,
}

#[derive(Serialize)]
struct Quota {
    name: String,
    resource: String,
    replicas: u64,
    message: String,
}

impl Capacity {
    pub(super) fn run(self) -> Result<ExitCode> {
        let is_shared = self.podspec == Path::new("-") && self.simulation.files.contains(&self.podspec);
        ensure!(!is_shared, "standard input can be read only once; give --podspec or -f a file");
        let (podspec, others) = read_podspec(&self.podspec)?;
        if !others.is_empty() {
            let kinds = printable(&some_of(&others)).into_owned();
            tracing::warn!("passed over the rest of --podspec ({kinds}); add what the pod needs with -f");
        }

        let (plugins, bench) = (self.simulation.plugins.read()?, self.simulation.bench()?);
        let mut manifests = bench.read(&[&plugins])?;
        let replicator = manifests.admission.replicator(podspec)?;
        warn_of(&manifests.admission.take_warnings());
        let mut options = Options::default();
        options.post_filter = false;
        let (mut simulation, displaced) = bench.start(&plugins, manifests, options)?;
        for node in self.exclude_nodes.iter().map(|node| node.trim()).filter(|node| !node.is_empty()) {
            if !simulation.delete(NODES, node) {
                tracing::warn!("--exclude-nodes: there is no node named {node:?}");
            }
        }

        let found = simulation.capacity(&replicator, NonZeroU64::new(self.max_limit), &displaced)?;
        if !found.stranded.is_empty() {
            let (number, pods) = (count(found.stranded.len(), "drained pod"), some_of(&found.stranded));
            tracing::warn!("left out {number} that found no other node: {}", printable(&pods));
        }
        if found.refusal.is_none() && self.max_limit == 0 {
            tracing::warn!("stopped at {} copies, and more may fit; --max-limit sets another limit", found.copies);
        }
        let falls_short = found.copies < self.max_limit.max(1) || !found.stranded.is_empty();
        let review = self.review(found, serde_json::from_str(&replicator.sample().json)?, bench.date);
        if let Some(quota) = &review.status.quota {
            tracing::warn!("{}", printable(&quota.message));
        }
        self.format.print(&review)?;
        Ok(self.simulation.status(falls_short))
    }

    fn review(&self, found: wasched_offline::Capacity, template: Value, date: jiff::Timestamp) -> Review {
        let pod_name = template["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        let requirements = Requirements {
            pod_name: pod_name.clone(),
            resources: Resources::of(&found.sample),
            node_selectors: template["spec"]["nodeSelector"].clone(),
        };
        let (fail_type, fail_message, obstacles) = match found.refusal {
            Some(refusal) => ("Unschedulable", refusal.message, refusal.obstacles),
            None => ("LimitReached", format!("Maximum number of pods simulated: {}", found.copies), Vec::new()),
        };
        let failure = |Obstacle { plugin, reason, nodes, .. }| Failure { reason, count: nodes.len(), plugin, nodes };
        let on_nodes = found.by_node.into_iter().map(|(node_name, replicas)| OnNode { node_name, replicas });
        let quota = found.quota.map(|room| {
            let why = if room.unstated { "every container must state" } else { "it limits" };
            let message =
                format!("ResourceQuota {} admits only {} more: {why} {}", room.quota, room.copies, room.resource);
            Quota { name: room.quota, resource: room.resource, replicas: room.copies, message }
        });
        let result = PodResult {
            pod_name,
            replicas_on_nodes: on_nodes.collect(),
            fail_summary: obstacles.into_iter().map(failure).collect(),
        };
        Review {
            spec: Spec { templates: [template], replicas: self.max_limit, pod_requirements: [requirements] },
            status: Status {
                creation_timestamp: date,
                replicas: found.copies,
                fail_reason: FailReason { fail_type, fail_message },
                pods: [result],
                quota,
            },
            verbose: self.verbose,
        }
    }
}

impl Resources {
    fn of(pod: &Pod) -> Self {
        let requests = pod.requests();
        let cpu = ("cpu", Quantity::from_millis(requests.get("cpu")));
        let primary_resources = BTreeMap::from([cpu, ("memory", Quantity::from_value(requests.get("memory")))]);
        let others = requests.iter().filter(|(name, _)| !primary_resources.contains_key(name));
        let others: BTreeMap<_, _> = others.map(|(name, amount)| (name.into(), amount)).collect();
        Self { primary_resources, scalar_resources: (!others.is_empty()).then_some(others) }
    }
}

impl Report for Review {
    fn write_tables(&self, out: &mut dyn Write) -> io::Result<()> {
        let Status { replicas, fail_reason, pods: [pod], quota, .. } = &self.status;
        if !self.verbose {
            return writeln!(out, "{replicas}");
        }
        let (name, [Requirements { resources, node_selectors, .. }]) =
            (printable(&pod.pod_name), &self.spec.pod_requirements);
        let primary = &resources.primary_resources;
        writeln!(out, "{name} pod requirements:\n\t- CPU: {}\n\t- Memory: {}", primary["cpu"], primary["memory"])?;
        for (resource, amount) in resources.scalar_resources.iter().flatten() {
            writeln!(out, "\t- {}: {amount}", printable(resource))?;
        }
        for (key, value) in node_selectors.as_object().into_iter().flatten() {
            writeln!(out, "\t- NodeSelector: {}={}", printable(key), printable(value.as_str().unwrap_or_default()))?;
        }

        writeln!(out, "\nThe cluster can schedule {replicas} instance(s) of the pod {name}.")?;
        quota.iter().try_for_each(|quota| writeln!(out, "{}.", printable(&quota.message)))?;
        writeln!(out, "\nTermination reason: {}: {}\n", fail_reason.fail_type, printable(&fail_reason.fail_message))?;
        let row = |Failure { reason, count, plugin, nodes }: &Failure| {
            [count.to_string(), plugin.to_string(), format!("{reason}: {}", some_of(nodes))]
        };
        let obstacles = Table::titled("What stops the next one", ["NODES", "PLUGIN", "WHY"]);
        obstacles.with_first(pod.fail_summary.iter().map(row)).write(out)?;
        if *replicas > 0 {
            writeln!(out, "Pod distribution among nodes:\n{name}")?;
        }
        let mut nodes = pod.replicas_on_nodes.iter();
        nodes.try_for_each(|it| writeln!(out, "\t- {}: {} instance(s)", printable(&it.node_name), it.replicas))
    }
}
