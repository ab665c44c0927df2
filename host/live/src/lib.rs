//! Runs the wasched Kubernetes scheduler against an API server.
//!
//! The [`Scheduler`](wasched_core::Scheduler) has a thread of its own, which never waits for anything but input. All
//! I/O is on the thread that calls [`run`]: watches feed the scheduler, and writers carry out its effects. Plugins are
//! loaded, started and closed on a pool of further threads.
//!
//! It is a part of the `wasched` command, and has no interface of its own.

#![doc(hidden)]

mod api;
mod backoff;
mod clock;
mod driver;
mod election;
mod fence;
mod list;
mod metrics;
mod process;
mod reload;
mod serve;
mod service;
mod snapshot;
mod status;
mod watch;
mod write;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use wasched_config::Config;
use wasched_core::{Clock, Setup};

pub use self::serve::{ClientAuthorities, SecureServing};
pub use self::snapshot::snapshot;

/// Why a [`Loader`] failed, in words for the operator.
pub type LoadError = Box<dyn std::error::Error + Send + Sync>;

/// Where the configuration and its plugins come from. It is asked at the start and at every reload, and may block.
pub trait Loader: Send + Sync + 'static {
    /// The files whose change calls for a reload, apart from those that the configuration itself names.
    fn files(&self) -> Vec<PathBuf>;

    /// Reads the configuration as it is now.
    fn config(&self) -> Result<Config, LoadError>;

    /// Starts a configuration's plugins, sharing with `previous` those that are unchanged.
    fn load(&self, config: &Config, previous: Option<&Setup>, clock: &Arc<dyn Clock>) -> Result<Setup, LoadError>;
}

/// What the configuration does not say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where to serve health and metrics over plain HTTP.
    pub listen: Option<SocketAddr>,
    /// Where and how to serve them over HTTPS.
    pub secure: Option<SecureServing>,
    /// The API server's URL, in place of the kubeconfig's. With no kubeconfig, it is reached without credentials.
    pub master: Option<String>,
}

/// Why the scheduler could not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The configuration or one of its plugins is unusable.
    #[error("{0}")]
    Load(LoadError),
    /// There is no way to reach an API server.
    #[error("{0}")]
    Credentials(String),
    /// The objects of a kind could not be had for a [`snapshot()`].
    #[error("cannot list {0}: {1}")]
    List(String, String),
    /// An address cannot be served.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    /// A certificate or a key for serving HTTPS is unusable.
    #[error("cannot serve HTTPS: {0}")]
    Certificate(String),
    /// Another replica may be scheduling by now.
    #[error("stopped leading: {0}")]
    Deposed(String),
    /// The system refused a thread or a signal handler.
    #[error("cannot start: {0}")]
    System(std::io::Error),
    /// One of the scheduler's own threads or tasks panicked.
    #[error("{0} ended unexpectedly; please report this, with the log")]
    Crashed(&'static str),
}

/// Schedules a cluster's pods until SIGTERM or SIGINT. After an error the process should exit.
pub fn run(loader: impl Loader, options: &Options) -> Result<(), Error> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().thread_stack_size(driver::STACK_BYTES).build().map_err(Error::System)?;
    let result = runtime.block_on(service::run(Arc::new(loader), options));
    // A download or a compilation that is still going on is of no use now.
    runtime.shutdown_background();
    result
}
