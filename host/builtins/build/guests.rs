//! Builds this workspace's guest crates into components, from a build script.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const TARGET: &str = "wasm32-unknown-unknown";

/// Builds each crate under `crates` that has the file `marker` into `out/NAME.wasm`, and returns the names.
pub(crate) fn build(root: &Path, crates: &Path, marker: &str, out: &Path) -> Result<Vec<String>> {
    let shared = ["sdk/rust/src", "sdk/model/src", "wit", "Cargo.toml", "Cargo.lock"].map(|path| root.join(path));
    for path in shared.iter().map(PathBuf::as_path).chain([crates]) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let folders = fs::read_dir(crates)?.flatten().filter(|folder| folder.path().join(marker).exists());
    let names: Vec<_> = folders.map(|folder| folder.file_name().to_string_lossy().into_owned()).collect();

    // Beside the host's profiles, which share it. The outer cargo holds the lock on its own folder.
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let target_dir = out_dir.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?.join("guests");
    let mut cargo = cargo(root)?;
    cargo.args(["build", "--profile=guest", "--target", TARGET, "--target-dir"]).arg(&target_dir);
    if !cargo.args(names.iter().map(|name| format!("--package={name}"))).stdout(Stdio::null()).status()?.success() {
        return Err(format!("the crates in {} did not build for {TARGET}", crates.display()).into());
    }

    fs::create_dir_all(out)?;
    for name in &names {
        let module = fs::read(target_dir.join(TARGET).join("guest").join(format!("{}.wasm", name.replace('-', "_"))))?;
        let component = wit_component::ComponentEncoder::default().module(&module)?.encode()?;
        fs::write(out.join(format!("{name}.wasm")), component)?;
    }
    Ok(names)
}

/// A cargo that can build for the guest target, and that inherits nothing meant for the host's build.
fn cargo(root: &Path) -> Result<Command> {
    let found = Command::new("sh").arg(root.join("scripts/guest-toolchain")).stderr(Stdio::inherit()).output()?;
    if !found.status.success() {
        return Err(format!("Rust's {TARGET} target is missing; run `rustup target add {TARGET}`").into());
    }
    let rustc = PathBuf::from(String::from_utf8(found.stdout)?.trim());
    let mut cargo = Command::new(env::var("CARGO")?);
    let is_for_host = |name: &String| {
        ["RUSTC", "RUSTFLAGS", "CLIPPY", "CARGO_BUILD_", "CARGO_UNSTABLE_", "CARGO_RESOLVER_"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_for_host).for_each(|name| {
        cargo.env_remove(name);
    });
    // Panic messages name source files, and a component's digest should not depend on who built it.
    let home = env::home_dir().unwrap_or_default();
    let flags = format!("-Ctarget-feature=+simd128\x1f--remap-path-prefix={}=~", home.display());
    cargo.current_dir(root).env("RUSTC", rustc).env("CARGO_ENCODED_RUSTFLAGS", flags);
    Ok(cargo)
}
