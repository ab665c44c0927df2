//! From options to plugins, objects and simulations.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wasched_builtins::BUILT_INS;
use wasched_config::Config;
use wasched_core::text::printable;
use wasched_core::{Clock, Options};
use wasched_manifests::{Input, KnownKind, Manifests, Warning, read_objects, to_list};
use wasched_offline::{Simulation, VirtualClock};
use wasched_runtime::{Loader, Trial, default_cache_dir};

use crate::options::{PluginOptions, SimulationOptions};

pub(crate) fn loader() -> Result<Loader> {
    Ok(Loader::new(BUILT_INS, default_cache_dir())?)
}

/// What [`PluginOptions`] name.
pub(crate) struct Plugins {
    config: Config,
    trials: Vec<Trial>,
}

impl Plugins {
    pub(crate) fn read(options: &PluginOptions) -> Result<Self> {
        Ok(Self { config: options.config()?, trials: options.trials.clone() })
    }
}

/// The one simulation that the flags describe.
pub(crate) fn start_simulation(flags: &SimulationOptions, options: Options) -> Result<Simulation> {
    let (plugins, bench) = (Plugins::read(&flags.plugins)?, Bench::new(flags)?);
    Ok(bench.start(&plugins, bench.read(&[&plugins])?, options)?.0)
}

/// Starts simulations that share a date, a seed and compiled code.
pub(crate) struct Bench<'a> {
    options: &'a SimulationOptions,
    loader: Loader,
    pub date: jiff::Timestamp,
}

impl<'a> Bench<'a> {
    pub(crate) fn new(options: &'a SimulationOptions) -> Result<Self> {
        Ok(Self { options, loader: loader()?, date: options.now.unwrap_or_else(jiff::Timestamp::now) })
    }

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
