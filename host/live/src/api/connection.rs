//! Where the API server is, how it is reached, and with which credentials.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::USER_AGENT;
use http::{HeaderValue, Uri};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use parking_lot::Mutex;
use wasched_core::text::tidy;

use super::failure::chain;

/// The least time between two readings of the credentials, each of which may run a program.
const RENEWAL_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Connection {
    config: Config,
    client: Mutex<Client>,
    /// When the credentials were read. `None` while they are being read.
    read_at: Mutex<Option<Instant>>,
}

impl Connection {
    /// `master` goes before the kubeconfig's server. It sends nothing yet.
    pub(super) async fn new(master: Option<&str>, kubeconfig: &str) -> Result<Arc<Self>, String> {
        let mut config = match (master.map(server_url).transpose()?, kubeconfig) {
            (Some(url), "") => Config::new(url),
            (None, "") => Config::infer().await.map_err(|error| {
                let advice = "give --kubeconfig, clientConnection.kubeconfig or $KUBECONFIG, or run in a pod";
                format!("no credentials: {advice} ({error})")
            })?,
            (_, path) => from_file(path, master)
                .await
                .map_err(|error| format!("kubeconfig {}: {}", tidy(path, 4096), chain(&error)))?,
        };
        // Go programs spare loopback the environment's proxy, so operators do not list it in NO_PROXY.
        if is_loopback(&config.cluster_url) {
            config.proxy_url.take_if(|proxy| is_in_environment(proxy));
        }
        // The client would repeat a write unseen, past the fence and the throttle.
        config.default_retry = false;
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("wasched/", env!("CARGO_PKG_VERSION")))));
        tracing::info!(host = config.cluster_url.host(), port = config.cluster_url.port_u16(), "using the API server");
        let client = Client::try_from(config.clone());
        let client = client.map_err(|error| format!("cannot use the credentials: {}", chain(&error)))?;
        Ok(Arc::new(Self { config, client: Mutex::new(client), read_at: Mutex::new(Some(Instant::now())) }))
    }

    pub(super) fn client(&self) -> Client {
        self.client.lock().clone()
    }

    /// Reads the credentials again, in the background. By itself, a client keeps for good a certificate, and a
    /// credential plugin's token that has no date of expiry.
    pub(super) fn renew(self: &Arc<Self>) {
        if self.read_at.lock().take_if(|at| at.elapsed() >= RENEWAL_PAUSE).is_none() {
            return;
        }
        let connection = Arc::clone(self);
        tokio::task::spawn_blocking(move || {
            match Client::try_from(connection.config.clone()) {
                Ok(client) => *connection.client.lock() = client,
                Err(error) => tracing::warn!("cannot read the credentials again: {}", chain(&error)),
            }
            *connection.read_at.lock() = Some(Instant::now());
        });
    }
}

fn server_url(text: &str) -> Result<Uri, String> {
    let url = text.parse().ok().filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")));
    url.ok_or_else(|| format!("{text:?} is not an API server's URL, such as https://10.0.0.1:6443"))
}

/// `master` is put in first, since it is the server's name that NO_PROXY is held against.
async fn from_file(path: &str, master: Option<&str>) -> Result<Config, KubeconfigError> {
    let mut file = Kubeconfig::read_from(path)?;
    for cluster in file.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        cluster.server = master.map(String::from).or(cluster.server.take());
    }
    Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn is_in_environment(proxy: &Uri) -> bool {
    let named_by = |variable: &str| std::env::var(variable).ok()?.parse::<Uri>().ok();
    ["HTTPS_PROXY", "https_proxy"].into_iter().filter_map(named_by).any(|named| named == *proxy)
}
