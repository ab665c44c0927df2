//! The set of kinds that are being watched.

mod reflector;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use wasched_core::Setup;
use wasched_core::object::{NODES, PODS, PodDetails};

use self::reflector::Reflector;
use crate::api::Api;
use crate::driver::{Inbox, Input};

/// What plugins need to see of the cluster.
#[derive(Clone, PartialEq)]
pub(crate) struct Needs {
    kinds: BTreeSet<String>,
    details: PodDetails,
}

impl Needs {
    pub(crate) fn of(setup: &Setup) -> Self {
        let mut kinds = setup.kinds();
        kinds.extend([NODES.into(), PODS.into()]);
        Self { kinds, details: setup.pod_details() }
    }

    pub(crate) fn and(mut self, other: &Self) -> Self {
        self.kinds.extend(other.kinds.iter().cloned());
        if other.details == PodDetails::Keep {
            self.details = PodDetails::Keep;
        }
        self
    }
}

#[derive(Clone, PartialEq)]
enum Progress {
    Behind,
    /// The scheduler has been sent all that there was when the watch began.
    Synced,
    /// Not before someone grants a permission.
    Forbidden(String),
}

type Board = watch::Sender<BTreeMap<Arc<str>, Progress>>;

/// The version up to which the scheduler has been sent a kind's changes. `None` calls for a list.
type Position = Arc<Mutex<Option<String>>>;

pub(crate) struct Watches {
    api: Arc<Api>,
    inbox: Inbox,
    board: Board,
    state: Mutex<State>,
}

struct State {
    needs: Needs,
    /// Empty until the start.
    running: BTreeMap<Arc<str>, (Position, AbortOnDropHandle<()>)>,
}

impl Watches {
    pub(crate) fn new(api: Arc<Api>, inbox: Inbox, needs: Needs) -> Self {
        Self { api, inbox, board: Board::default(), state: Mutex::new(State { needs, running: BTreeMap::new() }) }
    }

    /// Starts every watch. One that is running starts again from where it was, and is behind until it has caught up.
    pub(crate) fn start(&self) {
        let mut state = self.state.lock();
        for kind in state.needs.kinds.clone() {
            let position = state.running.get(&*kind).and_then(|(position, _)| position.lock().clone());
            self.spawn(&mut state, &kind, position);
        }
    }

    /// Starts and stops watches to suit new needs. The objects of a kind that is no longer needed are removed.
    pub(crate) async fn provide(&self, needs: Needs) {
        for kind in self.adjust(needs) {
            tracing::info!(%kind, "stopped watching");
            self.inbox.send(Input::Retain(kind, Default::default())).await;
        }
    }

    /// Waits until every watch has synced. Whatever is sent to the scheduler after that finds its cache filled.
    pub(crate) async fn synced(&self) {
        let _ = self.board.subscribe().wait_for(|board| board.values().all(|it| *it == Progress::Synced)).await;
    }

    /// As [`synced`](Self::synced), but only for what `needs` has beyond `had`, and giving up on a missing permission.
    pub(crate) async fn gained(&self, had: &Needs, needs: &Needs) -> Result<(), String> {
        let is_new = |kind: &str| !had.kinds.contains(kind) || kind == PODS && had.details != needs.details;
        let (mut board, mut result) = (self.board.subscribe(), Ok(()));
        let settled = board.wait_for(|board| {
            board.iter().filter(|(kind, _)| is_new(kind)).all(|(_, progress)| {
                if let Progress::Forbidden(message) = progress {
                    result = Err(message.clone());
                }
                *progress != Progress::Behind
            })
        });
        drop(settled.await);
        result
    }

    /// Returns the kinds that it stopped watching.
    fn adjust(&self, needs: Needs) -> Vec<Arc<str>> {
        let mut state = self.state.lock();
        let old = std::mem::replace(&mut state.needs, needs.clone());
        if state.running.is_empty() || old == needs {
            return Vec::new();
        }
        needs.kinds.difference(&old.kinds).for_each(|kind| self.spawn(&mut state, kind, None));
        if needs.details != old.details {
            self.spawn(&mut state, PODS, None);
        }
        self.board.send_modify(|board| board.retain(|kind, _| needs.kinds.contains(&**kind)));
        state.running.extract_if(.., |kind, _| !needs.kinds.contains(&**kind)).map(|(kind, _)| kind).collect()
    }

    /// Tasks share one thread, so the one that this replaces sends nothing more.
    fn spawn(&self, state: &mut State, kind: &str, position: Option<String>) {
        let (kind, position): (Arc<str>, _) = (kind.into(), Arc::new(Mutex::new(position)));
        self.board.send_modify(|board| drop(board.insert(Arc::clone(&kind), Progress::Behind)));
        let reflector = Reflector {
            api: Arc::clone(&self.api),
            inbox: self.inbox.clone(),
            board: self.board.clone(),
            kind: Arc::clone(&kind),
            details: state.needs.details,
            position: Arc::clone(&position),
        };
        let task = tokio::spawn(self.inbox.clone().rely_on(reflector.run()));
        state.running.insert(kind, (position, AbortOnDropHandle::new(task)));
    }
}
