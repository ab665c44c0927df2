//! A plugin in shadow mode is reported, and changes nothing.

use serde_json::{Value, json};
use wasched_testkit::{Testbed, node, pod};

use crate::table::{FILTER, Guest};
use crate::{Desk, assert_says, config, last_fault, nodes, plugin};

fn shadow(args: Value) -> String {
    let spec = json!({"mode": "shadow", "onFault": "fail", "grants": {"handle": ["events"], "write": ["pods"]}});
    config(&[Guest::new("Mischief", FILTER, args).with(spec)])
}

#[test]
fn no_answer_or_fault_of_a_shadow_changes_a_decision() {
    let run = |config: &str| {
        let nodes = (0..5).map(|number| node(&format!("n{number}"), "4"));
        let pods = (0..22).map(|number| pod(&format!("cursed-{number}"), "1"));
        let mut testbed = Testbed::new(config, nodes.chain(pods));
        (testbed.run(), testbed)
    };
    let (alone, _) = run(&config(&[]));
    let deed = |at, deed| json!({"at": at, "deed": deed});
    for (args, fault) in [
        (json!({"prefer": "n3", "reject": "n1"}), ""),
        (deed("filter", "escapes"), ""),
        (deed("score", "evict"), ""),
        (deed("score", "emit"), ""),
        (deed("filter", "panic"), "trap"),
        (deed("filter", "error"), "refused"),
        (deed("score", "panic"), "trap"),
        (deed("score", "error"), "refused"),
        (deed("score", "too-high"), "malformed"),
    ] {
        let (results, testbed) = run(&shadow(args.clone()));
        assert_eq!((&results, testbed.events().count()), (&alone, 0), "{args}");
        let plugin = plugin(&testbed, "Mischief");
        assert_eq!(last_fault(&plugin).split(':').next(), Some(fault), "{args}");
        assert_eq!(plugin.usage().shadowed, if fault.is_empty() { 20 } else { 0 }, "{args}");
    }
}

#[test]
fn explain_and_simulate_show_what_it_would_have_done() {
    for (args, field, opinion) in [
        (json!({"prefer": "small"}), "/pods/0/nodes/1/shadowScores/Mischief", json!(10_000)),
        (json!({"reject": "large"}), "/pods/0/nodes/0/shadowRejections/Mischief", json!(["disliked"])),
    ] {
        let desk = Desk::with(&shadow(args));
        let run = |command: &str| desk.run(&format!("{command} -f cluster.yaml --config config.yaml"));
        let explained = run("explain -o json").json();
        assert_eq!((&explained["pods"][0]["node"], explained.pointer(field)), (&json!("large"), Some(&opinion)));
        assert_eq!(
            explained["pods"][0]["shadows"],
            json!([{"plugin": "Mischief", "node": "small", "wouldChange": true}])
        );
        assert_says(&run("simulate").out, &["Mischief", "would have changed 1 of 1"]);
    }
}

/// A copy for each of 5,000 nodes would take more than a gigabyte.
#[test]
fn a_long_reason_is_held_once_for_all_its_nodes() {
    let config = shadow(json!({"at": "filter", "deed": "long-reasons"}));
    let explained = Testbed::new(&config, nodes().into_iter().chain([pod("cursed", "1")])).explain("default/cursed");
    let nodes = explained.unwrap().nodes;
    let [first, second] = [0, 1].map(|place| nodes[place].shadow_rejections[0].1.reasons());
    assert!(first.len() == 64 && std::ptr::eq(first, second));
}
