//! Compiled code on disk. It runs unchecked, so whoever can write it can run anything as this user.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

/// Past this many bytes, the oldest entries go.
const CAPACITY: u64 = 1 << 30;

/// `$WASCHED_CACHE_DIR`, or `wasched` in the user's cache folder.
pub fn default_cache_dir() -> Option<PathBuf> {
    let chosen = std::env::var_os("WASCHED_CACHE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("wasched")))
}

pub(crate) struct Cache {
    dir: PathBuf,
    engine: Engine,
    /// Stands for wasmtime's version, its settings and the processor.
    flavour: u64,
}

impl Cache {
    pub(crate) fn open(root: &Path, engine: &Engine) -> Option<Self> {
        let dir = root.join("compiled");
        if let Err(error) = make_private(&dir) {
            tracing::warn!("compiling plugins afresh, since {dir:?} cannot hold a cache: {error}");
            return None;
        }
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Some(Self { dir, engine: engine.clone(), flavour: hasher.finish() })
    }

    fn path(&self, digest: &str) -> PathBuf {
        self.dir.join(format!("{digest}-{:016x}.cwasm", self.flavour))
    }

    /// An entry that is missing or cut short is a miss.
    #[expect(unsafe_code, reason = "wasmtime cannot verify compiled code")]
    pub(crate) fn get(&self, digest: &str) -> Option<Component> {
        // SAFETY: only this user can write to the folder, and `put` fills it with what `serialize` returned for this
        // engine. An entry is renamed into place whole and never rewritten, so the mapped file cannot change.
        unsafe { Component::deserialize_file(&self.engine, self.path(digest)) }.ok()
    }

    pub(crate) fn put(&self, digest: &str, component: &Component) {
        let write = || -> wasmtime::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            file.write_all(&component.serialize()?)?;
            file.as_file().sync_data()?;
            file.persist(self.path(digest))?;
            Ok(self.trim()?)
        };
        if let Err(error) = write() {
            tracing::warn!("could not keep compiled code in {:?}: {error}", self.dir);
        }
    }

    fn trim(&self) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| entry.metadata().ok().map(|file| (file.mtime(), file.len(), entry.path()));
        let mut entries: Vec<_> = fs::read_dir(&self.dir)?.flatten().filter_map(describe).collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > CAPACITY {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn make_private(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    // A file of our own shows both that the folder can be written and who we are.
    let (folder, ours) = (fs::symlink_metadata(dir)?, tempfile::tempfile_in(dir)?.metadata()?);
    if folder.is_dir() && folder.uid() == ours.uid() && folder.mode() & 0o022 == 0 {
        return Ok(());
    }
    Err(io::Error::other("it is a link, or another user can write to it"))
}
