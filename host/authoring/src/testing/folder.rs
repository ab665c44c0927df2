//! What a project's folder says about its tests.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Project;

/// Folders that toolchains fill.
const PRODUCTS: [&str; 3] = ["target", "node_modules", "__pycache__"];

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension == *known))
}

impl Project {
    /// The YAML files in its `tests` folder, in order. Folders below that are left for the clusters that cases name.
    pub fn case_files(&self) -> Vec<PathBuf> {
        let tests = self.default_output().with_file_name("tests");
        let entries = WalkDir::new(tests).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
        let paths = entries.filter(|entry| !is_hidden(entry)).map(DirEntry::into_path);
        paths.filter(|path| has_extension(path, &["yaml", "yml"])).collect()
    }

    /// Whether its component is there, and newer than every source in its folder.
    pub fn is_built(&self) -> bool {
        let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
        let Some(built) = modified(&self.default_output()) else { return false };
        let is_source = |entry: &DirEntry| {
            let is_product = PRODUCTS.iter().any(|name| entry.file_name() == *name);
            let is_test = entry.depth() == 1 && entry.file_name() == "tests";
            !(is_hidden(entry) || is_product || is_test || has_extension(entry.path(), &["wasm"]))
        };
        let sources = WalkDir::new(&self.dir).min_depth(1).follow_links(true).into_iter().filter_entry(is_source);
        sources.flatten().all(|source| modified(source.path()).is_some_and(|changed| changed <= built))
    }
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
