//! Lists a cluster once. Nothing here writes to it.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value};
use wasched_config::ClientConnection;
use wasched_core::object::{NODES, Object, PODS, PodDetails};

use crate::Error;
use crate::api::{Api, Failure, PAGE_SIZE, Request, UNFINISHED, Verb, escape, parse};

/// How often a server that is busy is asked again. Someone is waiting, so one that does not answer is not.
const RETRIES: u32 = 4;
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Page {
    metadata: Continuation,
    items: Option<Vec<Map<String, Value>>>,
}

#[derive(Deserialize)]
struct Continuation {
    #[serde(default, rename = "continue")]
    token: String,
}

/// A cluster's nodes, its unfinished pods and its objects of other kinds, trimmed as the scheduler trims them.
///
/// A kind that the cluster does not serve is empty. So, with a warning, is a `useful` one that may not be listed.
///
/// # Errors
/// If the cluster cannot be reached, or any other kind cannot be listed.
pub fn snapshot(
    connection: &ClientConnection,
    needed: &BTreeSet<String>,
    useful: &[&str],
) -> Result<Vec<Object>, Error> {
    let others: BTreeSet<_> = needed.iter().map(String::as_str).chain(useful.iter().copied()).collect();
    // Pods come last, so that a workload which has just grown is seen with its new pods.
    let kinds = others.into_iter().filter(|kind| ![NODES, PODS].contains(kind)).chain([NODES, PODS]);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::System)?;
    runtime.block_on(async {
        let (api, mut objects) = (Api::new(connection).await?, Vec::new());
        for kind in kinds {
            let is_needed = needed.contains(kind) || [NODES, PODS].contains(&kind);
            match list(&api, kind).await {
                Ok(found) => objects.extend(found),
                Err(failure) if failure.is(StatusCode::FORBIDDEN) && !is_needed => {
                    tracing::warn!("going on without {kind}: {failure}");
                }
                Err(failure) => return Err(Error::List(kind.into(), failure.to_string())),
            }
        }
        Ok(objects)
    })
}

async fn list(api: &Api, kind: &str) -> Result<Vec<Object>, Failure> {
    let (mut objects, mut token) = (Vec::new(), String::new());
    let Some(resource) = api.discover(kind).await? else { return Ok(objects) };
    api.expect_refusal(Verb::List, kind);
    let selector = if kind == PODS { escape(UNFINISHED) } else { String::new() };
    loop {
        let query = format!("limit={PAGE_SIZE}&fieldSelector={selector}&continue={}", escape(&token));
        let request = Request::new(Verb::List, kind, format!("{}?{query}", resource.collection()));
        let Page { metadata, items } = parse(&fetch(api, &request).await?)?;
        for mut item in items.into_iter().flatten() {
            // The items of a list lack these two.
            item.insert("apiVersion".into(), resource.api_version.as_str().into());
            item.insert("kind".into(), resource.object_kind.as_str().into());
            objects.push(Object::decode(kind, item.into(), PodDetails::Drop).map_err(|error| Failure::lost(&error))?);
        }
        token = metadata.token;
        if token.is_empty() {
            return Ok(objects);
        }
    }
}

async fn fetch(api: &Api, request: &Request) -> Result<Bytes, Failure> {
    for _ in 0..RETRIES {
        api.throttle.take().await;
        match api.send(request).await {
            Err(failure) if failure.code.is_some() && failure.is_transient() => {
                tokio::time::sleep(failure.retry_after.max(PAUSE)).await;
            }
            answer => return answer,
        }
    }
    api.send(request).await
}
