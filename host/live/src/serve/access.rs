//! Delegated authentication and authorization: the API server says who a client is, and whether it may look.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::StatusCode;
use http::header::AUTHORIZATION;
use http::request::Parts;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::timeout;
use wasched_config::ClientConnection;

use super::user::User;
use crate::api::{Api, Request, Throttle, Verb, parse};

/// Upstream's default, for tokens, permissions and denials alike.
const MEMORY: Duration = Duration::from_secs(10);
const MOST_REMEMBERED: usize = 1024;

const LONGEST_WAIT: Duration = Duration::from_secs(1);
const REVIEW_TIME: Duration = Duration::from_secs(10);

/// The answer to a client that is not let in.
pub(super) type Refusal = (StatusCode, String);

pub(super) struct Access {
    always_allowed: Vec<String>,
    tokens: Reviewer,
    permissions: Reviewer,
}

impl Access {
    pub(super) fn new(always_allowed: Vec<String>, authenticator: Arc<Api>, authorizer: Arc<Api>) -> Self {
        Self {
            always_allowed,
            tokens: Reviewer::new(authenticator, "authentication.k8s.io", "TokenReview"),
            permissions: Reviewer::new(authorizer, "authorization.k8s.io", "SubjectAccessReview"),
        }
    }

    /// `certified` is who the connection's certificate names.
    pub(super) async fn check(&self, request: &Parts, certified: Option<User>) -> Result<(), Refusal> {
        let (path, verb) = (request.uri.path(), request.method.as_str().to_ascii_lowercase());
        if self.always_allowed.iter().any(|pattern| covers(pattern, path)) {
            return Ok(());
        }
        let user = match (certified, bearer_token(request)) {
            (Some(user), _) => user,
            (None, Some(token)) => self.owner_of(token).await?,
            (None, None) => User::anonymous(),
        };
        let mut question = json!(user);
        question["nonResourceAttributes"] = json!({"path": path, "verb": verb});
        if user.is_privileged() || self.permissions.ask(question).await?.allowed {
            return Ok(());
        }
        Err((StatusCode::FORBIDDEN, format!("forbidden: User {:?} cannot {verb} path {path:?}\n", user.name)))
    }

    async fn owner_of(&self, token: &str) -> Result<User, Refusal> {
        let Finding { authenticated, user, .. } = self.tokens.ask(json!({"token": token})).await?;
        if authenticated { Ok(user) } else { Err((StatusCode::UNAUTHORIZED, "Unauthorized\n".into())) }
    }
}

/// A pattern is a path, or a prefix and `*`. As upstream, its first slash is optional.
fn covers(pattern: &str, path: &str) -> bool {
    let [pattern, path] = [pattern, path].map(|it| it.strip_prefix('/').unwrap_or(it));
    pattern.strip_suffix('*').map_or(pattern == path, |prefix| path.starts_with(prefix))
}

fn bearer_token(request: &Parts) -> Option<&str> {
    let (scheme, token) = request.headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

#[derive(Deserialize)]
struct Review {
    status: Finding,
}

/// The status of either kind of review.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Finding {
    authenticated: bool,
    user: User,
    allowed: bool,
}

/// Asks for one kind of review.
struct Reviewer {
    api: Arc<Api>,
    group: &'static str,
    kind: &'static str,
    /// Its own, so that strangers can neither flood the API server nor use up the budget for binding.
    throttle: Throttle,
    /// By the question's digest, so that no token is kept.
    recent: Mutex<HashMap<[u8; 32], (Instant, Finding)>>,
}

impl Reviewer {
    fn new(api: Arc<Api>, group: &'static str, kind: &'static str) -> Self {
        Self { api, group, kind, throttle: Throttle::new(&ClientConnection::default()), recent: Mutex::default() }
    }

    async fn ask(&self, spec: Value) -> Result<Finding, Refusal> {
        let key: [u8; 32] = Sha256::digest(spec.to_string()).into();
        if let Some((_, finding)) = self.recent.lock().get(&key).filter(|(at, _)| at.elapsed() < MEMORY) {
            return Ok(finding.clone());
        }
        let finding = self.ask_afresh(spec).await?;
        let mut recent = self.recent.lock();
        recent.retain(|_, (at, _)| at.elapsed() < MEMORY);
        if recent.len() < MOST_REMEMBERED {
            recent.insert(key, (Instant::now(), finding.clone()));
        }
        Ok(finding)
    }

    async fn ask_afresh(&self, spec: Value) -> Result<Finding, Refusal> {
        let Self { api, group, kind, throttle, .. } = self;
        if timeout(LONGEST_WAIT, throttle.take_spare()).await.is_err() {
            return Err((StatusCode::TOO_MANY_REQUESTS, "too many requests\n".into()));
        }
        let plural = format!("{}s", kind.to_ascii_lowercase());
        let request = Request::new(Verb::Create, format!("{plural}.{group}"), format!("/apis/{group}/v1/{plural}"));
        let review = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "spec": spec});
        let answer = api.send(&request.body(&review).within(REVIEW_TIME)).await;
        answer.and_then(|answer| parse(&answer)).map(|Review { status }| status).map_err(|failure| {
            tracing::debug!("no {kind}: {failure}");
            (StatusCode::SERVICE_UNAVAILABLE, format!("the API server gave no {kind}\n"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_paths() {
        let cases = [
            ("/healthz", "/healthz", true),
            ("healthz", "/healthz", true),
            ("/healthz", "/healthz/../metrics", false),
            ("/m*", "/metrics", true),
            ("*", "/metrics", true),
            ("/livez/*", "/metrics", false),
            ("", "/metrics", false),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(covers(pattern, path), expected, "{pattern} {path}");
        }
    }
}
