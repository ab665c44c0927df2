//! Prints the objects that files come to, one a line: `cargo run --example load -- PATH...`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use wasched_manifests::{Input, KnownKind};

fn load() -> Result<(), Box<dyn std::error::Error>> {
    let mut input = Input::new(KnownKind::all().iter().map(|known| known.name));
    std::env::args_os().skip(1).try_for_each(|path| input.read_path(path))?;
    let manifests = input.finish()?;
    manifests.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    manifests.passed_over.iter().for_each(|(kind, count)| eprintln!("passed over: {count} {kind}"));
    let mut out = BufWriter::new(io::stdout().lock());
    manifests.objects.iter().try_for_each(|object| writeln!(out, "{}", object.json))?;
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    load().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
