//! How the scheduler reaches the API server and takes its turn there.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::decode::default_if_zero;
use crate::error::{Checked, require};
use crate::units::duration;

/// The connection to the API server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields, expecting = "a mapping")]
#[non_exhaustive]
pub struct ClientConnection {
    /// The path of a kubeconfig, or empty.
    pub kubeconfig: String,
    /// Carried, and not used: the client speaks JSON.
    pub accept_content_types: String,
    /// Carried, and not used: the client speaks JSON.
    pub content_type: String,
    /// Requests a second. Never zero; below zero there is no limit.
    pub qps: f64,
    /// Requests that may go at once after a quiet time. At least 1.
    pub burst: u32,
}

impl Default for ClientConnection {
    fn default() -> Self {
        Self {
            kubeconfig: String::new(),
            accept_content_types: String::new(),
            content_type: "application/vnd.kubernetes.protobuf".into(),
            qps: 50.0,
            burst: 100,
        }
    }
}

impl ClientConnection {
    pub(crate) fn with_defaults(mut self) -> Self {
        let default = Self::default();
        default_if_zero(&mut self.content_type, default.content_type);
        default_if_zero(&mut self.qps, default.qps);
        default_if_zero(&mut self.burst, default.burst);
        self
    }
}

/// The election among replicas, on a Lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields, expecting = "a mapping")]
#[non_exhaustive]
pub struct LeaderElection {
    /// Whether to hold the Lease before scheduling.
    pub leader_elect: bool,
    /// How long others wait for a Lease that is not renewed.
    #[serde(with = "duration")]
    pub lease_duration: Duration,
    /// How long the leader tries to renew before it stops leading.
    #[serde(with = "duration")]
    pub renew_deadline: Duration,
    /// The time between two tries.
    #[serde(with = "duration")]
    pub retry_period: Duration,
    /// Always `leases`, when there is an election.
    pub resource_lock: String,
    /// The Lease's name.
    pub resource_name: String,
    /// The Lease's namespace.
    pub resource_namespace: String,
}

impl Default for LeaderElection {
    fn default() -> Self {
        Self {
            leader_elect: true,
            lease_duration: Duration::from_secs(15),
            renew_deadline: Duration::from_secs(10),
            retry_period: Duration::from_secs(2),
            resource_lock: "leases".into(),
            resource_name: "kube-scheduler".into(),
            resource_namespace: "kube-system".into(),
        }
    }
}

impl LeaderElection {
    pub(crate) fn with_defaults(mut self) -> Self {
        let default = Self::default();
        default_if_zero(&mut self.lease_duration, default.lease_duration);
        default_if_zero(&mut self.renew_deadline, default.renew_deadline);
        default_if_zero(&mut self.retry_period, default.retry_period);
        default_if_zero(&mut self.resource_lock, default.resource_lock);
        default_if_zero(&mut self.resource_name, default.resource_name);
        default_if_zero(&mut self.resource_namespace, default.resource_namespace);
        self
    }

    pub(crate) fn check(&self) -> Checked {
        if !self.leader_elect {
            return Ok(());
        }
        require(self.resource_lock == "leases", "resourceLock", r#"must be "leases""#)?;
        require(!self.retry_period.is_zero(), "retryPeriod", "must be greater than zero")?;
        require(
            self.lease_duration > self.renew_deadline,
            "leaseDuration",
            format_args!("must be greater than renewDeadline, which is {:?}", self.renew_deadline),
        )?;
        require(
            self.renew_deadline.as_nanos() * 5 > self.retry_period.as_nanos() * 6,
            "renewDeadline",
            format_args!("must be greater than 1.2 times retryPeriod, which is {:?}", self.retry_period),
        )
    }
}
