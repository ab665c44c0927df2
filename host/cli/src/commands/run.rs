//! `wasched run`

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use wasched_config::Config;
use wasched_core::{Clock, Setup};
use wasched_live::{LoadError, Options};

use crate::options::{PluginOptions, loader};

#[derive(clap::Args)]
pub(crate) struct Run {
    #[command(flatten)]
    plugins: PluginOptions,

    /// How to reach the cluster [default: clientConnection.kubeconfig, $KUBECONFIG, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<String>,

    /// Serve health and metrics over plain HTTP, as on 127.0.0.1:10251
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
}

impl Run {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let mut options = Options::default();
        options.listen = self.listen;
        wasched_live::run(Loader { flags: self, plugins: loader()? }, &options)?;
        Ok(ExitCode::SUCCESS)
    }

    /// The configuration file, with what the flags override.
    fn config(&self) -> Result<Config> {
        let mut config = self.plugins.config()?;
        if let Some(kubeconfig) = &self.kubeconfig {
            config.client_connection.kubeconfig.clone_from(kubeconfig);
        }
        Ok(config)
    }
}

struct Loader {
    flags: Run,
    plugins: wasched_runtime::Loader,
}

impl wasched_live::Loader for Loader {
    fn files(&self) -> Vec<PathBuf> {
        let PluginOptions { config, trials } = &self.flags.plugins;
        config.iter().chain(trials.iter().map(|trial| &trial.path)).cloned().collect()
    }

    fn config(&self) -> Result<Config, LoadError> {
        self.flags.config().map_err(|error| format!("{error:#}").into())
    }

    fn load(&self, config: &Config, previous: Option<&Setup>, clock: &Arc<dyn Clock>) -> Result<Setup, LoadError> {
        let seed = RandomState::new().hash_one(());
        Ok(self.plugins.load(config, &self.flags.plugins.trials, previous, clock, seed)?)
    }
}
