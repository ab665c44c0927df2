use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Search, Stop};
use crate::allocation::describe;
use crate::budget::Budget;
use crate::demand::Demand;
use crate::offer::Offer;
use crate::selector::Selectors;
use crate::slice::Slice;

/// A slice of the pool `p` on the node `n`, with these further fields.
fn slice(devices: impl IntoIterator<Item = Value>, fields: Value) -> Value {
    let pool = json!({"name": "p", "generation": 1, "resourceSliceCount": 1});
    let mut spec = json!({"driver": "d", "pool": pool, "nodeName": "n", "devices": Vec::from_iter(devices)});
    spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    json!({"spec": spec})
}

/// Devices named by their position, each with an attribute `numa`.
fn devices(numas: impl IntoIterator<Item = usize>) -> Vec<Value> {
    let device = |(name, numa): (usize, _)| json!({"name": name.to_string(), "attributes": {"numa": {"int": numa}}});
    numas.into_iter().enumerate().map(device).collect()
}

fn wanting(name: &str, mut fields: Value) -> Value {
    fields["deviceClassName"] = "c".into();
    fields["name"] = name.into();
    fields
}

fn exactly(name: &str, fields: Value) -> Value {
    json!({"name": name, "exactly": wanting("", fields)})
}

fn numa(test: &str) -> Value {
    json!([{"cel": {"expression": format!("device.attributes['d'].numa {test}")}}])
}

fn offer(slices: &[Value], taken: &[usize]) -> Offer {
    let slices: Vec<Rc<Slice>> = slices.iter().map(|slice| serde_json::from_value(slice.clone()).unwrap()).collect();
    let offer = Offer::gather(slices.iter());
    for &index in taken {
        offer.devices[index].device().holders.set(Rc::new(Cell::new(1))).unwrap();
    }
    offer
}

/// From each claim's `spec.devices`.
fn demand(claims: &[Value]) -> Demand {
    let class = json!({"spec": {"config": [{"opaque": {"driver": "d", "parameters": {"of": "class"}}}]}});
    let (mut demand, mut selectors) = (Demand::default(), Selectors::default());
    for devices in claims {
        let claim = json!({"metadata": {"namespace": "ns", "name": "claim"}, "spec": {"devices": devices}});
        let classes = |_: &str| serde_json::from_value(class.clone()).ok();
        demand.add(&serde_json::from_value(claim).unwrap(), &classes, &mut selectors).unwrap();
    }
    demand
}

fn timeless() -> Budget {
    Budget::new(Duration::ZERO, Duration::default)
}

/// The picks as `request=device`, or what stood in their way.
fn outcome(demand: &Demand, offer: &Offer) -> String {
    match Search::new(demand, timeless()).run(offer) {
        Ok(Some(picks)) => {
            let picks = picks.iter().map(|pick| (&demand.alternatives[pick.alternative], &offer.devices[pick.device]));
            picks
                .map(|(wanted, found)| format!("{}={}", wanted.name, found.device().name))
                .collect::<Vec<_>>()
                .join(" ")
        }
        Ok(None) => "none".into(),
        Err(Stop::TooCostly) => "too costly".into(),
        Err(Stop::Error(error)) => error,
    }
}

#[test]
fn requests() {
    let all = || json!({"allocationMode": "All"});
    let same_numa = json!([{"matchAttribute": "d/numa"}]);
    let preferring = |first| json!({"name": "a", "firstAvailable": [wanting("x", first), wanting("y", json!({}))]});
    let cases = [
        ("taken devices are passed over", json!({"requests": [exactly("a", json!({"count": 2}))]}), "a=1 a=2"),
        ("too few", json!({"requests": [exactly("a", json!({"count": 4}))]}), "none"),
        (
            "an earlier request gives way",
            json!({"requests": [exactly("a", json!({})), exactly("b", json!({"selectors": numa("== 0")}))]}),
            "a=2 b=1",
        ),
        ("all, when one is taken", json!({"requests": [exactly("a", all())]}), "none"),
        (
            "all that match",
            json!({"requests": [exactly("a", json!({"allocationMode": "All", "selectors": numa("== 1")}))]}),
            "a=2 a=3",
        ),
        (
            "all of nothing",
            json!({"requests": [exactly("a", json!({"allocationMode": "All", "selectors": numa("== 9")}))]}),
            "none",
        ),
        (
            "admin access takes what others hold",
            json!({"requests": [exactly("a", json!({"allocationMode": "All", "adminAccess": true}))]}),
            "a=0 a=1 a=2 a=3",
        ),
        (
            "a constraint",
            json!({"requests": [exactly("a", json!({})), exactly("b", json!({}))], "constraints": same_numa}),
            "a=2 b=3",
        ),
        (
            "a constraint on an absent attribute",
            json!({"requests": [exactly("a", json!({}))], "constraints": [{"matchAttribute": "e/numa"}]}),
            "none",
        ),
        (
            "all, against a constraint",
            json!({
                "requests": [exactly("a", json!({"allocationMode": "All", "adminAccess": true}))],
                "constraints": same_numa,
            }),
            "claim ns/claim, request a: cannot add device d/p/2 because a claim constraint would not be satisfied",
        ),
        ("the first alternative", json!({"requests": [preferring(json!({"count": 2}))]}), "a/x=1 a/x=2"),
        ("the second alternative", json!({"requests": [preferring(all())]}), "a/y=1"),
        ("an alternative past the limit", json!({"requests": [preferring(json!({"count": 33}))]}), "a/y=1"),
        (
            "a claim past the limit",
            json!({"requests": [exactly("a", json!({"count": 30})), exactly("b", json!({"count": 3}))]}),
            "claim ns/claim: number of requested devices 33 exceeds the claim limit of 32",
        ),
        (
            "a selector that would fail on a later device",
            json!({"requests": [exactly("a", json!({"selectors": numa("== 0 || 1 / 0 == 1")}))]}),
            "a=1",
        ),
        (
            "a selector that fails",
            json!({"requests": [exactly("a", json!({"count": 2, "selectors": numa("== 0 || 1 / 0 == 1")}))]}),
            "claim ns/claim: selector #0: CEL runtime error: division by zero",
        ),
    ];
    for (name, claim, expected) in cases {
        let offer = offer(&[slice(devices([0, 0, 1, 1]), json!({}))], &[0]);
        assert_eq!(outcome(&demand(&[claim]), &offer), expected, "{name}");
    }
}

