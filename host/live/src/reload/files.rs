//! Notices that files have changed.
//!
//! It asks what each path leads to, several times a second. That sees a rewrite, a rename and a flipped link at any
//! depth alike, on any file system, and a path may lead nowhere for a while.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Device and inode, size, and the time of the last change. `None` where there is no file.
type Stamp = Option<((u64, u64), u64, (i64, i64))>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some(((file.dev(), file.ino()), file.size(), (file.ctime(), file.ctime_nsec())))
}

#[derive(Default)]
pub(super) struct Files {
    /// As they were just before they were read.
    read: BTreeMap<PathBuf, Stamp>,
    /// As they were at the last look.
    seen: Vec<Stamp>,
}

impl Files {
    /// To be called before the files are read, so that no change can fall in between.
    pub(super) fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.read.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    /// Whether they differ from what was read, and have stood still since the last look: one that is still being written
    /// is not worth reading.
    pub(super) fn have_changed(&mut self) -> bool {
        let now = self.read.keys().map(|path| stamp(path)).collect();
        std::mem::replace(&mut self.seen, now) == self.seen && !self.read.values().eq(&self.seen)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    type Edit = fn(&Path) -> std::io::Result<()>;

    #[test]
    fn sees_every_way_of_saving_once_it_has_ended() {
        let cases: [(&str, Edit, bool); 5] = [
            ("a rewrite", |dir| fs::write(dir.join("v1/file"), "longer"), true),
            ("a rename", |dir| fs::rename(dir.join("v2/file"), dir.join("v1/file")), true),
            ("a removal", |dir| fs::remove_file(dir.join("v1/file")), true),
            ("a flip", |dir| symlink("v2", dir.join("new")).and(fs::rename(dir.join("new"), dir.join("..data"))), true),
            ("a neighbour", |dir| fs::write(dir.join("v1/other"), ""), false),
        ];
        for (case, edit, is_change) in cases {
            let dir = tempfile::tempdir().unwrap();
            for version in ["v1", "v2"] {
                fs::create_dir(dir.path().join(version)).unwrap();
                fs::write(dir.path().join(version).join("file"), version).unwrap();
            }
            symlink("v1", dir.path().join("..data")).unwrap();
            symlink("..data/file", dir.path().join("file")).unwrap();
            let mut files = Files::default();
            files.add([dir.path().join("file")]);
            assert!(!files.have_changed(), "{case}");
            edit(dir.path()).unwrap();
            assert_eq!([files.have_changed(), files.have_changed()], [false, is_change], "{case}");
        }
    }
}
