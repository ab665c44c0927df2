//! What users made with each release must keep working. The files under `tests/compatibility` are never edited.

use std::fs;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};
use wasched_testkit::{cache_dir, root};

#[derive(Deserialize)]
struct Answer {
    command: String,
    output: Value,
    /// What the probe, which uses every import and export of its contract, logged.
    seen: Vec<String>,
}

/// Where `now` lacks something of `then`. An object may have gained fields, and a list of named things entries.
fn loss(then: &Value, now: Option<&Value>) -> Option<String> {
    match (then, now) {
        (Value::Object(then), Some(Value::Object(now))) => {
            then.iter().find_map(|(key, then)| Some(format!("/{key}{}", loss(then, now.get(key))?)))
        }
        (Value::Array(then), Some(Value::Array(now))) if then.iter().any(|it| it["name"].is_string()) => {
            let namesake = |then: &Value| now.iter().find(|now| now["name"] == then["name"]);
            then.iter().find_map(|then| Some(format!("/{}{}", then["name"], loss(then, namesake(then))?)))
        }
        (Value::Array(then), Some(Value::Array(now))) if then.len() == now.len() => {
            then.iter().enumerate().find_map(|(at, then)| Some(format!("/{at}{}", loss(then, now.get(at))?)))
        }
        (_, Some(Value::Number(_))) if then == "(a number)" => None,
        _ => {
            (Some(then) != now).then(|| format!(" was {then}, and is {}", now.map_or("gone".into(), Value::to_string)))
        }
    }
}

#[test]
fn only_a_new_field_is_no_loss() {
    let then = json!({"a": [{"b": null, "c": "(a number)"}]});
    for (now, expected) in [
        (json!({"a": [{"b": null, "c": 2, "d": 3}]}), None),
        (json!({"a": [{"c": 2}]}), Some("/a/0/b was null, and is gone")),
        (json!({"a": [{"b": null, "c": "2"}]}), Some(r#"/a/0/c was "(a number)", and is "2""#)),
    ] {
        assert_eq!(loss(&then, Some(&now)).as_deref(), expected);
    }
}

#[test]
fn every_release_gets_its_answers() {
    let folders = fs::read_dir(root().join("tests/compatibility")).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        for line in fs::read_to_string(release.join("answers.jsonl")).unwrap().lines() {
            let Answer { command, output, seen } = serde_json::from_str(line).unwrap();
            let mut wasched = Command::new(env!("CARGO_BIN_EXE_wasched"));
            wasched.args(command.split(' ')).args(["-o", "json", "--logging-format", "json"]);
            let ran = wasched.current_dir(&release).env("WASCHED_CACHE_DIR", cache_dir()).output().unwrap();
            let log = String::from_utf8_lossy(&ran.stderr);
            assert!(ran.status.success(), "{release:?}: {command}: {log}");

            let now: Value = serde_json::from_slice(&ran.stdout).unwrap();
            assert_eq!(loss(&output, Some(&now)), None, "{release:?}: {command}");
            let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let messages = entries.map(|entry| entry["message"].as_str().unwrap().to_owned());
            assert_eq!(
                messages.filter(|it| it.starts_with("saw ")).collect::<Vec<_>>(),
                seen,
                "{release:?}: {command}"
            );
        }
    }
}