#[test]
fn pools() {
    let part = |name: &str, generation: i64, count: i64| {
        slice(
            [json!({"name": name})],
            json!({"pool": {"name": "p", "generation": generation, "resourceSliceCount": count}}),
        )
    };
    let flawed =
        |state| format!("claim ns/claim, request a: asks for all devices, but resource pool d/p is currently {state}");
    let cases = [
        ("the newest generation", [part("old", 1, 1), part("new", 2, 1)], "a=new", "a=new".into()),
        ("two slices", [part("x", 1, 2), part("y", 1, 2)], "a=x", "a=x a=y".into()),
        ("incomplete", [part("x", 1, 3), part("y", 1, 3)], "a=x", flawed("being updated")),
        (
            "invalid",
            [part("x", 1, 2), part("x", 1, 2)],
            "pool p is invalid: duplicate device name x",
            flawed("invalid"),
        ),
    ];
    for (name, slices, one, all) in cases {
        let run = |fields| outcome(&demand(&[json!({"requests": [exactly("a", fields)]})]), &offer(&slices, &[]));
        assert_eq!((run(json!({})), run(json!({"allocationMode": "All"}))), (one.into(), all), "{name}");
    }
}

#[test]
fn an_allocation_carries_configuration_and_reach() {
    let zone = json!({"key": "zone", "operator": "In", "values": ["a"]});
    let fabric = json!({"key": "fabric", "operator": "Exists"});
    let shared = |pool: &str, expressions: Value| {
        let pool = json!({"name": pool, "resourceSliceCount": 1});
        let selector = json!({"nodeSelectorTerms": [{"matchExpressions": expressions}]});
        slice(devices([0]), json!({"nodeName": "", "pool": pool, "nodeSelector": selector}))
    };
    let opaque = |of: &str| json!({"driver": "d", "parameters": {"of": of}});
    let demand = demand(&[json!({
        "requests": [{"name": "a", "firstAvailable": [wanting("x", json!({"count": 3})), wanting("y", json!({"count": 2}))]}],
        "config": [
            {"requests": ["a/x"], "opaque": opaque("x")},
            {"requests": ["a/y"], "opaque": opaque("y")},
            {"requests": ["a"], "opaque": opaque("a")},
        ],
    })]);
    let allocate = |slices: &[Value]| {
        let offer = offer(slices, &[]);
        describe(&demand, 0, &offer, Search::new(&demand, timeless()).run(&offer).unwrap().unwrap())
    };
    let result = |pool| json!({"request": "a/y", "driver": "d", "pool": pool, "device": "0"});
    let config = json!([
        {"source": "FromClass", "requests": ["a/y"], "opaque": opaque("class")},
        {"source": "FromClaim", "requests": ["a/y"], "opaque": opaque("y")},
        {"source": "FromClaim", "requests": ["a"], "opaque": opaque("a")},
    ]);
    assert_eq!(
        allocate(&[shared("q", json!([zone])), shared("r", json!([fabric, zone]))]),
        json!({
            "devices": {"results": [result("q"), result("r")], "config": config},
            "nodeSelector": {"nodeSelectorTerms": [{"matchExpressions": [zone, fabric]}]},
        })
    );
    assert_eq!(
        allocate(&[shared("a", json!([zone])), slice(devices([0]), json!({}))])["nodeSelector"],
        json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n"]}]}]})
    );
    let everywhere = slice(devices([0, 0]), json!({"nodeName": "", "allNodes": true}));
    assert_eq!(allocate(&[everywhere]).get("nodeSelector"), None);
}

