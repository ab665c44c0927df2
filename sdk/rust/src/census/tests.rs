//! The index against a plain recount.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use wasched_model::{LabelSelector, Labels, Operator, Requirement};

use super::population::Population;
use super::*;
use crate::Node;

/// Ids on both sides of the edges of blocks.
const NODES: [u32; 8] = [0, 1, 2, 62, 63, 64, 65, 200];

fn text(choices: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(choices).prop_map(String::from)
}

fn namespace() -> impl Strategy<Value = String> {
    text(&["a", "ab", "b"])
}

fn labels(most: usize) -> impl Strategy<Value = Labels> {
    btree_map(text(&["a", "ab", "b"]), text(&["", "a", "b"]), 0..=most)
}

#[derive(Clone, Debug)]
struct PlainPod {
    namespace: String,
    labels: Labels,
    terminating: bool,
    node: u32,
}

fn pod() -> impl Strategy<Value = PlainPod> {
    (namespace(), labels(3), prop::bool::weighted(0.2), select(&NODES[..]))
        .prop_map(|(namespace, labels, terminating, node)| PlainPod { namespace, labels, terminating, node })
}

#[derive(Clone, Debug)]
struct PlainSelector {
    namespaces: Vec<Vec<String>>,
    labels: LabelSelector,
    live: bool,
}

impl PlainSelector {
    fn selects(&self, pod: &PlainPod) -> bool {
        self.namespaces.iter().all(|listed| listed.contains(&pod.namespace))
            && self.labels.matches(&pod.labels)
            && !(self.live && pod.terminating)
    }

    fn build(&self) -> PodSelector {
        let selector =
            self.namespaces.iter().fold(PodSelector::all().labelled(&self.labels), PodSelector::in_namespaces);
        if self.live { selector.not_terminating() } else { selector }
    }
}

fn selector() -> impl Strategy<Value = PlainSelector> {
    let operator = select(&[Operator::In, Operator::NotIn, Operator::Exists, Operator::DoesNotExist][..]);
    let requirement = (text(&["a", "ab", "b", "c"]), operator, vec(text(&["", "a", "b"]), 1..4))
        .prop_map(|(key, operator, values)| Requirement { key, operator, values });
    (vec(vec(namespace(), 0..4), 0..3), labels(1), vec(requirement, 0..4), any::<bool>()).prop_map(
        |(namespaces, match_labels, match_expressions, live)| PlainSelector {
            namespaces,
            labels: LabelSelector { match_labels, match_expressions },
            live,
        },
    )
}

/// For each node that is in a domain: which, and whether the node is included.
type PlainTopology = BTreeMap<u32, (u8, bool)>;

fn topology() -> impl Strategy<Value = PlainTopology> {
    vec(option::weighted(0.85, (0..4_u8, prop::bool::weighted(0.8))), NODES.len())
        .prop_map(|places| NODES.into_iter().zip(places).filter_map(|(node, place)| Some((node, place?))).collect())
}

fn build(plain: PlainTopology) -> (Rc<Topology>, PlainTopology) {
    let values = plain.iter().map(|(&node, &(domain, _))| (Node(node), domain));
    (Rc::new(Topology::new(values, |node| plain[&node.0].1)), plain)
}

#[derive(Clone, Debug)]
enum Step {
    Arrive(PlainPod),
    Leave(Index),
    Relabel(Index, PlainTopology),
    Ask(Index, Index),
    /// Enough questions about other selectors to bring on a sweep.
    Flood,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        16 => pod().prop_map(Step::Arrive),
        6 => any::<Index>().prop_map(Step::Leave),
        2 => (any::<Index>(), topology()).prop_map(|(which, topology)| Step::Relabel(which, topology)),
        12 => any::<(Index, Index)>().prop_map(|(selector, topology)| Step::Ask(selector, topology)),
        1 => Just(Step::Flood),
    ]
}

fn flood(population: &mut Population, selectors: usize) {
    for number in 0..selectors {
        population.tally(&PodSelector::all().in_namespaces([number.to_string()]));
    }
}

