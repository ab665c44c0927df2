//! The options that several commands share, and what they load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wasched_builtins::BUILT_INS;
use wasched_config::Config;
use wasched_core::text::printable;
use wasched_core::{Clock, Options};
use wasched_manifests::{Input, KnownKind, Manifests, Warning, read_objects, to_list};
use wasched_offline::{Simulation, VirtualClock};
use wasched_runtime::{Loader, Trial, default_cache_dir};

/// The exit status under `--fail-on-unschedulable`.
const UNSCHEDULABLE: u8 = 3;

pub(crate) fn loader() -> Result<Loader> {
    Ok(Loader::new(BUILT_INS, default_cache_dir())?)
}

/// Which plugins schedule.
#[derive(Args, Clone)]
pub(crate) struct PluginOptions {
    /// A KubeSchedulerConfiguration, perhaps with Plugin documents
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Enable a component of your own at every point that it exports, in every profile
    #[arg(long = "plugin", value_name = "[NAME=]PATH", value_parser = parse_trial)]
    pub trials: Vec<Trial>,
}

pub(crate) fn parse_trial(text: &str) -> Result<Trial, String> {
    let stem = || Path::new(text).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let (name, path) = text.split_once('=').filter(|(name, _)| !name.contains('/')).unwrap_or_else(|| (stem(), text));
    if name.is_empty() || path.is_empty() || printable(name) != name {
        return Err("expected a component's path, perhaps after a name and `=`".into());
    }
    Ok(Trial { name: name.into(), path: path.into() })
}

/// What [`PluginOptions`] name.
pub(crate) struct Plugins {
    pub config: Config,
    pub trials: Vec<Trial>,
}

impl PluginOptions {
    pub(crate) fn read(&self) -> Result<Plugins> {
        Ok(Plugins { config: self.config()?, trials: self.trials.clone() })
    }

    pub(crate) fn config(&self) -> Result<Config> {
        let config = self.config.as_deref().map_or_else(|| Ok(Config::default()), Config::load)?;
        let is_about_a_trial = |warning: &String| self.trials.iter().any(|trial| warning.contains(&trial.name));
        for warning in config.warnings().iter().filter(|warning| !is_about_a_trial(warning)) {
            tracing::warn!("{}", printable(warning));
        }
        for (index, trial) in self.trials.iter().enumerate() {
            let is_new = self.trials[..index].iter().all(|earlier| earlier.name != trial.name);
            ensure!(is_new, "two --plugin options give the name {:?}; write NAME=PATH to tell them apart", trial.name);
        }
        Ok(config)
    }
}

/// A simulation: its plugins, its cluster and its luck.
#[derive(Args, Clone)]
pub(crate) struct SimulationOptions {
    /// Manifests or a dump of a cluster: files, folders, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1.., required_unless_present = "kubeconfig")]
    pub files: Vec<PathBuf>,

    /// Read a cluster, and write nothing to it; any -f adds to what is there
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<String>,

    #[command(flatten)]
    pub plugins: PluginOptions,

    /// Cordon these nodes, and schedule their pods afresh
    #[arg(long, value_name = "NODE,...", value_delimiter = ',')]
    pub drain: Vec<String>,

    /// Add N copies of each node in FILE
    #[arg(long, value_name = "FILE=N", value_parser = parse_growth)]
    pub add_nodes: Vec<(PathBuf, usize)>,

    /// Exit with 3 if a pod is left without a node, unless it is gated
    #[arg(long)]
    pub fail_on_unschedulable: bool,

    /// Decides ties and plugins' random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// The date that plugins see, as in 2030-01-31T22:00:00Z [default: the present]
    #[arg(long, value_name = "TIME")]
    pub now: Option<jiff::Timestamp>,
}

fn parse_growth(text: &str) -> Result<(PathBuf, usize), String> {
    let growth = text.rsplit_once('=').and_then(|(path, count)| Some((path.into(), count.parse().ok()?)));
    growth.ok_or_else(|| "expected a file, `=` and a number of copies, as in node.yaml=3".into())
}

