//! A scheduler's process, with its files and its log.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tempfile::TempDir;
use wasched_testkit::{With, cache_dir};

use crate::until;

/// A configuration with no election and no rate limit, unless `settings` say otherwise.
pub(crate) fn config(settings: Value, plugins: &[Value]) -> String {
    let defaults = json!({
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "leaderElection": {"leaderElect": false},
        "clientConnection": {"qps": -1},
    });
    [defaults.with(settings)].iter().chain(plugins).map(|document| format!("---\n{document}\n")).collect()
}

pub(crate) fn elected() -> Value {
    json!({"leaderElection": {"leaderElect": true, "leaseDuration": "8s", "renewDeadline": "6s", "retryPeriod": "1s"}})
}

/// Replaces a file as an editor does.
pub(crate) fn save(path: &Path, content: impl AsRef<[u8]>) {
    let draft = path.with_extension("draft");
    fs::write(&draft, content).unwrap();
    fs::rename(draft, path).unwrap();
}

pub(crate) struct Replica {
    process: Child,
    folder: TempDir,
    log: Arc<Mutex<Vec<String>>>,
}

impl Replica {
    pub(crate) fn start(kubeconfig: &Path, settings: Value) -> Self {
        Self::start_in(kubeconfig, |folder| save(&folder.join("config.yaml"), config(settings, &[])), &[])
    }

    /// `prepare` must write `config.yaml`.
    pub(crate) fn start_in(kubeconfig: &Path, prepare: impl FnOnce(&Path), flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wasched"));
        command.args(["run", "--listen=127.0.0.1:0", "--logging-format=json", "--kubeconfig"]).arg(kubeconfig);
        Self::spawn(command.args(flags).env("WASCHED_CACHE_DIR", cache_dir()), prepare)
    }

    pub(crate) fn kube_scheduler(kubeconfig: &Path, settings: Value) -> Self {
        let settings = settings.with(json!({"clientConnection": {"kubeconfig": kubeconfig}}));
        let program = PathBuf::from(std::env::var_os("K8S_BIN").unwrap_or_default()).join("kube-scheduler");
        let prepare = |folder: &Path| save(&folder.join("config.yaml"), config(settings, &[]));
        Self::spawn(Command::new(program).arg("--secure-port=0"), prepare)
    }

    /// Adds `--config=config.yaml`, and runs the command in a folder of its own.
    pub(crate) fn spawn(command: &mut Command, prepare: impl FnOnce(&Path)) -> Self {
        let (folder, log) = (tempfile::tempdir().unwrap(), Arc::<Mutex<Vec<String>>>::default());
        prepare(folder.path());
        let command = command.arg("--config=config.yaml").current_dir(folder.path());
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (lines, shared) = (BufReader::new(process.stderr.take().unwrap()).lines(), Arc::clone(&log));
        thread::spawn(move || lines.map_while(Result::ok).for_each(|line| shared.lock().unwrap().push(line)));
        Self { process, folder, log }
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The lines of its log that contain this.
    pub(crate) fn logged(&self, text: &str) -> Vec<String> {
        self.log.lock().unwrap().iter().filter(|line| line.contains(text)).cloned().collect()
    }

    /// Waits for a line, and returns the first.
    #[track_caller]
    pub(crate) fn logs(&self, text: &str) -> String {
        until(&format!("{text:?} in the log"), || !self.logged(text).is_empty());
        self.logged(text).remove(0)
    }

    /// Waits for the reload that `change` causes. Returns the line that says why it failed, if it did.
    #[track_caller]
    pub(crate) fn reloads(&self, change: impl FnOnce()) -> Result<(), String> {
        let before = self.log.lock().unwrap().len();
        let is_result = |line: &&String| line.contains("reload succeeded") || line.contains("reload failed");
        let result = || self.log.lock().unwrap()[before..].iter().find(is_result).cloned();
        change();
        until("a reload", || result().is_some());
        result().filter(|line| line.contains("reload failed")).map_or(Ok(()), Err)
    }

    #[track_caller]
    pub(crate) fn reconfigure(&self, settings: Value) -> Result<(), String> {
        self.reloads(|| save(&self.file("config.yaml"), config(settings, &[])))
    }

    /// A metric that has no labels.
    pub(crate) fn metric(&self, name: &str) -> f64 {
        let line: Value = serde_json::from_str(&self.logs("serving HTTP")).unwrap();
        let client = reqwest::blocking::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
        let text = client.get(format!("http://{}/metrics", line["address"].as_str().unwrap())).send().unwrap().text();
        let value = |line: &str| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok();
        text.unwrap().lines().find_map(value).unwrap_or_else(|| panic!("there is no metric {name}"))
    }

    /// One of the kernel's files about the process.
    pub(crate) fn proc(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.process.id())).unwrap()
    }

    pub(crate) fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        self.process.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub(crate) fn exits(&mut self) -> ExitStatus {
        until("the process to exit", || self.has_exited());
        self.process.wait().unwrap()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if thread::panicking() {
            let log = self.log.lock().unwrap();
            eprintln!("the end of a scheduler's log:\n{}", log[log.len().saturating_sub(30)..].join("\n"));
        }
    }
}
