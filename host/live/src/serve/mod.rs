//! Health and metrics over HTTP.

mod connections;
mod routes;

use std::sync::Arc;

use hyper_util::service::TowerToHyperService;
use wasched_config::Config;

use self::connections::{accept, answer, listen};
use crate::metrics::Metrics;
use crate::status::Status;
use crate::{Error, Options};

/// Listens, and answers in the background from then on.
pub(crate) async fn start(
    options: &Options,
    config: &Config,
    status: &Arc<Status>,
    metrics: &Arc<Metrics>,
) -> Result<(), Error> {
    let routes = TowerToHyperService::new(routes::router(config, status, metrics));
    if let Some(address) = options.listen {
        tokio::spawn(accept(listen(address, "HTTP").await?, move |stream| answer(stream, routes.clone())));
    }
    Ok(())
}
