use std::fs;
use std::path::Path;

use include_dir::include_dir;

use super::Recipe;
use crate::scaffold::WIT;
use crate::tool::Tool;
use crate::{Error, Project, narrow};

pub(super) static RECIPE: Recipe = Recipe {
    name: "python",
    marker: "pyproject.toml",
    files: &[
        ("", &include_dir!("$CARGO_MANIFEST_DIR/assets/python-template")),
        ("sdk/src", &include_dir!("$CARGO_MANIFEST_DIR/assets/python-sdk")),
        ("sdk/wit", &WIT),
    ],
    ignored: &["/.venv", "__pycache__/"],
    build,
};

const COMPONENTIZE: Tool = Tool { program: "componentize-py", install: "pip install componentize-py==0.25.1" };

/// The module that componentize-py imports. Python would otherwise leave its caches in the project.
const ENTRY: &str = "import sys; sys.dont_write_bytecode = True; from wasched._component import *";

fn build(project: &Project, scratch: &Path) -> Result<Vec<u8>, Error> {
    let (sdk, wit) = (project.resolve("sdk/src")?, project.resolve("sdk/wit")?);
    let (component, report) = (scratch.join("plugin.wasm"), scratch.join("points"));
    fs::write(scratch.join("wasched_entry.py"), ENTRY).map_err(Error::at(scratch))?;
    COMPONENTIZE.run(|command| {
        command.current_dir(&project.dir).arg("--quiet").arg("--wit-path").arg(wit).args(["--world", "plugin"]);
        command.args(["componentize", "wasched_entry", "--output"]).arg(&component);
        // The SDK's `_component.py` writes its report in the first of these.
        for folder in [scratch, &sdk, &project.dir] {
            command.arg("--python-path").arg(folder);
        }
        command
    })?;
    narrow::to_points(&component, &fs::read_to_string(&report).map_err(Error::at(&report))?)
}