impl SimulationOptions {
    pub(crate) fn bench(&self) -> Result<Bench<'_>> {
        Ok(Bench { options: self, loader: loader()?, date: self.now.unwrap_or_else(jiff::Timestamp::now) })
    }

    pub(crate) fn start(&self, options: Options) -> Result<Simulation> {
        let (plugins, bench) = (self.plugins.read()?, self.bench()?);
        Ok(bench.start(&plugins, bench.read(&[&plugins])?, options)?.0)
    }

    pub(crate) fn status(&self, has_stuck_pods: bool) -> ExitCode {
        if self.fail_on_unschedulable && has_stuck_pods { UNSCHEDULABLE.into() } else { ExitCode::SUCCESS }
    }
}

/// Starts simulations that share a date, a seed and compiled code.
pub(crate) struct Bench<'a> {
    options: &'a SimulationOptions,
    loader: Loader,
    pub date: jiff::Timestamp,
}

impl Bench<'_> {
    /// Keeps what any of these sets of plugins reads. No plugin has started yet, so bad input is refused at no cost.
    pub(crate) fn read(&self, readers: &[&Plugins]) -> Result<Manifests> {
        let kinds: BTreeSet<_> = readers.iter().flat_map(|it| self.loader.kinds(&it.config, &it.trials)).collect();
        let mut input = Input::new(&kinds);
        // A cluster is read as its snapshot would be, so the two cannot differ.
        if let Some((kubeconfig, first)) = self.options.kubeconfig.as_deref().zip(readers.first()) {
            input.read_bytes("the cluster", take_snapshot(&first.config, Some(kubeconfig), &kinds)?.as_bytes())?;
        }
        self.options.files.iter().try_for_each(|path| input.read_path(path))?;
        for (path, count) in &self.options.add_nodes {
            let nodes = read_objects(path)?;
            ensure!(!nodes.is_empty(), "--add-nodes: {path:?} holds no node");
            nodes.iter().try_for_each(|node| input.add_nodes(node, *count))?;
        }
        let manifests = input.finish()?;
        warn_of(&manifests.warnings);
        if !manifests.passed_over.is_empty() {
            let counts: Vec<_> = manifests.passed_over.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            tracing::info!("passed over what scheduling does not read: {}", printable(&counts.join(", ")));
        }
        Ok(manifests)
    }

    /// Returns the keys of the pods that `--drain` displaced, too.
    pub(crate) fn start(
        &self,
        plugins: &Plugins,
        manifests: Manifests,
        mut options: Options,
    ) -> Result<(Simulation, Vec<Arc<str>>)> {
        let clock =
            VirtualClock::starting_at(Duration::from_millis(self.date.as_millisecond().try_into().unwrap_or(0)));
        let shared: Arc<dyn Clock> = clock.clone();
        options.seed = self.options.seed;
        let setup = self.loader.load(&plugins.config, &plugins.trials, None, &shared, options.seed)?;
        let mut simulation = Simulation::new(setup, clock, options);
        simulation.load(manifests)?;
        let displaced = simulation.drain(&self.options.drain).context("--drain")?;
        Ok((simulation, displaced))
    }
}

/// A `List` of a cluster's objects: those of the kinds that plugins read, and what admission and workloads need.
pub(crate) fn take_snapshot(config: &Config, kubeconfig: Option<&str>, kinds: &BTreeSet<String>) -> Result<String> {
    let mut connection = config.client_connection.clone();
    connection.kubeconfig = kubeconfig.map_or(connection.kubeconfig, Into::into);
    let useful: Vec<_> = KnownKind::all().iter().filter(|it| it.is_always_kept()).map(|it| it.name).collect();
    let objects = wasched_live::snapshot(&connection, kinds, &useful)?;
    Ok(to_list(objects.iter().map(|object| (object.kind(), object.document().json()))))
}

pub(crate) fn warn_of(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| tracing::warn!("{}", printable(&warning.to_string())));
}

/// The pending pods that a profile serves. The others are reported, and left alone as a scheduler would leave them.
pub(crate) fn own_pending_pods(simulation: &Simulation) -> Vec<Arc<str>> {
    let setup = simulation.scheduler().setup();
    let (own, foreign): (Vec<_>, Vec<_>) =
        simulation.pending().partition(|pod| setup.profile(pod.scheduler_name()).is_some());
    if let Some(pod) = foreign.first() {
        let (count, key, scheduler) = (foreign.len(), pod.key(), pod.scheduler_name());
        tracing::warn!(
            "left out {count} pending pod(s) that no profile serves; {key:?} asks for the scheduler {scheduler:?}"
        );
    }
    own.into_iter().map(|pod| Arc::clone(pod.key())).collect()
}
