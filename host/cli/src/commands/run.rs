mod flags;

use std::fs::{File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use wasched_config::Config;
use wasched_core::{Clock, Setup};
use wasched_live::LoadError;

use self::flags::{Ignored, Overrides, Serving};
use crate::load::loader;
use crate::options::PluginOptions;

#[derive(clap::Args)]
pub(crate) struct Run {
    #[command(flatten)]
    plugins: PluginOptions,

    /// The API server's URL, in place of the kubeconfig's
    #[arg(long, value_name = "URL")]
    master: Option<String>,

    /// Write the configuration, with its defaults and these flags, and exit
    #[arg(long, value_name = "FILE", conflicts_with = "trials")]
    write_config_to: Option<PathBuf>,

    #[command(flatten)]
    overrides: Overrides,

    #[command(flatten)]
    serving: Serving,

    #[command(flatten)]
    ignored: Ignored,
}

impl Run {
    pub(super) fn run(self) -> Result<ExitCode> {
        self.ignored.warn();
        if let Some(path) = &self.write_config_to {
            write_private(path, &self.config()?.to_yaml()?).with_context(|| format!("cannot write {path:?}"))?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut options = self.serving.options();
        options.master.clone_from(&self.master);
        wasched_live::run(Loader { flags: self, plugins: loader()? }, &options)?;
        Ok(ExitCode::SUCCESS)
    }

    /// The configuration file, with what the flags override.
    fn config(&self) -> Result<Config> {
        let mut config = self.plugins.config()?;
        self.overrides.apply(&mut config)?;
        Ok(config)
    }
}

/// A configuration may hold an extender's key.
fn write_private(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    // A file that was already there keeps its mode otherwise, and a terminal should.
    if file.metadata()?.is_file() {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    file.write_all(text.as_bytes())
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
