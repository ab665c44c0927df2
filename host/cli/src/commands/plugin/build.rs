use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
pub(crate) struct Build {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Where to write the component [default: DIR/NAME.wasm, after the folder's name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Build {
    pub(super) fn run(self) -> Result<ExitCode> {
        let component = wasched_authoring::build(&self.dir, self.out.as_deref())?;
        writeln!(io::stdout(), "{}", component.display())?;
        Ok(ExitCode::SUCCESS)
    }
}
