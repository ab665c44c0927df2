use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use wasched_core::{Cluster, Options};
use wasched_manifests::Manifests;
use wasched_offline::{Comparison, Difference, Fullness, Placement};

use crate::options::{Bench, PluginOptions, Plugins, SimulationOptions, own_pending_pods, parse_trial};
use crate::output::page::{Outcome, Page};
use crate::output::summary::{Summary, run_showing_progress};
use crate::output::usage::{PluginCost, notable_plugins, plugin_costs};
use crate::output::{Presentation, Report, Table, count};

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// What the second run has: a configuration in place of --config, or [NAME=]PATH.wasm beside each --plugin
    #[arg(long, value_name = "FILE", required = true)]
    against: Vec<String>,

    #[command(flatten)]
    simulation: SimulationOptions,

    #[command(flatten)]
    presentation: Presentation,
}

/// One of the two runs.
struct Run {
    placements: Vec<Placement>,
    cluster: Arc<Cluster>,
    plugins: Vec<PluginCost>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Diffed {
    moved: Vec<Change>,
    newly_placed: Vec<Change>,
    newly_stuck: Vec<Change>,
    newly_evicted: Vec<Arc<str>>,
    spared: Vec<Arc<str>>,
    before: Summary,
    after: Summary,
    /// Those of the second run.
    plugins: Vec<PluginCost>,
}

#[derive(Serialize)]
struct Change {
    pod: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<Arc<str>>,
    /// From the run in which it has no node.
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
}

impl Diff {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (first, second) = (self.simulation.plugins.read()?, self.second_side()?.read()?);
        let bench = self.simulation.bench()?;
        let manifests = bench.read(&[&first, &second])?;
        let before = Run::new(&bench, &first, manifests.clone(), Options::default())?;
        let mut options = Options::default();
        options.top_nodes = self.presentation.top_nodes();
        let mut after = Run::new(&bench, &second, manifests, options)?;
        if let Some(plugin) = before.plugins.iter().find(|plugin| plugin.faults > 0) {
            tracing::warn!("plugin {:?} faulted in the first run", plugin.name);
        }

        let comparison = Comparison::between(&before.placements, &after.placements);
        let changes = |differences: &[Difference<'_>]| differences.iter().map(Change::new).collect();
        let diffed = Diffed {
            moved: changes(&comparison.moved),
            newly_placed: changes(&comparison.newly_placed),
            newly_stuck: changes(&comparison.newly_stuck),
            newly_evicted: comparison.newly_evicted.clone(),
            spared: comparison.spared.clone(),
            before: Summary::new(&before.cluster, &before.placements),
            after: Summary::new(&after.cluster, &after.placements),
            plugins: std::mem::take(&mut after.plugins),
        };
        match self.presentation.format() {
            Some(format) => drop(format.print(&diffed)?),
            None => diffed.page(&comparison, &before, &after).print(diffed.headline())?,
        }
        Ok(self.simulation.status(diffed.after.has_stuck_pods()))
    }

    /// The first side, but for what `--against` names.
    fn second_side(&self) -> Result<PluginOptions> {
        let is_component = |text: &&String| Path::new(text).extension().is_some_and(|it| it == "wasm");
        let (components, configs): (Vec<_>, Vec<_>) = self.against.iter().partition(is_component);
        ensure!(configs.len() <= 1, "--against names {} configurations; give one", configs.len());
        let mut side = self.simulation.plugins.clone();
        side.config = configs.first().map(Into::into).or(side.config);
        for text in components {
            let trial = parse_trial(text).map_err(|problem| anyhow!("--against {text:?}: {problem}"))?;
            side.trials.retain(|known| known.name != trial.name);
            side.trials.push(trial);
        }
        Ok(side)
    }
}

impl Run {
    fn new(bench: &Bench<'_>, plugins: &Plugins, manifests: Manifests, options: Options) -> Result<Self> {
        let (mut simulation, _) = bench.start(plugins, manifests, options)?;
        let pending = own_pending_pods(&simulation).len();
        let (placements, _) = run_showing_progress(&mut simulation, pending);
        let scheduler = simulation.scheduler();
        Ok(Self { placements, cluster: Arc::clone(scheduler.cluster()), plugins: plugin_costs(scheduler.setup()) })
    }
}

impl Change {
    fn new(&Difference { pod, before, after, .. }: &Difference<'_>) -> Self {
        let [from, to] = [before, after].map(|side| side?.node.clone());
        let message = match if from.is_none() { before } else { after } {
            Some(placement) => placement.message.clone(),
            None => "no profile serves it".into(),
        };
        Self { pod: Arc::clone(pod), from, to, message }
    }
}

impl Diffed {
    fn headline(&self) -> String {
        let changes = [
            (self.moved.len(), "moved"),
            (self.newly_placed.len(), "newly placed"),
            (self.newly_stuck.len(), "newly stuck"),
            (self.newly_evicted.len(), "newly evicted"),
            (self.spared.len(), "no longer evicted"),
        ];
        let changes = changes.iter().filter(|(pods, _)| *pods > 0);
        let changes: Vec<_> = changes.map(|(pods, how)| format!("{} {how}", count(*pods, "pod"))).collect();
        if changes.is_empty() { "No difference".into() } else { changes.join(", ") }
    }

