//! From a kind's name to its place in the API.

use http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Api, Failure, Request, Verb, escape, parse};

/// A kind, in the version that the server prefers.
#[derive(Debug)]
pub(crate) struct Resource {
    /// Its objects' `apiVersion`.
    pub api_version: String,
    /// Its objects' `kind`.
    pub object_kind: String,
    root: String,
    plural: String,
    namespaced: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    preferred_version: Version,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
struct Version {
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listing {
    group_version: String,
    resources: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    kind: String,
    namespaced: bool,
}

impl Resource {
    /// The path of all its objects, in all namespaces.
    pub(crate) fn collection(&self) -> String {
        format!("{}/{}", self.root, self.plural)
    }

    /// The path of one object, if any could have this key. Keys come from plugins.
    pub(crate) fn object(&self, key: &str) -> Option<String> {
        let segment = |text: &str| (!matches!(text, "" | "." | "..") && !text.contains('/')).then(|| escape(text));
        let Self { root, plural, .. } = self;
        if !self.namespaced {
            return Some(format!("{root}/{plural}/{}", segment(key)?));
        }
        let (namespace, name) = key.split_once('/')?;
        Some(format!("{root}/namespaces/{}/{plural}/{}", segment(namespace)?, segment(name)?))
    }
}

impl Api {
    /// `None` if the server has no such kind.
    pub(crate) async fn discover(&self, kind: &str) -> Result<Option<Resource>, Failure> {
        let (plural, roots) = match kind.split_once('.') {
            None => (kind, vec!["/api/v1".to_owned()]),
            Some((plural, group)) => {
                let root = format!("/apis/{}", escape(group));
                let Group { preferred_version: preferred, mut versions } = self.describe(&root).await?;
                versions.sort_by_key(|it| it.version != preferred.version);
                (plural, versions.iter().map(|it| format!("{root}/{}", escape(&it.version))).collect())
            }
        };
        for root in roots {
            let Listing { group_version: api_version, resources } = self.describe(&root).await?;
            if let Some(Listed { name, kind, namespaced }) = resources.into_iter().find(|it| it.name == plural) {
                return Ok(Some(Resource { api_version, object_kind: kind, root, plural: escape(&name), namespaced }));
            }
        }
        Ok(None)
    }

    async fn describe<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T, Failure> {
        match self.send(&Request::new(Verb::Get, path, path.into())).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(T::default()),
            answer => parse(&answer?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_cannot_reach_another_path() {
        let resource = |namespaced| Resource {
            api_version: "v1".into(),
            object_kind: "Thing".into(),
            root: "/api/v1".into(),
            plural: "things".into(),
            namespaced,
        };
        for (namespaced, key, path) in [
            (true, "a/b", Some("/api/v1/namespaces/a/things/b")),
            (true, "a/b?dryRun=All #+", Some("/api/v1/namespaces/a/things/b%3FdryRun%3DAll%20%23%2B")),
            (false, "b", Some("/api/v1/things/b")),
            (true, "b", None),
            (true, "a/", None),
            (true, "../b", None),
            (true, "a/b/status", None),
            (false, "a/b", None),
            (false, "..", None),
        ] {
            assert_eq!(resource(namespaced).object(key).as_deref(), path, "{key}");
        }
    }
}
