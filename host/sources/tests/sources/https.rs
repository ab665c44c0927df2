use std::os::unix::fs::PermissionsExt;

use wasched_sources::{Fetcher, Source};

use crate::server::{Authority, Server, reply, stream};
use crate::{assert_fails, component, fetch, isolated, sha256};

#[test]
fn downloads_are_checked() {
    isolated(|_, authority| {
        let plain = Server::start(None, |_| reply("200 OK", component("a")));
        let downgrade = format!("302 Found\r\nLocation: http://{}/a", plain.address);
        let mirror = Server::start(Some(authority.server("127.0.0.1", false)), |request| match &*request.line {
            "GET /" => reply("302 Found\r\nLocation: /a", ""),
            _ => reply("200 OK", component("a")),
        });
        let to_mirror = format!("302 Found\r\nLocation: https://{}/", mirror.address);
        let server = Server::start(Some(authority.server("127.0.0.1", false)), move |request| match &*request.line {
            "GET /mirrored" => reply(&to_mirror, ""),
            "GET /a" => reply("200 OK", component("a")),
            "GET /moved?token=hunter2" => reply("302 Found\r\nLocation: /a", ""),
            "GET /down" => reply(&downgrade, ""),
            "GET /loop" => reply("302 Found\r\nLocation: /loop", ""),
            "GET /endless" => stream("200 OK", std::io::repeat(0)),
            "GET /announced" => stream("200 OK\r\nContent-Length: 1000000000", std::io::empty()),
            "GET /short" => stream("200 OK\r\nContent-Length: 100", &b"\0asm"[..]),
            _ => reply("404 Not Found", ""),
        });
        let digest = sha256(&component("a"));
        let get = |path: &str| fetch(&format!("https://me:hunter2@{}/{path}", server.address), Some(&digest));

        assert_eq!(get("moved?token=hunter2").unwrap().bytes, component("a"));
        assert!(server.requests().iter().all(|it| !it.headers.contains_key("referer") && it.body.is_empty()));
        assert_eq!(get("mirrored").unwrap().bytes, component("a"));
        let signed = |server: &Server| -> Vec<_> {
            server.requests().iter().map(|it| it.headers.contains_key("authorization")).collect()
        };
        assert_eq!((signed(&server), signed(&mirror)), (vec![true; 3], vec![false; 2]));
        for (path, cause) in [
            ("gone?token=hunter2", "/gone: the server answered 404"),
            ("down", "without TLS"),
            ("loop", "too many redirects"),
            ("endless", "larger than the limit of 64 MiB"),
            ("announced", "larger than the limit of 64 MiB"),
            ("short", "body"),
        ] {
            assert!(!assert_fails(get(path), cause).contains("hunter2"), "{path}");
        }
        assert!(plain.requests().is_empty());
        assert_fails(
            fetch(&format!("https://{}/a", server.address), Some(&sha256(b""))),
            &format!("its sha256 is {digest}"),
        );

        let stranger = Server::start(Some(Authority::new().server("127.0.0.1", false)), |_| reply("200 OK", ""));
        assert_fails(fetch(&format!("https://{}/a", stranger.address), Some(&digest)), "invalid peer certificate");
    });
}

#[test]
fn the_cache_is_private_verified_and_optional() {
    isolated(|home, authority| {
        let server = Server::start(Some(authority.server("127.0.0.1", false)), |_| reply("200 OK", component("a")));
        let source = Source::Https(format!("https://{}/a", server.address));
        let downloads_after_fetch = |cache: &str| {
            let fetched = Fetcher::new(Some(home.join(cache))).fetch(&source, Some(&sha256(&component("a"))));
            assert_eq!(fetched.unwrap().bytes, component("a"));
            server.requests().len()
        };
        assert_eq!(downloads_after_fetch("cache"), 1);
        assert_eq!(downloads_after_fetch("cache"), 1);

        let dir = home.join("cache/sources");
        assert_eq!(dir.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        let entries: Vec<_> = dir.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(entries.len(), 1);
        std::fs::write(&entries[0], component("b")).unwrap();
        assert_eq!(downloads_after_fetch("cache"), 2, "a damaged entry is a miss");
        assert_eq!(downloads_after_fetch("cache"), 2, "and is mended");
        assert_eq!(downloads_after_fetch("ca.pem/not-a-folder"), 3);
    });
}
