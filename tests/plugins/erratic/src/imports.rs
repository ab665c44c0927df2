//! Every import of the contract, with random arguments.

use wasched_sdk::bindings::imports::*;

use crate::Call;
use crate::dice::Dice;

pub(crate) const NODES: &[&str] = &["open-0", "open-1", "open-2", "barred-0", "barred-1"];
pub(crate) const POINTERS: &[&str] =
    &["", "/metadata", "/metadata/labels", "/spec", "/spec/containers/0/name", "/status/allocatable/cpu", "/data/a"];
const RESOURCES: &[&str] = &["cpu", "memory", "pods", "example.com/gpu"];
const PLUGINS: &[&str] = &["A", "B", "NodeResourcesFit"];
const WORDS: &[&str] = &["a", "b", "zone", "app:1", "default/plain-0"];
const OBJECTS: &[&str] = &["default/a", "default/b"];
const PATCHES: &[&str] = &[
    "{}",
    r#"{"data": {"a": "1"}}"#,
    r#"{"data": {"a": null}, "status": {"b": [1e308]}}"#,
    r#"{"data": 7, "kind": null}"#,
    r#"{"metadata": null}"#,
    r#"{"metadata": 7}"#,
    r#"{"metadata": {"name": "b", "namespace": null}}"#,
    r#"{"metadata": {"resourceVersion": "1", "labels": []}}"#,
];

pub(crate) fn call_one(dice: &mut Dice, call: Call) {
    // Where an import does not belong it is a fault, and too many of those would keep the plugin in quarantine.
    let anywhere = dice.is_odd();
    let (has_nodes, has_pods) = (nodes::count() > 0, call != Call::Lifecycle);
    match dice.below(12) {
        0 if anywhere => panic!("by chance"),
        1 if anywhere || has_nodes => read_nodes(dice),
        2 if anywhere || has_pods => read_pods(dice),
        3 if anywhere || call >= Call::PreFilter => use_cycle_state(dice),
        4 | 5 if anywhere || has_pods => steer(dice),
        6 | 7 if anywhere || has_pods => write(dice, anywhere || call >= Call::Reserve),
        8..=10 if anywhere || call == Call::PostFilter => preempt(dice),
        11 if anywhere || call == Call::Hint => {
            _ = (changed::before(&dice.text(POINTERS)), changed::after(&dice.text(POINTERS)));
        }
        _ => use_own(dice),
    }
}

fn node(dice: &mut Dice) -> u32 {
    dice.id(&nodes::all())
}

fn pod(dice: &mut Dice) -> u32 {
    if dice.one_in(3) {
        return dice.pod;
    }
    dice.id(&pods::changes(0).changed.iter().map(|placement| placement.pod).collect::<Vec<_>>())
}

fn several<T>(dice: &mut Dice, one: impl Fn(&mut Dice) -> T) -> Vec<T> {
    (0..dice.below(4)).map(|_| one(dice)).collect()
}

fn cursor(dice: &mut Dice) -> u64 {
    if dice.one_in(2) { dice.extreme() } else { dice.below(40) as u64 }
}

fn read_nodes(dice: &mut Dice) {
    let (one, many, word) = (node(dice), several(dice, node), dice.text(WORDS));
    match dice.below(10) {
        0 => _ = (nodes::revision(), nodes::find(&dice.text(NODES)), nodes::find_symbol(&word)),
        1 => _ = (nodes::name(one), nodes::labels(one), nodes::pods(one), nominations::on_node(one)),
        2 => _ = nodes::field(one, &dice.text(POINTERS)),
        3 => _ = nodes::allocatable(&dice.text(RESOURCES), &many),
        4 => _ = nodes::requested(&dice.text(RESOURCES), &many),
        5 => _ = nodes::nonzero_requested(&dice.text(RESOURCES), &many),
        6 => _ = (nodes::label(&word, &many), nodes::unschedulable(&many)),
        7 => _ = nodes::symbol_text(dice.id(&nodes::label("kubernetes.io/hostname", &[one]))),
        8 => _ = nodes::taints(dice.id(&nodes::taint_sets(&[one]))),
        _ => _ = (nodes::image_size(&word, &many), nodes::image_holders(&word)),
    }
}

