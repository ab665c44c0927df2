//! Quarantine, and versions that never come into service.

use std::time::Duration;

use serde_json::json;
use wasched_testkit::{Testbed, node, pod};

use crate::table::{FILTER, Guest, SCORER};
use crate::{assert_says, config, nodes, place, plugin, scorer};

#[test]
fn a_scorer_is_rebuilt_then_quarantined_then_heard_again() {
    let mut testbed =
        Testbed::new(&config(&[scorer(json!({"at": "score", "deed": "panic", "prefer": "small"}))]), nodes());
    let steps = [("cursed-1", "large"), ("a", "small"), ("cursed-2", "large"), ("cursed-3", "large"), ("b", "large")];
    for (pod, node) in steps {
        assert_eq!(place(&mut testbed, pod), node, "{pod}");
    }
    for (seconds, is_out) in [(9, true), (1, false)] {
        testbed.clock.advance(Duration::from_secs(seconds));
        testbed.run();
        assert_eq!(plugin(&testbed, "Mischief").is_out_of_service(), is_out);
    }
    assert_eq!(place(&mut testbed, "c"), "small");
}

#[test]
fn a_faulty_filter_says_yes_only_under_ignore() {
    let guest = Guest::new("Mischief", FILTER, json!({"at": "filter", "deed": "panic"}));
    let result = |guest| place(&mut Testbed::new(&config(&[guest]), nodes()), "cursed");
    assert_says(&result(guest.clone()), &["error: ", "Mischief"]);
    assert_eq!(result(guest.with(json!({"onFault": "ignore"}))), "large");
}

#[test]
fn what_a_failed_version_wrote_is_dropped() {
    let mut testbed = Testbed::new(&config(&[scorer(json!({"prefer": "small"}))]), nodes());
    let broken = json!({"prefer": "large", "at": "init", "deed": "panic"});
    let beside_a_broken_one = [scorer(json!({"prefer": "large"})), Guest::new("Broken", SCORER, broken.clone())];
    for (pod, guests) in [("a", &[scorer(broken)][..]), ("b", &beside_a_broken_one)] {
        assert_says(&testbed.reload(&config(guests)).unwrap_err().to_string(), &["out of ideas"]);
        assert_eq!(place(&mut testbed, pod), "small");
    }
    testbed.reload(&config(&[scorer(json!({}))])).unwrap();
    assert_eq!(place(&mut testbed, "c"), "small", "the store outlives a swap");
    testbed.reload(&config(&[scorer(json!({"prefer": "large"}))])).unwrap();
    assert_eq!(place(&mut testbed, "d"), "large");
}

#[test]
fn slow_scorers_decide_the_same_on_any_number_of_threads() {
    let results = |parallelism: usize| {
        let guests = [("A", "dawdle"), ("B", "dawdle"), ("C", "nap"), ("D", "dawdle"), ("E", "panic")];
        let guests = guests.map(|(name, deed)| Guest::new(name, SCORER, json!({"at": "score", "deed": deed})));
        let nodes = (0..8).map(|number| node(&format!("n{number}"), "100"));
        let pods = (0..12).map(|number| pod(&format!("cursed-{number}"), "1"));
        Testbed::new(&format!("parallelism: {parallelism}\n{}", config(&guests)), nodes.chain(pods)).run()
    };
    let serial = results(1);
    assert!(serial.len() == 12 && serial.values().all(|result| result.starts_with('n')), "{serial:?}");
    assert_eq!([results(2), results(16)], [serial.clone(), serial]);
}
