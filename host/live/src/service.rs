//! A replica's life: it starts, stands by, leads and stops.

use std::convert::Infallible;
use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::timeout;
use wasched_config::Config;
use wasched_core::Clock;

use crate::api::Api;
use crate::clock::SystemClock;
use crate::driver::{Driver, Inbox, Input};
use crate::election::Election;
use crate::fence::Fence;
use crate::metrics::Metrics;
use crate::reload::{Origin, Reloader, log_plugins};
use crate::status::Status;
use crate::watch::{Needs, Watches};
use crate::write::{Outbox, Writer};
use crate::{Error, Loader, Options, serve};

/// The stages of stopping. Together they stay below the 30 seconds that a pod is given by default.
const DRAIN_TIME: Duration = Duration::from_secs(10);
const SETTLE_TIME: Duration = Duration::from_secs(3);
const CLOSE_TIME: Duration = Duration::from_secs(5);
const RELEASE_TIME: Duration = Duration::from_secs(5);

struct Stop([Signal; 2]);

impl Stop {
    async fn is_asked(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    }
}

pub(crate) async fn run(loader: Arc<dyn Loader>, options: &Options) -> Result<(), Error> {
    let listen_for = |kind| signal(kind).map_err(Error::System);
    let mut stop = Stop([listen_for(SignalKind::terminate())?, listen_for(SignalKind::interrupt())?]);
    let mut hangups = listen_for(SignalKind::hangup())?;

    let clock: Arc<dyn Clock> = Arc::new(SystemClock::new());
    let origin = Origin::new(loader, Arc::clone(&clock));
    let config = origin.config().await.map_err(Error::Load)?;
    let api = Arc::new(Api::at(options.master.as_deref(), &config.client_connection).await?);
    let (status, metrics, fence) = (Arc::<Status>::default(), Arc::<Metrics>::default(), Arc::<Fence>::default());
    serve::start(options, &api, serve::routes(&config, &status, &metrics)).await?;

    let setup = tokio::select! {
        setup = origin.load(config.clone(), None) => setup.map_err(Error::Load)?,
        () = stop.is_asked() => return Ok(()),
    };
    log_plugins("plugin in service", setup.plugins().map(|plugin| plugin.identity()));
    let (needs, (outbox, queues)) = (Needs::of(&setup), Outbox::new(Arc::clone(&status)));
    let driver = Driver { clock, outbox, fence: Arc::clone(&fence), status: Arc::clone(&status), metrics };
    let inbox = driver.spawn(setup).map_err(Error::System)?;
    let watches = Watches::new(Arc::clone(&api), inbox.clone(), needs);
    let writer = Writer::new(Arc::clone(&api), Arc::clone(&fence), inbox.clone());
    let mut writers = writer.start(queues, &config.client_connection, Arc::clone(&status));

    let replica = Replica { config: &config, fence: &fence, inbox: &inbox, watches: &watches, status: &status };
    let reloader = Reloader { origin, first: &config, inbox: &inbox, watches: &watches, status: &status };
    let mut election = Election::new(&api, &fence, &config.leader_election);
    {
        let mut office = pin!(replica.take_office(&mut election));
        tokio::select! {
            reason = &mut office => return Err(Error::Deposed(reason)),
            never = reloader.run(&mut hangups) => match never {},
            () = inbox.closed() => return Err(Error::Crashed("the scheduling thread")),
            _ = writers.join_next() => return Err(Error::Crashed("a writer")),
            () = stop.is_asked() => {}
        }
        if status.leading.load(Relaxed) {
            // The Lease is still renewed meanwhile.
            tokio::select! {
                reason = office => return Err(Error::Deposed(reason)),
                _ = timeout(DRAIN_TIME, inbox.ask(Input::Drain)) => {}
            }
        }
    }
    replica.leave_office(&writer, &mut election).await;
    Ok(())
}

struct Replica<'a> {
    config: &'a Config,
    fence: &'a Fence,
    inbox: &'a Inbox,
    watches: &'a Watches,
    status: &'a Status,
}

impl Replica<'_> {
    /// Stands by, then leads. Returns why it no longer does.
    async fn take_office(&self, election: &mut Election<'_>) -> String {
        if !self.config.leader_election.leader_elect {
            self.fence.open(None);
            match self.lead(true).await {}
        }
        let is_warm = !self.config.delay_cache_until_active;
        let has_predecessor = tokio::select! {
            biased;
            never = self.keep_warm(), if is_warm => match never {},
            has_predecessor = election.acquire() => has_predecessor,
        };
        tokio::select! {
            reason = election.hold() => reason,
            // A watch may be lagging, and room that the last leader gave away must not be given again.
            never = self.lead(has_predecessor || !is_warm) => match never {},
        }
    }

    async fn keep_warm(&self) -> Infallible {
        self.watches.start();
        self.sync().await;
        pending().await
    }

    async fn lead(&self, start_watches: bool) -> Infallible {
        self.status.leading.store(true, Relaxed);
        if start_watches {
            self.watches.start();
        }
        self.sync().await;
        self.inbox.send(Input::Lead).await;
        tracing::info!("scheduling");
        pending().await
    }

    async fn sync(&self) {
        self.watches.synced().await;
        if !self.status.synced.swap(true, Relaxed) {
            tracing::info!("the cache has synced");
        }
    }

    async fn leave_office(&self, writer: &Writer, election: &mut Election<'_>) {
        self.fence.shut();
        self.status.leading.store(false, Relaxed);
        let is_settled = timeout(SETTLE_TIME, writer.settled()).await.is_ok();
        let close = async {
            self.inbox.send(Input::Close).await;
            self.inbox.closed().await;
        };
        if timeout(CLOSE_TIME, close).await.is_err() {
            tracing::warn!("plugins did not close within {CLOSE_TIME:?}");
        }
        if !is_settled {
            return tracing::warn!("some writes may yet land, so any Lease is left to run out");
        }
        match timeout(RELEASE_TIME, election.release()).await {
            Ok(Ok(())) => {}
            Ok(Err(failure)) => tracing::warn!("cannot release the Lease, which will run out: {failure}"),
            Err(_) => tracing::warn!("no answer to the release of the Lease, which will run out"),
        }
    }
}
