//! From a file's documents to a [`Config`].

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::decode::decode;
use crate::error::{Checked, Error, Invalid, require, unknown};
use crate::plugin::{self, PluginDocument};
use crate::scheduler::{self, SchedulerDocument};
use crate::{Config, PluginSpec};

/// Four times what a ConfigMap can hold.
const MAX_FILE_BYTES: usize = 4 << 20;

impl Config {
    /// Reads a file. Paths in `Plugin` documents are taken from its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::new(format_args!("{name}: cannot read the configuration: {error}")))?;
        let config = Self::parse(&name, &bytes, path.parent().unwrap_or(path))?;
        Ok(Self { path: Some(path.into()), ..config })
    }

    /// Reads YAML or JSON that errors call `name`. Paths in `Plugin` documents are taken from `base_dir`.
    pub fn parse(name: &str, bytes: &[u8], base_dir: &Path) -> Result<Self, Error> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Error::new(format_args!("{name}: a configuration is at most {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let documents = wasched_manifests::parse_documents(name, bytes).map_err(Error::new)?;
        // An editor that is saving leaves the file empty for a moment; that must not reload as the defaults.
        if documents.is_empty() {
            return Err(Error::new(format_args!("{name}: is empty; expected a {} or a Plugin", scheduler::KIND)));
        }

        let mut reader = Reader { name, base_dir, config: None, plugins: Vec::new(), names: BTreeSet::new() };
        for (index, document) in documents.into_iter().enumerate() {
            let object = describe(index, &document.value);
            reader.add(document.value).map_err(|invalid| invalid.of(name, object))?;
        }
        let config = reader.config.map_or_else(|| SchedulerDocument::default().resolve(name), Ok);
        Ok(Self { plugins: reader.plugins, ..config.map_err(|invalid| invalid.of(name, scheduler::KIND))? })
    }
}

struct Reader<'a> {
    name: &'a str,
    base_dir: &'a Path,
    config: Option<Config>,
    plugins: Vec<PluginSpec>,
    names: BTreeSet<String>,
}

impl Reader<'_> {
    fn add(&mut self, document: Value) -> Checked {
        let has_version = |expected: &str| {
            require(document["apiVersion"] == expected, "apiVersion", format_args!("must be {expected}"))
        };
        match document["kind"].as_str() {
            Some(scheduler::KIND) => {
                has_version(scheduler::API_VERSION)?;
                require(self.config.is_none(), "kind", "the file has two of this kind; merge them")?;
                self.config = Some(decode::<SchedulerDocument>(document)?.resolve(self.name)?);
            }
            Some(plugin::KIND) => {
                has_version(plugin::API_VERSION)?;
                let plugin = decode::<PluginDocument>(document)?.resolve(self.base_dir)?;
                require(self.names.insert(plugin.name.clone()), "metadata.name", "an earlier Plugin has this name")?;
                self.plugins.push(plugin);
            }
            Some(other) => return Err(Invalid::new("kind", unknown("kind", other, &[scheduler::KIND, plugin::KIND]))),
            None => return Err(Invalid::new("kind", format_args!("must be {} or Plugin", scheduler::KIND))),
        }
        Ok(())
    }
}

fn describe(index: usize, document: &Value) -> String {
    match (document["kind"].as_str(), document["metadata"]["name"].as_str()) {
        (Some(scheduler::KIND), _) => scheduler::KIND.into(),
        (Some(plugin::KIND), Some(name)) => format!("Plugin {name:?}"),
        _ => format!("document {}", index + 1),
    }
}
