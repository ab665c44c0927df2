use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wasched_authoring::Language;

#[derive(clap::Args)]
pub(crate) struct New {
    /// The folder to create; the plugin takes its name
    dir: PathBuf,

    /// The language to write it in; js is TypeScript too
    #[arg(long, value_name = "LANGUAGE", default_value = "rust", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Language::ALL.iter().map(|language| language.name()))
        .try_map(|name| name.parse::<Language>()))]
    lang: Language,
}

impl New {
    pub(super) fn run(self) -> Result<ExitCode> {
        wasched_authoring::new(&self.dir, self.lang)?;
        let dir = self.dir.display();
        eprintln!("Created {dir}, a plugin that prefers nodes labelled tier=fast. Next:\n");
        eprintln!("    wasched plugin build {dir}\n    wasched plugin test {dir}");
        Ok(ExitCode::SUCCESS)
    }
}