/// More requests than devices, all of which a constraint tells apart.
fn pigeonholes() -> Demand {
    let claim = json!({"requests": [exactly("a", json!({}))], "constraints": [{"matchAttribute": "d/numa"}]});
    demand(&vec![claim; 17])
}

#[test]
fn interchangeable_devices_are_not_permuted() {
    let claim = |count: u64| json!({"requests": [exactly("a", json!({"count": count}))]});
    let offer = |numas: Vec<usize>| offer(&[slice(devices(numas), json!({}))], &[]);
    assert_eq!(outcome(&demand(&[claim(32), claim(32), claim(1)]), &offer(vec![0; 64])), "none");
    assert_eq!(outcome(&pigeonholes(), &offer(vec![0; 16])), "none");
    assert_eq!(outcome(&pigeonholes(), &offer((0..16).collect())), "too costly");
}

#[test]
fn hard_nodes_leave_an_easy_one_its_turn() {
    let demand = pigeonholes();
    let easy = offer(&[slice(devices(0..17), json!({}))], &[]);
    let mut search = Search::new(&demand, timeless());
    let allowances = (0..20).map(|_| {
        search.budget.begin_node();
        let allowed = search.budget.left();
        search.budget.spend(u64::MAX).unwrap_err();
        allowed
    });
    assert_eq!(allowances.sum::<u64>(), 20_000_000 + 20 * 50_000);
    assert_eq!(search.run(&easy).unwrap().map(<[_]>::len), Some(17));
}

#[test]
fn the_timeout_ends_a_search_with_steps_to_spare() {
    thread_local!(static SECONDS: Cell<u64> = const { Cell::new(0) });
    let clock = || Duration::from_secs(SECONDS.replace(SECONDS.get() + 1));
    let (demand, offer) = (pigeonholes(), offer(&[slice(devices(0..16), json!({}))], &[]));
    let mut search = Search::new(&demand, Budget::new(Duration::from_secs(3), clock));
    assert_eq!(search.run(&offer), Err(Stop::TooCostly));
    assert_eq!(SECONDS.get(), 5);
    assert!(search.budget.left() > 0);
}

/// A request that is a claim of its own.
#[derive(Clone, Debug)]
struct Wish {
    count: usize,
    least_numa: usize,
    same_numa: bool,
    admin: bool,
}

/// Tries every ordering of every choice. `chosen` has the wish and the device of each pick.
fn brute_force(wishes: &[Wish], devices: &[(usize, bool)], chosen: &mut Vec<(usize, usize)>) -> bool {
    let mut slots = wishes.iter().enumerate().flat_map(|(index, wish)| vec![(index, wish); wish.count]);
    let Some((index, wish)) = slots.nth(chosen.len()) else { return true };
    for (device, &(numa, taken)) in devices.iter().enumerate() {
        let clashes = |&(other, held): &(usize, usize)| {
            (held == device && (other == index || !wish.admin))
                || (other == index && wish.same_numa && devices[held].0 != numa)
        };
        if numa >= wish.least_numa && (wish.admin || !taken) && !chosen.iter().any(clashes) {
            chosen.push((index, device));
            if brute_force(wishes, devices, chosen) {
                return true;
            }
            chosen.pop();
        }
    }
    false
}

fn wish() -> impl Strategy<Value = Wish> {
    (1..3_usize, 0..3_usize, any::<bool>(), prop::bool::weighted(0.2))
        .prop_map(|(count, least_numa, same_numa, admin)| Wish { count, least_numa, same_numa, admin })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn shortcuts_find_what_brute_force_finds_first(
        wishes in prop::collection::vec(wish(), 1..4),
        listed in prop::collection::vec((0..3_usize, prop::bool::weighted(0.15)), 0..8),
    ) {
        let claim = |(index, wish): (usize, &Wish)| {
            let selectors = numa(&format!(">= {}", wish.least_numa));
            let fields = json!({"count": wish.count, "selectors": selectors, "adminAccess": wish.admin});
            let constraints = Vec::from_iter(wish.same_numa.then(|| json!({"matchAttribute": "d/numa"})));
            json!({"requests": [exactly(&index.to_string(), fields)], "constraints": constraints})
        };
        let demand = demand(&wishes.iter().enumerate().map(claim).collect::<Vec<_>>());
        let taken: Vec<_> = (0..listed.len()).filter(|&index| listed[index].1).collect();
        let offer = offer(&[slice(devices(listed.iter().map(|device| device.0)), json!({}))], &taken);

        let mut chosen = Vec::new();
        let found = brute_force(&wishes, &listed, &mut chosen);
        let picks: Vec<_> = chosen.iter().map(|(wish, device)| format!("{wish}={device}")).collect();
        prop_assert_eq!(outcome(&demand, &offer), if found { picks.join(" ") } else { "none".into() });
    }
}
