//! What differs between languages: one module, with one [`Recipe`], for each.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use include_dir::Dir;

use crate::{Error, Project};

mod c;
mod go;
mod js;
mod python;
mod rust;

/// A language that has an SDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// Built with cargo.
    Rust,
    /// Built with the standard Go compiler.
    Go,
    /// Built with componentize-py.
    Python,
    /// JavaScript or TypeScript, built with jco.
    Js,
    /// Built with `zig cc`.
    C,
}

/// How to start and build a plugin in one language.
pub(crate) struct Recipe {
    /// The word for `--lang`.
    name: &'static str,
    /// A file by which a folder is known to hold such a project.
    marker: &'static str,
    /// The folders that make a new project, each with its place there.
    pub(crate) files: &'static [(&'static str, &'static Dir<'static>)],
    /// Lines for its `.gitignore`.
    pub(crate) ignored: &'static [&'static str],
    /// Returns the component. The path is an empty folder, which is removed afterwards.
    pub(crate) build: fn(&Project, &Path) -> Result<Vec<u8>, Error>,
}

impl Language {
    /// Every language.
    pub const ALL: &[Self] = &[Self::Rust, Self::Go, Self::Python, Self::Js, Self::C];

    pub(crate) fn recipe(self) -> &'static Recipe {
        match self {
            Self::Rust => &rust::RECIPE,
            Self::Go => &go::RECIPE,
            Self::Python => &python::RECIPE,
            Self::Js => &js::RECIPE,
            Self::C => &c::RECIPE,
        }
    }

    /// Its name in lower case, as [`FromStr`] reads it.
    pub fn name(self) -> &'static str {
        self.recipe().name
    }

    pub(crate) fn of(dir: &Path) -> Option<Self> {
        Self::ALL.iter().copied().find(|language| dir.join(language.recipe().marker).exists())
    }

    pub(crate) fn list() -> String {
        Self::ALL.iter().map(|language| language.name()).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn markers() -> String {
        Self::ALL.iter().map(|language| language.recipe().marker).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|language| language.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| Error::UnknownLanguage(name.to_owned()))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
