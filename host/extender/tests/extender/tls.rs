use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wasched_extender::HttpExtender;

use crate::server::{Authority, Server, reply};
use crate::{bind, config};

fn data(pem: &str) -> String {
    BASE64_STANDARD.encode(pem)
}

fn call(server: &Server, settings: Value) -> Result<(), String> {
    let config = config(&format!("https://{}", server.address), settings);
    bind(&HttpExtender::new(&config).map_err(|error| error.to_string())?)
}

#[test]
fn certificates() {
    let authority = Authority::new();
    let start = |name, mutual| Server::start(Some(authority.server(name, mutual)), |_| reply("200 OK", "{}"));
    let (plain, named, mutual) = (start("127.0.0.1", false), start("gpu.test", false), start("127.0.0.1", true));

    let dir = tempfile::tempdir().unwrap();
    let file = |name: &str, pem: &str| {
        std::fs::write(dir.path().join(name), pem).unwrap();
        dir.path().join(name)
    };
    let (cert, key) = authority.issue("scheduler");
    let (ca, stranger) = (data(&authority.pem()), data(&Authority::new().pem()));
    let (ca_file, cert_file, key_file) = (file("ca", &authority.pem()), file("cert", &cert), file("key", &key));
    let other_key = data(&authority.issue("other").1);

    let cases = [
        ("the system's authorities", &plain, json!({}), Some("invalid peer certificate")),
        ("insecure", &plain, json!({"insecure": true}), None),
        ("data", &plain, json!({"caData": ca}), None),
        ("a file", &plain, json!({"caFile": ca_file}), None),
        (
            "data before a file",
            &plain,
            json!({"caData": stranger, "caFile": ca_file}),
            Some("invalid peer certificate"),
        ),
        ("a missing file", &plain, json!({"caFile": dir.path().join("none")}), Some("tlsConfig.caFile")),
        ("no certificate in the data", &plain, json!({"caData": data("hello")}), Some("holds no PEM certificate")),
        ("another name", &named, json!({"caData": ca}), Some("not valid for name")),
        ("serverName", &named, json!({"caData": ca, "serverName": "gpu.test"}), None),
        ("a wrong serverName", &plain, json!({"caData": ca, "serverName": "gpu.test"}), Some("not valid for name")),
        ("an address as serverName", &plain, json!({"serverName": "127.0.0.2"}), Some("is not a DNS name")),
        ("no client certificate", &mutual, json!({"caData": ca}), Some("bind failed")),
        ("client data", &mutual, json!({"caData": ca, "certData": data(&cert), "keyData": data(&key)}), None),
        ("client files", &mutual, json!({"caData": ca, "certFile": cert_file, "keyFile": key_file}), None),
        ("no key", &mutual, json!({"certFile": cert_file}), Some("go together")),
        ("another's key", &mutual, json!({"certFile": cert_file, "keyData": other_key}), Some("tlsConfig: ")),
    ];
    for (case, server, tls, expected) in cases {
        match (call(server, json!({"tlsConfig": tls})), expected) {
            (Ok(()), None) => {}
            (Err(error), Some(part)) if error.contains(part) => {}
            (outcome, _) => panic!("{case}: {outcome:?}, expected {expected:?}"),
        }
    }
    assert_eq!(named.requests()[0].headers["host"], named.address);

    assert_eq!(call(&named, json!({"enableHTTPS": true})), Ok(()), "without an authority, upstream checks nothing");
    assert!(call(&plain, json!({"enableHTTPS": true, "tlsConfig": {"caData": stranger}})).is_err());
}
