//! A scripted HTTP server on loopback, with TLS if asked. The tests of `wasched-sources` use it too.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

pub(crate) struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub(crate) fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub(crate) fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate and its key, in PEM.
    pub(crate) fn issue(&self, name: &str) -> (String, String) {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([name.into()]).unwrap().signed_by(&key, &self.0).unwrap();
        (certificate.pem(), key.serialize_pem())
    }

    pub(crate) fn server(&self, name: &str, wants_client_certificate: bool) -> ServerConfig {
        #[expect(deprecated, reason = "ring is the only provider that is built")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder =
            ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions().unwrap();
        let builder = if wants_client_certificate {
            let mut roots = RootCertStore::empty();
            roots.add(self.0.der().clone()).unwrap();
            let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider);
            builder.with_client_cert_verifier(verifier.build().unwrap())
        } else {
            builder.with_no_client_auth()
        };
        let (certificate, key) = self.issue(name);
        let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
        builder.with_single_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap()).unwrap()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The method and the target: `GET /path?query`.
    pub(crate) line: String,
    /// By lower-case name.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: String,
}

/// What the server sends, status line and all. It may never end.
pub(crate) type Reply = Box<dyn Read>;

/// `head` is the status, and then any headers after `\r\n`. The body ends with the connection.
pub(crate) fn stream(head: &str, body: impl Read + 'static) -> Reply {
    Box::new(io::Cursor::new(format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n")).chain(body))
}

pub(crate) fn reply(head: &str, body: impl Into<Vec<u8>>) -> Reply {
    let body = body.into();
    stream(&format!("{head}\r\nContent-Length: {}", body.len()), io::Cursor::new(body))
}

pub(crate) struct Server {
    /// `127.0.0.1:PORT`.
    pub(crate) address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(crate) fn start(tls: Option<ServerConfig>, script: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let (tls, requests) = (tls.map(Arc::new), server.requests.clone());
        let answer = move |request: Request| {
            requests.lock().unwrap().push(request.clone());
            script(&request)
        };
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                // Clients that hang up are part of the tests.
                let _ = match &tls {
                    Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket), &answer),
                    None => serve(socket, &answer),
                };
            }
        });
        server
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(socket: impl Read + Write, answer: impl Fn(Request) -> Reply) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    if !socket.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut head = socket.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let line = head.next().unwrap_or_default().replace(" HTTP/1.1", "");
    let headers: BTreeMap<_, _> = head
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into())))
        .collect();
    let length = headers.get("content-length").map_or(0, |length: &String| length.parse().unwrap());
    let body = io::read_to_string(socket.by_ref().take(length))?;
    io::copy(&mut answer(Request { line, headers, body }), socket.get_mut())?;
    socket.get_mut().flush()
}
