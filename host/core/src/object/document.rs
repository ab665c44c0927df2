use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde_json::Value;
use serde_json::value::RawValue;

/// A wider object is searched by parsing it, which keeps the index small and its scans short.
const WIDEST_INDEXED: usize = 64;

/// An object's JSON, in one canonical form, with an index that finds its upper fields without parsing.
#[derive(Clone, PartialEq, Eq)]
pub struct Document {
    text: Box<str>,
    /// Each member is followed by its descendants. An object has all of its members here, or none.
    index: Box<[Member]>,
}

/// The offsets of `"key":value`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    key: u32,
    value: u32,
    end: u32,
    descendants: u32,
}

impl Document {
    pub(crate) fn new(value: &Value) -> Self {
        let (mut text, mut index) = (Vec::with_capacity(1024), Vec::with_capacity(32));
        write(value, 2, &mut text, &mut index);
        if u32::try_from(text.len()).is_err() {
            index.clear();
        }
        Self { text: String::from_utf8(text).expect("JSON is UTF-8").into(), index: index.into() }
    }

    /// The whole text.
    pub fn json(&self) -> &str {
        &self.text
    }

    /// The whole object, parsed.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The JSON at a pointer (RFC 6901), if there is any but `null`.
    pub fn field(&self, pointer: &str) -> Option<&str> {
        self.find(pointer).map(|(json, _)| json).filter(|&json| json != "null")
    }

    /// Whether the objects at `pointer` differ in any member but those `ignored`.
    pub(crate) fn differs(&self, other: &Self, pointer: &str, ignored: &[&str]) -> bool {
        match (self.find(pointer), other.find(pointer)) {
            (Some((_, ours @ [_, ..])), Some((_, theirs @ [_, ..]))) => {
                !self.entries(ours, ignored).eq(other.entries(theirs, ignored))
            }
            (ours, theirs) => ours.map(|(json, _)| json) != theirs.map(|(json, _)| json),
        }
    }

    fn find(&self, pointer: &str) -> Option<(&str, &[Member])> {
        let (mut json, mut index, mut rest) = (&*self.text, &*self.index, pointer);
        while !rest.is_empty() {
            let key;
            (key, rest) = next_key(rest)?;
            (json, index) = match index {
                [] => (search(json, &key)?, index),
                _ => members(index)
                    .find(|(member, _)| self.key(member) == key.as_bytes())
                    .map(|(member, inner)| (self.json_of(member), inner))?,
            };
        }
        Some((json, index))
    }

    /// As bytes, since slicing a `str` reads the text, and most keys can be told apart by their lengths.
    fn key(&self, member: &Member) -> &[u8] {
        &self.text.as_bytes()[member.key as usize + 1..member.value as usize - 2]
    }

    fn json_of(&self, member: &Member) -> &str {
        &self.text[member.value as usize..member.end as usize]
    }

    fn entries<'a>(&'a self, index: &'a [Member], ignored: &[&str]) -> impl Iterator<Item = (&'a [u8], &'a str)> {
        let entries = members(index).map(|(member, _)| (self.key(member), self.json_of(member)));
        entries.filter(|(key, _)| !ignored.iter().any(|ignored| ignored.as_bytes() == *key))
    }
}

/// One object's own members, each with its descendants.
fn members(mut index: &[Member]) -> impl Iterator<Item = (&Member, &[Member])> {
    std::iter::from_fn(move || {
        let (member, rest) = index.split_first()?;
        let inner;
        (inner, index) = rest.split_at(member.descendants as usize);
        Some((member, inner))
    })
}

/// A pointer's first key, and the pointer that is left.
fn next_key(pointer: &str) -> Option<(Cow<'_, str>, &str)> {
    let pointer = pointer.strip_prefix('/')?;
    let (token, rest) = pointer.split_at(pointer.bytes().position(|byte| byte == b'/').unwrap_or(pointer.len()));
    let is_escaped = token.bytes().any(|byte| byte == b'~');
    Some((if is_escaped { token.replace("~1", "/").replace("~0", "~").into() } else { token.into() }, rest))
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn search<'a>(json: &'a str, key: &str) -> Option<&'a str> {
    let found: &RawValue = if json.starts_with('[') {
        serde_json::from_str::<Vec<&RawValue>>(json).ok()?.get(key.parse::<usize>().ok()?)?
    } else {
        serde_json::from_str::<HashMap<String, &RawValue>>(json).ok()?.get(key)?
    };
    Some(found.get())
}

/// Writes a value, and indexes `depth` levels of it; one more under `spec`, where plugins read most.
fn write(value: &Value, depth: u8, text: &mut Vec<u8>, index: &mut Vec<Member>) {
    let is_plain = |key: &String| !key.bytes().any(|byte| matches!(byte, b'"' | b'\\' | ..b' '));
    let indexed = value.as_object().filter(|map| depth > 0 && map.len() <= WIDEST_INDEXED && map.keys().all(is_plain));
    let Some(members) = indexed else {
        return serde_json::to_writer(text, value).expect("a Value can always be written to memory");
    };
    text.push(b'{');
    for (position, (key, value)) in members.iter().enumerate() {
        if position > 0 {
            text.push(b',');
        }
        let (slot, start) = (index.len(), text.len() as u32);
        for part in ["\"", key, "\":"] {
            text.extend_from_slice(part.as_bytes());
        }
        index.push(Member { key: start, value: text.len() as u32, end: 0, descendants: 0 });
        write(value, if key == "spec" { depth } else { depth - 1 }, text, index);
        index[slot].end = text.len() as u32;
        index[slot].descendants = (index.len() - slot - 1) as u32;
    }
    text.push(b'}');
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const KEY: &str = r#"spec|a|b|0|1|a/b|~|"|é|"#;

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![Just(Value::Null), any::<u8>().prop_map(Value::from), KEY.prop_map(Value::from)];
        leaf.prop_recursive(5, 40, 4, |inner| {
            prop_oneof![
                1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                4 => prop::collection::btree_map(KEY, inner, 0..7).prop_map(|map| map.into_iter().collect()),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn the_index_finds_what_parsing_finds(value in values(), path in prop::collection::vec(KEY, 0..4)) {
            let pointer: String = path.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect();
            let expected = value.pointer(&pointer).filter(|found| !found.is_null()).map(Value::to_string);
            let document = Document::new(&value);
            prop_assert_eq!(document.field(&pointer), expected.as_deref());
        }
    }

    #[test]
    fn ignored_members_make_no_difference() {
        let pod = |spec| Document::new(&json!({"spec": spec}));
        let pending = pod(json!({"priority": 1}));
        assert!(!pending.differs(&pod(json!({"nodeName": "n1", "priority": 1})), "/spec", &["nodeName"]));
        assert!(pending.differs(&pod(json!({"nodeName": "n1", "priority": 2})), "/spec", &["nodeName"]));
    }
}
