//! Results, on stdout.

pub(crate) mod ranking;
mod table;
pub(crate) mod usage;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
pub(crate) use table::Table;
use wasched_core::text::printable;

/// A command's result. Its JSON is a promise to programs; its tables are for people.
pub(crate) trait Report: Serialize {
    fn write_tables(&self, out: &mut dyn Write) -> io::Result<()>;
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Style {
    Table,
    Json,
    Yaml,
}

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Format {
    /// How to print the result
    #[arg(short, long = "output", value_name = "FORMAT", default_value = "table")]
    pub output: Style,
}

impl Format {
    pub(crate) fn print(self, report: &impl Report) -> Result<ExitCode> {
        let mut out = BufWriter::new(io::stdout().lock());
        match self.output {
            Style::Table => report.write_tables(&mut out)?,
            Style::Json => {
                serde_json::to_writer_pretty(&mut out, report).map_err(io::Error::from)?;
                writeln!(out)?;
            }
            Style::Yaml => out.write_all(serde_saphyr::to_string(report)?.as_bytes())?,
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Text of several lines, safe for a terminal.
pub(crate) fn lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// `1 pod`, `2 pods`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
