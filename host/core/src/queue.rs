//! Where each pending pod waits. This only keeps order; the scheduler asks plugins and tells it what they said.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::PodId;
use crate::pace::Pace;

/// How long a stuck pod waits for a helpful change before it is retried anyway.
const FLUSH_AFTER: Duration = Duration::from_secs(300);

/// A plugin whose change of mind could help a stuck pod. An empty name stands for any change at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rejector {
    pub plugin: Arc<str>,
    /// Whether it said `Pending`, which spares the pod its backoff.
    pub pending: bool,
}

pub(crate) type SortKey = SmallVec<[i64; 4]>;

/// A queue-sort key, then the order of arrival.
type Rank = (SortKey, u64, PodId);

/// A profile and one of its plugins.
pub(crate) type Owner = (Arc<str>, Arc<str>);

/// How many pods wait in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueLengths {
    /// For their turn.
    pub active: usize,
    /// For time to pass after a failure.
    pub backoff: usize,
    /// For the cluster to change.
    pub unschedulable: usize,
    /// For a pre-enqueue plugin.
    pub gated: usize,
}

#[derive(Debug)]
pub(crate) struct Queued {
    pub profile: Arc<str>,
    /// The date on which it was first seen or last failed.
    pub queued_at: Duration,
    pub first_active: Option<Duration>,
    pub attempts: u32,
    rejections: u32,
    /// Since the last rejection.
    errors: u32,
    backoff_until: Duration,
    pace: Pace,
    turn: u64,
    place: Place,
}

#[derive(Debug)]
enum Place {
    /// About to meet pre-enqueue and queue-sort, for this cause.
    Arriving(Arc<str>),
    Active(SortKey),
    Backoff(SortKey),
    Stuck(Stuck),
    InFlight,
}

#[derive(Debug)]
struct Stuck {
    rejectors: Vec<Rejector>,
    gated: bool,
    /// Whether its gate said "not yet", and is to be asked again at `until`.
    polls: bool,
    until: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct Queue {
    pods: HashMap<PodId, Queued>,
    /// By turn.
    arrivals: BTreeSet<(u64, PodId)>,
    active: BTreeSet<Rank>,
    /// After a rejection, and after an error.
    backoff: [BTreeSet<(Duration, Rank)>; 2],
    /// Those that wait for the flush, and those that poll.
    deadlines: [BTreeSet<(Duration, PodId)>; 2],
    by_rejector: BTreeMap<Owner, BTreeSet<PodId>>,
    gated: usize,
    turns: u64,
}

impl Queue {
    pub(crate) fn get(&self, id: PodId) -> Option<&Queued> {
        self.pods.get(&id)
    }

    pub(crate) fn lengths(&self) -> QueueLengths {
        QueueLengths {
            active: self.active.len() + self.arrivals.len(),
            backoff: self.backoff.iter().map(BTreeSet::len).sum(),
            unschedulable: self.deadlines.iter().map(BTreeSet::len).sum::<usize>() - self.gated,
            gated: self.gated,
        }
    }

    pub(crate) fn add(&mut self, id: PodId, profile: Arc<str>, date: Duration) {
        self.turns += 1;
        let queued = Queued {
            profile,
            queued_at: date,
            first_active: None,
            attempts: 0,
            rejections: 0,
            errors: 0,
            backoff_until: Duration::ZERO,
            pace: Pace::default(),
            turn: self.turns,
            place: Place::InFlight,
        };
        self.pods.insert(id, queued);
        self.put(id, Place::Arriving("UnschedulablePodAdd".into()));
    }

    pub(crate) fn remove(&mut self, id: PodId) -> Option<Queued> {
        self.put(id, Place::InFlight);
        self.pods.remove(&id)
    }

    /// Sends a pod that is not being tried back through pre-enqueue and queue-sort.
    pub(crate) fn retry(&mut self, id: PodId, cause: &Arc<str>, spare_backoff: bool) {
        if self.is_in_flight(id) {
            return;
        }
        self.put(id, Place::InFlight);
        if spare_backoff {
            self.pods.entry(id).and_modify(|queued| queued.backoff_until = Duration::ZERO);
        }
        self.put(id, Place::Arriving(Arc::clone(cause)));
    }

    /// Retries a stuck pod once its whole backoff has passed.
    pub(crate) fn retry_as_error(&mut self, id: PodId) {
        self.put(id, Place::Arriving("WriteFailure".into()));
        self.pods.entry(id).and_modify(|queued| queued.errors = queued.errors.max(1));
    }

    pub(crate) fn is_in_flight(&self, id: PodId) -> bool {
        self.pods.get(&id).is_some_and(|queued| matches!(queued.place, Place::InFlight))
    }

    /// The pods to pass to [`admit`](Self::admit) or [`gate`](Self::gate).
    pub(crate) fn arrivals(&self) -> Vec<PodId> {
        self.arrivals.iter().map(|&(_, id)| id).collect()
    }

