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

/// Where a `"key":value` begins. It ends before the next one does, or with its object.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    start: u32,
    key_length: u16,
    descendants: u16,
}

/// A value in the text, with its part of the index.
#[derive(Clone, Copy)]
struct Span<'a> {
    start: usize,
    end: usize,
    index: &'a [Member],
}

impl Document {
    pub(crate) fn new(value: &Value) -> Self {
        let mut text = Vec::with_capacity(4096);
        let mut index = Vec::with_capacity(64);
        write(value, 2, &mut text, &mut index);
        if u32::try_from(text.len()).is_err() || u16::try_from(index.len()).is_err() {
            index.clear();
        }
        // Copies, since an allocator that is asked to shrink a buffer may keep up to twice as much.
        Self { text: str::from_utf8(&text).expect("JSON is UTF-8").into(), index: index[..].into() }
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
        self.find(pointer).filter(|&json| json != "null")
    }

    /// Whether the objects at `pointer` differ in any member but those `ignored`.
    pub(crate) fn differs(&self, other: &Self, pointer: &str, ignored: &[&str]) -> bool {
        match (self.descend(pointer), other.descend(pointer)) {
            (Some((ours, "")), Some((theirs, ""))) if !ours.index.is_empty() && !theirs.index.is_empty() => {
                !self.entries(ours, ignored).eq(other.entries(theirs, ignored))
            }
            _ => self.find(pointer) != other.find(pointer),
        }
    }

    fn find(&self, pointer: &str) -> Option<&str> {
        let (span, mut rest) = self.descend(pointer)?;
        let mut json = self.json_of(span);
        while !rest.is_empty() {
            let key;
            (key, rest) = next_key(rest)?;
            json = search(json, &key)?;
        }
        Some(json)
    }

    /// Follows a pointer as far as the index goes. Also returns what is left of it.
    fn descend<'p>(&self, mut pointer: &'p str) -> Option<(Span<'_>, &'p str)> {
        let mut span = Span { start: 0, end: self.text.len(), index: &self.index };
        while !pointer.is_empty() && !span.index.is_empty() {
            let wanted;
            (wanted, pointer) = next_key(pointer)?;
            (_, span) = self.members(span).find(|(key, _)| *key == wanted.as_bytes())?;
        }
        Some((span, pointer))
    }

    /// An object's own members. Keys are bytes, since slicing a `str` reads the text, and most differ in length.
    fn members<'a>(&'a self, object: Span<'a>) -> impl Iterator<Item = (&'a [u8], Span<'a>)> {
        let mut index = object.index;
        std::iter::from_fn(move || {
            let (member, rest) = index.split_first()?;
            let inner;
            (inner, index) = rest.split_at(member.descendants.into());
            let key_start = member.start as usize + "\"".len();
            let key_end = key_start + usize::from(member.key_length);
            let comma_or_brace = index.first().map_or(object.end, |next| next.start as usize) - 1;
            let value = Span { start: key_end + "\":".len(), end: comma_or_brace, index: inner };
            Some((&self.text.as_bytes()[key_start..key_end], value))
        })
    }

    fn json_of(&self, span: Span<'_>) -> &str {
        &self.text[span.start..span.end]
    }

    fn entries<'a>(&'a self, object: Span<'a>, ignored: &[&str]) -> impl Iterator<Item = (&'a [u8], &'a str)> {
        let entries = self.members(object).map(|(key, value)| (key, self.json_of(value)));
        entries.filter(|(key, _)| !ignored.iter().any(|ignored| ignored.as_bytes() == *key))
    }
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
    let needs_escape = |byte| matches!(byte, b'"' | b'\\' | ..b' ');
    let is_plain = |key: &String| u16::try_from(key.len()).is_ok() && !key.bytes().any(needs_escape);
    let indexed = value.as_object().filter(|map| depth > 0 && map.len() <= WIDEST_INDEXED && map.keys().all(is_plain));
    let Some(members) = indexed else {
        return serde_json::to_writer(text, value).expect("a Value can always be written to memory");
    };
    text.push(b'{');
    for (position, (key, value)) in members.iter().enumerate() {
        if position > 0 {
            text.push(b',');
        }
        let slot = index.len();
        index.push(Member { start: text.len() as u32, key_length: key.len() as u16, descendants: 0 });
        for part in ["\"", key, "\":"] {
            text.extend_from_slice(part.as_bytes());
        }
        write(value, if key == "spec" { depth } else { depth - 1 }, text, index);
        index[slot].descendants = (index.len() - slot - 1) as u16;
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
    fn what_the_index_cannot_count_is_found_all_the_same() {
        let long_key = "k".repeat(70_000);
        let document = Document::new(&json!({"a": {&long_key: 1, "z": 2}}));
        assert_eq!([document.field(&format!("/a/{long_key}")), document.field("/a/z")], [Some("1"), Some("2")]);

        let wide = |inner: Value| Value::from_iter((0..60).map(|key| (key.to_string(), inner.clone())));
        let mut many = json!({"z": 3});
        for _ in 0..20 {
            let mut outer = wide(wide(json!(1)));
            outer["spec"] = many;
            many = outer;
        }
        let document = Document::new(&many);
        assert!(document.index.is_empty());
        assert_eq!(document.field(&format!("{}/z", "/spec".repeat(20))), Some("3"));
    }

    #[test]
    fn ignored_members_make_no_difference() {
        let pod = |spec| Document::new(&json!({"spec": spec}));
        let pending = pod(json!({"priority": 1}));
        assert!(!pending.differs(&pod(json!({"nodeName": "n1", "priority": 1})), "/spec", &["nodeName"]));
        assert!(pending.differs(&pod(json!({"nodeName": "n1", "priority": 2})), "/spec", &["nodeName"]));
    }
}
