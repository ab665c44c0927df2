//! `DoNotSchedule`: no domain may get too far ahead of the emptiest.

use wasched_sdk::census::{Domain, DomainCounts};
use wasched_sdk::prelude::*;

use crate::PodTopologySpread;
use crate::constraint::{Applied, Strength};

const SKEWED: &str = "node(s) didn't match pod topology spread constraints";
const UNLABELLED: &str = "node(s) didn't match pod topology spread constraints (missing required label)";

const LIMITS: Key<Vec<Limit>> = Key::new("limits");

/// How many peers a what-if has added to a node, for each limit in turn.
const IMAGINED: Key<Vec<Map<Node, i64>>> = Key::new("imagined");

/// What one limit makes of one node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    HasRoom,
    Skewed,
    Unlabelled,
}

struct Limit {
    applied: Applied,
    counts: DomainCounts,
    /// By how many pods a domain may be ahead before this one joins it.
    lead: i64,
}

impl Limit {
    /// `imagined` has the true counts of some domains.
    fn most_allowed(&self, imagined: &[(Domain, i64)]) -> i64 {
        // With too few domains, the missing ones count as empty.
        if (self.counts.topology().len() as i64) < self.applied.constraint.min_domains.unwrap_or(1).into() {
            return self.lead;
        }
        let altered: Vec<_> = imagined.iter().map(|&(domain, _)| domain).collect();
        let least = imagined.iter().map(|&(_, pods)| pods).chain(self.counts.least(&altered).map(i64::from)).min();
        least.unwrap_or(i32::MAX.into()) + self.lead
    }

    /// The counts of the domains in which pods are imagined on or off nodes.
    fn imagine(&self, changes: impl Iterator<Item = (Node, i64)>) -> Vec<(Domain, i64)> {
        let mut imagined: Vec<(Domain, i64)> = Vec::new();
        for (node, change) in changes {
            let Some(domain) = self.counts.topology().counted_in(node) else { continue };
            match imagined.iter_mut().find(|(altered, _)| *altered == domain) {
                Some((_, pods)) => *pods += change,
                None => imagined.push((domain, i64::from(self.counts.get(domain)) + change)),
            }
        }
        imagined
    }
}

impl PodTopologySpread {
    fn limits(&mut self, pod: Pod) -> Result<Vec<Limit>> {
        let Some(spreading) = self.spreading(pod, Strength::DoNotSchedule)? else { return Ok(Vec::new()) };
        let topologies = self.layouts.of(pod, &spreading, |_| false)?;
        let limits = spreading.constraints.into_iter().zip(topologies).map(|(applied, topology)| Limit {
            counts: self.census.tally(&applied.counted()).by(&topology),
            lead: i64::from(applied.constraint.max_skew) - i64::from(applied.peers.matches(&spreading.identity)),
            applied,
        });
        Ok(limits.collect())
    }

    /// As upstream does, this counts a terminating pod off although it was never counted on.
    fn imagine(&mut self, cycle: &mut Cycle, pod: Pod, other: Pod, node: Node, change: i64) -> Result<()> {
        let other = self.identities.of(other);
        let limits = cycle.recall(LIMITS, || self.limits(pod))?;
        let counts_it = |limit: &Limit| limit.applied.peers.matches(&other);
        if !limits.iter().any(counts_it) {
            return Ok(());
        }
        cycle.update(IMAGINED, |imagined| {
            imagined.resize_with(limits.len(), Map::default);
            for (_, nodes) in limits.iter().zip(imagined).filter(|(limit, _)| counts_it(limit)) {
                *nodes.entry(node).or_default() += change;
            }
        })
    }
}

impl PreFilter for PodTopologySpread {
    fn pre_filter(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<Scope> {
        let limits = self.limits(pod)?;
        if limits.is_empty() {
            // Whether a default applies depends on Services and controllers too.
            if self.defaults.constraints.iter().all(|it| it.when_unsatisfiable != Strength::DoNotSchedule) {
                reuse::allow(Basis::Pod, &["/spec/topologySpreadConstraints"]);
            }
            return Ok(Scope::Skip);
        }
        cycle.remember(LIMITS, limits);
        Ok(Scope::AllNodes)
    }
}

impl PreFilterExtensions for PodTopologySpread {
    fn add_pod(&mut self, cycle: &mut Cycle, pod: Pod, other: Pod, node: Node) -> Result<()> {
        self.imagine(cycle, pod, other, node, 1)
    }

    fn remove_pod(&mut self, cycle: &mut Cycle, pod: Pod, other: Pod, node: Node) -> Result<()> {
        self.imagine(cycle, pod, other, node, -1)
    }
}

impl Filter for PodTopologySpread {
    fn filter(&mut self, cycle: &mut Cycle, pod: Pod, nodes: &Nodes) -> Result<Verdicts> {
        let limits = cycle.recall(LIMITS, || self.limits(pod))?;
        let changes = cycle.get(IMAGINED)?;
        let mut verdicts = Verdicts::pass(nodes);
        for (index, limit) in limits.iter().enumerate() {
            let own = changes.as_ref().and_then(|changes| changes.get(index)).into_iter().flatten();
            let imagined = limit.imagine(own.map(|(&node, &pods)| (node, pods)));
            let most = limit.most_allowed(&imagined);
            let judge = |pods: Option<i64>| match pods {
                None => Fit::Unlabelled,
                Some(pods) if pods > most => Fit::Skewed,
                Some(_) => Fit::HasRoom,
            };
            let mut fits = limit.counts.map_around(nodes.iter(), |pods| judge(pods.map(i64::from)));
            let topology = limit.counts.topology();
            for (altered, pods) in imagined {
                let places = fits.iter_mut().zip(nodes.iter());
                for (fit, _) in places.filter(|&(_, node)| topology.domain(node) == Some(altered)) {
                    *fit = judge(Some(pods));
                }
            }
            let is_not = |bad: Fit| fits.iter().map(move |&fit| fit != bad);
            verdicts = verdicts
                .and_reject_unless(is_not(Fit::Unlabelled), || Status::unresolvable(UNLABELLED))
                .and_reject_unless(is_not(Fit::Skewed), || Status::unschedulable(SKEWED));
        }
        Ok(verdicts)
    }
}
