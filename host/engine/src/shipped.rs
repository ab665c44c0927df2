//! The built-ins' compiled code, as the image and the tarball carry it beside the program, so that they start warm.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::cache::{is_writable_only_by, map_code, open_folder};
use crate::error::ComponentError;
use crate::settings::new_portable_engine;

const FOLDER: &str = "wasched-compiled";
const SUFFIX: &str = ".cwasm";

pub(crate) struct Shipped {
    folder: File,
    engine: Engine,
}

impl Shipped {
    /// The code runs unchecked, so only whoever could have replaced the program itself may be able to write it.
    pub(crate) fn open(engine: &Engine) -> Option<Self> {
        let program = std::env::current_exe().ok()?;
        let folder = open_folder(&program.with_file_name(FOLDER)).ok()?;
        let owner = fs::metadata(&program).ok()?.uid();
        if !is_writable_only_by(&folder.metadata().ok()?, owner) {
            tracing::warn!(
                "ignoring {FOLDER} beside {program:?}, since others than the program's owner can write to it"
            );
            return None;
        }
        Some(Self { folder, engine: engine.clone() })
    }

    /// Code for another version of wasmtime, or for features that this processor lacks, is a miss.
    pub(crate) fn get(&self, digest: &str) -> Option<Component> {
        map_code(&self.engine, &self.folder, digest, SUFFIX)
    }
}

/// Compiles components, each with its digest, for a program that is to lie in `dir`.
pub fn precompile<'a>(
    dir: &Path,
    components: impl IntoIterator<Item = (&'a [u8], &'a str)>,
) -> Result<(), ComponentError> {
    let compile = || -> wasmtime::Result<()> {
        let engine = new_portable_engine()?;
        let folder = dir.join(FOLDER);
        // One that exists may be in use.
        fs::DirBuilder::new().mode(0o755).create(&folder)?;
        for (bytes, digest) in components {
            let path = folder.join([digest, SUFFIX].concat());
            fs::write(&path, engine.precompile_component(bytes)?)?;
            fs::set_permissions(&path, Permissions::from_mode(0o644))?;
        }
        Ok(())
    };
    compile().map_err(ComponentError::engine)
}
