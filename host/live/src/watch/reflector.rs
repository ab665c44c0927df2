//! Lists and watches one kind, and decodes its objects for the scheduler.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use futures::{StreamExt, TryStreamExt};
use http::StatusCode;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{sleep, timeout};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;
use wasched_core::object::{Object, PodDetails};
use wasched_core::text::tidy;

use super::{Board, Position, Progress};
use crate::api::{Api, Failure, Resource, Verb, escape};
use crate::backoff::{Backoff, jittered};
use crate::driver::{Inbox, Input};
use crate::list::{Page, Pages, latest_version};

/// The server is asked to end each watch after about this long. That is how a dead connection is told from a quiet one.
const WATCH_TIME: Duration = Duration::from_secs(45);
/// The same, for a watch that may be behind: only between two watches is that judged.
const CATCH_UP_TIME: Duration = Duration::from_secs(1);
/// How much longer than its time a watch may be silent.
const GRACE: Duration = Duration::from_secs(10);
/// How often to look for a kind that is not served, and to list one that cannot be watched.
const LOOK_AGAIN: Duration = Duration::from_secs(10);

/// Far above what etcd stores.
const LONGEST_EVENT: usize = 64 << 20;

#[derive(Deserialize)]
struct Notice<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

/// What can be read even of an object that does not decode.
#[derive(Deserialize)]
struct Header {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Identity {
    namespace: String,
    name: String,
    resource_version: String,
}

impl Identity {
    fn of(object: &RawValue) -> Result<Self, Failure> {
        serde_json::from_str(object.get()).map(|Header { metadata }| metadata).map_err(|error| Failure::lost(&error))
    }

    fn key(&self) -> Arc<str> {
        if self.namespace.is_empty() {
            self.name.as_str().into()
        } else {
            format!("{}/{}", self.namespace, self.name).into()
        }
    }
}

pub(super) struct Reflector {
    pub api: Arc<Api>,
    pub inbox: Inbox,
    pub board: Board,
    pub kind: Arc<str>,
    pub details: PodDetails,
    pub position: Position,
}

impl Reflector {
    pub(super) async fn run(self) {
        let (mut resource, mut backoff, mut is_failing) = (None, Backoff::brisk(), false);
        loop {
            let began = Instant::now();
            let result = self.advance(&mut resource).await;
            let has_lasted = began.elapsed() >= CATCH_UP_TIME;
            match result {
                Ok(()) if has_lasted => (is_failing, backoff) = (false, Backoff::brisk()),
                // Something on the way ends watches early, and must not be asked in a tight loop.
                Ok(()) => sleep(backoff.next()).await,
                Err(failure) => {
                    if failure.is(StatusCode::NOT_FOUND) {
                        resource = None;
                    }
                    if failure.is(StatusCode::NOT_FOUND) || failure.is_out_of_step() {
                        tracing::debug!(kind = %self.kind, "listing again: {failure}");
                        *self.position.lock() = None;
                    } else if failure.is_missing_permission() {
                        self.report(Progress::Forbidden(failure.to_string()));
                    } else if std::mem::replace(&mut is_failing, true) {
                        tracing::debug!(kind = %self.kind, "still cannot watch: {failure}");
                    } else {
                        tracing::warn!(kind = %self.kind, "cannot watch, and will keep trying: {failure}");
                    }
                    if has_lasted && failure.code.is_none() {
                        backoff.reset();
                    }
                    sleep(backoff.next().max(failure.retry_after)).await;
                }
            }
        }
    }

    /// Does whichever of discovering and listing is needed, then watches once.
    async fn advance(&self, resource: &mut Option<Resource>) -> Result<(), Failure> {
        if resource.is_none() {
            *resource = self.api.discover(&self.kind).await?;
        }
        let Some(resource) = resource else {
            *self.position.lock() = None;
            self.inbox.send(Input::Retain(Arc::clone(&self.kind), HashSet::default())).await;
            if self.report(Progress::Synced) {
                tracing::info!(kind = %self.kind, "the cluster does not serve this kind; it counts as empty until it does");
            }
            sleep(LOOK_AGAIN).await;
            return Ok(());
        };
        let position = self.position.lock().clone();
        let version = match position {
            Some(version) => version,
            None => self.list(resource).await?,
        };
        let is_synced = self.board.borrow().get(&self.kind) == Some(&Progress::Synced);
        let result = match is_synced {
            true => self.watch(resource, &version, jittered(WATCH_TIME)).await,
            false => self.catch_up(resource, &version).await,
        };
        match result {
            // Some kinds, such as those of metrics.k8s.io, can only be listed. A role may allow no more, either.
            Err(failure) if failure.is(StatusCode::METHOD_NOT_ALLOWED) || failure.is(StatusCode::FORBIDDEN) => {
                tracing::debug!(kind = %self.kind, "listing in place of watching: {failure}");
                *self.position.lock() = None;
                sleep(LOOK_AGAIN).await;
                Ok(())
            }
            result => result,
        }
    }

