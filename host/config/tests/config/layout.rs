use wasched_config::Config;
use wasched_core::spec::Point::{self, Bind, Filter, QueueSort, Score};

use crate::{exports, parse, with_plugins};

/// The plugins at a point, by their capitals, with weights at score.
fn at(config: &Config, point: Point) -> String {
    let layout = config.layouts(exports).unwrap().remove(0);
    let names = layout[point].iter().map(|enabled| {
        let capitals = enabled.name.replace(char::is_lowercase, "");
        if point == Score { format!("{capitals}{}", enabled.weight) } else { capitals }
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn lists_merge_as_upstreams_do() {
    for (case, plugins, point, expected) in [
        ("defaults", "", Score, "TT3 NA2 NRF1 IL1"),
        ("an addition comes last", "multiPoint: {enabled: [{name: Mine, weight: 4}]}", Score, "TT3 NA2 NRF1 IL1 M4"),
        (
            "a default keeps its place",
            "multiPoint: {enabled: [{name: NodeAffinity, weight: 9}]}",
            Score,
            "TT3 NA9 NRF1 IL1",
        ),
        ("and loses its weight", "multiPoint: {enabled: [{name: TaintToleration}]}", Score, "TT1 NA2 NRF1 IL1"),
        ("disabled everywhere", "multiPoint: {disabled: [{name: NodeAffinity}]}", Filter, "TT NP NRF"),
        (
            "disabled and enabled moves",
            "multiPoint: {disabled: [{name: TaintToleration}], enabled: [{name: TaintToleration}]}",
            Filter,
            "NA NP NRF TT",
        ),
        (
            "from scratch",
            "multiPoint: {disabled: [{name: '*'}], enabled: [{name: Mine}, {name: Sorter}, {name: Binder}]}",
            Filter,
            "M",
        ),
        (
            "score's weight wins, once",
            "score: {enabled: [{name: ImageLocality, weight: 7}]}",
            Score,
            "IL7 TT3 NA2 NRF1",
        ),
        ("even when it is absent", "score: {enabled: [{name: NodeAffinity}]}", Score, "NA1 TT3 NRF1 IL1"),
        (
            "overrides first, newcomers last",
            "filter: {enabled: [{name: Mine}, {name: NodeResourcesFit}, {name: NodePorts}]}",
            Filter,
            "NRF NP TT NA M",
        ),
        ("disabled at one point", "score: {disabled: [{name: NodeAffinity}]}", Score, "TT3 NRF1 IL1"),
        ("and not at others", "score: {disabled: [{name: NodeAffinity}]}", Filter, "TT NA NP NRF"),
        (
            "disabled and enabled at a point goes last",
            "filter: {disabled: [{name: TaintToleration}], enabled: [{name: TaintToleration}]}",
            Filter,
            "NA NP NRF TT",
        ),
        (
            "a point replaced",
            "filter: {disabled: [{name: '*'}], enabled: [{name: Mine}, {name: NodePorts}]}",
            Filter,
            "M NP",
        ),
        ("empty keys", "filter: null, score: {enabled: null}", Filter, "TT NA NP NRF"),
    ] {
        assert_eq!(at(&parse(&with_plugins(plugins)).unwrap(), point), expected, "{case}");
    }
}

#[test]
fn enabling_from_the_command_line() {
    for (case, plugins, name, point, expected) in [
        ("it comes last", "", "Mine", Score, "TT3 NA2 NRF1 IL1 M1"),
        ("past a star", "score: {disabled: [{name: '*'}]}", "Mine", Score, "M1"),
        ("the profile's word stands", "score: {enabled: [{name: Mine, weight: 5}]}", "Mine", Filter, "TT NA NP NRF"),
        ("a built-in keeps its place", "", "NodeAffinity", Score, "TT3 NA2 NRF1 IL1"),
        ("a sorter displaces", "", "Sorter", QueueSort, "S"),
        ("a binder goes first", "", "Binder", Bind, "B DB"),
        ("even if it was disabled", "bind: {disabled: [{name: Binder}]}", "Binder", Bind, "B DB"),
    ] {
        let mut config = parse(&with_plugins(plugins)).unwrap();
        config.profiles[0].enable(name, exports(name).unwrap());
        assert_eq!(at(&config, point), expected, "{case}");
        assert_eq!(parse(&config.to_yaml().unwrap()).unwrap(), config, "{case}");
    }
}

#[test]
fn names_to_load_come_once() {
    let plugins =
        "multiPoint: {disabled: [{name: '*'}], enabled: [{name: B}]}, score: {enabled: [{name: A}, {name: B}]}";
    assert_eq!(parse(&with_plugins(plugins)).unwrap().profiles[0].plugin_names(), ["B", "A"]);
}
