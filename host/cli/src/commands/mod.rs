mod explain;
mod plugin;
mod simulate;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Schedule every pending pod, in queue order, until nothing moves
    Simulate(simulate::Simulate),
    /// Judge each pending pod alone, and show every node and plugin
    Explain(explain::Explain),
    /// Write, build, test and publish plugins
    #[command(subcommand)]
    Plugin(plugin::Plugin),
}

impl Command {
    /// Whether it runs until it is stopped.
    pub(crate) fn is_service(&self) -> bool {
        false
    }

    pub(crate) fn run(self) -> Result<ExitCode> {
        match self {
            Self::Simulate(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Plugin(command) => command.run(),
        }
    }
}
