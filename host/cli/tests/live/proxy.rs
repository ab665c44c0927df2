//! A proxy on loopback between a scheduler and its API server, which misbehaves as it is told.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::json;
use tempfile::TempDir;

use crate::cluster::{Admin, Cluster};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fate {
    Pass,
    /// Hangs up, and the server never sees the request.
    Drop,
    /// The server gets the request, and the proxy hangs up.
    LoseAnswer,
    /// Hangs up after so many pieces of the answer.
    Cut(usize),
    /// Answers with this code in the server's place.
    Refuse(u16),
    /// Answers 200 with this body in the server's place.
    Answer(&'static str),
    /// Answers with this code at once, and passes the request on after so long.
    LandLate(u16, Duration),
}

/// Is given a request's method and path, and may take its time.
type Rule = dyn Fn(&str) -> Fate + Send + Sync;

pub(crate) struct Proxy {
    folder: TempDir,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// Passes requests on with only the permissions that a cluster gives kube-scheduler.
    pub(crate) fn start(cluster: &Cluster, rule: impl Fn(&str) -> Fate + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { folder: tempfile::tempdir().unwrap(), requests: Arc::default() };
        let kubeconfig = json!({
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
            "users": [{"name": "nobody", "user": {}}],
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "nobody"}}],
            "current-context": "proxy",
        });
        std::fs::write(proxy.kubeconfig(), kubeconfig.to_string()).unwrap();
        let requests = Arc::clone(&proxy.requests);
        let rule: Arc<Rule> = Arc::new(move |request| {
            requests.lock().unwrap().push(request.into());
            rule(request)
        });
        let admin = cluster.admin.clone();
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let (admin, rule) = (admin.clone(), Arc::clone(&rule));
                thread::spawn(move || serve(&stream, &admin, &*rule));
            }
        });
        proxy
    }

    pub(crate) fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// How many requests have had this in their method and path.
    pub(crate) fn count(&self, text: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|request| request.contains(text)).count()
    }
}

/// An error hangs up.
fn serve(stream: &TcpStream, admin: &Admin, rule: &Rule) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let (line, request) = read_request(&mut reader, admin)?;
        let pass = |request: RequestBuilder| request.send().map_err(io::Error::other);
        match rule(&line) {
            Fate::Pass => relay(pass(request)?, stream, usize::MAX)?,
            Fate::Drop => return Ok(()),
            Fate::LoseAnswer => return pass(request).map(drop),
            Fate::Cut(pieces) => relay(pass(request)?, stream, pieces)?,
            Fate::Refuse(code) => reply(stream, code, "")?,
            Fate::Answer(body) => reply(stream, 200, body)?,
            Fate::LandLate(code, delay) => {
                reply(stream, code, "")?;
                thread::spawn(move || {
                    thread::sleep(delay);
                    pass(request)
                });
            }
        }
    }
}

fn read_request(reader: &mut impl BufRead, admin: &Admin) -> io::Result<(String, RequestBuilder)> {
    let head: Vec<_> = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let line = head.first().and_then(|line| line.strip_suffix(" HTTP/1.1")).ok_or(io::ErrorKind::UnexpectedEof)?;
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let (method, path) = line.split_once(' ').unwrap();
    let mut request = admin.request(method.parse().unwrap(), path).header("impersonate-user", "system:kube-scheduler");
    for name in ["accept", "content-type"] {
        request = request.header(name, header(name).unwrap_or_default());
    }
    Ok((line.into(), request.body(body)))
}

fn relay(mut answer: Response, mut stream: &TcpStream, pieces: usize) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {}\r\ntransfer-encoding: chunked\r\n\r\n", answer.status()).as_bytes())?;
    let mut buffer = [0; 16384];
    for _ in 0..pieces {
        let length = answer.read(&mut buffer)?;
        stream.write_all(&[format!("{length:x}\r\n").as_bytes(), &buffer[..length], b"\r\n"].concat())?;
        if length == 0 {
            return Ok(());
        }
    }
    Err(io::ErrorKind::ConnectionAborted.into())
}

fn reply(mut stream: &TcpStream, code: u16, body: &str) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {code} Scripted\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}
