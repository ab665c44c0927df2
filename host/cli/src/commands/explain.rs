use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use wasched_core::object::{Object, PODS};
use wasched_core::text::printable;
use wasched_core::{Explanation, NodeReport, Options, ScoredNode, Verdict};
use wasched_offline::Simulation;

use crate::options::{SimulationOptions, own_pending_pods};
use crate::output::page::{Outcome, Page, TOP_NODES};
use crate::output::ranking::decider;
use crate::output::usage::{PluginCost, notable_plugins, plugin_costs};
use crate::output::{Presentation, Report, Style, Table, count, some_of};

/// A table shows this many feasible nodes; `-o json` has them all.
const MOST_NODES: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// Pods, as NAME or NAMESPACE/NAME [default: every pending pod]
    #[arg(value_name = "POD")]
    pods: Vec<String>,

    #[command(flatten)]
    simulation: SimulationOptions,

    #[command(flatten)]
    presentation: Presentation,
}

#[derive(Serialize)]
struct Explained {
    pods: Vec<PodResult>,
    /// Those of all the pods, laid out as each was judged.
    #[serde(skip)]
    tables: Vec<u8>,
    plugins: Vec<PluginCost>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PodResult {
    pod: Arc<str>,
    result: Verdict,
    node: Option<Arc<str>>,
    message: String,
    nominated_node: Option<Arc<str>>,
    victims: Vec<Arc<str>>,
    nodes: Vec<NodeResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shadows: Vec<ShadowResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NodeResult {
    name: Arc<str>,
    feasible: bool,
    #[serde(flatten)]
    judgement: Judgement,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Judgement {
    Feasible {
        #[serde(serialize_with = "as_map")]
        scores: Vec<(Arc<str>, i64)>,
        total: i64,
        #[serde(serialize_with = "as_map", skip_serializing_if = "Vec::is_empty")]
        shadow_scores: Vec<(Arc<str>, i64)>,
        #[serde(serialize_with = "as_map", skip_serializing_if = "Vec::is_empty")]
        shadow_rejections: Vec<(Arc<str>, Vec<String>)>,
    },
    Rejected {
        plugin: Arc<str>,
        reasons: Vec<String>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShadowResult {
    plugin: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<Arc<str>>,
    would_change: bool,
}

fn as_map<V: Serialize, S: serde::Serializer>(pairs: &[(Arc<str>, V)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Explain {
    pub(super) fn run(mut self) -> Result<ExitCode> {
        self.reclaim_pods();
        let mut simulation = self.simulation.start(Options::default())?;
        let pending = own_pending_pods(&simulation);
        let keys = match self.pods.is_empty() {
            true => pending,
            false => self.pods.iter().map(|name| find(&simulation, &pending, name)).collect::<Result<_>>()?,
        };
        let (mut page, mut tables, mut pods) = (Page::new("explain"), Vec::new(), Vec::new());
        let style = self.presentation.format().map(|format| format.output);
        for mut pod in keys.iter().filter_map(|key| simulation.explain(key)).map(PodResult::new) {
            match style {
                None => pod.draw(&mut page),
                Some(Style::Table) => pod.write_tables(&mut tables)?,
                Some(Style::Json | Style::Yaml) => {}
            }
            // Every node for every pod is more than people are shown, and may be more than memory holds.
            if matches!(style, None | Some(Style::Table)) {
                pod.nodes = Vec::new();
            }
            pods.push(pod);
        }
        let is_stuck = |pod: &PodResult| matches!(pod.result, Verdict::Unschedulable | Verdict::Error);
        let status = self.simulation.status(pods.iter().any(is_stuck));
        let explained = Explained { pods, tables, plugins: plugin_costs(simulation.scheduler().setup()) };
        if let Some(format) = self.presentation.format() {
            format.print(&explained)?;
        } else {
            page.add_figure("nodes", None, simulation.cluster().nodes().count());
            page.add_map("", simulation.cluster());
            page.print(explained.headline())?;
        }
        Ok(status)
    }

    /// `-f` takes every word that follows it. After its first, one that is no file and is not named like one is a pod.
    fn reclaim_pods(&mut self) {
        let is_pod = |path: &mut PathBuf| {
            let is_manifest = path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|end| it == *end));
            !(is_manifest || path == Path::new("-") || path.exists())
        };
        let files = &mut self.simulation.files;
        let pods = files.extract_if(files.len().min(1).., is_pod);
        self.pods.extend(pods.map(|path| path.to_string_lossy().into_owned()));
    }
}

/// A bare name is the pod of that name in `default`, or else in the one namespace that has such a pod.
fn find(simulation: &Simulation, pending: &[Arc<str>], name: &str) -> Result<Arc<str>> {
    let key = if name.contains('/') { name.into() } else { format!("default/{name}") };
    let mut namesakes = pending.iter().filter(|key| key.split_once('/').is_some_and(|(_, bare)| bare == name));
    match (
        pending.iter().find(|known| ***known == key).or_else(|| namesakes.next()),
        simulation.cluster().get(PODS, &key),
    ) {
        (Some(found), _) => match namesakes.next().filter(|_| **found != key) {
            Some(other) => bail!("there are several pending pods named {name:?}; write {found:?} or {other:?}"),
            None => Ok(Arc::clone(found)),
        },
        (None, Some(Object::Pod(pod))) => {
            let node =
                pod.node_name().with_context(|| format!("pod {key:?} is being deleted, or no profile serves it"))?;
            bail!("pod {key:?} is not pending: it is bound to {node:?}")
        }
        (None, _) => bail!("there is no pending pod {name:?}, and no such file; name no pod to see them all"),
    }
}

impl PodResult {
    fn new(Explanation { decision, nodes, shadows, .. }: Explanation) -> Self {
        let shadows = shadows.into_iter().map(|it| ShadowResult {
            plugin: it.plugin,
            node: it.choice,
            would_change: it.would_change,
        });
        Self {
            pod: Arc::clone(decision.pod.key()),
            result: decision.verdict,
            node: decision.node,
            message: decision.message,
            nominated_node: decision.nominated_node,
            victims: decision.victims.iter().map(|victim| Arc::clone(victim.key())).collect(),
            nodes: nodes.into_iter().map(NodeResult::new).collect(),
            shadows: shadows.collect(),
        }
    }

    fn scores(&self) -> impl Iterator<Item = (&str, &[(Arc<str>, i64)])> {
        self.nodes.iter().filter_map(|node| match &node.judgement {
            Judgement::Feasible { scores, .. } => Some((&*node.name, &**scores)),
            Judgement::Rejected { .. } => None,
        })
    }

    fn headline(&self) -> String {
        match (&self.node, &self.nominated_node) {
            (Some(node), _) => {
                let mut scores = self.scores();
                let why = decider(scores.next().map_or(&[], |(_, scores)| scores), scores.next());
                format!("{} goes to {node}: {why}", self.pod)
            }
            (_, Some(node)) if !self.victims.is_empty() => {
                format!("{} fits nowhere yet, and would evict {} from {node}", self.pod, self.victims.join(", "))
            }
            _ if self.result == Verdict::Error => format!("{} failed: {}", self.pod, self.message),
            _ => format!("{} is {}: {}", self.pod, self.result.name(), self.message),
        }
    }

    fn draw(&self, page: &mut Page) {
        let ranked = |(name, scores): (&str, &[(Arc<str>, i64)])| ScoredNode {
            name: name.into(),
            scores: scores.to_vec(),
            total: scores.iter().map(|(_, score)| score).sum(),
        };
        page.add_pod(Outcome {
            pod: &self.pod,
            verdict: self.result,
            node: self.node.as_ref(),
            message: &self.message,
            label: self.result.name(),
            note: self.headline(),
            top_nodes: &self.scores().take(TOP_NODES).map(ranked).collect::<Vec<_>>(),
        });
    }

    /// A row for each plugin, and a column for each of the best nodes.
    fn score_table(&self) -> Table {
        let best: Vec<_> = self.nodes.iter().filter(|node| node.feasible).take(MOST_NODES).collect();
        let title = format!("WEIGHTED SCORES ({} feasible)", self.scores().count());
        let mut table = Table::titled("", [title].into_iter().chain(best.iter().map(|node| node.name.to_string())));
        let mut rows = Vec::<(String, Vec<String>)>::new();
        for (column, node) in best.iter().enumerate() {
            let Judgement::Feasible { scores, total, shadow_scores, shadow_rejections } = &node.judgement else {
                continue;
            };
            let own = scores.iter().map(|(plugin, score)| (plugin.to_string(), score.to_string()));
            let total = (!scores.is_empty()).then(|| ("Total".into(), total.to_string()));
            let shadowed = shadow_scores.iter().map(|(plugin, score)| (plugin, score.to_string()));
            let shadowed = shadowed.chain(shadow_rejections.iter().map(|(plugin, _)| (plugin, "rejects".into())));
            for (label, cell) in
                own.chain(total).chain(shadowed.map(|(plugin, cell)| (format!("{plugin} (shadow)"), cell)))
            {
                let row = rows.iter().position(|(known, _)| *known == label).unwrap_or_else(|| {
                    rows.push((label, vec!["-".into(); best.len()]));
                    rows.len() - 1
                });
                rows[row].1[column] = cell;
            }
        }
        rows.into_iter().for_each(|(label, cells)| table.row([label].into_iter().chain(cells)));
        table
    }

    fn rejection_table(&self) -> Table {
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for node in &self.nodes {
            if let Judgement::Rejected { plugin, reasons } = &node.judgement {
                groups.entry((plugin, reasons)).or_default().push(&node.name);
            }
        }
        let mut table = Table::titled("", ["REJECTED BY", "NODES", "WHY"]);
        for ((plugin, reasons), nodes) in groups {
            let plugin = if plugin.is_empty() { "-" } else { plugin };
            table.row([plugin.into(), nodes.len().to_string(), format!("{}: {}", reasons.join(", "), some_of(&nodes))]);
        }
        table
    }
}

impl NodeResult {
    fn new(NodeReport { name, rejection, scores, total, shadow_scores, shadow_rejections, .. }: NodeReport) -> Self {
        let shadow_rejections =
            shadow_rejections.into_iter().map(|(plugin, status)| (plugin, status.reasons().to_vec())).collect();
        let (feasible, judgement) = match rejection {
            Some((plugin, status)) => (false, Judgement::Rejected { plugin, reasons: status.reasons().to_vec() }),
            None => (true, Judgement::Feasible { scores, total, shadow_scores, shadow_rejections }),
        };
        Self { name, feasible, judgement }
    }
}

impl Explained {
    fn headline(&self) -> String {
        let fitting = self.pods.iter().filter(|pod| pod.node.is_some()).count();
        format!("{fitting} of {} would be scheduled, each judged alone", count(self.pods.len(), "pending pod"))
    }
}

impl Report for PodResult {
    fn write_tables(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", printable(&self.headline()))?;
        for ShadowResult { plugin, node, .. } in self.shadows.iter().filter(|shadow| shadow.would_change) {
            let choice = node.as_deref().unwrap_or("no node");
            let line = format!("With {plugin}, which is in shadow mode, it would go to {choice}");
            writeln!(out, "{}", printable(&line))?;
        }
        writeln!(out)?;
        self.score_table().write(out)?;
        self.rejection_table().write(out)
    }
}

impl Report for Explained {
    fn write_tables(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.tables)?;
        notable_plugins(&self.plugins).write(out)?;
        writeln!(out, "{}.", self.headline())
    }
}
