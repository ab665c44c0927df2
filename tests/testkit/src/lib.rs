//! What wasched's tests share: small clusters, and simulations with real components.

mod objects;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

pub use objects::{With, node, object, pod};
use serde_json::Value;
use wasched_config::Config;
use wasched_core::{Clock, Options, Setup};
use wasched_offline::{Placement, Simulation, VirtualClock};
use wasched_runtime::{LoadError, Loader};

/// A configuration's first lines.
pub const CONFIG_HEADER: &str = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n";

/// The repository.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Where tests keep compiled code, so that each component is compiled once for all of them.
pub fn cache_dir() -> PathBuf {
    root().join("target/test-cache")
}

/// The component built from a crate of `tests/plugins`.
pub fn component(name: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(format!("{name}.wasm"))
}

/// One loader for all the tests of a binary.
pub fn loader() -> &'static Loader {
    static LOADER: LazyLock<Loader> =
        LazyLock::new(|| Loader::new(wasched_builtins::BUILT_INS, Some(cache_dir())).expect("the engine starts"));
    &LOADER
}

/// A simulation, with the clock that it runs on.
pub struct Testbed {
    /// The cluster and its scheduler.
    pub simulation: Simulation,
    /// Its clock.
    pub clock: Arc<VirtualClock>,
}

impl Testbed {
    /// `config` is what follows [`CONFIG_HEADER`], and may go on with `Plugin` documents.
    pub fn new(config: &str, objects: impl IntoIterator<Item = Value>) -> Self {
        let clock = VirtualClock::starting_at(Duration::from_secs(1_900_000_000));
        let setup = load(config, None, &clock).unwrap_or_else(|error| panic!("{error}"));
        let mut testbed = Self { simulation: Simulation::new(setup, Arc::clone(&clock), Options::default()), clock };
        testbed.apply([object("v1", "Namespace", "default")].into_iter().chain(objects));
        testbed
    }

    /// Adds or replaces objects.
    pub fn apply(&mut self, objects: impl IntoIterator<Item = Value>) {
        for object in objects {
            self.simulation.apply(object).unwrap_or_else(|error| panic!("{error}"));
        }
    }

    /// Reloads, as a running scheduler does: what is unchanged stays, and the rest keeps its store.
    pub fn reload(&mut self, config: &str) -> Result<(), LoadError> {
        let setup = load(config, Some(self.simulation.scheduler().setup()), &self.clock)?;
        self.simulation.swap(setup);
        Ok(())
    }

    /// Runs until nothing moves. For each pod that was tried, by name: its node, or else its result and message.
    pub fn run(&mut self) -> BTreeMap<String, String> {
        self.run_for(Duration::MAX)
    }

    /// As [`run`](Self::run), letting at most so much time pass.
    pub fn run_for(&mut self, time: Duration) -> BTreeMap<String, String> {
        let describe = |Placement { pod, verdict, node, message, .. }: Placement| {
            (pod.name().into(), node.map_or_else(|| format!("{}: {message}", verdict.name()), |node| node.to_string()))
        };
        self.simulation.run_with(time, |_| {}).into_iter().map(describe).collect()
    }
}

/// Starts a configuration's plugins. `config` is as for [`Testbed::new`].
pub fn load(config: &str, previous: Option<&Setup>, clock: &Arc<VirtualClock>) -> Result<Setup, LoadError> {
    let config = Config::parse("test.yaml", format!("{CONFIG_HEADER}{config}").as_bytes(), &root())?;
    loader().load(&config, &[], previous, &(clock.clone() as Arc<dyn Clock>), 0)
}

impl std::ops::Deref for Testbed {
    type Target = Simulation;

    fn deref(&self) -> &Simulation {
        &self.simulation
    }
}

impl std::ops::DerefMut for Testbed {
    fn deref_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }
}
