//! Finds the objects in a file's documents, looking inside lists and reading no more of each than its identity.

use serde::Deserialize;
use serde_json::Value;

use crate::documents::{self, Outline, Packed};
use crate::{Document, Error, KnownKind, Origin};

/// An object that has not been unpacked yet.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) uid: String,
    packed: Packed<'static>,
}

impl Entry {
    pub(crate) fn origin(&self) -> &Origin {
        &self.packed.origin
    }

    pub(crate) fn known_kind(&self) -> Option<&'static KnownKind> {
        KnownKind::of(&self.api_version, &self.kind)
    }

    /// The known kind that it has, or that it probably misspells.
    pub(crate) fn intended_kind(&self) -> Option<&'static KnownKind> {
        KnownKind::resembling(&self.api_version, &self.kind)
    }

    pub(crate) fn unpack(self) -> Result<Document, Error> {
        let mut document = self.packed.unpack()?;
        // The items of a typed list have neither.
        document.value["apiVersion"] = self.api_version.into();
        document.value["kind"] = self.kind.into();
        Ok(document)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    api_version: String,
    kind: String,
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identity {
    name: String,
    namespace: String,
    uid: String,
}

impl Header {
    fn of(packed: &Packed<'_>) -> Result<Self, Error> {
        if !packed.json.starts_with('{') {
            packed.unpack()?;
            return Err(Error::new(&packed.origin, "expected an object with apiVersion and kind"));
        }
        // A field of the wrong type reads as absent here, and is reported when the whole object is checked.
        serde_json::from_str(&packed.json).or_else(|_| {
            let value = packed.unpack()?.value;
            let text = |path| value.pointer(path).and_then(Value::as_str).unwrap_or_default().to_owned();
            let [api_version, kind, name, namespace, uid] =
                ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace", "/metadata/uid"].map(text);
            Ok(Self { api_version, kind, metadata: Identity { name, namespace, uid } })
        })
    }

    fn into_entry(self, packed: Packed<'_>) -> Result<Entry, Error> {
        let Self { api_version, kind, metadata: Identity { name, namespace, uid } } = self;
        let missing = if kind.is_empty() { "kind" } else { "apiVersion" };
        if kind.is_empty() || api_version.is_empty() {
            packed.unpack()?;
            let problem = format!("{missing} is missing or is not text; every Kubernetes object needs one");
            return Err(Error::new(&packed.origin, problem));
        }
        // No cluster has such a kind, so passing it over as one that does not matter would hide a typing error.
        if !kind.is_ascii() || !api_version.is_ascii() {
            let problem = format!("kind {kind:?} or apiVersion {api_version:?} has a character that is not ASCII");
            return Err(Error::new(&packed.origin, problem));
        }
        let packed = Packed { origin: packed.origin, json: packed.json.into_owned().into() };
        Ok(Entry { api_version, kind, name, namespace, uid, packed })
    }
}

pub(crate) fn from_bytes(origin: &Origin, bytes: &[u8]) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for outline in documents::outlines(origin, &documents::decode(origin, bytes)?)? {
        collect(outline, &mut entries)?;
    }
    Ok(entries)
}

pub(crate) fn from_document(document: Document) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    collect(Outline::of(document), &mut entries)?;
    Ok(entries)
}

fn collect(outline: Outline<'_>, entries: &mut Vec<Entry>) -> Result<(), Error> {
    let list = if outline.head.json == "[]" { Header::default() } else { Header::of(&outline.head)? };
    let item_kind = list.kind.strip_suffix("List");
    let items = match outline.items {
        Some(items) if item_kind.is_some() || list.kind.is_empty() => items,
        None if list.kind == "List" => return Err(Error::new(&outline.head.origin, "List: items is missing")),
        _ => {
            entries.push(list.into_entry(outline.join()?)?);
            return Ok(());
        }
    };
    for item in items.into_iter().filter(|item| item.json != "null") {
        let mut header = Header::of(&item)?;
        if let Some(kind) = item_kind.filter(|kind| !kind.is_empty()) {
            for (field, inherited) in [(&mut header.kind, kind), (&mut header.api_version, &list.api_version)] {
                if field.is_empty() {
                    *field = inherited.into();
                }
            }
        }
        if header.kind.ends_with("List") {
            collect(Outline::of(item.unpack()?), entries)?;
        } else {
            entries.push(header.into_entry(item)?);
        }
    }
    Ok(())
}
