//! Writes a new project.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};

use crate::{Error, Language};

/// The contract.
pub(crate) static WIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/wit");

/// What the projects of all languages share.
static COMMON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/common");

/// Marks a file in which `{{name}}` stands for the project's name, and is dropped from its own. It also hides a
/// manifest from the tools that work on this repository: cargo packages no folder that holds a `Cargo.toml`.
const TEMPLATE_EXTENSION: &str = "in";

/// Creates a plugin in `dir`, named after that folder: a scorer that prefers one label, with its test cases and a copy
/// of the SDK. If any of its files exists already, nothing is written.
pub fn new(dir: &Path, language: Language) -> Result<(), Error> {
    let name = name_of(dir)?;
    let recipe = language.recipe();
    let ignored: String = ["/*.wasm"].iter().chain(recipe.ignored).flat_map(|line| [line, "\n"]).collect();
    let mut files = vec![(dir.join(".gitignore"), Cow::from(ignored.as_bytes()))];
    for (place, folder) in recipe.files.iter().chain([&("", &COMMON)]) {
        render(folder, &dir.join(place), &name, &mut files);
    }
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::Exists(taken.clone()));
    }
    for (path, contents) in files {
        let folder = path.parent().unwrap_or(dir);
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        fs::write(&path, contents).map_err(Error::at(&path))?;
    }
    Ok(())
}

fn name_of(dir: &Path) -> Result<String, Error> {
    let resolved = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let name = resolved.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if valid { Ok(name) } else { Err(Error::BadName(name)) }
}

fn render(folder: &'static Dir<'static>, root: &Path, name: &str, files: &mut Vec<(PathBuf, Cow<'_, [u8]>)>) {
    for entry in folder.entries() {
        let path = root.join(entry.path());
        match entry {
            // Python leaves these in the checkout from which we were built.
            DirEntry::Dir(_) if path.ends_with("__pycache__") => {}
            DirEntry::Dir(inner) => render(inner, root, name, files),
            DirEntry::File(file) if path.extension() == Some(TEMPLATE_EXTENSION.as_ref()) => {
                let text = String::from_utf8_lossy(file.contents()).replace("{{name}}", name);
                files.push((path.with_extension(""), text.into_bytes().into()));
            }
            DirEntry::File(file) => files.push((path, file.contents().into())),
        }
    }
}
