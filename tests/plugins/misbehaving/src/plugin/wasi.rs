//! The little of WASI that it reaches for. Rust's own library has none on this target.

#[allow(missing_docs, unreachable_pub, unsafe_code, clippy::undocumented_unsafe_blocks)]
mod generated {
    wit_bindgen::generate!({
        generate_all,
        world: "wasched:tests/reaches",
        inline: "
            package wasched:tests;

            world reaches {
                import wasi:cli/environment@0.2.0;
                import wasi:cli/stdout@0.2.0;
                import wasi:clocks/monotonic-clock@0.2.0;
                import wasi:filesystem/preopens@0.2.0;
                import wasi:sockets/instance-network@0.2.0;
            }

            package wasi:io@0.2.0 {
                interface poll { resource pollable { block: func(); } }
                interface streams {
                    resource error;
                    variant stream-error { last-operation-failed(error), closed }
                    resource output-stream { write: func(contents: list<u8>) -> result<_, stream-error>; }
                }
            }
            package wasi:cli@0.2.0 {
                interface environment { get-environment: func() -> list<tuple<string, string>>; }
                interface stdout { use wasi:io/streams@0.2.0.{output-stream}; get-stdout: func() -> output-stream; }
            }
            package wasi:clocks@0.2.0 {
                interface monotonic-clock {
                    use wasi:io/poll@0.2.0.{pollable};
                    subscribe-duration: func(when: u64) -> pollable;
                }
            }
            package wasi:filesystem@0.2.0 {
                interface preopens { resource descriptor; get-directories: func() -> list<tuple<descriptor, string>>; }
            }
            package wasi:sockets@0.2.0 {
                interface instance-network { resource network; instance-network: func() -> network; }
            }
        ",
    });
}

use generated::wasi::{cli, clocks, filesystem, sockets};

pub(super) fn sleep(millis: u64) {
    clocks::monotonic_clock::subscribe_duration(millis * 1_000_000).block();
}

pub(super) fn print(text: &str) {
    assert!(cli::stdout::get_stdout().write(text.as_bytes()).is_ok());
}

pub(super) fn folders() -> usize {
    filesystem::preopens::get_directories().len()
}

pub(super) fn variables() -> usize {
    cli::environment::get_environment().len()
}

/// The first step towards any socket.
pub(super) fn network() {
    sockets::instance_network::instance_network();
}
