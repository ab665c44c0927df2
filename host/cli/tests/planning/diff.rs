use serde_json::json;
use wasched_builtins::BUILT_INS;
use wasched_testkit::{With, node, pod};

use crate::{Desk, bound, deployment};

pub(crate) const PACKING: &str = "
profiles:
- plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}}
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
";

/// Spreading the small pod leaves no room for the large one.
pub(crate) fn fragmented() -> Desk {
    let nodes = [node("n1", "4"), node("n2", "4"), bound("tenant", "1", "n1")];
    let desk = Desk::new(nodes.into_iter().chain([pod("small", "2"), pod("large", "4")]));
    desk.config("packing.yaml", PACKING).config("default.yaml", "");
    desk
}

#[test]
fn equal_configurations_break_every_tie_alike() {
    let desk = Desk::new([]);
    desk.objects("stdin", (0..120).map(|i| node(&format!("n{i}"), "4")).chain([deployment("web", "1", 60)]));
    for seed in [0, 7] {
        let diff =
            desk.config("same.yaml", "parallelism: 3").json(&format!("diff -f - --against same.yaml --seed {seed}"));
        assert_eq!([&diff["moved"], &diff["newlyPlaced"], &diff["newlyStuck"]], [&json!([]); 3]);
        assert_eq!((&diff["before"], &diff["after"]["scheduled"]), (&diff["after"], &json!(60)));
    }
}

#[test]
fn shows_what_moves_and_what_is_placed_or_stuck() {
    let desk = fragmented();
    let diff = desk.json("diff -f cluster.json --against packing.yaml --fail-on-unschedulable");
    assert_eq!(diff["moved"], json!([{"pod": "default/small", "from": "n2", "to": "n1"}]));
    assert_eq!([&diff["newlyPlaced"][0]["pod"], &diff["newlyPlaced"][0]["to"]], ["default/large", "n2"]);
    assert_eq!(["before", "after"].map(|side| &diff[side]["resources"]["cpu"]["requested"]), [3000, 7000]);

    let back = desk.run("diff -f cluster.json --config packing.yaml --against default.yaml --fail-on-unschedulable");
    assert_eq!(back.status, 3);
    assert!(back.stdout.contains("2 Insufficient cpu") && back.stdout.ends_with("1 pod moved, 1 pod newly stuck.\n"));
}

#[test]
fn counts_the_nodes_in_use_and_how_full_they_are() {
    let desk = Desk::new([node("n1", "4"), node("n2", "4"), pod("a", "1"), pod("b", "1")]);
    let diff = desk.config("packing.yaml", PACKING).json("diff -f cluster.json --against packing.yaml");
    let sides = [&diff["before"], &diff["after"]];
    assert_eq!(sides.map(|side| &side["nodesUsed"]), [2, 1]);
    assert_eq!(sides.map(|side| &side["resourcesOfUsedNodes"]["cpu"]["allocatable"]), [8000, 4000]);
}

#[test]
fn shows_evictions_and_pods_that_one_side_does_not_serve() {
    let urgent = pod("urgent", "1").with(json!({"spec": {"priority": 9}}));
    let desk = Desk::new([node("n1", "1"), bound("victim", "1", "n1"), urgent]);
    let diff = desk.config("b.yaml", "profiles: [{schedulerName: b}]").json("diff -f cluster.json --against b.yaml");
    assert_eq!(diff["spared"], json!(["default/victim"]));
    assert_eq!(
        diff["newlyStuck"],
        json!([{"pod": "default/urgent", "from": "n1", "to": null, "message": "no profile serves it"}])
    );
}

#[test]
fn compares_a_plugin() {
    let cordoned = node("n1", "4").with(json!({"spec": {"unschedulable": true}}));
    let built_in = BUILT_INS.iter().find(|it| it.document.contains("NodeUnschedulable")).unwrap();
    let desk = Desk::new([cordoned, pod("p", "1")]);
    desk.config("lax.yaml", "profiles: [{plugins: {multiPoint: {disabled: [{name: NodeUnschedulable}]}}}]");
    let diff = desk
        .write("strict.wasm", built_in.component)
        .json("diff -f cluster.json --config lax.yaml --against strict.wasm");
    assert_eq!(diff["newlyStuck"][0]["pod"], "default/p");
}
