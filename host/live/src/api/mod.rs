//! Requests to the API server, in raw JSON. Nothing here retries: whether that is safe is for the caller to say.

mod connection;
mod discovery;
mod failure;
mod throttle;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use kube::client::Body;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasched_config::ClientConnection;
use wasched_core::object::{PODS, Pod};

use self::connection::Connection;
pub(crate) use self::discovery::Resource;
pub(crate) use self::failure::Failure;
pub(crate) use self::throttle::Throttle;
use crate::Error;

const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// A little longer than the API server itself works on a request.
const TIMEOUT: Duration = Duration::from_secs(65);

/// Above a page of the largest objects that etcd stores. A list that is not paged has to fit too.
const LARGEST_ANSWER: usize = 1 << 30;

/// What a request does, as RBAC sees it.
#[derive(Clone, Copy)]
pub(crate) enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    MergePatch,
    /// Merges lists such as a pod's conditions by their keys.
    StrategicPatch,
    Delete,
}

impl Verb {
    fn name(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::List => "list",
            Self::Watch => "watch",
            Self::Create => "create",
            Self::Update => "update",
            Self::MergePatch | Self::StrategicPatch => "patch",
            Self::Delete => "delete",
        }
    }

    fn on_the_wire(self) -> (Method, &'static str) {
        match self {
            Self::Get | Self::List | Self::Watch => (Method::GET, JSON),
            Self::Create => (Method::POST, JSON),
            Self::Update => (Method::PUT, JSON),
            Self::MergePatch => (Method::PATCH, "application/merge-patch+json"),
            Self::StrategicPatch => (Method::PATCH, "application/strategic-merge-patch+json"),
            Self::Delete => (Method::DELETE, JSON),
        }
    }
}

pub(crate) struct Request {
    verb: Verb,
    /// As RBAC names it: `pods/binding`.
    resource: String,
    path: String,
    body: Bytes,
    accept: &'static str,
    timeout: Duration,
}

impl Request {
    pub(crate) fn new(verb: Verb, resource: impl Into<String>, path: String) -> Self {
        Self { verb, resource: resource.into(), path, body: Bytes::new(), accept: JSON, timeout: TIMEOUT }
    }

    /// `subresource` is empty or begins with a slash.
    pub(crate) fn for_pod(verb: Verb, pod: &Pod, subresource: &str) -> Self {
        let path = format!("/api/v1/namespaces/{}/pods/{}{subresource}", escape(pod.namespace()), escape(pod.name()));
        Self::new(verb, [PODS, subresource].concat(), path)
    }

    pub(crate) fn body(self, body: &Value) -> Self {
        Self { body: serde_json::to_vec(body).unwrap_or_default().into(), ..self }
    }

    /// For a caller that will not read the answer.
    pub(crate) fn briefly(self) -> Self {
        Self { accept: METADATA_ONLY, ..self }
    }

    pub(crate) fn within(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

/// Makes text one segment of a path, or one value in a query.
pub(crate) fn escape(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).map(|part| if part == "+" { "%20" } else { part }).collect()
}

pub(crate) fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(answer).map_err(|error| Failure::lost(&error))
}

/// The API server. Connections are HTTP/1.1 and are kept, so there are as many as requests were ever in flight at once.
pub(crate) struct Api {
    connection: Arc<Connection>,
    /// The configured `qps` and `burst`, which lists and all writes but events and the Lease's share.
    pub throttle: Throttle,
    /// The verbs and resources that have been reported as forbidden.
    forbidden: Mutex<BTreeSet<(&'static str, String)>>,
}

impl Api {
    /// Finds credentials. It sends nothing yet.
    pub(crate) async fn new(connection: &ClientConnection) -> Result<Self, Error> {
        Self::at(None, connection).await
    }

    /// The same, perhaps for a server other than the kubeconfig's.
    pub(crate) async fn at(master: Option<&str>, connection: &ClientConnection) -> Result<Self, Error> {
        let throttle = Throttle::new(connection);
        let connection = Connection::new(master, &connection.kubeconfig).await.map_err(Error::Credentials)?;
        Ok(Self { connection, throttle, forbidden: Mutex::default() })
    }

    /// Leaves it to the caller to report that this is forbidden.
    pub(crate) fn expect_refusal(&self, verb: Verb, resource: &str) {
        self.forbidden.lock().insert((verb.name(), resource.into()));
    }

    /// Sends a request once, and reads the whole answer.
    pub(crate) async fn send(&self, request: &Request) -> Result<Bytes, Failure> {
        within(request.timeout, async { read(self.exchange(request).await?).await }).await
    }

    /// Sends a request once, and waits only for the answer to begin.
    pub(crate) async fn open(&self, request: &Request) -> Result<Body, Failure> {
        within(request.timeout, self.exchange(request)).await
    }

    async fn exchange(&self, Request { verb, resource, path, body, accept, .. }: &Request) -> Result<Body, Failure> {
        let (method, content_type) = verb.on_the_wire();
        let head = http::Request::builder().method(method).uri(path).header(ACCEPT, *accept);
        let request = head.header(CONTENT_TYPE, content_type).body(body.clone().into());
        let request = request.map_err(|error| Failure::new(StatusCode::BAD_REQUEST, &error.to_string()))?;
        let client = self.connection.client();
        let (head, body) = client.send(request).await.map_err(|error| Failure::lost(&error))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        if head.status == StatusCode::UNAUTHORIZED {
            self.connection.renew();
        }
        let seconds = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let failure = Failure::answered(head.status, &read(body).await.unwrap_or_default(), seconds);
        if failure.is_missing_permission() && self.forbidden.lock().insert((verb.name(), resource.clone())) {
            let verb = verb.name();
            tracing::error!(%verb, %resource, "missing permission; add it to the scheduler's role: {failure}");
        }
        Err(failure)
    }
}

async fn within<T>(time: Duration, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    tokio::time::timeout(time, work).await.unwrap_or_else(|_| Err(Failure::silence(time)))
}

async fn read(body: Body) -> Result<Bytes, Failure> {
    let whole = Limited::new(body, LARGEST_ANSWER).collect().await;
    whole.map(|whole| whole.to_bytes()).map_err(|error| Failure::lost(&*error))
}
