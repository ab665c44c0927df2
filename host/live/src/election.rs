//! Leader election by compare-and-swap on a Lease, in step with client-go's.
//!
//! No date in the Lease is trusted. A contender waits until it has seen the Lease unchanged for its duration, counted
//! from the answer that first showed it so. The leader counts its shorter deadline from before it asked to renew.

use std::time::{Duration, Instant};

use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout_at};
use wasched_config::LeaderElection;

use crate::api::{Api, Failure, Request, Verb, escape, parse};
use crate::backoff::jittered;
use crate::clock::micro_time;
use crate::fence::Fence;
use crate::process::{hostname, random};

const LEASES: &str = "leases.coordination.k8s.io";

pub(crate) struct Election<'a> {
    api: &'a Api,
    fence: &'a Fence,
    settings: &'a LeaderElection,
    identity: String,
    /// The Lease as last read or written. It is remembered if it is deleted, since its holder may not know yet.
    lease: Value,
    unchanged_since: Instant,
    /// When this replica must stop writing, unless it renews.
    deadline: Instant,
}

impl<'a> Election<'a> {
    pub(crate) fn new(api: &'a Api, fence: &'a Fence, settings: &'a LeaderElection) -> Self {
        let (identity, now) = (format!("{}_{:016x}", hostname(), random()), Instant::now());
        Self { api, fence, settings, identity, lease: Value::Null, unchanged_since: now, deadline: now }
    }

    /// Waits until this replica leads, and opens the fence. Returns whether another may have led meanwhile.
    pub(crate) async fn acquire(&mut self) -> bool {
        let lease = format!("{}/{}", self.settings.resource_namespace, self.settings.resource_name);
        let (mut stood_by, mut reported) = (false, String::new());
        loop {
            match self.contend().await {
                Ok(true) => {
                    tracing::info!(lease, identity = self.identity, "leading");
                    return stood_by || self.lease["spec"]["leaseTransitions"] != 0;
                }
                Ok(false) if reported != self.holder() => {
                    reported = self.holder().into();
                    tracing::info!(lease, leader = reported, "standing by");
                }
                Err(failure) if !failure.is(StatusCode::CONFLICT) && !failure.is_missing_permission() => {
                    tracing::warn!(lease, "cannot contend for the Lease: {failure}");
                }
                _ => {}
            }
            stood_by = true;
            sleep(jittered(self.settings.retry_period)).await;
        }
    }

    /// Renews for as long as it can. Then it shuts the fence, and says why.
    pub(crate) async fn hold(&mut self) -> String {
        let (mut pause, mut problem) = (self.settings.retry_period, String::new());
        let reason = loop {
            let deadline = self.deadline;
            let renewal = async {
                sleep(pause).await;
                if Instant::now() < deadline { Some(self.renew().await) } else { None }
            };
            let outcome = timeout_at(deadline.into(), renewal).await.ok().flatten();
            match outcome.filter(|_| Instant::now() < deadline) {
                Some(Ok(true)) => (pause, problem) = (self.settings.retry_period, String::new()),
                Some(Ok(false)) => break format!("the Lease is now held by {:?}", self.holder()),
                Some(Err(failure)) => {
                    tracing::warn!("cannot renew the Lease: {failure}");
                    (pause, problem) = (self.settings.retry_period / 4, format!(": {failure}"));
                }
                None => break format!("the Lease was not renewed within {:?}{problem}", self.settings.renew_deadline),
            }
        };
        self.fence.shut();
        reason
    }

    /// Lets another replica lead at once. The fence must have been shut.
    pub(crate) async fn release(&mut self) -> Result<(), Failure> {
        if self.holder() == self.identity && self.read().await? && self.holder() == self.identity {
            let mut lease = self.lease.clone();
            lease["spec"]["holderIdentity"] = "".into();
            lease["spec"]["leaseDurationSeconds"] = 1.into();
            self.exchange(self.request(Verb::Update).body(&lease)).await?;
            tracing::info!("released the Lease");
        }
        Ok(())
    }

    fn holder(&self) -> &str {
        self.lease["spec"]["holderIdentity"].as_str().unwrap_or_default()
    }

    async fn contend(&mut self) -> Result<bool, Failure> {
        let exists = self.read().await?;
        let duration = Duration::from_secs(self.lease["spec"]["leaseDurationSeconds"].as_u64().unwrap_or(0));
        if !["", &self.identity].contains(&self.holder()) && self.unchanged_since.elapsed() <= duration {
            return Ok(false);
        }
        self.claim(exists).await.map(|()| true)
    }

    /// A conflict may be with this replica's own last write, if the answer to that was lost.
    async fn renew(&mut self) -> Result<bool, Failure> {
        match self.claim(true).await {
            Err(failure) if failure.is(StatusCode::CONFLICT) || failure.is(StatusCode::NOT_FOUND) => {
                let exists = self.read().await?;
                if self.holder() == self.identity { self.claim(exists).await.map(|()| true) } else { Ok(false) }
            }
            result => result.map(|()| true),
        }
    }

    /// Returns whether the Lease exists.
    async fn read(&mut self) -> Result<bool, Failure> {
        match self.exchange(self.request(Verb::Get)).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Writes this replica into the Lease, if that is still as it was last seen.
    async fn claim(&mut self, exists: bool) -> Result<(), Failure> {
        let (asked, now) = (Instant::now(), micro_time(Timestamp::now()));
        let mut lease = match exists {
            true => self.lease.clone(),
            false => json!({"metadata": {"name": self.settings.resource_name}}),
        };
        let spec = &mut lease["spec"];
        if spec["holderIdentity"] != *self.identity {
            let transitions = self.lease["spec"]["leaseTransitions"].as_u64();
            spec["leaseTransitions"] = transitions.map_or(0, |count| count.saturating_add(1)).into();
            spec["holderIdentity"] = self.identity.as_str().into();
            spec["acquireTime"] = now.as_str().into();
        }
        spec["leaseDurationSeconds"] = (self.settings.lease_duration.as_secs_f64().ceil() as i32).into();
        spec["renewTime"] = now.into();
        self.exchange(self.request(if exists { Verb::Update } else { Verb::Create }).body(&lease)).await?;
        self.deadline = asked + self.settings.renew_deadline;
        self.fence.open(Some(self.deadline));
        Ok(())
    }

    fn request(&self, verb: Verb) -> Request {
        let LeaderElection { resource_namespace, resource_name, renew_deadline, .. } = self.settings;
        let all = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", escape(resource_namespace));
        let path = if matches!(verb, Verb::Create) { all } else { format!("{all}/{}", escape(resource_name)) };
        // One request that hangs must leave time for another.
        Request::new(verb, LEASES, path).within(*renew_deadline / 2)
    }

    async fn exchange(&mut self, request: Request) -> Result<(), Failure> {
        let lease: Value = parse(&self.api.send(&request).await?)?;
        if !lease["spec"].is_object() {
            return Err(Failure::unanswered("the answer is not a Lease"));
        }
        if lease["spec"] != self.lease["spec"] {
            self.unchanged_since = Instant::now();
        }
        self.lease = lease;
        Ok(())
    }
}
