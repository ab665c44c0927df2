//! Docker's credentials, and a registry's challenges.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Duration;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::Reference;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use serde::Deserialize;
use url::{Url, form_urlencoded};

use super::registry::{Access, MAX_JSON_BYTES, refusal};
use crate::{Cause, http};

const HELPER_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Login {
    registry: String,
    scope: String,
    /// What Docker has, or why it has nothing. It is not asked before the registry asks.
    credential: Result<DockerCredential, &'static str>,
    token: Option<String>,
}

#[derive(Deserialize)]
struct Granted {
    token: Option<String>,
    access_token: Option<String>,
}

impl Login {
    pub(super) fn new(reference: &Reference, access: Access) -> Self {
        let actions = match access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        Self {
            registry: reference.registry().into(),
            scope: format!("repository:{}:{actions}", reference.repository()),
            credential: Err("the registry asked for no credentials"),
            token: None,
        }
    }

    pub(super) fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => self.with_password(request),
        }
    }

    fn with_password(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.credential {
            Ok(DockerCredential::UsernamePassword(user, password)) => request.basic_auth(user, Some(password)),
            _ => request,
        }
    }

    /// Gets what a 401 asks for. Public repositories often want a token too, and give it to anyone.
    pub(super) fn answer(&mut self, client: &Client, denial: &Response) -> Result<(), Cause> {
        self.credential = docker_credential_for(&self.registry);
        let mut challenges = denial.headers().get_all(WWW_AUTHENTICATE).iter();
        let Some(challenge) = challenges.find_map(|header| bearer_challenge(header.to_str().ok()?)) else {
            return Ok(());
        };
        let realm = challenge.get("realm").and_then(|realm| Url::parse(realm).ok());
        let mut realm = realm.ok_or_else(|| Cause::Network("the registry did not say where to get a token".into()))?;
        http::may_follow(denial.url(), &realm).map_err(|refusal| Cause::Network(refusal.into()))?;

        let mut fields = vec![("scope", self.scope.as_str())];
        fields.extend(challenge.get("service").map(|&service| ("service", service)));
        let request = if let Ok(DockerCredential::IdentityToken(token)) = &self.credential {
            fields.extend([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "wasched")]);
            let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            client.post(realm).header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form)
        } else {
            realm.query_pairs_mut().extend_pairs(fields);
            self.with_password(client.get(realm))
        };
        let response = request.send()?;
        if !response.status().is_success() {
            return Err(refusal(response, self));
        }
        let granted = serde_json::from_slice::<Granted>(&http::body(response, MAX_JSON_BYTES)?).ok();
        let token = granted.and_then(|it| it.token.filter(|token| !token.is_empty()).or(it.access_token));
        self.token = Some(token.ok_or_else(|| Cause::Network("the registry's token service gave no token".into()))?);
        Ok(())
    }

    pub(super) fn advice(&self) -> String {
        let state = self.credential.as_ref().err().unwrap_or(&"Docker's credentials were not accepted");
        format!("{state}: run `docker login {}`, or set DOCKER_CONFIG to a folder with a config.json", self.registry)
    }
}

/// The reasons are our own, since the library's quote a helper's output.
fn docker_credential_for(registry: &str) -> Result<DockerCredential, &'static str> {
    let server = if registry == "docker.io" { "https://index.docker.io/v1/" } else { registry }.to_owned();
    // A helper may wait for a person.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(docker_credential::get_credential(&server)));
    let answer = receiver.recv_timeout(HELPER_TIMEOUT).map_err(|_| "Docker's credential helper did not answer")?;
    answer.map_err(|error| {
        use CredentialRetrievalError::*;
        match error {
            ConfigNotFound | ConfigReadError => "Docker's config.json is missing or unreadable",
            NoCredentialConfigured => "Docker has no credentials for this registry",
            CredentialDecodingError | CredentialMismatchError => "Docker's credentials for this registry are malformed",
            HelperCommunicationError => "Docker's credential helper cannot be run",
            HelperFailure { .. } | MalformedHelperResponse => "Docker's credential helper gave no credentials",
        }
    })
}

/// The parameters of `Bearer realm="...",service="..."`, by lower-case name.
fn bearer_challenge(header: &str) -> Option<BTreeMap<String, &str>> {
    let (_, mut rest) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    let mut parameters = BTreeMap::new();
    while let Some((name, after)) = rest.split_once('=') {
        let value;
        (value, rest) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once(',').unwrap_or((after, "")),
        };
        parameters.insert(name.trim_matches([',', ' ']).to_ascii_lowercase(), value);
    }
    Some(parameters)
}
