//! Which pods a term selects. That can depend on the labels of namespaces.

use std::borrow::Cow;
use std::rc::Rc;

use wasched_sdk::census::{Identity, PodSelector};
use wasched_sdk::model::{LabelSelector, Labels};
use wasched_sdk::objects::Mirror;
use wasched_sdk::prelude::*;

use crate::term::{DeclaredTerm, Term};

/// How many names of namespaces are remembered, over all selectors, before starting over.
const MAX_REMEMBERED: usize = 1 << 17;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Selection {
    /// The selected pods, before any namespace selector has had its say.
    pub(crate) pods: PodSelector,
    labels: Option<LabelSelector>,
    scope: NamespaceScope,
}

#[derive(Debug, PartialEq, Eq)]
enum NamespaceScope {
    All,
    Listed(Vec<String>),
    /// Those that are listed, and those that are selected.
    Selected(Vec<String>, LabelSelector),
}

impl Selection {
    /// A term that neither lists nor selects namespaces means that of its own pod.
    pub(crate) fn new(term: &DeclaredTerm, own_namespace: &str) -> Self {
        let scope = match &term.namespace_selector {
            Some(selector) if selector.is_empty() => NamespaceScope::All,
            Some(selector) => NamespaceScope::Selected(term.namespaces.clone(), selector.clone()),
            None if term.namespaces.is_empty() => NamespaceScope::Listed(vec![own_namespace.into()]),
            None => NamespaceScope::Listed(term.namespaces.clone()),
        };
        let mut selection = Self { pods: PodSelector::all(), labels: term.label_selector.clone(), scope };
        selection.pods = selection.narrow(PodSelector::all());
        selection
    }

    /// The namespaces that are listed and selected, if that narrows a term of the pod being scheduled. For such a term
    /// upstream also tries the selector on no labels at all, so one that only excludes selects every namespace.
    fn own_scope(&self) -> Option<(&[String], &LabelSelector)> {
        match &self.scope {
            NamespaceScope::Selected(listed, selector) if !selector.matches(&Labels::new()) => Some((listed, selector)),
            _ => None,
        }
    }

    /// By all but a namespace selector.
    fn narrow(&self, pods: PodSelector) -> PodSelector {
        match (&self.labels, &self.scope) {
            (None, _) => PodSelector::none(),
            (Some(labels), NamespaceScope::Listed(names)) => pods.labelled(labels).in_namespaces(names),
            (Some(labels), _) => pods.labelled(labels),
        }
    }
}

#[derive(Deserialize)]
struct Namespace {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    labels: Labels,
}

/// Follows the cluster's namespaces, but only for terms that select them by label.
pub(crate) struct Namespaces {
    mirror: Mirror<Namespace>,
    selected: Map<LabelSelector, Vec<String>>,
    remembered: usize,
}

impl Default for Namespaces {
    fn default() -> Self {
        Self { mirror: Mirror::new("namespaces"), selected: Map::default(), remembered: 0 }
    }
}

impl Namespaces {
    /// Whether a term of the pod being scheduled selects a pod.
    pub(crate) fn selects(&mut self, own: &Term, pod: &Identity) -> bool {
        own.selection.pods.matches(pod) && (own.selection.own_scope().is_none() || self.admit(own, pod.namespace()))
    }

    /// Whether a term of another pod selects the pod being scheduled.
    pub(crate) fn targets(&mut self, term: &Term, pod: &Identity) -> bool {
        term.selection.pods.matches(pod) && self.admit(term, pod.namespace())
    }

    /// Whether a namespace passes the term's namespace selector, if it has one.
    pub(crate) fn admit(&mut self, term: &Term, namespace: &str) -> bool {
        let NamespaceScope::Selected(listed, selector) = &term.selection.scope else { return true };
        self.sync();
        listed.iter().any(|name| name == namespace)
            || self.mirror.get(namespace).is_some_and(|namespace| selector.matches(&namespace.metadata.labels))
    }

    /// The pods that all of these terms of the pod being scheduled select, as namespaces are labelled now.
    pub(crate) fn resolve<'a>(&mut self, terms: impl IntoIterator<Item = &'a Rc<Term>>) -> Cow<'a, PodSelector> {
        let mut resolved: Option<Cow<'a, PodSelector>> = None;
        for Term { selection, .. } in terms.into_iter().map(Rc::as_ref) {
            let pods =
                resolved.map_or(Cow::Borrowed(&selection.pods), |pods| Cow::Owned(selection.narrow(pods.into_owned())));
            resolved = Some(match selection.own_scope() {
                Some((listed, selector)) => {
                    Cow::Owned(pods.into_owned().in_namespaces(listed.iter().chain(self.selected_by(selector))))
                }
                None => pods,
            });
        }
        resolved.unwrap_or_else(|| Cow::Owned(PodSelector::none()))
    }

    fn selected_by(&mut self, selector: &LabelSelector) -> &[String] {
        self.sync();
        self.selected.entry(selector.clone()).or_insert_with(|| {
            let selected = self.mirror.iter().filter(|(_, namespace)| selector.matches(&namespace.metadata.labels));
            let names: Vec<_> = selected.map(|(name, _)| name.to_owned()).collect();
            self.remembered += 16 + names.len();
            names
        })
    }

    fn sync(&mut self) {
        let mut stale = self.remembered > MAX_REMEMBERED;
        self.mirror.sync_with(|_, _, _| stale = true);
        if stale {
            self.selected.clear();
            self.remembered = 0;
        }
    }
}
