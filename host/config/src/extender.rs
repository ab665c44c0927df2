use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

use crate::decode::{default_if_zero, is_zero};
use crate::error::{Checked, require};
use crate::names::is_extended_resource;
use crate::source::without_credentials;
use crate::units::duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// An extender's top score counts 100 times its weight. Half of an `i64` is left for the plugins' scores.
const MAX_TOTAL_WEIGHT: i64 = i64::MAX / 2 / 100;

/// An HTTP extender. A verb is the last part of a call's URL; one that is empty is not called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields, expecting = "a mapping with urlPrefix and verbs")]
#[non_exhaustive]
pub struct ExtenderConfig {
    /// Where it listens. This may hold credentials: messages use [`name`](Self::name).
    pub url_prefix: String,
    /// The verb that rules out nodes.
    #[serde(skip_serializing_if = "is_zero")]
    pub filter_verb: String,
    /// The verb that reviews candidates for preemption.
    #[serde(skip_serializing_if = "is_zero")]
    pub preempt_verb: String,
    /// The verb that scores nodes.
    #[serde(skip_serializing_if = "is_zero")]
    pub prioritize_verb: String,
    /// What its scores are multiplied by.
    #[serde(skip_serializing_if = "is_zero")]
    pub weight: i64,
    /// The verb that binds a pod.
    #[serde(skip_serializing_if = "is_zero")]
    pub bind_verb: String,
    /// See [`skips_verification`](Self::skips_verification). The URL alone decides whether TLS is used.
    #[serde(rename = "enableHTTPS", skip_serializing_if = "is_zero")]
    pub enable_https: bool,
    /// Whom to trust, and who to be.
    #[serde(skip_serializing_if = "is_zero")]
    pub tls_config: TlsConfig,
    /// The time for one call.
    #[serde(with = "duration")]
    pub http_timeout: Duration,
    /// Whether it is sent names in place of whole nodes and victims.
    #[serde(skip_serializing_if = "is_zero")]
    pub node_cache_capable: bool,
    /// It is asked only about pods that name one of these; if there are none, about every pod.
    #[serde(skip_serializing_if = "is_zero")]
    pub managed_resources: Vec<ManagedResource>,
    /// Whether scheduling goes on when it fails.
    #[serde(skip_serializing_if = "is_zero")]
    pub ignorable: bool,
}

/// An extended resource that an extender looks after.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a mapping such as {name: example.com/gpu}")]
#[non_exhaustive]
pub struct ManagedResource {
    /// The resource's name.
    pub name: String,
    /// Whether NodeResourcesFit leaves it to the extender.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub ignored_by_scheduler: bool,
}

/// TLS for one extender. Where both are given, data goes before a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields, expecting = "a mapping")]
#[non_exhaustive]
pub struct TlsConfig {
    /// Whether any certificate is accepted.
    #[serde(skip_serializing_if = "is_zero")]
    pub insecure: bool,
    /// The name to ask for and to expect in the certificate, in place of the URL's host.
    #[serde(skip_serializing_if = "is_zero")]
    pub server_name: String,
    /// The file with the client's certificate.
    #[serde(skip_serializing_if = "is_zero")]
    pub cert_file: String,
    /// The file with the client's key.
    #[serde(skip_serializing_if = "is_zero")]
    pub key_file: String,
    /// The file with the authorities to trust.
    #[serde(skip_serializing_if = "is_zero")]
    pub ca_file: String,
    /// The client's certificate.
    #[serde(skip_serializing_if = "is_zero")]
    pub cert_data: Pem,
    /// The client's key.
    #[serde(skip_serializing_if = "is_zero")]
    pub key_data: Pem,
    /// The authorities to trust.
    #[serde(skip_serializing_if = "is_zero")]
    pub ca_data: Pem,
}

/// PEM text, which a configuration holds in base64. It may be a key, so `Debug` does not show it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Pem(pub Vec<u8>);

impl fmt::Debug for Pem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pem({} bytes)", self.0.len())
    }
}

impl Serialize for Pem {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Pem {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let unwrapped: String = String::deserialize(from)?.split_ascii_whitespace().collect();
        BASE64_STANDARD.decode(unwrapped).map(Self).map_err(|_| D::Error::custom("must be a PEM file in base64"))
    }
}

impl TlsConfig {
    /// Whether authorities are named, to be trusted in place of the system's.
    fn has_ca(&self) -> bool {
        !self.ca_file.is_empty() || !self.ca_data.0.is_empty()
    }
}

impl Default for ExtenderConfig {
    fn default() -> Self {
        Self {
            url_prefix: String::new(),
            filter_verb: String::new(),
            preempt_verb: String::new(),
            prioritize_verb: String::new(),
            weight: 0,
            bind_verb: String::new(),
            enable_https: false,
            tls_config: TlsConfig::default(),
            http_timeout: DEFAULT_TIMEOUT,
            node_cache_capable: false,
            managed_resources: Vec::new(),
            ignorable: false,
        }
    }
}

impl ExtenderConfig {
    /// What messages call it: its URL prefix, without credentials.
    pub fn name(&self) -> String {
        without_credentials(&self.url_prefix)
    }

    /// Whether any certificate is accepted. Surprisingly, upstream does that for `enableHTTPS` with no authority.
    pub fn skips_verification(&self) -> bool {
        self.tls_config.insecure || self.enable_https && !self.tls_config.has_ca()
    }

    fn check(&self) -> Checked {
        let is_http = Url::parse(&self.url_prefix).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        require(is_http, "urlPrefix", "must be a URL that starts with http:// or https://")?;
        require(self.prioritize_verb.is_empty() || self.weight > 0, "weight", "must be positive with prioritizeVerb")?;
        require(
            !(self.tls_config.insecure && self.tls_config.has_ca()),
            "tlsConfig.insecure",
            "contradicts caFile and caData; remove one or the other",
        )
    }
}

/// Checks the extenders and puts them in the order in which they are asked: as upstream does, the ignorable ones last.
pub(crate) fn resolve(mut extenders: Vec<ExtenderConfig>) -> Checked<Vec<ExtenderConfig>> {
    let mut managed = BTreeSet::new();
    let mut binders = 0;
    let mut total_weight = 0_i64;
    for (index, extender) in extenders.iter_mut().enumerate() {
        let at = format!("extenders[{index}]");
        default_if_zero(&mut extender.http_timeout, DEFAULT_TIMEOUT);
        extender.check().map_err(|invalid| invalid.under(&at))?;

        binders += usize::from(!extender.bind_verb.is_empty());
        require(binders <= 1, format_args!("{at}.bindVerb"), "only one extender can bind")?;
        total_weight = total_weight.saturating_add(extender.weight.max(0));
        require(total_weight <= MAX_TOTAL_WEIGHT, format_args!("{at}.weight"), "the total score could overflow")?;

        for (index, ManagedResource { name, .. }) in extender.managed_resources.iter().enumerate() {
            let at = format!("{at}.managedResources[{index}].name");
            let problem = format_args!("{name:?} is not an extended resource, such as example.com/gpu");
            require(is_extended_resource(name), &at, problem)?;
            require(managed.insert(name.clone()), &at, format_args!("{name:?} is already managed by an extender"))?;
        }
    }
    extenders.sort_by_key(|extender| extender.ignorable);
    Ok(extenders)
}
