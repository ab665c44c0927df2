//! Whatever a plugin does, the host stays up and small, names it, and schedules other pods.

use serde_json::json;
use wasched_core::plugin::Call;
use wasched_testkit::{Testbed, pod};

use crate::table::{neighbour, peak_memory, rows};
use crate::{Desk, assert_says, config, last_fault, nodes, place, plugin, scorer};

#[test]
fn no_deed_stops_scheduling() {
    for row in rows() {
        let (name, [(cursed, cursed_pod), (other, other_pod)]) = (&row.guest.name, row.pods());
        let (guest, neighbour) = (row.guest.document(), neighbour().document());
        let mut testbed =
            Testbed::new(&format!("profiles: [{}]\n---\n{guest}\n---\n{neighbour}", row.profile()), nodes());
        let is_node = |result: &str| matches!(result, "large" | "small");

        testbed.apply([cursed_pod]);
        let result = testbed.run().remove(&cursed).unwrap();
        assert_eq!(is_node(&result), row.at == "score", "{name}: {result}");
        if row.at != "score" {
            row.check_refusal(&result);
        }
        let fault = last_fault(&plugin(&testbed, name));
        assert_eq!(fault.split(':').next(), Some(row.kind), "{name}: {fault}");
        assert!(row.kind.is_empty() || fault.contains(row.words), "{name}: {fault}");

        testbed.delete("pods", &format!("default/{cursed}"));
        testbed.apply([other_pod]);
        let result = testbed.run().remove(&other).unwrap();
        assert!(is_node(&result), "{name}: {result}");
        assert!(plugin(&testbed, name).memory() <= 64 << 20, "{name}");
    }
    assert!(peak_memory(&std::fs::read_to_string("/proc/self/status").unwrap()) < 768);
}

#[test]
fn an_endless_init_leaves_the_old_version_running() {
    let mut testbed = Testbed::new(&config(&[scorer(json!({"prefer": "small"}))]), nodes());
    let endless = scorer(json!({"at": "init", "deed": "loop"})).with(json!({"limits": {"init": "100ms"}}));
    assert_says(&testbed.reload(&config(&[endless])).unwrap_err().to_string(), &["Mischief", "time limit"]);
    assert_eq!(place(&mut testbed, "web"), "small");
}

#[test]
fn an_endless_close_does_not_hold_up_its_successor() {
    let endless = scorer(json!({"at": "close", "deed": "loop"})).with(json!({"limits": {"call": "100ms"}}));
    let mut testbed = Testbed::new(&config(&[endless]), nodes());
    let old = plugin(&testbed, "Mischief");
    testbed.reload(&config(&[scorer(json!({"prefer": "small"}))])).unwrap();
    assert_eq!(place(&mut testbed, "web"), "small");
    assert_eq!((old.last_fault().unwrap().0, old.memory()), (Call::Close, 0));
}

#[test]
fn a_scorer_that_is_always_slow_or_always_wrong_is_soon_left_out() {
    for (deed, mean, most_calls) in [("nap", "5ms", 5), ("error", "60s", 3), ("panic", "60s", 3)] {
        let guest = scorer(json!({"at": "score", "deed": deed})).with(json!({"limits": {"meanCall": mean}}));
        let pods = (0..50).map(|number| pod(&format!("cursed-{number}"), "1"));
        let mut testbed = Testbed::new(&config(&[guest]), nodes().into_iter().chain(pods));
        assert_eq!(testbed.run().values().filter(|result| !result.contains(':')).count(), 50, "{deed}");
        let plugin = plugin(&testbed, "Mischief");
        let calls: u64 = plugin.usage().calls.iter().filter(|it| it.0 != Call::Init).map(|it| it.1).sum();
        assert!(plugin.is_out_of_service() && calls <= most_calls, "{deed}: {calls} calls");
    }
}

#[test]
fn the_log_stays_small_and_plain_and_names_the_plugin() {
    for (deed, words) in [("logs", "xxx"), ("stdout", "xxx"), ("log-escapes", r"\u{1b}[2J\nforged"), ("panic", "fault")]
    {
        let desk = Desk::with(&config(&[scorer(json!({"at": "score", "deed": deed}))]));
        let ran = desk.run("simulate -f cluster.yaml --config config.yaml -o json");
        assert_eq!(ran.json()["pods"][0]["node"], "large");
        assert!(ran.log.lines().any(|line| line.contains(words) && line.contains("plugin=Mischief")), "{deed}");
        // A flood writes 80 MB.
        assert!(ran.log.len() < 10 << 20 && !ran.log.contains('\u{1b}'), "{deed}: {} bytes", ran.log.len());
    }
}
