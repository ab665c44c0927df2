use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::Language;

/// Why a plugin could not be created or built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No language has this name.
    #[error("there is no SDK for {0:?}: choose one of {all}", all = Language::list())]
    UnknownLanguage(String),
    /// A new project's folder has a name that some toolchain would refuse.
    #[error("{0:?} cannot name a plugin: start with a letter, and use only letters, digits, `-` and `_`")]
    BadName(String),
    /// A new project would replace a file.
    #[error("{0:?} already exists, so nothing was written: choose another folder")]
    Exists(PathBuf),
    /// The folder has no language's manifest.
    #[error("{0:?} holds no plugin (it has none of {all}): start one with `wasched plugin new`", all = Language::markers())]
    NoProject(PathBuf),
    /// A program, or a part of one, is not installed.
    #[error("{tool} is not installed, or not on the PATH. To install it: {install}")]
    MissingTool {
        /// What is missing.
        tool: &'static str,
        /// The command that installs it.
        install: &'static str,
    },
    /// A program failed, and has said why on standard error.
    #[error("{tool} failed ({status}); its messages are above")]
    ToolFailed {
        /// Its name.
        tool: &'static str,
        /// How it ended.
        status: ExitStatus,
    },
    /// What the toolchain made, or was given, is not a plugin.
    #[error("{0}")]
    NotAPlugin(String),
    /// A file could not be read or written.
    #[error("cannot use {path:?}")]
    File {
        /// Which.
        path: PathBuf,
        /// Why.
        source: io::Error,
    },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}