    /// Lists the pods that differ, and those that are stuck either way.
    fn page(&self, comparison: &Comparison<'_>, before: &Run, after: &Run) -> Page {
        let mut page = Page::new("diff");
        for ((label, old), (_, new)) in self.before.counts().into_iter().zip(self.after.counts()) {
            page.add_figure(label, Some(old), new);
        }
        page.add_map("Before", &before.cluster);
        page.add_map("After", &after.cluster);
        let lists = [
            ("newly stuck", &comparison.newly_stuck),
            ("newly placed", &comparison.newly_placed),
            ("moved", &comparison.moved),
        ];
        for (label, difference) in lists.into_iter().flat_map(|(label, list)| list.iter().map(move |it| (label, it))) {
            let Change { from, message, .. } = Change::new(difference);
            let now = difference.after.map_or_else(|| Outcome::unserved(difference.pod, &message), Outcome::from);
            let was = from.map_or_else(|| "Was not placed".into(), |node| format!("Was on {node}"));
            page.add_pod(Outcome { label, note: format!("{was}. Now: {}", now.note), ..now });
        }
        let is_listed = |pod| comparison.newly_stuck.binary_search_by_key(&pod, |it| it.pod).is_ok();
        let still_stuck = after.placements.iter().filter(|it| it.node.is_none() && !is_listed(it.pod.key()));
        still_stuck.for_each(|placement| page.add_pod(placement.into()));
        page
    }

    fn totals(&self) -> Table {
        let mut table = Table::titled("Cluster", ["", "BEFORE", "AFTER"]);
        for ((label, old), (_, new)) in self.before.counts().into_iter().zip(self.after.counts()) {
            table.row([label.into(), old.to_string(), new.to_string()]);
        }
        for resource in self.after.resources.keys() {
            let share = |side: &Summary| side.resources_of_used_nodes.get(resource).copied().map(Fullness::share);
            let [old, new] =
                [&self.before, &self.after].map(|side| format!("{:.0}%", share(side).unwrap_or(0.0) * 100.0));
            table.row([format!("{resource} of the nodes in use"), old, new]);
        }
        table
    }
}

impl Report for Diffed {
    fn write_tables(&self, out: &mut dyn Write) -> io::Result<()> {
        let node = |node: &Option<Arc<str>>| node.as_deref().unwrap_or_default().to_owned();
        Table::titled("Moved", ["POD", "FROM", "TO"])
            .with_first(self.moved.iter().map(|it| [it.pod.to_string(), node(&it.from), node(&it.to)]))
            .write(out)?;
        Table::titled("Newly placed", ["POD", "NODE", "WHY NOT BEFORE"])
            .with_first(self.newly_placed.iter().map(|it| [it.pod.to_string(), node(&it.to), it.message.clone()]))
            .write(out)?;
        Table::titled("Newly stuck", ["POD", "WAS ON", "WHY"])
            .with_first(self.newly_stuck.iter().map(|it| [it.pod.to_string(), node(&it.from), it.message.clone()]))
            .write(out)?;
        let row = |when: &'static str| move |pod: &Arc<str>| [pod.to_string(), when.to_owned()];
        let evictions: Vec<_> =
            self.newly_evicted.iter().map(row("after")).chain(self.spared.iter().map(row("before"))).collect();
        Table::titled("Evicted in one run", ["POD", "RUN"]).with_first(evictions.into_iter()).write(out)?;
        self.totals().write(out)?;
        notable_plugins(&self.plugins).write(out)?;
        writeln!(out, "{}.", self.headline())
    }
}