    /// Watches briefly, and reports the kind as synced if nothing can be left of what was missed.
    ///
    /// That a watch has ended does not show it: the server ends one on time whatever it has yet to send, and early when
    /// it shuts down. The watch must have reached the latest version, or have had nothing to say for its whole time.
    async fn catch_up(&self, resource: &Resource, version: &str) -> Result<(), Failure> {
        let latest = latest_version(&self.api, resource).await?;
        let began = Instant::now();
        self.watch(resource, version, CATCH_UP_TIME).await?;
        let reached = self.position.lock().clone().unwrap_or_default();
        if is_at_least(&reached, &latest) || reached == version && began.elapsed() >= CATCH_UP_TIME {
            self.report(Progress::Synced);
        }
        Ok(())
    }

    /// Returns whether that is news. A kind that has synced once stays so.
    fn report(&self, progress: Progress) -> bool {
        self.board.send_if_modified(|board| {
            let entry = board.get_mut(&self.kind).filter(|entry| **entry != Progress::Synced);
            entry.map(|entry| *entry = progress).is_some()
        })
    }

    async fn list(&self, resource: &Resource) -> Result<String, Failure> {
        let (mut pages, mut keys, mut version) = (Pages::of(&self.api, resource), HashSet::default(), String::new());
        while let Some(Page { items, version: listed_at, is_first }) = pages.next().await? {
            if is_first {
                (keys, version) = (HashSet::default(), listed_at);
            }
            for item in items {
                keys.insert(self.apply(resource, &item).await?.key());
            }
        }
        tracing::debug!(kind = %self.kind, count = keys.len(), "listed");
        self.inbox.send(Input::Retain(Arc::clone(&self.kind), keys)).await;
        *self.position.lock() = Some(version.clone());
        self.report(Progress::Synced);
        Ok(version)
    }

    async fn watch(&self, resource: &Resource, version: &str, time: Duration) -> Result<(), Failure> {
        let (version, seconds) = (escape(version), time.as_secs());
        let query = format!("watch=true&allowWatchBookmarks=true&resourceVersion={version}&timeoutSeconds={seconds}");
        let body = self.api.open(&resource.all(Verb::Watch, &query).within(GRACE)).await?;
        let bytes = StreamReader::new(body.into_data_stream().map_err(std::io::Error::other));
        let (mut lines, patience) =
            (FramedRead::new(bytes, LinesCodec::new_with_max_length(LONGEST_EVENT)), time + GRACE);
        while let Some(line) = timeout(patience, lines.next()).await.map_err(|_| Failure::silence(patience))? {
            let line = line.map_err(|error| Failure::lost(&error))?;
            let Notice { r#type, object } = serde_json::from_str(&line).map_err(|error| Failure::lost(&error))?;
            let identity = match r#type {
                "ADDED" | "MODIFIED" => self.apply(resource, object).await?,
                "DELETED" => {
                    let identity = Identity::of(object)?;
                    self.inbox.send(Input::Delete(Arc::clone(&self.kind), identity.key())).await;
                    identity
                }
                "ERROR" => return Err(Failure::reported(object.get())),
                _ => Identity::of(object)?,
            };
            *self.position.lock() = Some(identity.resource_version).filter(|version| !version.is_empty());
        }
        Ok(())
    }

    /// An object that does not decode is skipped, so the scheduler keeps the last version that did.
    async fn apply(&self, resource: &Resource, object: &RawValue) -> Result<Identity, Failure> {
        match self.decode(resource, object) {
            Ok((identity, object)) => {
                self.inbox.send(Input::Apply(object)).await;
                Ok(identity)
            }
            Err(problem) => {
                let (identity, problem) = (Identity::of(object)?, tidy(&problem, 1024));
                tracing::warn!(kind = %self.kind, key = &*identity.key(), "skipped an object that cannot be read: {problem}");
                Ok(identity)
            }
        }
    }

    fn decode(&self, resource: &Resource, object: &RawValue) -> Result<(Identity, Object), String> {
        let value = resource.read(object).map_err(|error| error.to_string())?;
        let identity = Identity::deserialize(&value["metadata"]).map_err(|error| error.to_string())?;
        Ok((identity, Object::decode(&self.kind, value, self.details).map_err(|error| error.to_string())?))
    }
}

/// API servers count versions up, though they call them opaque. One that does not parse has reached nothing.
fn is_at_least(version: &str, goal: &str) -> bool {
    matches!((version.parse::<u128>(), goal.parse::<u128>()), (Ok(version), Ok(goal)) if version >= goal)
}
