use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wasched_manifests::limits::MAX_DEPTH;
use wasched_manifests::parse_documents;

use crate::{assert_refused, keys, node, try_load};

fn parse(bytes: &[u8]) -> Vec<Value> {
    let documents = parse_documents("f.yaml", bytes).unwrap_or_else(|error| panic!("{error}"));
    documents.into_iter().map(|document| document.value).collect()
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let utf16: Vec<u8> = "\u{feff}a: [1]\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("plain", &b"a:\n- 1\n"[..]),
        ("CRLF", b"a:\r\n  - 1\r\n"),
        ("BOM", b"\xef\xbb\xbfa: [1]"),
        ("UTF-16", &utf16),
        ("empty documents", b"---\n# Source: chart/empty.yaml\n---\na: [1] # one\n...\n---\n"),
        ("JSON", b"\xef\xbb\xbf {\"a\": [1]}\r\n"),
        ("flow style", b"{a: [1],}"),
        ("JSON between markers", b"{\"a\": [1]}\n---\n"),
        ("a key repeated with the same value", b"a: [1]\na: [1]"),
    ] {
        assert_eq!(parse(bytes), [json!({"a": [1]})], "{name}");
    }
}

#[test]
fn yaml_means_what_it_does_to_kubectl() {
    for (text, expected) in [
        ("v: 0644", json!(420)),
        ("v: [yes, off, 'yes', True]", json!([true, false, "yes", true])),
        ("v: 2025-01-01T00:00:00Z", json!("2025-01-01T00:00:00Z")),
        ("v: [1e3, 1.2.3, 12:30]", json!([1000.0, "1.2.3", "12:30"])),
        ("v: {80: http}", json!({"80": "http"})),
        ("base: &b {x: 1, z: 2}\nv: {<<: *b, z: 3}", json!({"x": 1, "z": 3})),
        ("base: &b {x: 1, z: 2}\nv: {z: 3, <<: *b}", json!({"x": 1, "z": 3})),
    ] {
        assert_eq!(parse(text.as_bytes())[0]["v"], expected, "{text}");
    }
}

#[test]
fn documents_know_their_lines() {
    for (text, lines) in [("# c\na: 1\n---\n---\n\nb: 2", [2, 6]), ("\n{\"a\":\n1}\n\n {\"items\": [1]}", [2, 5])] {
        let origins = parse_documents("f", text.as_bytes()).unwrap().into_iter().map(|it| it.origin.to_string());
        assert_eq!(origins.collect::<Vec<_>>(), lines.map(|line| format!("f, line {line}")));
    }
}

#[test]
fn broken_files_are_refused_with_the_cause() {
    for (text, expected) in [
        ("kind: Pod\nkind: Node\n", "duplicate key \"kind\"; remove one, or put ---"),
        (r#"{"kind": "Pod", "apiVersion": "v1", "spec": {"a": 1, "a": 2}}"#, "duplicate key \"a\""),
        ("{\"kind\":\n\"Pod\"", "line 2: invalid JSON at column 5: EOF while parsing an object; the file is cut short"),
        ("a: 1\n b: 2\n", "line 2: invalid YAML"),
        ("a: 1\n{{- if .Values.on }}\nb: 2\n", "render it first"),
        ("NAME READY\nweb 1/1\n", "found the text \"NAME READY web 1/1\""),
        ("a\0:\0", "save it as UTF-8"),
    ] {
        assert_refused(text, expected);
    }
    assert!(parse_documents("f", b"name: caf\xe9").unwrap_err().to_string().contains("save it as UTF-8"));
}

#[test]
fn nesting_is_limited_in_both_formats() {
    let nested = |start: &str, depth: usize| {
        let (open, close) = ("[".repeat(depth - 1), "]".repeat(depth - 1));
        format!(r#"{start}{{"apiVersion": "v1", "kind": "ConfigMap", "data": {open}{close}}}"#)
    };
    for start in ["", "--- "] {
        assert!(try_load(&nested(start, MAX_DEPTH)).is_ok());
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert_refused(&nested(start, depth), "deeper than the limit of 64");
        }
    }
    assert_refused(&"[".repeat(100_000), "invalid JSON");
    assert_refused(&format!("a:\n{}x", "- ".repeat(100_000)), "deeper than the limit of 64");
}

#[test]
fn alias_bombs_are_refused() {
    let level = |n: usize| format!("l{}: &l{} [{}]\n", n + 1, n + 1, format!("*l{n},").repeat(9));
    // A large file earns no more room for its aliases.
    for seed in ["lol".into(), "x".repeat(1 << 20), format!("{{a: 1}} # {}", "x".repeat(20 << 20))] {
        let bomb = format!("l0: &l0 {seed}\n{}", (0..12).map(level).collect::<String>());
        assert_refused(&bomb, "aliases expand past the limit");
    }
}

#[test]
fn large_files_pass_the_yaml_librarys_default_budgets() {
    let documents: String = (0..2000).map(|n| node(&format!("n{n}"), "")).collect();
    assert_eq!(keys(&try_load(&documents).unwrap(), "nodes").len(), 2000);
    let merges = format!("base: &b {{a: 1}}\nv:\n{}", "- <<: *b\n".repeat(60_000));
    assert_eq!(parse(merges.as_bytes())[0]["v"][59_999]["a"], 1);
}

fn any_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        ".{0,8}".prop_map(Value::from)
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map("[a-z]{1,3}", inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_json_path_agrees_with_the_yaml_path(head in any_value(), items in prop::collection::vec(any_value(), 0..3)) {
        let value = json!({"head": head, "items": items});
        let text: String = value.to_string().chars().map(|c| if c.is_control() || c == '\u{feff}' { '?' } else { c }).collect();
        let expected = [serde_json::from_str::<Value>(&text).unwrap()];
        prop_assert_eq!(parse(text.as_bytes()), expected.clone());
        prop_assert_eq!(parse(format!("--- {text}").as_bytes()), expected);
    }
}
