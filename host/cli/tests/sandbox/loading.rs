//! Files that are no plugin.

use serde_json::json;
use wasched_testkit::component;

use crate::table::SCORER;
use crate::{Desk, assert_says, config, scorer};

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let good = std::fs::read(component(SCORER)).unwrap();
    let mut other_contract = good.clone();
    for (at, _) in good.windows(6).enumerate().filter(|(_, text)| text == b"@0.1.0") {
        other_contract[at + 3] = b'9';
    }
    let files: [(&[u8], &str); 6] = [
        (b"", "it is empty"),
        (&good[..good.len() / 2], "it is truncated"),
        (b"<html>Not Found</html>", "it is not WebAssembly"),
        (b"\0asm\x01\0\0\0", "a core WebAssembly module"),
        (b"\0asm\x0d\0\x01\0", "no extension point"),
        (&other_contract, "version 0.9.0 of the contract"),
    ];
    let desk = Desk::with(&config(&[scorer(json!({})).with(json!({"source": "bad.wasm"}))]));
    for (bytes, cause) in files {
        desk.write("bad.wasm", bytes);
        // The push is refused before any connection is made.
        for line in [
            "plugin list --config config.yaml",
            "plugin inspect bad.wasm",
            "plugin push bad.wasm oci://127.0.0.1:0/a:1",
        ] {
            let ran = desk.run(line);
            assert_eq!(ran.code, 1, "{line}");
            assert_says(&ran.log, &["bad.wasm", cause]);
        }
    }
}
