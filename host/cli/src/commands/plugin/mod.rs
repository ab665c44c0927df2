mod list;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Plugin {
    /// Show each profile's plugins at each extension point
    List(list::List),
}

impl Plugin {
    pub(super) fn run(self) -> Result<ExitCode> {
        match self {
            Self::List(command) => command.run(),
        }
    }
}
