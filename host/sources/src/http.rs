//! The one HTTP client, with the rules that every transfer keeps.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use url::{Host, Url};

use crate::file::read_at_most;
use crate::{Cause, MAX_COMPONENT_BYTES};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
pub(crate) const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 10;

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Whether a transfer may go on from one URL to another. Plain HTTP is never entered, and never leaves this machine.
pub(crate) fn may_follow(from: &Url, to: &Url) -> Result<(), &'static str> {
    let is_safe = to.scheme() == "https" || from.scheme() == "http" && to.scheme() == "http" && is_loopback(to);
    is_safe.then_some(()).ok_or("the server points to an address without TLS, which is refused")
}

/// A client for transfers that start at `url`.
pub(crate) fn client(url: &Url) -> Result<Client, Cause> {
    // An error says that the process has a provider already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, and is what the Kubernetes client uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let redirects = Policy::custom(|attempt| {
        let allowed = match attempt.previous() {
            [.., from] if attempt.previous().len() <= MAX_REDIRECTS => may_follow(from, attempt.url()),
            _ => Err("too many redirects"),
        };
        match allowed {
            Ok(()) => attempt.follow(),
            Err(refusal) => attempt.error(refusal),
        }
    });
    let builder = Client::builder()
        .user_agent(concat!("wasched/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(SILENCE_TIMEOUT)
        .redirect(redirects)
        .referer(false);
    Ok(if is_loopback(url) { builder.no_proxy() } else { builder }.build()?)
}

pub(crate) fn download(url: &str) -> Result<Vec<u8>, Cause> {
    let url = Url::parse(url).ok().filter(|url| url.scheme() == "https");
    let url = url.ok_or_else(|| Cause::Address("is not an https:// URL".into()))?;
    let response = client(&url)?.get(url).send()?;
    if !response.status().is_success() {
        return Err(Cause::Refused { status: response.status().as_u16(), detail: String::new() });
    }
    body(response, MAX_COMPONENT_BYTES)
}

pub(crate) fn body(response: Response, limit: u64) -> Result<Vec<u8>, Cause> {
    let announced = response.content_length();
    let response = Until { response, deadline: Instant::now() + TRANSFER_TIMEOUT };
    read_at_most(response, announced, limit).map_err(|cause| match cause {
        Cause::Io(error) => {
            error.downcast::<reqwest::Error>().map_or_else(|it| Cause::Network(it.to_string()), Cause::from)
        }
        other => other,
    })
}

/// The client's time-out is for each read, which a trickle would never reach.
struct Until {
    response: Response,
    deadline: Instant,
}

impl Read for Until {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            return Err(io::Error::other(format!("the download took more than {TRANSFER_TIMEOUT:?}")));
        }
        self.response.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_stays_on_this_machine() {
        for (from, to, allowed) in [
            ("https://a.example", "https://b.example", true),
            ("https://a.example", "http://a.example", false),
            ("https://localhost", "http://localhost", false),
            ("http://localhost:5000", "http://[::1]:5001", true),
            ("http://localhost:5000", "https://b.example", true),
            ("http://localhost:5000", "http://localhost.example", false),
            ("http://localhost:5000", "ftp://localhost", false),
        ] {
            assert_eq!(may_follow(&from.parse().unwrap(), &to.parse().unwrap()).is_ok(), allowed, "{from} to {to}");
        }
    }
}
