//! Loads the configuration, and swaps in a new one when its files change. Whatever fails leaves the old one running.

mod files;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use tokio::signal::unix::Signal;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use wasched_config::{Config, Source};
use wasched_core::plugin::{Identity, Plugin};
use wasched_core::text::tidy;
use wasched_core::{Clock, Profile, Setup};

use self::files::Files;
use crate::backoff::Backoff;
use crate::driver::{Inbox, Input};
use crate::status::Status;
use crate::watch::{Needs, Watches};
use crate::{LoadError, Loader};

const POLL: Duration = Duration::from_millis(250);

/// How long a reload waits for the kinds that it adds.
const LONGEST_SYNC: Duration = Duration::from_secs(120);

/// A reload may fail for a cause outside its files, such as a registry or a permission, so it is tried again.
const FIRST_RETRY: Duration = Duration::from_secs(30);
const LONGEST_RETRY: Duration = Duration::from_secs(5 * 60);

const STOPPED: &str = "the scheduler has stopped";

/// A [`Loader`] that is called off the I/O thread, and remembers how the files were when it read them.
#[derive(Clone)]
pub(crate) struct Origin {
    loader: Arc<dyn Loader>,
    clock: Arc<dyn Clock>,
    files: Arc<Mutex<Files>>,
}

impl Origin {
    pub(crate) fn new(loader: Arc<dyn Loader>, clock: Arc<dyn Clock>) -> Self {
        Self { loader, clock, files: Arc::default() }
    }

    pub(crate) async fn config(&self) -> Result<Config, LoadError> {
        self.blocking(|Self { loader, files, .. }| {
            let mut files = files.lock();
            *files = Files::default();
            files.add(loader.files());
            let config = loader.config()?;
            files.add(components(&config));
            Ok(config)
        })
        .await
    }

    pub(crate) async fn load(&self, config: Config, previous: Option<Arc<Setup>>) -> Result<Setup, LoadError> {
        self.blocking(move |Self { loader, clock, .. }| loader.load(&config, previous.as_deref(), &clock)).await
    }

    async fn have_files_changed(&self) -> bool {
        self.blocking(|origin| Ok(origin.files.lock().have_changed())).await.unwrap_or(false)
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> Result<T, LoadError> + Send + 'static,
    ) -> Result<T, LoadError> {
        let origin = self.clone();
        spawn_blocking(|| work(origin)).await?
    }
}

fn components(config: &Config) -> impl Iterator<Item = PathBuf> {
    config.plugins.iter().filter_map(|plugin| match &plugin.source {
        Source::File(path) => Some(path.clone()),
        _ => None,
    })
}

/// Logs the plugins that a setup brings, or takes away.
pub(crate) fn log_plugins<'a>(what: &str, plugins: impl IntoIterator<Item = &'a Identity>) {
    for Identity { name, profile, digest, .. } in plugins {
        tracing::info!(plugin = %name, %profile, %digest, "{what}");
    }
}

/// The plugins of one setup that the other does not share.
fn only_in(setup: &Setup, other: &Setup) -> Vec<Identity> {
    let is_shared = |plugin: &Arc<Plugin>| other.plugins().any(|it| Arc::ptr_eq(it, plugin));
    setup.plugins().filter(|plugin| !is_shared(plugin)).map(|plugin| plugin.identity().clone()).collect()
}

pub(crate) struct Reloader<'a> {
    pub origin: Origin,
    /// The configuration that the process started with.
    pub first: &'a Config,
    pub inbox: &'a Inbox,
    pub watches: &'a Watches,
    pub status: &'a Status,
}

/// A setup that has been swapped out. Attempts in flight still run on it, and need to see what it saw.
struct Retired {
    profiles: Vec<Weak<Profile>>,
    needs: Needs,
}

impl Reloader<'_> {
    pub(crate) async fn run(self, hangups: &mut Signal) -> Infallible {
        let (mut retired, mut retry_at) = (Vec::<Retired>::new(), None);
        let mut backoff = Backoff::new(FIRST_RETRY, LONGEST_RETRY);
        loop {
            let is_asked = tokio::select! {
                Some(()) = hangups.recv() => true,
                () = sleep(POLL) => self.origin.have_files_changed().await,
            };
            if is_asked {
                backoff.reset();
            }
            if is_asked || retry_at.is_some_and(|at| at <= Instant::now()) {
                let began = Instant::now();
                let result = self.reload(&mut retired).await.map_err(|error| tidy(&error.to_string(), 4096));
                retry_at = result.is_err().then(|| Instant::now() + backoff.next());
                self.report(result, began.elapsed());
            }
            retired.retain(|setup| setup.profiles.iter().any(|profile| profile.strong_count() > 0));
            self.watches.provide(self.needs(&retired)).await;
        }
    }

    fn current(&self) -> Arc<Setup> {
        Arc::clone(&self.status.setup.lock())
    }

    fn needs(&self, retired: &[Retired]) -> Needs {
        retired.iter().fold(Needs::of(&self.current()), |needs, setup| needs.and(&setup.needs))
    }

    async fn reload(&self, retired: &mut Vec<Retired>) -> Result<(), LoadError> {
        let config = self.origin.config().await?;
        let needs_restart = self.first.needs_restart(&config);
        let setup = self.origin.load(config, Some(self.current())).await?;

        let had = self.needs(retired);
        let needs = Needs::of(&setup).and(&had);
        self.watches.provide(needs.clone()).await;
        let gained = timeout(LONGEST_SYNC, self.watches.gained(&had, &needs)).await;
        gained.map_err(|_| format!("what its plugins read could not be listed within {LONGEST_SYNC:?}"))??;

        let (added, removed) = (only_in(&setup, &self.current()), only_in(&self.current(), &setup));
        let setup = if added.is_empty() { setup } else { self.warm(setup).await? };
        let profiles = self.current().profiles.iter().map(Arc::downgrade).collect();
        retired.push(Retired { profiles, needs: Needs::of(&self.current()) });
        self.inbox.ask(|answer| Input::Swap(setup, answer)).await.ok_or(STOPPED)?;

        log_plugins("plugin out of service", &removed);
        log_plugins("plugin in service", &added);
        for setting in &needs_restart {
            tracing::warn!("{setting} has changed, and takes effect only after a restart");
        }
        self.status.reloads.lock().needs_restart = needs_restart;
        Ok(())
    }

    async fn warm(&self, setup: Setup) -> Result<Setup, LoadError> {
        let snapshot = self.inbox.ask(Input::Snapshot).await.ok_or(STOPPED)?;
        let warmed = self.origin.blocking(|origin| match setup.warm(snapshot, origin.clock) {
            Ok(()) => Ok(setup),
            Err((plugin, fault)) => {
                let Identity { name, profile, .. } = plugin.identity();
                Err(format!("plugin {name:?} of profile {profile:?} failed its trial run: {fault}").into())
            }
        });
        warmed.await
    }

    fn report(&self, result: Result<(), String>, took: Duration) {
        {
            let mut reloads = self.status.reloads.lock();
            *if result.is_ok() { &mut reloads.succeeded } else { &mut reloads.failed } += 1;
            reloads.last = Some((SystemTime::now(), result.is_ok()));
        }
        match result {
            Ok(()) => tracing::info!(?took, "reload succeeded"),
            Err(problem) => tracing::error!("reload failed, and nothing has changed: {problem}"),
        }
    }
}
