//! Turns the bytes of a YAML or JSON file into values.

mod json;
mod tree;
mod yaml;

use std::borrow::Cow;

use serde_json::Value;

use crate::fields::Fields;
use crate::limits::MAX_BYTES;
use crate::{Error, Origin};

/// One YAML document, or one top-level JSON value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Document {
    /// Where it starts.
    pub origin: Origin,
    /// What it holds.
    pub value: Value,
}

/// Reads every document that is not empty. `name` is what errors and origins call the file.
///
/// ```
/// let documents = wasched_manifests::parse_documents("a.yaml", b"mode: 0644\n---\n---\nready: yes\n")?;
/// assert_eq!(documents[0].value["mode"], 420);
/// assert_eq!(documents[1].origin.to_string(), "a.yaml, line 4");
/// # Ok::<(), wasched_manifests::Error>(())
/// ```
///
/// # Errors
/// If it is neither YAML nor JSON, gives one key two different values, or passes one of the [`limits`](crate::limits).
pub fn parse_documents(name: &str, bytes: &[u8]) -> Result<Vec<Document>, Error> {
    let origin = Origin::new(name);
    let text = decode(&origin, bytes)?;
    outlines(&origin, &text)?.into_iter().map(|outline| outline.join()?.unpack()).collect()
}

/// A value kept as JSON text, which takes a tenth of the memory.
#[derive(Clone)]
pub(crate) struct Packed<'a> {
    pub(crate) origin: Origin,
    pub(crate) json: Cow<'a, str>,
}

impl Packed<'_> {
    fn of(origin: Origin, value: &Value) -> Self {
        Self { origin, json: value.to_string().into() }
    }

    pub(crate) fn unpack(&self) -> Result<Document, Error> {
        match serde_json::from_str::<tree::Tree>(&self.json) {
            Ok(tree) => Ok(Document { origin: self.origin.clone(), value: tree.0 }),
            Err(error) => Err(Error::new(&self.origin, json::without_position(&error))),
        }
    }
}

/// A document with its list, if it is one or has `items`, set apart so that it need never be unpacked all at once.
pub(crate) struct Outline<'a> {
    pub(crate) head: Packed<'a>,
    pub(crate) items: Option<Vec<Packed<'a>>>,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(Document { origin, mut value }: Document) -> Self {
        let pack = |(index, item)| Packed::of(origin.clone().at_item(index), item);
        let items = value[tree::ITEMS].as_array().map(|items| items.iter().enumerate().map(pack).collect::<Vec<_>>());
        if items.is_some() {
            value.remove(tree::ITEMS);
        }
        Self { head: Packed::of(origin, &value), items }
    }

    /// The whole document again.
    pub(crate) fn join(self) -> Result<Packed<'a>, Error> {
        let Some(items) = self.items else { return Ok(self.head) };
        let items = items.iter().map(|item| Ok(item.unpack()?.value)).collect::<Result<_, Error>>()?;
        let mut whole = self.head.unpack()?.value;
        match &mut whole {
            Value::Object(fields) => drop(fields.insert(tree::ITEMS.into(), items)),
            array => *array = items,
        }
        Ok(Packed::of(self.head.origin, &whole))
    }
}

pub(crate) fn check_size(origin: &Origin, bytes: u64) -> Result<(), Error> {
    if bytes > MAX_BYTES {
        return Err(Error::new(origin, format!("is over the limit of {} GiB; split it up", MAX_BYTES >> 30)));
    }
    Ok(())
}

pub(crate) fn decode<'a>(origin: &Origin, bytes: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    check_size(origin, bytes.len() as u64)?;
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        _ => Err(Error::new(origin, "is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8")),
    }
}

pub(crate) fn outlines<'a>(origin: &Origin, text: &'a str) -> Result<Vec<Outline<'a>>, Error> {
    if !text.trim_start().starts_with(['{', '[']) {
        return yaml::outlines(origin, text);
    }
    json::outlines(origin, text).or_else(|error| {
        // YAML's flow style starts as JSON does.
        let as_yaml = error.is_syntax().then(|| yaml::outlines(origin, text).ok()).flatten();
        as_yaml.ok_or_else(|| json::explain(origin, &error))
    })
}