fn check(tally: &Tally, selected: &[&PlainPod], (topology, plain): &(Rc<Topology>, PlainTopology)) {
    let pods_in = |domain| selected.iter().filter(|pod| plain.get(&pod.node) == Some(&(domain, true))).count() as u32;
    let domains: BTreeSet<_> = plain.values().filter(|place| place.1).map(|place| place.0).collect();
    let counts = tally.by(topology);
    assert_eq!(tally.total() as usize, selected.len());
    assert_eq!(topology.len(), domains.len());
    assert_eq!(counts.total(), domains.iter().copied().map(pods_in).sum::<u32>());
    for node in NODES {
        let own = plain.get(&node).map(|place| place.0);
        assert_eq!(tally.on(Node(node)) as usize, selected.iter().filter(|pod| pod.node == node).count());
        assert_eq!(counts.around(Node(node)), own.map(pods_in));
        assert_eq!(counts.map_around([Node(node)].into_iter(), |pods| pods), [own.map(pods_in)]);
        let elsewhere = domains.iter().copied().filter(|&domain| Some(domain) != own).map(pods_in).min();
        assert_eq!(counts.least(topology.domain(Node(node)).as_slice()), elsewhere);
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn counts_equal_a_recount(selectors in vec(selector(), 1..6), topologies in vec(topology(), 2), steps in vec(step(), 0..120)) {
        let mut population = Population::with_capacity(4096);
        let mut topologies: Vec<_> = topologies.into_iter().map(build).collect();
        let mut pods = Vec::new();
        for step in steps {
            match step {
                Step::Arrive(pod) => {
                    let identity = Identity::new(&pod.namespace, &pod.labels, pod.terminating);
                    pods.push((population.arrive(identity, Node(pod.node)), pod));
                }
                Step::Leave(_) if pods.is_empty() => {}
                Step::Leave(which) => {
                    let (group, pod) = pods.swap_remove(which.index(pods.len()));
                    population.leave(group, Node(pod.node));
                }
                Step::Relabel(which, topology) => *which.get_mut(&mut topologies) = build(topology),
                Step::Ask(selector, topology) => {
                    let selector = selector.get(&selectors);
                    let selected: Vec<_> = pods.iter().map(|(_, pod)| pod).filter(|pod| selector.selects(pod)).collect();
                    check(population.tally(&selector.build()), &selected, topology.get(&topologies));
                }
                Step::Flood => flood(&mut population, 70),
            }
        }
    }

    #[test]
    fn selectors_and_their_parts_select_what_a_plain_one_does(selectors in vec(selector(), 1..3), pods in vec(pod(), 20)) {
        let built = PodSelector::all_of(&selectors.iter().map(PlainSelector::build).collect::<Vec<_>>());
        let parts = built.parts();
        prop_assert_eq!(parts.len(), built.part_count());
        for pod in pods {
            let identity = Identity::new(&pod.namespace, &pod.labels, pod.terminating);
            let expected = selectors.iter().all(|selector| selector.selects(&pod));
            prop_assert_eq!(built.matches(&identity), expected);
            let sum: i64 = parts.iter().filter(|part| part.selector.matches(&identity)).map(|part| part.sign).sum();
            prop_assert_eq!(sum, i64::from(expected));
            let labels = &selectors[0].labels;
            prop_assert_eq!(LabelMatcher::new(labels).matches(&pod.labels), labels.matches(&pod.labels));
        }
    }

    #[test]
    fn a_selector_map_finds_each_match_once(selectors in vec((selector(), any::<bool>()), 0..30), pod in pod()) {
        let (mut map, mut expected) = (SelectorMap::default(), BTreeSet::new());
        for (number, (selector, removed)) in selectors.iter().enumerate() {
            let number = *map.get_or_insert_with(&selector.build(), || number);
            if *removed {
                prop_assert_eq!(map.remove(&selector.build()), Some(number));
                expected.remove(&number);
            } else if selector.selects(&pod) {
                expected.insert(number);
            }
        }
        let mut found = Vec::new();
        map.for_each_matching(&Identity::new(&pod.namespace, &pod.labels, pod.terminating), |number| found.push(*number));
        found.sort_unstable();
        prop_assert_eq!(found, Vec::from_iter(expected));
    }
}

#[test]
fn selectors_that_fall_out_of_use_are_forgotten() {
    let mut population = Population::with_capacity(4096);
    flood(&mut population, 2000);
    assert!(population.selectors() < 100, "{} are kept", population.selectors());
}

fn tenant(number: usize) -> Identity {
    Identity::new("a", &[("tenant".into(), number.to_string())].into(), false)
}

fn requiring(key: &str, operator: Operator, values: Vec<String>) -> PodSelector {
    let match_expressions = vec![Requirement { key: key.into(), operator, values }];
    PodSelector::all().labelled(&LabelSelector { match_labels: Labels::new(), match_expressions })
}

#[test]
fn a_tally_that_nobody_asks_for_is_not_kept_up_for_ever() {
    let mut population = Population::default();
    population.tally(&PodSelector::all());
    for number in 0..1000 {
        population.arrive(tenant(number), Node(0));
    }
    assert_eq!(population.selectors(), 0);
    assert_eq!(population.tally(&PodSelector::all()).total(), 1000);
}

#[test]
fn of_many_exclusions_a_pod_meets_only_its_own() {
    let mut map = SelectorMap::default();
    for number in 0..1000 {
        let other_tenants = requiring("tenant", Operator::NotIn, vec![number.to_string()]);
        let unmarked = requiring(&format!("mark-{number}"), Operator::DoesNotExist, Vec::new());
        for part in other_tenants.parts().into_iter().chain(unmarked.parts()) {
            map.get_or_insert_with(&part.selector, || ());
        }
    }
    let mut tried = 0;
    map.for_each_candidate(&tenant(7), |_, ()| tried += 1);
    assert_eq!(tried, 2);
}

#[test]
fn long_lists_are_packed_and_searched() {
    let even = (0..30_000).map(|number| (number % 10_000 * 2).to_string());
    let selector = requiring("tenant", Operator::In, even.collect());
    assert!(selector.size() < 14 * 10_000, "{} bytes", selector.size());
    assert!((0..21_000).all(|number| selector.matches(&tenant(number)) == (number < 20_000 && number % 2 == 0)));

    let labels: Labels = (0..100).map(|number| (format!("k{number}"), number.to_string())).collect();
    let pod = Identity::new("a", &labels, false);
    assert!(labels.iter().all(|(key, value)| pod.label(key) == Some(value)));
    assert_eq!(pod.label("k100"), None);
}
