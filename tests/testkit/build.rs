//! Builds the crates of `tests/plugins` into components.

#[path = "../../host/builtins/build/guests.rs"]
mod guests;

use std::env;
use std::path::PathBuf;

fn main() -> guests::Result<()> {
    let (root, out) =
        (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../.."), PathBuf::from(env::var("OUT_DIR")?));
    guests::build(&root, &root.join("tests/plugins"), "Cargo.toml", &out).map(drop)
}
