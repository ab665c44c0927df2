use std::io::{IsTerminal, stderr};

use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

/// Logs go to stderr. Those of a command that ends by itself carry no time.
pub(crate) fn init(verbosity: u8, format: Format, is_service: bool) {
    let (ours, libraries) = match verbosity {
        0..4 => (Level::INFO, Level::WARN),
        4..6 => (Level::DEBUG, Level::WARN),
        6.. => (Level::TRACE, Level::INFO),
    };
    let filter = Targets::new().with_default(libraries).with_target("wasched", ours).with_target("plugin", ours);
    // The Kubernetes client logs every failed request as an error, even one that is then retried.
    let filter = filter.with_target("kube_client::client::builder", LevelFilter::OFF);
    let plain = fmt::layer().with_writer(stderr).with_target(false).with_ansi(stderr().is_terminal());
    let layer = match format {
        Format::Json => plain.json().flatten_event(true).boxed(),
        Format::Text if is_service => plain.boxed(),
        Format::Text => plain.without_time().boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter).init();
}
