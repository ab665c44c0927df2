//! The options that several commands share, and what they load.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use wasched_builtins::BUILT_INS;
use wasched_config::Config;
use wasched_core::text::printable;
use wasched_core::{Clock, Options, Setup};
use wasched_manifests::{Input, Manifests};
use wasched_offline::{Simulation, VirtualClock};
use wasched_runtime::{Loader, Trial, default_cache_dir};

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

fn parse_trial(text: &str) -> Result<Trial, String> {
    let stem = || Path::new(text).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let (name, path) = text.split_once('=').filter(|(name, _)| !name.contains('/')).unwrap_or_else(|| (stem(), text));
    if name.is_empty() || path.is_empty() || printable(name) != name {
        return Err("expected a component's path, perhaps after a name and `=`".into());
    }
    Ok(Trial { name: name.into(), path: path.into() })
}

impl PluginOptions {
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
    /// Manifests or a dump of a cluster: a file, a folder, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true, num_args = 1)]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub plugins: PluginOptions,

    /// Decides ties and plugins' random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// The date that plugins see, as in 2030-01-31T22:00:00Z [default: the present]
    #[arg(long, value_name = "TIME")]
    pub now: Option<jiff::Timestamp>,
}

impl SimulationOptions {
    pub(crate) fn start(&self, mut options: Options) -> Result<Simulation> {
        let date = self.now.unwrap_or_else(jiff::Timestamp::now).as_millisecond();
        let clock = VirtualClock::starting_at(Duration::from_millis(date.try_into().unwrap_or(0)));
        let shared: Arc<dyn Clock> = clock.clone();
        let setup = loader()?.load(&self.plugins.config()?, &self.plugins.trials, None, &shared, self.seed)?;
        let manifests = self.read(&setup)?;
        options.seed = self.seed;
        let mut simulation = Simulation::new(setup, clock, options);
        simulation.load(manifests)?;
        Ok(simulation)
    }

    fn read(&self, setup: &Setup) -> Result<Manifests> {
        let mut input = Input::new(setup.kinds());
        self.files.iter().try_for_each(|path| input.read_path(path))?;
        let manifests = input.finish()?;
        manifests.warnings.iter().for_each(|warning| tracing::warn!("{}", printable(&warning.to_string())));
        if !manifests.passed_over.is_empty() {
            let counts: Vec<_> = manifests.passed_over.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            tracing::info!("passed over what scheduling does not read: {}", printable(&counts.join(", ")));
        }
        Ok(manifests)
    }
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
