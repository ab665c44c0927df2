//! From a kind's name to its place in the API.

use http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use wasched_core::object::PODS;
use wasched_core::text::printable;
use wasched_manifests::{KnownKind, closest, outdated_device_api};

use super::failure::Failure;
use super::managed_fields::parse_without_managed_fields;
use super::request::{Request, Verb, escape, parse};
use super::server::Api;

/// Selects the pods that hold room or may yet.
const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

/// The kinds whose fields moved on the way to `resource.k8s.io/v1`.
const DEVICE_KINDS: [&str; 4] = [
    "deviceclasses.resource.k8s.io",
    "resourceclaims.resource.k8s.io",
    "resourceclaimtemplates.resource.k8s.io",
    "resourceslices.resource.k8s.io",
];

/// A kind, in the version that the server prefers.
#[derive(Debug)]
pub(crate) struct Resource {
    /// As grants and RBAC name it: `replicasets.apps`.
    kind: String,
    /// Its objects' `apiVersion`.
    api_version: String,
    /// Its objects' `kind`.
    object_kind: String,
    root: String,
    plural: String,
    namespaced: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    name: String,
    preferred_version: Version,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
struct Groups {
    groups: Vec<Group>,
}

#[derive(Default, Deserialize)]
struct Version {
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listing {
    group_version: String,
    /// Go writes an empty list as null.
    resources: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    kind: String,
    namespaced: bool,
}

impl Resource {
    /// Lists or watches its objects in all namespaces. Finished pods are left out.
    pub(crate) fn all(&self, verb: Verb, query: &str) -> Request {
        let Self { kind, root, plural, .. } = self;
        let selector = if kind == PODS { format!("&fieldSelector={}", escape(UNFINISHED)) } else { String::new() };
        Request::new(verb, kind, format!("{root}/{plural}?{query}{selector}"))
    }

    /// Parses one of its objects. The items of a list lack their type, and must not differ from what a watch shows.
    pub(crate) fn read(&self, object: &RawValue) -> serde_json::Result<Value> {
        Ok(self.typed(parse_without_managed_fields(object)?))
    }

    /// One of its objects, with an `apiVersion` and a `kind` if it had none.
    pub(crate) fn typed(&self, mut object: Value) -> Value {
        if let Some(members) = object.as_object_mut() {
            members.entry("apiVersion").or_insert_with(|| self.api_version.as_str().into());
            members.entry("kind").or_insert_with(|| self.object_kind.as_str().into());
        }
        object
    }

    /// The path at which an object with this key is created.
    pub(crate) fn collection_of(&self, key: &str) -> Option<String> {
        self.object(key)?.rsplit_once('/').map(|(collection, _)| collection.into())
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
    /// `None` if the server has no such kind, or has it only in a version that would be misread.
    pub(crate) async fn discover(&self, kind: &str) -> Result<Option<Resource>, Failure> {
        let (plural, roots) = match kind.split_once('.') {
            None => (kind, vec!["/api/v1".to_owned()]),
            Some((plural, group)) => {
                let root = format!("/apis/{}", escape(group));
                let Group { preferred_version: preferred, mut versions, .. } = self.describe(&root).await?;
                versions.sort_by_key(|it| it.version != preferred.version);
                (plural, versions.iter().map(|it| format!("{root}/{}", escape(&it.version))).collect())
            }
        };
        for root in roots {
            let Listing { group_version: api_version, resources } = self.describe(&root).await?;
            let found = resources.into_iter().flatten().find(|it| it.name == plural);
            if let Some(Listed { name, kind: object_kind, namespaced }) = found {
                if let Some(problem) = outdated_device_api(&api_version).filter(|_| DEVICE_KINDS.contains(&kind)) {
                    if self.outdated.lock().insert(kind.into()) {
                        tracing::warn!("going on without {kind}: the cluster serves them only in {problem}");
                    }
                    return Ok(None);
                }
                let (kind, plural) = (kind.into(), escape(&name));
                return Ok(Some(Resource { kind, api_version, object_kind, root, plural, namespaced }));
            }
        }
        Ok(None)
    }

    /// For a kind that the server does not have: warns if it has one with nearly that name.
    pub(crate) async fn warn_if_misspelt(&self, kind: &str) {
        if KnownKind::all().iter().any(|known| known.name == kind) {
            return;
        }
        if let Ok(Some(near)) = self.near_kind(kind).await
            && near != kind
        {
            let near = printable(&near);
            tracing::warn!("the cluster does not serve {kind}, which a plugin may read; did you mean {near}?");
        }
    }

    /// Looks in the groups with nearly its group's name. If it names none, that may have been forgotten.
    async fn near_kind(&self, kind: &str) -> Result<Option<String>, Failure> {
        let (plural, group) = kind.split_once('.').unwrap_or((kind, ""));
        let Groups { mut groups } = self.describe("/apis").await?;
        groups.retain(|served| group.is_empty() || closest(group, [served.name.as_str()]).is_some());
        groups.sort_by_key(|served| served.name != group);

        let mut roots = Vec::from_iter(group.is_empty().then(|| ("/api/v1".to_owned(), String::new())));
        for Group { name, preferred_version, .. } in groups {
            roots.push((format!("/apis/{}/{}", escape(&name), escape(&preferred_version.version)), format!(".{name}")));
        }
        for (root, suffix) in roots {
            // An aggregated API that is down must not hide the groups after it.
            let Listing { resources, .. } = self.describe(&root).await.unwrap_or_default();
            let mut listed = resources.unwrap_or_default();
            listed.retain(|it| !it.name.contains('/'));
            let word = closest(plural, listed.iter().flat_map(|it| [it.name.as_str(), it.kind.as_str()]));
            if let Some(near) =
                listed.iter().find(|it| word == Some(it.name.as_str()) || word == Some(it.kind.as_str()))
            {
                return Ok(Some(format!("{}{suffix}", near.name)));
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
            kind: "things".into(),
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
