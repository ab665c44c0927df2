//! Health and metrics over HTTP.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use tokio::net::TcpListener;

use crate::metrics::Metrics;
use crate::status::Status;
use crate::{Error, Options};

/// Listens, and answers in the background from then on.
pub(crate) async fn start(options: &Options, status: &Arc<Status>, metrics: &Arc<Metrics>) -> Result<(), Error> {
    let Some(address) = options.listen else { return Ok(()) };
    let refused = |error| Error::Listen(address, error);
    let listener = TcpListener::bind(address).await.map_err(refused)?;
    tracing::info!(address = %listener.local_addr().map_err(refused)?, "serving HTTP");
    let (status, metrics) = (Arc::clone(status), Arc::clone(metrics));
    let routes = Router::new().route("/metrics", get(move || std::future::ready(metrics.render(&status))));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}
