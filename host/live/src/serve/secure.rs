//! HTTPS, for those whom the cluster lets in.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::response::IntoResponse;
use http::Request;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::server::TlsStream;
use wasched_config::ClientConnection;

use super::access::Access;
use super::connections::{PATIENCE, accept, answer, listen};
use super::tls::Tls;
use super::user::User;
use crate::Error;
use crate::api::Api;

/// How to serve health and metrics over HTTPS, as kube-scheduler does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SecureServing {
    /// Where.
    pub address: SocketAddr,
    /// The PEM files of a certificate chain and its key. Without them a certificate is made and self-signed.
    pub key_pair: Option<(PathBuf, PathBuf)>,
    /// Whether to refuse TLS 1.2, the oldest version that is otherwise spoken.
    pub tls13_only: bool,
    /// Who vouches for client certificates.
    pub client_authorities: ClientAuthorities,
    /// The kubeconfig with which to have tokens reviewed, if not the scheduler's own.
    pub authentication_kubeconfig: Option<String>,
    /// The kubeconfig with which to have permissions reviewed, if not the scheduler's own.
    pub authorization_kubeconfig: Option<String>,
    /// The paths that anyone may get. A final `*` makes one a prefix.
    pub always_allowed_paths: Vec<String>,
}

impl SecureServing {
    /// Self-signed, with no path open to everyone.
    pub fn on(address: SocketAddr) -> Self {
        Self {
            address,
            key_pair: None,
            tls13_only: false,
            client_authorities: ClientAuthorities::Cluster,
            authentication_kubeconfig: None,
            authorization_kubeconfig: None,
            always_allowed_paths: Vec::new(),
        }
    }
}

/// Who vouches for client certificates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientAuthorities {
    /// Those whom the API server trusts.
    Cluster,
    /// Those in a PEM file.
    File(PathBuf),
    /// Nobody: clients need tokens.
    None,
}

pub(super) async fn start(options: &SecureServing, own_api: &Arc<Api>, routes: Router) -> Result<(), Error> {
    let authenticator = delegate(options.authentication_kubeconfig.as_deref(), own_api).await?;
    let authorizer = delegate(options.authorization_kubeconfig.as_deref(), own_api).await?;
    let tls = Arc::new(Tls::new(options).map_err(Error::Certificate)?);
    let listener = listen(options.address, "HTTPS").await?;

    tls.keep_fresh(Arc::clone(&authenticator));
    let access = Access::new(options.always_allowed_paths.clone(), authenticator, authorizer);
    let server = Arc::new(Server { tls, access, routes: TowerToHyperService::new(routes) });
    tokio::spawn(accept(listener, move |stream| Arc::clone(&server).converse(stream)));
    Ok(())
}

async fn delegate(kubeconfig: Option<&str>, own_api: &Arc<Api>) -> Result<Arc<Api>, Error> {
    let Some(kubeconfig) = kubeconfig.filter(|path| !path.is_empty()) else { return Ok(Arc::clone(own_api)) };
    let mut connection = ClientConnection::default();
    connection.kubeconfig = kubeconfig.into();
    Ok(Arc::new(Api::new(&connection).await?))
}

struct Server {
    tls: Arc<Tls>,
    access: Access,
    routes: TowerToHyperService<Router>,
}

impl Server {
    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let stream = match self.shake_hands(stream).await {
            Ok(stream) => stream,
            Err(error) => return tracing::debug!("a TLS handshake failed: {error}"),
        };
        let certified = stream.get_ref().1.peer_certificates().and_then(|chain| User::certified_by(chain.first()?));
        let guarded = service_fn(move |request: Request<Incoming>| {
            let (server, certified) = (Arc::clone(&self), certified.clone());
            async move {
                let (head, _) = request.into_parts();
                match server.access.check(&head, certified).await {
                    Ok(()) => server.routes.call(Request::from_parts(head, axum::body::Body::empty())).await,
                    Err(refusal) => Ok(refusal.into_response()),
                }
            }
        });
        answer(stream, guarded).await;
    }

    async fn shake_hands(&self, stream: TcpStream) -> std::io::Result<TlsStream<TcpStream>> {
        let acceptor = self.tls.acceptor().map_err(std::io::Error::other)?;
        timeout(PATIENCE, acceptor.accept(stream)).await?
    }
}
