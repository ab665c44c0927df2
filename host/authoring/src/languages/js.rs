use std::env;
use std::path::Path;

use include_dir::include_dir;

use super::Recipe;
use crate::scaffold::WIT;
use crate::tool::Tool;
use crate::{Error, Project, narrow};

pub(super) static RECIPE: Recipe = Recipe {
    name: "js",
    marker: "package.json",
    files: &[
        ("", &include_dir!("$CARGO_MANIFEST_DIR/assets/js-template")),
        ("sdk/src", &include_dir!("$CARGO_MANIFEST_DIR/assets/js-sdk")),
        ("sdk/wit", &WIT),
    ],
    ignored: &["/node_modules", "/.bindings"],
    build,
};

const JCO: Tool = Tool { program: "jco", install: "npm install --global @bytecodealliance/jco@1.42.0" };

/// Starts the line that the SDK's `component.ts` prints while jco runs it.
const REPORT: &str = "wasched-points:";

fn build(project: &Project, scratch: &Path) -> Result<Vec<u8>, Error> {
    let (sdk, wit) = (project.resolve("sdk/src")?, project.resolve("sdk/wit")?);
    let component = scratch.join("plugin.wasm");
    // As in an npm script, the project's own jco comes first.
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = [project.dir.join("node_modules/.bin")].into_iter().chain(env::split_paths(&inherited));
    let path = env::join_paths(folders).unwrap_or_else(|_| inherited.clone());
    let printed = JCO.output(|jco| {
        jco.current_dir(&project.dir).env("PATH", path).arg("componentize").arg(sdk.join("component.ts"));
        jco.arg("--bundle").arg("--bundle-config").arg(sdk.join("bundle.mjs"));
        jco.arg("--wit").arg(wit).args(["--world-name", "plugin", "--disable", "all", "--out"]).arg(&component)
    })?;
    narrow::to_points(&component, printed.lines().find_map(|line| line.strip_prefix(REPORT)).unwrap_or_default())
}
