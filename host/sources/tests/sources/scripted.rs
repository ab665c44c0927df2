//! Against registries that hand out tokens, or misbehave.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};
use wasched_sources::push;

use crate::server::{Server, reply, stream};
use crate::{assert_fails, component, fetch, isolated, sha256};

fn manifest(media_type: &str, blob: &[u8], size: u64) -> String {
    let layer = json!({"mediaType": media_type, "digest": format!("sha256:{}", sha256(blob)), "size": size});
    json!({"schemaVersion": 2, "config": layer, "layers": [layer]}).to_string()
}

#[test]
fn tokens_are_fetched_and_go_to_the_registry_alone() {
    isolated(|home, _| {
        let tokens = Server::start(None, |_| reply("200 OK", r#"{"access_token":"granted"}"#));
        let storage = Server::start(None, |request| match &*request.line {
            "GET /blob" => reply("302 Found\r\nLocation: /shard", ""),
            _ => reply("200 OK", component("a")),
        });
        let bearer = format!(r#"Bearer realm="http://{}/t", service="a,b", scope="mirrored""#, tokens.address);
        let challenge = format!("401 No\r\nWWW-Authenticate: Basic realm=\"r\", {bearer}");
        let to_storage = format!("307 Moved\r\nLocation: http://{}/blob", storage.address);
        let registry = Server::start(None, move |request| match request.headers.get("authorization") {
            Some(token) if token == "Bearer granted" && request.line.contains("/blobs/") => reply(&to_storage, ""),
            Some(token) if token == "Bearer granted" => {
                reply("200 OK", manifest("application/wasm", &component("a"), 12))
            }
            _ => reply(&challenge, ""),
        });

        for login in [json!({}), json!({"username": "me", "password": "pw"}), json!({"identitytoken": "refresh"})] {
            std::fs::write(home.join("config.json"), json!({"auths": {&registry.address: login}}).to_string()).unwrap();
            assert_eq!(fetch(&format!("oci://{}/zone:v1", registry.address), None).unwrap().bytes, component("a"));
        }
        let (service, own) = ("service=a%2Cb", "repository%3Azone%3Apull");
        let [anonymous, password, identity] = &tokens.requests()[..] else { panic!("expected one token a fetch") };
        assert_eq!(anonymous.line, format!("GET /t?{service}&scope=mirrored&scope={own}"));
        assert_eq!(anonymous.headers.get("authorization"), None);
        assert_eq!(password.headers["authorization"], "Basic bWU6cHc=");
        let grant = "grant_type=refresh_token&refresh_token=refresh&client_id=wasched";
        assert_eq!(identity.body, format!("{service}&scope=mirrored+{own}&{grant}"));
        let signed: Vec<_> = storage.requests().iter().map(|it| it.headers.contains_key("authorization")).collect();
        assert_eq!(signed, [false; 6]);
    });
}

#[test]
fn a_misbehaving_registry_is_refused() {
    isolated(|_, authority| {
        let plain = Server::start(None, |_| reply("200 OK", ""));
        let downgrade = format!("307 Moved\r\nLocation: http://{}/", plain.address);
        let challenge = format!("401 No\r\nWWW-Authenticate: Bearer realm=\"http://{}/\"", plain.address);
        let registry = Server::start(Some(authority.server("127.0.0.1", false)), move |request| {
            match request.line.split('/').skip(2).take(2).collect::<Vec<_>>()[..] {
                ["image", _] => reply("200 OK", manifest("application/vnd.oci.image.layer.v1.tar", b"", 1)),
                ["index", _] => {
                    let entry = json!({"mediaType": "application/vnd.oci.image.manifest.v1+json", "digest": "sha256:ab", "size": 1});
                    reply("200 OK", json!({"schemaVersion": 2, "manifests": [entry]}).to_string())
                }
                ["announced", _] => reply("200 OK", manifest("application/wasm", b"", 1 << 40)),
                ["endless-manifest", "manifests"] | ["endless-layer", "blobs"] => stream("200 OK", std::io::repeat(0)),
                ["endless-error", "manifests"] => stream("500 Oops", std::io::repeat(0)),
                ["rude", _] => reply("400 No", r#"{"errors":[{"code":"DENIED","message":"a\u001b[2Jb"}]}"#),
                ["down", "blobs"] => reply(&downgrade, ""),
                ["realm", _] => reply(&challenge, ""),
                [_, "manifests"] => reply("200 OK", manifest("application/wasm", &component("a"), 12)),
                _ => reply("200 OK", component("b")),
            }
        });
        for (repository, cause) in [
            ("image", "is not a Wasm artifact"),
            ("index", "name one by its digest, as in @sha256:ab"),
            ("announced", "limit of 64 MiB"),
            ("endless-manifest", "limit of 4 MiB"),
            ("endless-layer", "limit of 64 MiB"),
            ("endless-error", "answered 500"),
            ("rude", r"answered 400: a\u{1b}[2Jb"),
            ("down", "without TLS"),
            ("realm", "without TLS"),
            ("swapped", &format!("not {}", sha256(&component("a")))),
            (&format!("swapped@sha256:{}", sha256(b"")), &format!("not {}", sha256(b""))),
        ] {
            assert_fails(fetch(&format!("oci://{}/{repository}", registry.address), None), cause);
        }
        assert!(plain.requests().is_empty());
    });
}

#[test]
fn a_busy_registry_is_asked_again_but_not_for_ever() {
    isolated(|_, _| {
        for (refusal, times, succeeds, requests) in [
            ("429 Slow\r\nRetry-After: 0", 2, true, 4),
            ("503 Busy\r\nRetry-After: 0", 3, false, 3),
            ("429 Slow\r\nRetry-After: 21600", 1, false, 1),
            ("404 No", 1, false, 1),
        ] {
            let seen = AtomicUsize::new(0);
            let registry = Server::start(None, move |request| match seen.fetch_add(1, Relaxed) {
                count if count < times => reply(refusal, ""),
                _ if request.line.contains("/blobs/") => reply("200 OK", component("a")),
                _ => reply("200 OK", manifest("application/wasm", &component("a"), 12)),
            });
            let outcome = fetch(&format!("oci://{}/zone:v1", registry.address), None);
            assert_eq!((outcome.is_ok(), registry.requests().len()), (succeeds, requests), "{refusal}");
        }
    });
}

#[test]
fn an_upload_that_is_sent_to_a_login_page_has_failed() {
    isolated(|_, _| {
        let registry = Server::start(None, |request| match request.line.split(' ').next() {
            Some("POST") => reply("202 Accepted\r\nLocation: /upload", ""),
            Some("PUT") => reply("302 Found\r\nLocation: /login", ""),
            _ => reply("200 OK", "<html>"),
        });
        assert_fails(push(&component("a"), &format!("{}/zone:v1", registry.address)), "the server answered 302");
    });
}

#[test]
fn a_push_is_a_cncf_wasm_artifact() {
    isolated(|_, _| {
        let registry = Server::start(None, |_| reply("202 Accepted\r\nLocation: /upload?id=1", ""));
        let tag = format!("{}/zone:v1", registry.address);
        assert_fails(push(b"hello", &tag), "only a Wasm component can be pushed");
        assert_fails(push(&component("a"), &format!("{tag}@sha256:{}", sha256(b""))), "leave out the digest");
        assert!(!assert_fails(push(&component("a"), &format!("me:hunter2@{tag}")), "docker login").contains("hunter2"));
        assert!(registry.requests().is_empty());

        let digest = format!("sha256:{}", push(&component("a"), &tag).unwrap().sha256);
        let requests = registry.requests();
        let [config, manifest] = [1, 4].map(|index| serde_json::from_str::<Value>(&requests[index].body).unwrap());
        assert_eq!((&config["architecture"], &config["layerDigests"]), (&json!("wasm"), &json!([digest])));
        assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
        assert_eq!(manifest["layers"], json!([{"mediaType": "application/wasm", "digest": digest, "size": 12}]));
    });
}