fn read_pods(dice: &mut Dice) {
    let (pod, word) = (pod(dice), dice.text(WORDS));
    match dice.below(8) {
        0 => _ = (pods::changes(cursor(dice)), pods::find(&word)),
        1 => _ = (pods::name(pod), pods::namespace(pod), pods::uid(pod), pods::priority(pod)),
        2 => _ = (pods::label(pod, &word), pods::labels(pod), pods::images(pod), pods::host_ports(pod)),
        3 => _ = (pods::node(pod), nominations::of_pod(pod)),
        4 => _ = pods::field(pod, &dice.text(POINTERS)),
        5 => _ = (pods::requests(pod), pods::nonzero_requests(pod)),
        6 => {
            let pointers: Vec<_> = (0..dice.length(2)).map(|_| dice.text(POINTERS)).collect();
            pods::first_alike(&pointers, &several(dice, self::pod));
        }
        _ => _ = (waiting_pods::all(), waiting_pods::pending_plugins(pod)),
    }
}

fn use_cycle_state(dice: &mut Dice) {
    let key = dice.text(&["a", "b"]);
    match dice.below(5) {
        0 => _ = cycle_state::set(&key, dice.text(WORDS).as_bytes()),
        1 => cycle_state::remove(&key),
        2 => cycle_state::publish(&key),
        3 => _ = cycle_state::get_published(&dice.text(PLUGINS), &key),
        _ => _ = (cycle_state::get(&key), cycle_state::stamp(&key)),
    }
}

fn use_own(dice: &mut Dice) {
    let (word, kind, key) = (dice.text(WORDS), dice.text(&["configmaps", "namespaces"]), dice.text(OBJECTS));
    match dice.below(8) {
        0 => store::set(&word, dice.text(WORDS).as_bytes()),
        1 => store::remove(&word),
        2 => _ = (store::get(&word), store::keys(&word)),
        3 => host::log(dice.pick(&[host::Level::Debug, host::Level::Error]), &word),
        4 => _ = (host::plugin_name(), host::profile_name(), host::now(), writes::poll(cursor(dice))),
        5 => _ = objects::changes(&kind, cursor(dice)),
        6 => _ = objects::field(&kind, &key, &dice.text(POINTERS)),
        _ => _ = objects::stored_field(&kind, &key, &dice.text(POINTERS)),
    }
}

fn steer(dice: &mut Dice) {
    let (one, word) = (pod(dice), dice.text(WORDS));
    match dice.below(6) {
        0 => waiting_pods::allow(one, &dice.text(PLUGINS)),
        1 => waiting_pods::all().into_iter().for_each(|waiting| waiting_pods::allow(waiting, &host::plugin_name())),
        2 => waiting_pods::reject(one, &word),
        3 => queue::activate(&several(dice, pod)),
        4 => nominations::set(one, (!dice.one_in(3)).then(|| node(dice))),
        _ => events::emit(one, events::Severity::Warning, &word, &word, &word, dice.one_in(2).then(|| pod(dice))),
    }
}

fn write(dice: &mut Dice, may_assume: bool) {
    let (key, patch) = (dice.text(OBJECTS), dice.text(PATCHES));
    let ticket = match dice.below(30) {
        0 => writes::bind(pod(dice), node(dice)),
        1 => writes::evict(pod(dice), &dice.text(WORDS), &dice.text(WORDS)),
        2..=15 if may_assume => return writes::assume(&dice.text(&["configmaps"]), &key, &patch),
        _ => writes::patch(&dice.text(&["configmaps", "configmaps/status"]), &key, &patch),
    };
    // Earlier tickets may be complete, forgotten or another plugin's.
    (0..3).for_each(|back| drop(writes::poll(ticket.wrapping_sub(back))));
}

fn preempt(dice: &mut Dice) {
    let node = node(dice);
    let present = nodes::pods(node);
    let victims = |dice: &mut Dice| if present.is_empty() { Vec::new() } else { several(dice, |it| it.id(&present)) };
    match dice.below(4) {
        0 => _ = (rejections::nodes_with(dice.code()), rejections::of_node(node)),
        1 => {
            let (victims, budget_violations) = (victims(dice), dice.extreme() as u32);
            _ = extenders::review_preemption(&[extenders::Candidate { node, victims, budget_violations }]);
        }
        _ => {
            for _ in 0..=dice.below(3) {
                let mut added = several(dice, pod);
                added.retain(|pod| !present.contains(pod) || dice.is_odd());
                what_if::filter(node, &victims(dice), &added);
            }
        }
    }
}
