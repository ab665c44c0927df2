//! Compiled code on disk. It runs unchecked, so whoever can write it can run anything as this user.

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use wasmtime::Engine;
use wasmtime::component::Component;

/// Past this many bytes, the oldest entries go.
const CAPACITY: u64 = 1 << 30;
const EXTENSION: &str = "cwasm";

/// `$WASCHED_CACHE_DIR`, or `wasched` in the user's cache folder.
pub fn default_cache_dir() -> Option<PathBuf> {
    let chosen = std::env::var_os("WASCHED_CACHE_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("wasched")))
}

pub(crate) struct Cache {
    dir: PathBuf,
    /// The folder that was found private. Whoever can write its parent can put another at `dir`.
    checked: File,
    engine: Engine,
    /// Stands for wasmtime's version, its settings and the processor.
    flavour: u64,
}

impl Cache {
    pub(crate) fn open(root: &Path, engine: &Engine) -> Option<Self> {
        let dir = root.join("compiled");
        let complain =
            |error: &_| tracing::warn!("compiling plugins afresh, since {dir:?} cannot hold a cache: {error}");
        let checked = open_private(&dir).inspect_err(complain).ok()?;
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Some(Self { dir, checked, engine: engine.clone(), flavour: hasher.finish() })
    }

    /// What follows the digest in a file's name.
    fn suffix(&self) -> String {
        format!("-{:016x}.{EXTENSION}", self.flavour)
    }

    pub(crate) fn get(&self, digest: &str) -> Option<Component> {
        map_code(&self.engine, &self.checked, digest, &self.suffix())
    }

    pub(crate) fn put(&self, digest: &str, component: &Component) {
        let write = || -> wasmtime::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            file.write_all(&component.serialize()?)?;
            file.as_file().sync_data()?;
            file.persist(self.dir.join([digest, &self.suffix()].concat()))?;
            Ok(self.trim()?)
        };
        if let Err(error) = write() {
            tracing::warn!("could not keep compiled code in {:?}: {error}", self.dir);
        }
    }

    fn trim(&self) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| entry.metadata().ok().map(|file| (file.mtime(), file.len(), entry.path()));
        let mut entries: Vec<_> = fs::read_dir(&self.dir)?.flatten().filter_map(describe).collect();
        entries.retain(|(.., path)| path.extension().is_some_and(|extension| extension == EXTENSION));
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

/// The code in a file of a folder that no stranger can write. A file that is missing or cut short is a miss, and so
/// is one that anybody but the folder's owner can write.
#[expect(unsafe_code, reason = "wasmtime cannot verify compiled code")]
pub(crate) fn map_code(engine: &Engine, folder: &File, digest: &str, suffix: &str) -> Option<Component> {
    if !digest.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    let entry = File::from(rustix::fs::openat(folder, [digest, suffix].concat(), OFlags::CLOEXEC, Mode::empty()).ok()?);
    if !is_writable_only_by(&entry.metadata().ok()?, folder.metadata().ok()?.uid()) {
        return None;
    }
    // SAFETY: the folder holds only what wasmtime has serialised, and wasmtime refuses what does not suit this engine. A
    // file is in place whole before it is read and is never rewritten, so the mapping cannot change.
    unsafe { Component::deserialize_file(engine, format!("/dev/fd/{}", entry.as_raw_fd())) }.ok()
}

pub(crate) fn is_writable_only_by(file: &Metadata, owner: u32) -> bool {
    file.uid() == owner && file.mode() & 0o022 == 0
}

pub(crate) fn open_folder(dir: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(dir, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?.into())
}

fn open_private(dir: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let opened = open_folder(dir)?;
    // A file of our own shows both that the folder can be written and who we are.
    let ours = tempfile::tempfile_in(dir)?.metadata()?;
    if is_writable_only_by(&opened.metadata()?, ours.uid()) {
        return Ok(opened);
    }
    Err(io::Error::other("another user can write to it"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_that_others_can_write_or_a_digest_that_is_a_path_is_a_miss() {
        let (root, engine) = (tempfile::tempdir().unwrap(), Engine::default());
        let cache = Cache::open(root.path(), &engine).unwrap();
        cache.put("ours", &Component::from_binary(&engine, b"\0asm\x0d\0\x01\0").unwrap());
        assert!(cache.get("ours").is_some());
        assert!(cache.get("../compiled/ours").is_none());

        let file = cache.dir.join(format!("ours{}", cache.suffix()));
        fs::set_permissions(file, fs::Permissions::from_mode(0o666)).unwrap();
        assert!(cache.get("ours").is_none());
    }

    #[test]
    fn a_folder_that_takes_the_place_of_the_checked_one_is_not_read() {
        let (root, engine) = (tempfile::tempdir().unwrap(), Engine::default());
        let empty = Component::from_binary(&engine, b"\0asm\x0d\0\x01\0").unwrap();
        let cache = Cache::open(root.path(), &engine).unwrap();
        cache.put("ours", &empty);

        fs::rename(&cache.dir, root.path().join("aside")).unwrap();
        let theirs = Cache::open(root.path(), &engine).unwrap();
        theirs.put("theirs", &empty);
        assert!(theirs.get("theirs").is_some() && cache.get("ours").is_some());
        assert!(cache.get("theirs").is_none());
    }
}
