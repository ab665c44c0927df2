//! Reads pods' affinity and anti-affinity terms.

use std::cell::RefCell;
use std::rc::Rc;

use wasched_sdk::model::LabelSelector;
use wasched_sdk::prelude::*;

use crate::selection::Selection;

pub(crate) const AFFINITY: &str = "/spec/affinity/podAffinity";
pub(crate) const ANTI_AFFINITY: &str = "/spec/affinity/podAntiAffinity";

/// What a term does to the domains that hold a pod which it selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Force {
    Requires,
    Forbids,
    /// With a weight, which is negative for anti-affinity.
    Prefers(i64),
}

/// A term of a pod in a known namespace.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub(crate) force: Force,
    pub(crate) key: String,
    pub(crate) selection: Selection,
}

/// One pod's terms. Pods of one template share them.
#[derive(Clone, Default)]
pub(crate) struct Terms([Option<Rc<Bound>>; 2]);

impl Terms {
    /// The anti-affinity terms of the pod that a change has deleted.
    pub(crate) fn of_departed(change: &Change, namespace: &str) -> Result<Self> {
        let declared: Option<Declared> = change.before(ANTI_AFFINITY)?;
        Ok(Self([None, declared.map(|declared| declared.bind(Side::AntiAffinity, namespace.into()))]))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Rc<Term>> + Clone {
        self.0.iter().flatten().flat_map(|bound| &bound.terms)
    }

    pub(crate) fn with(&self, force: Force) -> impl Iterator<Item = &Rc<Term>> + Clone {
        self.iter().filter(move |term| term.force == force)
    }
}

#[derive(Clone, Copy)]
enum Side {
    Affinity,
    AntiAffinity,
}

/// The terms of one side, for pods of one namespace.
struct Bound {
    terms: Vec<Rc<Term>>,
}

/// A `podAffinity` or a `podAntiAffinity`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Vec<DeclaredTerm>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    preferred: Vec<WeightedTerm>,
    /// By namespace.
    #[serde(skip)]
    bound: RefCell<Map<String, Rc<Bound>>>,
}

/// In how many namespaces one declaration's terms are remembered.
const MAX_NAMESPACES: usize = 64;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WeightedTerm {
    weight: i32,
    pod_affinity_term: DeclaredTerm,
}

/// The API server has already merged `matchLabelKeys` and `mismatchLabelKeys` into the selector.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct DeclaredTerm {
    topology_key: String,
    pub(crate) label_selector: Option<LabelSelector>,
    pub(crate) namespaces: Vec<String>,
    pub(crate) namespace_selector: Option<LabelSelector>,
}

impl Declared {
    fn bind(&self, side: Side, namespace: String) -> Rc<Bound> {
        let mut bound = self.bound.borrow_mut();
        if bound.len() > MAX_NAMESPACES {
            bound.clear();
        }
        let bound = bound.entry(namespace).or_insert_with_key(|namespace| {
            let (force, sign) = match side {
                Side::Affinity => (Force::Requires, 1),
                Side::AntiAffinity => (Force::Forbids, -1),
            };
            let required = self.required.iter().map(|term| (force, term));
            let preferred =
                self.preferred.iter().map(|it| (Force::Prefers(sign * i64::from(it.weight)), &it.pod_affinity_term));
            let terms = required.chain(preferred).map(|(force, term)| {
                Rc::new(Term { force, key: term.topology_key.clone(), selection: Selection::new(term, namespace) })
            });
            Rc::new(Bound { terms: terms.collect() })
        });
        Rc::clone(bound)
    }
}

/// Decodes each distinct declaration once.
#[derive(Default)]
pub(crate) struct TermReader {
    affinities: Memo<Declared>,
    anti_affinities: Memo<Declared>,
}

impl TermReader {
    pub(crate) fn of(&mut self, pod: Pod) -> Result<Terms> {
        let affinity = self.affinities.field(pod, AFFINITY)?;
        let anti_affinity = self.anti_affinities.field(pod, ANTI_AFFINITY)?;
        Ok(Terms([
            affinity.map(|declared| declared.bind(Side::Affinity, pod.namespace())),
            anti_affinity.map(|declared| declared.bind(Side::AntiAffinity, pod.namespace())),
        ]))
    }
}
