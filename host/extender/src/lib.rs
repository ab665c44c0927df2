//! Calls Kubernetes scheduler extenders over HTTP, on kube-scheduler's wire format.
//!
//! This crate only carries questions and answers. When to ask, and whether an answer makes sense, is the core's affair.
//!
//! It is a part of the `wasched` command, and has no interface of its own.

#![doc(hidden)]

mod transport;
mod wire;

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasched_config::ExtenderConfig;
use wasched_core::extender::{Candidate, Extender, Filtered, Named, Role};
use wasched_core::text::tidy;

use crate::transport::Transport;
use crate::wire::{AnyCase, BindArgs, BindResult, FilterResult, HostPriority, NodeArgs, PreemptArgs, PreemptResult};

/// An answer may be this much longer than twice its question, whose nodes it may send back indented.
const ANSWER_ALLOWANCE: u64 = 16 << 20;

/// An extender's settings cannot be used. The message names the extender and the field.
#[derive(Debug, thiserror::Error)]
#[error("extender {name:?}: {problem}")]
pub struct Error {
    name: String,
    problem: String,
}

/// An extender behind a URL.
///
/// It can be made and dropped anywhere. Its calls block, so they are not for a thread that drives an async runtime.
pub struct HttpExtender {
    config: ExtenderConfig,
    role: Role,
    transport: Transport,
}

impl HttpExtender {
    /// Reads the TLS files, if there are any. Nothing is sent.
    pub fn new(config: &ExtenderConfig) -> Result<Self, Error> {
        let transport = Transport::new(config).map_err(|problem| Error { name: config.name(), problem })?;
        let role = Role {
            name: config.name(),
            filters: !config.filter_verb.is_empty(),
            weight: (!config.prioritize_verb.is_empty()).then_some(config.weight),
            preempts: !config.preempt_verb.is_empty(),
            binds: !config.bind_verb.is_empty(),
            ignorable: config.ignorable,
            managed_resources: config.managed_resources.iter().map(|resource| resource.name.clone()).collect(),
        };
        Ok(Self { config: config.clone(), role, transport })
    }

    fn call<A: DeserializeOwned + Default>(
        &self,
        verb: &str,
        args: serde_json::Result<impl Serialize>,
    ) -> Result<A, String> {
        let question = args.and_then(|args| serde_json::to_vec(&args));
        let question = question.map_err(|error| format!("cannot encode the {verb} request: {error}"))?;
        let limit = ANSWER_ALLOWANCE + 2 * question.len() as u64;
        let timeout = self.config.http_timeout;

        let request = self.transport.post(verb).header(CONTENT_TYPE, "application/json").timeout(timeout);
        let response = request.body(question).send().map_err(|error| failure(verb, timeout, error))?;
        if response.status() != StatusCode::OK {
            let url = format!("{}/{verb}", self.role.name.trim_end_matches('/'));
            return Err(format!("failed {verb} with extender at URL {url}, code {}", response.status().as_u16()));
        }
        let mut answer = Vec::new();
        response.take(limit + 1).read_to_end(&mut answer).map_err(|error| match error.downcast() {
            Ok(error) => failure(verb, timeout, error),
            Err(error) => format!("{verb} failed: {error}"),
        })?;
        if answer.len() as u64 > limit {
            return Err(format!("the answer to {verb} is larger than {} MiB", limit >> 20));
        }
        wire::decode(&answer).map_err(|error| plain(&format!("the answer to {verb} is malformed: {error}")))
    }
}

impl std::fmt::Debug for HttpExtender {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpExtender").field("role", &self.role).finish_non_exhaustive()
    }
}

impl Extender for HttpExtender {
    fn role(&self) -> &Role {
        &self.role
    }

    fn filter(&self, pod: &str, nodes: &[Named<'_>]) -> Result<Filtered, String> {
        let by_name = self.config.node_cache_capable;
        let AnyCase(result): AnyCase<FilterResult> =
            self.call(&self.config.filter_verb, NodeArgs::new(pod, nodes, by_name))?;
        unless_reported(&result.error)?;
        let reasons = |by_node: BTreeMap<String, Option<String>>| {
            by_node.into_iter().map(|(node, reason)| (node, plain(&reason.unwrap_or_default()))).collect()
        };
        Ok(Filtered {
            // As upstream does, takes names only from an extender that was sent names, and objects from any.
            passed: result.node_names.filter(|_| by_name).unwrap_or_else(|| result.nodes.0.into_names()),
            failed: reasons(result.failed_nodes),
            unresolvable: reasons(result.failed_and_unresolvable_nodes),
        })
    }

    fn prioritize(&self, pod: &str, nodes: &[Named<'_>]) -> Result<Vec<(String, i64)>, String> {
        let args = NodeArgs::new(pod, nodes, self.config.node_cache_capable);
        let scores: Vec<AnyCase<HostPriority>> = self.call(&self.config.prioritize_verb, args)?;
        Ok(scores.into_iter().map(|AnyCase(entry)| (entry.host, entry.score)).collect())
    }

    fn preempt(&self, pod: &str, candidates: &[Candidate<Named<'_>>]) -> Result<Vec<Candidate<String>>, String> {
        let args = PreemptArgs::new(pod, candidates, self.config.node_cache_capable);
        let AnyCase(result): AnyCase<PreemptResult> = self.call(&self.config.preempt_verb, args)?;
        Ok(result.into_candidates(candidates))
    }

    fn bind(&self, namespace: &str, name: &str, uid: &str, node: &str) -> Result<(), String> {
        let args = BindArgs { pod_name: name, pod_namespace: namespace, pod_uid: uid, node };
        let AnyCase(result): AnyCase<BindResult> = self.call(&self.config.bind_verb, Ok(args))?;
        unless_reported(&result.error)
    }
}

fn unless_reported(error: &str) -> Result<(), String> {
    if error.is_empty() { Ok(()) } else { Err(plain(error)) }
}

fn failure(verb: &str, timeout: Duration, error: reqwest::Error) -> String {
    if error.is_timeout() {
        format!("no answer to {verb} within {timeout:?}")
    } else {
        plain(&format!("{verb} failed: {}", transport::root_cause(error)))
    }
}

/// An extender's words, fit for a pod's message and a terminal.
fn plain(text: &str) -> String {
    tidy(text, 1024)
}
