use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Language};

/// A folder that holds the source of one plugin.
#[derive(Clone, Debug)]
pub struct Project {
    /// As the user wrote it, for the paths that are shown.
    given: PathBuf,
    /// Absolute, so that a toolchain may run anywhere.
    pub(crate) dir: PathBuf,
    /// The folder's own name.
    pub(crate) name: String,
    language: Language,
}

impl Project {
    /// Recognises the project in a folder by its language's manifest.
    pub fn open(dir: &Path) -> Result<Self, Error> {
        let absolute = dir.canonicalize().map_err(Error::at(dir))?;
        let language = Language::of(&absolute).ok_or_else(|| Error::NoProject(dir.to_owned()))?;
        let name = absolute.file_name().map_or("plugin".into(), |name| name.to_string_lossy().into_owned());
        Ok(Self { given: dir.to_owned(), dir: absolute, name, language })
    }

    /// The language that it is written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// The real place of a file or folder of the project, for toolchains that run in a sandbox and follow no links.
    pub(crate) fn resolve(&self, inner: &str) -> Result<PathBuf, Error> {
        let path = self.dir.join(inner);
        path.canonicalize().map_err(Error::at(&path))
    }

    /// Where [`build`] puts the component by default: `DIR/NAME.wasm`, after the folder's name.
    pub fn default_output(&self) -> PathBuf {
        self.given.join(format!("{}.wasm", self.name))
    }
}

/// Builds the plugin in `dir` with its language's toolchain, whose messages go to standard error. Returns where the
/// component is: `out`, or else [`Project::default_output`].
pub fn build(dir: &Path, out: Option<&Path>) -> Result<PathBuf, Error> {
    let project = Project::open(dir)?;
    let scratch = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
    let component = (project.language.recipe().build)(&project, scratch.path())?;
    let out = out.map_or_else(|| project.default_output(), Path::to_owned);
    replace(&out, &component).map_err(Error::at(&out))?;
    Ok(out)
}

/// A running scheduler may be watching the file, and must never see half of it.
fn replace(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let partial = tempfile::Builder::new().make_in(folder, |partial| fs::write(partial, contents))?;
    Ok(partial.persist(path)?)
}
