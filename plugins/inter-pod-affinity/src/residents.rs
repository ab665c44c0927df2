//! The terms of the pods that hold room on nodes, found by the pods that they select.

use std::rc::Rc;

use wasched_sdk::Index;
use wasched_sdk::census::{DomainCounts, Identity, SelectorMap, Tally};
use wasched_sdk::prelude::*;

use crate::InterPodAffinity;
use crate::term::{AFFINITY, ANTI_AFFINITY, Force, Term, TermReader, Terms};

#[derive(Default)]
pub(crate) struct Residents {
    reader: TermReader,
    terms: SelectorMap<Vec<Holders>>,
    /// For each topology key, how many distinct required anti-affinity terms have it.
    forbidding: Map<String, usize>,
}

/// The pods that have one term.
struct Holders {
    term: Rc<Term>,
    tally: Tally,
}

impl Residents {
    /// The topology keys of required anti-affinity terms.
    pub(crate) fn forbidding_keys(&self) -> impl Iterator<Item = &String> {
        self.forbidding.keys()
    }

    fn count(&mut self, terms: &Terms, node: Node, pods: i32) {
        for term in terms.iter() {
            let alike = self.terms.get_or_insert_with(&term.selection.pods, Vec::new);
            let index = alike.iter().position(|holders| holders.term == *term).unwrap_or_else(|| {
                if term.force == Force::Forbids {
                    *self.forbidding.entry(term.key.clone()).or_default() += 1;
                }
                alike.push(Holders { term: Rc::clone(term), tally: Tally::default() });
                alike.len() - 1
            });
            alike[index].tally.add(node, pods);
            if alike[index].tally.total() == 0 {
                alike.swap_remove(index);
                if let (Force::Forbids, Some(terms)) = (term.force, self.forbidding.get_mut(&term.key)) {
                    *terms -= 1;
                    self.forbidding.retain(|_, terms| *terms > 0);
                }
            }
            if alike.is_empty() {
                self.terms.remove(&term.selection.pods);
            }
        }
    }
}

impl Index for Residents {
    type Entry = Terms;

    const READS: &[&str] = &["/metadata/namespace", AFFINITY, ANTI_AFFINITY];

    fn insert(&mut self, pod: Pod, node: Node) -> Option<Terms> {
        let complain = |status: &Status| host::warning(format_args!("ignoring the terms of {}: {status}", pod.key()));
        let terms = self.reader.of(pod).inspect_err(complain).ok().filter(|terms| terms.iter().next().is_some())?;
        self.count(&terms, node, 1);
        Some(terms)
    }

    fn insert_like(&mut self, _pod: Pod, node: Node, terms: &Terms) -> Option<Terms> {
        self.count(terms, node, 1);
        Some(terms.clone())
    }

    fn remove(&mut self, _pod: Pod, node: Node, terms: Terms) {
        self.count(&terms, node, -1);
    }
}

impl InterPodAffinity {
    /// Those terms of running pods that select this pod and have a wanted force, each with where its holders are. A term
    /// whose holders are in no domain is left out.
    pub(crate) fn terms_about(&mut self, pod: Pod, wanted: impl Fn(Force) -> bool) -> Vec<(Rc<Term>, DomainCounts)> {
        let mut found = Vec::new();
        let residents = self.residents.sync();
        if residents.terms.is_empty() {
            return found;
        }
        let pod = Identity::of(pod);
        residents.terms.for_each_matching(&pod, |alike| {
            for Holders { term, tally } in alike {
                if wanted(term.force) && self.namespaces.admit(term, pod.namespace()) {
                    found.push((Rc::clone(term), tally.by(&self.topologies.of_label(&term.key))));
                }
            }
        });
        found.retain(|(_, holders)| holders.total() > 0);
        found
    }
}
