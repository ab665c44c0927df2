use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use wasched_core::{Options, Verdict};
use wasched_offline::{Placement, Simulation};

use crate::options::{SimulationOptions, own_pending_pods};
use crate::output::ranking::decider;
use crate::output::usage::{Fullness, PluginCost, fullness, fullness_table, notable_plugins, plugin_costs};
use crate::output::{Format, Report, Style, Table, count};

/// A table names at most this many pods; `-o json` has them all.
const MOST_ROWS: usize = 40;

#[derive(clap::Args)]
pub(crate) struct Simulate {
    #[command(flatten)]
    simulation: SimulationOptions,

    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Simulated {
    pods: Vec<PodResult>,
    summary: Summary,
    plugins: Vec<PluginCost>,
}

#[derive(Serialize)]
struct PodResult {
    pod: Arc<str>,
    result: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<Arc<str>>,
    message: String,
    victims: Vec<Arc<str>>,
    #[serde(skip)]
    why: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    scheduled: usize,
    unschedulable: usize,
    gated: usize,
    errors: usize,
    evicted: usize,
    nodes: usize,
    nodes_used: usize,
    resources: BTreeMap<String, Fullness>,
    scheduling_seconds: f64,
}

impl Simulate {
    pub(super) fn run(self) -> Result<ExitCode> {
        let mut options = Options::default();
        options.top_nodes = if self.format.output == Style::Table { 2 } else { 0 };
        let mut simulation = self.simulation.start(options)?;
        let (placements, took) = run_showing_progress(&mut simulation);
        self.format.print(&Simulated::new(&simulation, placements, took))
    }
}

/// The bar shows only on a terminal, and only once a run has gone on for a moment.
fn run_showing_progress(simulation: &mut Simulation) -> (Vec<Placement>, Duration) {
    let style = ProgressStyle::with_template("scheduling {bar:30} {pos}/{len} pods, {eta} left");
    let bar = ProgressBar::new(own_pending_pods(simulation).len() as u64);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let started = Instant::now();
    let placements = simulation.run_with(Duration::MAX, |progress| {
        if progress.decided % 16 == 0 && started.elapsed() > Duration::from_millis(300) {
            bar.set_position(progress.decided as u64);
        }
    });
    let took = started.elapsed();
    bar.finish_and_clear();
    (placements, took)
}

impl Simulated {
    fn new(simulation: &Simulation, placements: Vec<Placement>, took: Duration) -> Self {
        let cluster = simulation.cluster();
        let with = |verdict| placements.iter().filter(|placement| placement.verdict == verdict).count();
        let summary = Summary {
            scheduled: with(Verdict::Scheduled),
            unschedulable: with(Verdict::Unschedulable),
            gated: with(Verdict::Gated),
            errors: with(Verdict::Error),
            evicted: placements.iter().map(|placement| placement.victims.len()).sum(),
            nodes: cluster.nodes().count(),
            nodes_used: cluster.nodes().filter(|usage| usage.requested("pods") > 0).count(),
            resources: fullness(cluster),
            scheduling_seconds: took.as_secs_f64(),
        };
        let pods = placements.into_iter().map(PodResult::new).collect();
        Self { pods, summary, plugins: plugin_costs(simulation.scheduler().setup()) }
    }

    fn placed_table(&self) -> Table {
        let mut table = Table::titled("Scheduled", ["POD", "NODE", "WHY THERE"]);
        let placed = self.pods.iter().filter_map(|pod| Some((pod, pod.node.as_ref()?)));
        for (pod, node) in placed.take(MOST_ROWS) {
            let why =
                if pod.victims.is_empty() { pod.why.clone() } else { format!("evicted {}", pod.victims.join(", ")) };
            table.row([pod.pod.to_string(), node.to_string(), why]);
        }
        if let Some(more @ 1..) = self.summary.scheduled.checked_sub(MOST_ROWS) {
            table.row([format!("... and {more} more"), String::new(), "-o json lists them all".into()]);
        }
        table
    }

    /// Pods that are stuck in the same words share a row, the commonest first.
    fn stuck_table(&self) -> Table {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for pod in self.pods.iter().filter(|pod| pod.node.is_none()) {
            groups.entry((pod.result.name(), &pod.message)).or_default().push(&pod.pod);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, pods)| std::cmp::Reverse(pods.len()));
        let mut table = Table::titled("Not scheduled", ["POD", "RESULT", "WHY"]);
        for ((result, message), pods) in groups.iter().take(MOST_ROWS) {
            let others = if pods.len() > 1 { format!(" and {} more", pods.len() - 1) } else { String::new() };
            table.row([format!("{}{others}", pods[0]), result.to_string(), message.to_string()]);
        }
        if let Some(rest @ [_, ..]) = groups.get(MOST_ROWS..) {
            let more: usize = rest.iter().map(|(_, pods)| pods.len()).sum();
            table.row([format!("... and {more} more"), String::new(), "-o json lists them all".into()]);
        }
        table
    }
}

impl PodResult {
    fn new(Placement { pod, verdict, node, message, victims, top_nodes, .. }: Placement) -> Self {
        let runner_up = top_nodes.get(1).map(|node| (&*node.name, &*node.scores));
        Self {
            pod: Arc::clone(pod.key()),
            result: verdict,
            node,
            message,
            victims: victims.iter().map(|victim| Arc::clone(victim.key())).collect(),
            why: decider(top_nodes.first().map_or(&[], |node| &node.scores), runner_up),
        }
    }
}

impl Report for Simulated {
    fn write_tables(&self, out: &mut dyn Write) -> io::Result<()> {
        let summary = &self.summary;
        self.placed_table().write(out)?;
        self.stuck_table().write(out)?;
        let title = format!("Cluster: {} of {} in use", summary.nodes_used, count(summary.nodes, "node"));
        fullness_table(title, &summary.resources).write(out)?;
        notable_plugins(&self.plugins).write(out)?;

        write!(out, "Scheduled {} of {}", summary.scheduled, count(self.pods.len(), "pending pod"))?;
        let others = [
            (summary.unschedulable, "unschedulable"),
            (summary.gated, "gated"),
            (summary.errors, "failed"),
            (summary.evicted, "evicted"),
        ];
        others.iter().filter(|(pods, _)| *pods > 0).try_for_each(|(pods, state)| write!(out, ", {pods} {state}"))?;
        writeln!(out, ", in {:.3} s.", summary.scheduling_seconds)
    }
}