    /// Returns the name of the queue that the pod entered, and why it did.
    pub(crate) fn admit(&mut self, id: PodId, key: SortKey, now: Duration) -> Option<(&'static str, Arc<str>)> {
        let queued = self.pods.get_mut(&id)?;
        let Place::Arriving(cause) = &queued.place else { return None };
        let cause = Arc::clone(cause);
        queued.first_active.get_or_insert(now);
        let (name, place) =
            if queued.backoff_until > now { ("backoff", Place::Backoff(key)) } else { ("active", Place::Active(key)) };
        self.put(id, place);
        Some((name, cause))
    }

    pub(crate) fn gate(&mut self, id: PodId, by: Rejector, ask_again_in: Option<Duration>, now: Duration) {
        let until = now + ask_again_in.unwrap_or(FLUSH_AFTER).min(FLUSH_AFTER);
        self.put(id, Place::Stuck(Stuck { rejectors: vec![by], gated: true, polls: ask_again_in.is_some(), until }));
        self.pods.entry(id).and_modify(|queued| queued.pace.count_wait(now));
    }

    /// Keeps a pod gated a little longer, in no plugin's name, if its gates have been asked too often. Returns whether
    /// it did.
    pub(crate) fn rest(&mut self, id: PodId, now: Duration) -> bool {
        let Some(until) = self.pods.get(&id).and_then(|queued| queued.pace.rest_until(now)) else { return false };
        let rejectors = vec![Rejector { plugin: "".into(), pending: false }];
        self.put(id, Place::Stuck(Stuck { rejectors, gated: true, polls: true, until }));
        true
    }

    /// The next pod to try. With nothing better to do, that is one whose backoff is not yet over, as upstream; but not
    /// one that backs off after an error, since that backoff protects whatever failed.
    pub(crate) fn pop(&mut self) -> Option<PodId> {
        let &(.., id) = self.active.first().or_else(|| self.backoff[0].first().map(|(_, rank)| rank))?;
        self.put(id, Place::InFlight);
        self.pods.entry(id).and_modify(|queued| queued.attempts = queued.attempts.saturating_add(1));
        Some(id)
    }

    /// Takes back a pod whose attempt failed. With no rejectors, that was an error. `backoff` gives the wait after so
    /// many failures.
    pub(crate) fn fail(
        &mut self,
        id: PodId,
        rejectors: Vec<Rejector>,
        date: Duration,
        now: Duration,
        backoff: impl Fn(u32) -> Duration,
    ) {
        let Some(queued) = self.pods.get_mut(&id) else { return };
        let (failures, place) = if rejectors.is_empty() {
            (&mut queued.errors, Place::Arriving("ScheduleAttemptFailure".into()))
        } else {
            queued.errors = 0;
            (
                &mut queued.rejections,
                Place::Stuck(Stuck { rejectors, gated: false, polls: false, until: now + FLUSH_AFTER }),
            )
        };
        *failures = failures.saturating_add(1);
        // Whole seconds, so that pods which failed together come back in the order of their keys.
        let until = now.saturating_add(backoff(*failures));
        queued.backoff_until = Duration::from_secs(until.as_secs().saturating_add((until.subsec_nanos() > 0).into()));
        self.turns += 1;
        (queued.queued_at, queued.turn) = (date, self.turns);
        self.put(id, place);
    }

    pub(crate) fn has_stuck(&self) -> bool {
        !self.by_rejector.is_empty()
    }

    /// The stuck pods, under each plugin that rejected them.
    pub(crate) fn stuck(&self) -> &BTreeMap<Owner, BTreeSet<PodId>> {
        &self.by_rejector
    }

    /// Who rejected a stuck pod.
    pub(crate) fn rejectors(&self, id: PodId) -> &[Rejector] {
        match self.pods.get(&id).map(|queued| &queued.place) {
            Some(Place::Stuck(stuck)) => &stuck.rejectors,
            _ => &[],
        }
    }

    /// The pods whose gate said "not yet".
    pub(crate) fn polling(&self) -> impl Iterator<Item = PodId> {
        self.deadlines[1].iter().map(|&(_, id)| id)
    }

    /// The pods that hold a queue-sort key.
    pub(crate) fn ranked(&self) -> Vec<PodId> {
        self.active.iter().chain(self.backoff.iter().flatten().map(|(_, rank)| rank)).map(|&(.., id)| id).collect()
    }

    /// When time alone will next move a pod, the flush aside.
    pub(crate) fn next_due(&self) -> Option<Duration> {
        let backoffs = self.backoff.iter().filter_map(|queue| queue.first().map(|&(until, _)| until));
        backoffs.chain(self.deadlines[1].first().map(|&(until, _)| until)).min()
    }

    pub(crate) fn next_flush(&self) -> Option<Duration> {
        self.deadlines[0].first().map(|&(until, _)| until)
    }

    /// Moves the pods whose time has come. Returns how many left their backoff.
    pub(crate) fn advance(&mut self, now: Duration) -> usize {
        let mut released = 0;
        for side in 0..2 {
            while let Some((_, (key, _, id))) = self.backoff[side].first().filter(|&&(until, _)| until <= now).cloned()
            {
                self.put(id, Place::Active(key));
                released += 1;
            }
            while let Some(&(_, id)) = self.deadlines[side].first().filter(|&&(until, _)| until <= now) {
                self.put(id, Place::Arriving("UnschedulableTimeout".into()));
            }
        }
        released
    }

