//! Carries out the scheduler's effects, in order of urgency: the writes that attempts wait for, then pods' statuses,
//! then events.

mod changes;
mod events;
mod outbox;
mod reports;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;
use wasched_config::ClientConnection;
use wasched_core::{Job, Ticket, Write};

use self::changes::Change;
use self::events::Recorder;
pub(crate) use self::outbox::{Outbox, Queues};
use crate::api::{Api, Failure, Request, Resource, Throttle};
use crate::driver::{Inbox, Input};
use crate::fence::Fence;
use crate::status::Status;

/// How many binds, evictions and patches may be on the wire. At 10 ms each, that is 1,600 a second. More gain nothing
/// from a busy API server, and their bursts overflow its buffers for watchers, which it then cuts off.
const CONNECTIONS: usize = 16;

/// How many jobs run at once, each on a thread.
const JOB_THREADS: usize = 32;

pub(crate) struct Writer {
    api: Arc<Api>,
    fence: Arc<Fence>,
    inbox: Inbox,
    connections: Arc<Semaphore>,
    /// Where the kinds that have been patched are served.
    resources: parking_lot::Mutex<foldhash::HashMap<String, Arc<Resource>>>,
    /// How many changes have been sent, and may yet land.
    unsettled: watch::Sender<usize>,
}

impl Writer {
    pub(crate) fn new(api: Arc<Api>, fence: Arc<Fence>, inbox: Inbox) -> Arc<Self> {
        let connections = Arc::new(Semaphore::new(CONNECTIONS));
        Arc::new(Self { api, fence, inbox, connections, resources: Default::default(), unsettled: Default::default() })
    }

    /// Starts the tasks that serve the queues. None ends before the scheduling thread does.
    pub(crate) fn start(
        self: &Arc<Self>,
        queues: Queues,
        connection: &ClientConnection,
        status: Arc<Status>,
    ) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        tasks.spawn(Arc::clone(self).run_jobs(queues.jobs));
        tasks.spawn(Arc::clone(self).make_changes(queues.writes));
        tasks.spawn(Recorder::new(Arc::clone(self), Throttle::new(connection), status).run(queues.events));
        for _ in 0..reports::CONNECTIONS {
            tasks.spawn(Arc::clone(&queues.reports).deliver(Arc::clone(self)));
        }
        tasks
    }

    /// Waits until nothing that this replica has sent can still change the cluster.
    pub(crate) async fn settled(&self) {
        let _ = self.unsettled.subscribe().wait_for(|&count| count == 0).await;
    }

    /// The one way for a write to reach the API server. Behind a shut fence it waits for the process to end.
    async fn send(&self, request: &Request) -> Result<Bytes, Failure> {
        self.may_write().await;
        self.api.send(request).await
    }

    /// A plugin may ask for a write as it starts, on a standby too.
    async fn may_write(&self) {
        while !self.fence.is_open() {
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Waits for a connection and a token, ahead of all statuses.
    async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        let connection = Arc::clone(&self.connections).acquire_owned().await.ok();
        self.api.throttle.take().await;
        connection
    }

    /// Whether changes are waiting for the API server, rather than for the throttle.
    fn is_saturated(&self) -> bool {
        self.connections.available_permits() == 0
    }

    /// A change becomes a task only when its turn has come, so a backlog costs little and keeps its order.
    async fn make_changes(self: Arc<Self>, mut writes: mpsc::Receiver<(Ticket, Write)>) {
        while let Some((ticket, write)) = writes.recv().await {
            let (turn, writer) = (self.turn().await, Arc::clone(&self));
            self.may_write().await;
            self.unsettled.send_modify(|count| *count += 1);
            tokio::spawn(self.inbox.clone().rely_on(async move {
                let outcome = Change::new(&writer, turn).make(&write).await;
                writer.unsettled.send_modify(|count| *count -= 1);
                writer.inbox.send(Input::Written(ticket, outcome)).await;
            }));
        }
    }

    async fn run_jobs(self: Arc<Self>, mut jobs: mpsc::Receiver<Job>) {
        let mut running = JoinSet::new();
        loop {
            tokio::select! {
                // A job may be an extender's bind.
                Some(job) = jobs.recv(), if running.len() < JOB_THREADS => if !self.fence.has_shut() {
                    self.unsettled.send_modify(|count| *count += 1);
                    running.spawn_blocking(|| job.run());
                },
                Some(ended) = running.join_next() => {
                    let Ok(completion) = ended else { return };
                    self.unsettled.send_modify(|count| *count -= 1);
                    self.inbox.send(Input::Finished(completion)).await;
                }
                else => return,
            }
        }
    }
}
