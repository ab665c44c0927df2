//! What needs no toolchain. The command line's tests build and run a project in each language.

use std::fs;
use std::path::Path;

use wasched_authoring::{Error, Language, Project, build, new};

#[test]
fn a_new_project_is_recognised_and_whole() {
    for &language in Language::ALL {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path().join("some folder/my-plugin");
        new(&dir, language).unwrap();
        let project = Project::open(&dir).unwrap();
        assert_eq!((project.language(), project.default_output()), (language, dir.join("my-plugin.wasm")));
        assert!(dir.join("tests/prefers-label.yaml").is_file(), "{language}");
        for entry in walkdir::WalkDir::new(&dir) {
            let path = entry.unwrap().into_path();
            assert_ne!(path.extension(), Some("in".as_ref()), "{path:?}");
            assert!(path.is_dir() || !fs::read_to_string(&path).unwrap().contains("{{name}}"), "{path:?}");
        }
    }
}

#[test]
fn nothing_is_overwritten() {
    let temp = tempfile::tempdir().unwrap();
    let dir = temp.path().join("mine");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("plugin.go"), "precious").unwrap();
    assert!(matches!(new(&dir, Language::Go), Err(Error::Exists(path)) if path == dir.join("plugin.go")));
    assert_eq!(fs::read_to_string(dir.join("plugin.go")).unwrap(), "precious");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
}

#[test]
fn names_that_toolchains_refuse_are_refused_first() {
    let temp = tempfile::tempdir().unwrap();
    for name in ["two words", "1st", "quo\"te", ".hidden", "café"] {
        assert!(matches!(new(&temp.path().join(name), Language::Rust), Err(Error::BadName(_))), "{name}");
    }
    assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0);
}

#[test]
fn a_folder_without_a_plugin_gets_advice() {
    let temp = tempfile::tempdir().unwrap();
    let message = build(temp.path(), None).unwrap_err().to_string();
    assert!(message.contains("go.mod") && message.contains("wasched plugin new"), "{message}");
}

/// The copies of the Rust SDK stand outside the workspace, so their manifests spell out what the originals inherit.
#[test]
fn the_rust_sdk_is_copied_with_the_dependencies_that_it_is_tested_with() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let read = |path: &str| fs::read_to_string(repository.join(path)).unwrap();
    let workspace = read("Cargo.toml");
    let dependencies = |manifest: &str| -> Vec<String> {
        let section = manifest.split_once("\n[dependencies]\n").unwrap().1;
        section.lines().take_while(|line| !line.is_empty()).map(String::from).collect()
    };
    let name = |line: &String| line.split(['.', ' ']).next().unwrap().to_owned();
    for (original, copy) in [("sdk/rust", "sdk/rust/template/sdk"), ("sdk/model", "sdk/rust/template/sdk/model")] {
        let copied = dependencies(&read(&format!("{copy}/Cargo.toml.in")));
        let inherited = dependencies(&read(&format!("{original}/Cargo.toml")));
        assert_eq!(copied.iter().map(name).collect::<Vec<_>>(), inherited.iter().map(name).collect::<Vec<_>>());
        for line in copied.iter().filter(|line| !line.starts_with("wasched-")) {
            let line = line.replace(", optional = true", "");
            assert!(workspace.lines().any(|known| known == line), "{copy}: `{line}` is not the workspace's");
        }
    }
}