    /// The one function that moves a pod, so that the sets always agree with its place.
    fn put(&mut self, id: PodId, place: Place) {
        self.list(id, false);
        self.pods.entry(id).and_modify(|queued| queued.place = place);
        self.list(id, true);
    }

    fn list(&mut self, id: PodId, present: bool) {
        fn mark<T: Ord>(set: &mut BTreeSet<T>, item: T, present: bool) {
            if present {
                set.insert(item)
            } else {
                set.remove(&item)
            };
        }

        let Some(queued) = self.pods.get(&id) else { return };
        match &queued.place {
            Place::InFlight => {}
            Place::Arriving(_) => mark(&mut self.arrivals, (queued.turn, id), present),
            Place::Active(key) => mark(&mut self.active, (key.clone(), queued.turn, id), present),
            Place::Backoff(key) => {
                let entry = (queued.backoff_until, (key.clone(), queued.turn, id));
                mark(&mut self.backoff[usize::from(queued.errors > 0)], entry, present);
            }
            Place::Stuck(stuck) => {
                mark(&mut self.deadlines[usize::from(stuck.polls)], (stuck.until, id), present);
                self.gated =
                    if present { self.gated + usize::from(stuck.gated) } else { self.gated - usize::from(stuck.gated) };
                for rejector in &stuck.rejectors {
                    let owner = (Arc::clone(&queued.profile), Arc::clone(&rejector.plugin));
                    let pods = self.by_rejector.entry(owner.clone()).or_default();
                    mark(pods, id, present);
                    if pods.is_empty() {
                        self.by_rejector.remove(&owner);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use smallvec::smallvec;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn rejector() -> Rejector {
        Rejector { plugin: "Fit".into(), pending: false }
    }

    fn with_pods(keys: &[i64]) -> Queue {
        let mut queue = Queue::default();
        for (id, &key) in (0..).map(PodId).zip(keys) {
            queue.add(id, "default".into(), Duration::ZERO);
            queue.admit(id, smallvec![key], Duration::ZERO);
        }
        queue
    }

    #[test]
    fn the_lowest_key_goes_first_and_equals_go_in_turn() {
        let mut queue = with_pods(&[5, 1, 5, 1]);
        assert_eq!([0; 5].map(|_| queue.pop().map(|id| id.0)), [Some(1), Some(3), Some(0), Some(2), None]);
    }

    #[test]
    fn an_idle_queue_cuts_backoff_short_except_after_an_error() {
        let mut queue = with_pods(&[1, 2]);
        let (errored, rejected) = (queue.pop().unwrap(), queue.pop().unwrap());
        queue.fail(errored, vec![], Duration::ZERO, Duration::ZERO, |failures| SECOND * failures);
        queue.fail(rejected, vec![rejector()], Duration::ZERO, Duration::ZERO, |failures| SECOND * failures);
        queue.retry(rejected, &"NodeAdd".into(), false);
        for id in queue.arrivals() {
            assert_eq!(queue.admit(id, smallvec![], Duration::ZERO).unwrap().0, "backoff");
        }
        assert_eq!([queue.pop(), queue.pop()], [Some(rejected), None]);
        assert_eq!((queue.next_due(), queue.advance(SECOND), queue.pop()), (Some(SECOND), 1, Some(errored)));
    }

    #[test]
    fn a_stuck_pod_is_flushed_after_five_minutes() {
        let mut queue = with_pods(&[1]);
        let id = queue.pop().unwrap();
        queue.fail(id, vec![rejector()], Duration::ZERO, Duration::ZERO, |_| SECOND);
        queue.advance(FLUSH_AFTER - SECOND);
        assert_eq!(queue.arrivals(), []);
        queue.advance(FLUSH_AFTER);
        assert_eq!(queue.arrivals(), [id]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_pod_is_in_exactly_one_place(steps in prop::collection::vec((0..7, 0_u32..4, any::<bool>()), 0..80)) {
            let (mut queue, mut now) = (with_pods(&[0; 4]), Duration::ZERO);
            for (step, id, flag) in steps {
                let id = PodId(id);
                match step {
                    0 => drop(queue.pop().map(|id| queue.fail(id, Vec::from_iter(flag.then(rejector)), now, now, |_| SECOND))),
                    1 => queue.retry(id, &"Change".into(), flag),
                    2 => drop(queue.admit(id, smallvec![flag.into()], now)),
                    3 if queue.arrivals().contains(&id) => queue.gate(id, rejector(), flag.then_some(SECOND), now),
                    4 if queue.remove(id).is_none() => queue.add(id, "default".into(), now),
                    5 => now += if flag { SECOND } else { FLUSH_AFTER },
                    _ => drop(queue.advance(now)),
                }
                let QueueLengths { active, backoff, unschedulable, gated } = queue.lengths();
                prop_assert_eq!(active + backoff + unschedulable + gated, queue.pods.len());
                prop_assert_eq!(queue.stuck().values().map(BTreeSet::len).sum::<usize>(), unschedulable + gated);
            }
        }
    }
}
