use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use include_dir::include_dir;

use super::Recipe;
use crate::scaffold::WIT;
use crate::tool::Tool;
use crate::{Error, Project, component};

pub(super) static RECIPE: Recipe = Recipe {
    name: "go",
    marker: "go.mod",
    files: &[
        ("", &include_dir!("$CARGO_MANIFEST_DIR/assets/go-template")),
        ("sdk", &include_dir!("$CARGO_MANIFEST_DIR/assets/go-sdk")),
        ("sdk/wit", &WIT),
    ],
    ignored: &[],
    build,
};

const GO: Tool = Tool {
    program: "go",
    install: "brew install go, or snap install go --classic, or see https://go.dev/doc/install (1.26 or later)",
};

/// Starts the text that `export.go` leaves in the module for each point that the plugin names.
const MARK: &str = "<wasched:export ";

fn build(project: &Project, scratch: &Path) -> Result<Vec<u8>, Error> {
    let file = scratch.join("plugin.wasm");
    GO.run(|go| {
        go.current_dir(&project.dir).envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")]);
        go.args(["build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o"]).arg(&file)
    })?;
    let module = fs::read(&file).map_err(Error::at(&file))?;
    let interfaces: BTreeSet<String> = (String::from_utf8_lossy(&module).split(MARK).skip(1))
        .filter_map(|marked| Some(marked.split_once('>')?.0))
        .chain(["lifecycle"])
        .map(String::from)
        .collect();
    component::require_a_point(&interfaces, "call `wasched.Export(New, wasched.Score)` in an init function")?;
    component::with_exports(module, &interfaces)
}
