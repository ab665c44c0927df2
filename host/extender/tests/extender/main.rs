//! The client against scripted extenders on loopback.

mod server;
mod tls;
mod wire;

use serde_json::{Value, json};
use wasched_config::ExtenderConfig;
use wasched_core::extender::Extender;
use wasched_extender::HttpExtender;

use crate::server::{Server, reply, stream};

fn config(url: &str, mut settings: Value) -> ExtenderConfig {
    settings["urlPrefix"] = url.into();
    for verb in ["filter", "prioritize", "preempt", "bind"] {
        settings[format!("{verb}Verb")] = verb.into();
    }
    serde_json::from_value(settings).unwrap()
}

fn client(server: &Server, settings: Value) -> HttpExtender {
    HttpExtender::new(&config(&format!("http://{}/api/", server.address), settings)).unwrap()
}

fn bind(extender: &HttpExtender) -> Result<(), String> {
    extender.bind("shop", "web", "uid-1", "n1")
}

#[test]
fn the_role_follows_the_settings_and_hides_credentials() {
    let settings = json!({
        "urlPrefix": "http://me:hunter2@127.0.0.1/gpu", "prioritizeVerb": "score", "weight": 5, "ignorable": true,
        "managedResources": [{"name": "example.com/gpu"}],
    });
    let extender = HttpExtender::new(&serde_json::from_value(settings).unwrap()).unwrap();
    let role = extender.role();
    assert_eq!(role.name, "http://127.0.0.1/gpu");
    assert_eq!(
        (role.filters, role.weight, role.preempts, role.binds, role.ignorable),
        (false, Some(5), false, false, true)
    );
    assert_eq!(role.managed_resources, ["example.com/gpu"]);
    assert!(!format!("{extender:?}").contains("hunter2"));
}

#[test]
fn a_status_other_than_200_has_upstreams_message_without_the_password() {
    let server = Server::start(None, |_| reply("500 Oops", "{}"));
    let extender = HttpExtender::new(&config(&format!("http://me:pw@{}/", server.address), json!({}))).unwrap();
    assert_eq!(
        bind(&extender),
        Err(format!("failed bind with extender at URL http://{}/bind, code 500", server.address))
    );
    assert_eq!(server.requests()[0].headers["authorization"], "Basic bWU6cHc=");
}

#[test]
fn an_endless_answer_is_cut_off() {
    let server = Server::start(None, |_| stream("200 OK", std::io::repeat(b' ')));
    let outcome = bind(&client(&server, json!({"httpTimeout": "1m"})));
    assert_eq!(outcome.unwrap_err(), "the answer to bind is larger than 16 MiB");
}

#[test]
fn the_timeout_covers_silence_and_a_trickle() {
    struct Trickle;
    impl std::io::Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            std::thread::sleep(std::time::Duration::from_millis(5));
            buffer[0] = b' ';
            Ok(1)
        }
    }
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let trickling = Server::start(None, |_| stream("200 OK", Trickle));
    for address in [silent.local_addr().unwrap().to_string(), trickling.address] {
        let extender =
            HttpExtender::new(&config(&format!("http://{address}"), json!({"httpTimeout": "200ms"}))).unwrap();
        assert_eq!(bind(&extender).unwrap_err(), "no answer to bind within 200ms");
    }
}

#[test]
fn redirects_are_followed_only_within_the_server() {
    let other = Server::start(None, |_| reply("200 OK", "{}"));
    let elsewhere = format!("307 Moved\r\nLocation: http://{}/", other.address);
    let server = Server::start(None, move |request| match &*request.line {
        "POST /api/bind" => reply("307 Moved\r\nLocation: /api/bind/", ""),
        "POST /api/bind/" => reply("200 OK", "{}"),
        _ => reply(&elsewhere, ""),
    });
    let extender = client(&server, json!({}));
    assert_eq!(bind(&extender), Ok(()));
    assert!(extender.filter("{}", &[]).unwrap_err().ends_with("code 307"));
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn it_is_made_and_dropped_inside_a_runtime() {
    let server = Server::start(None, |_| reply("200 OK", "{}"));
    let extender = client(&server, json!({}));
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| bind(&extender)).join().unwrap()), Ok(()));
}
