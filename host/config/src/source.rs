use std::fmt;
use std::path::{Path, PathBuf};

use url::Url;
use wasched_core::text::printable;

use crate::error::Error;

/// Where a plugin's component is. `Display` and `Debug` leave out credentials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Source {
    /// A file. Symbolic links in the path are not resolved, so that a ConfigMap's flip is seen.
    File(PathBuf),
    /// A whole `https://` URL.
    Https(String),
    /// A registry's reference, without `oci://`: `ghcr.io/acme/prefer-zone:1.2`.
    Oci(String),
}

impl Source {
    /// Reads `https://...`, `oci://...` or a path, which is taken from `base_dir` unless it is absolute.
    pub fn parse(text: &str, base_dir: &Path) -> Result<Self, Error> {
        let Some((scheme, rest)) = text.split_once("://") else {
            if text.is_empty() {
                return Err(Error::new("is empty; give a path, an https:// URL or an oci:// reference"));
            }
            return std::path::absolute(base_dir.join(text)).map(Self::File).map_err(Error::new);
        };
        match scheme.to_ascii_lowercase().as_str() {
            "https" => match Url::parse(text) {
                Ok(_) => Ok(Self::Https(text.into())),
                Err(error) => Err(Error::new(format_args!("is not a URL: {error}"))),
            },
            "oci" => match rest.split_once('/') {
                Some((registry, _)) if registry.contains('@') => {
                    Err(Error::new("cannot hold credentials; give them with `docker login`"))
                }
                Some((registry, name)) if !registry.is_empty() && !name.is_empty() => Ok(Self::Oci(rest.into())),
                _ => Err(Error::new("must name a registry and a repository, as in oci://ghcr.io/acme/plugin:1.0")),
            },
            _ => Err(Error::new(format_args!(
                "{scheme}:// is not supported; give a path, an https:// URL or an oci:// reference"
            ))),
        }
    }

    /// As a configuration spells it, credentials and all.
    pub(crate) fn spelling(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Https(url) => url.clone(),
            Self::Oci(reference) => format!("oci://{reference}"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&match self {
            Self::Https(url) => without_credentials(url),
            _ => self.spelling(),
        }))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Leaves out the user, the password and the query, which is where a signed URL has its token.
pub(crate) fn without_credentials(text: &str) -> String {
    match Url::parse(text) {
        Ok(url) if url.username().is_empty() && url.password().is_none() && url.query().is_none() => text.into(),
        Ok(url) => format!("{}{}", url.origin().ascii_serialization(), url.path()),
        Err(_) => "an invalid URL".into(),
    }
}
