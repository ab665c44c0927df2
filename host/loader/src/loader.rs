//! The way in.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use wasched_config::resource::Kind;
use wasched_config::{Config, PluginSpec, Source};
use wasched_core::spec::Grants;
use wasched_core::{Clock, Setup};
use wasched_engine::{Compiler, Component, Runtime};
use wasched_sources::Fetcher;

use crate::assembly::{Assembly, Part};
use crate::components::Components;
use crate::declaration::{Address, BuiltIn, BuiltIns, Declaration, Origin, Trial};
use crate::each::{Load, LoadRequest, SharedError};
use crate::error::LoadError;
use crate::job::Job;
use crate::loaded::Loaded;
use crate::resources::Resources;

/// Fetches, compiles and starts the plugins of a configuration. It blocks, so call it off the scheduling thread.
pub struct Loader {
    components: Arc<Components>,
    built_ins: BuiltIns,
    jobs_under_way: Mutex<Vec<Arc<Job>>>,
}

impl Loader {
    /// Keeps downloads and compiled code under `cache_dir`. It compiles in this process, with no limit on time or memory.
    pub fn new(built_ins: &[BuiltIn], cache_dir: Option<PathBuf>) -> Result<Self, LoadError> {
        let runtime = Runtime::new(cache_dir.clone()).map_err(LoadError::Engine)?;
        Self::with_runtime(built_ins, cache_dir, runtime)
    }

    /// As [`new`](Self::new), but all except the built-ins are compiled in child processes.
    #[doc(hidden)]
    pub fn with_compiler(
        built_ins: &[BuiltIn],
        cache_dir: Option<PathBuf>,
        compiler: Compiler,
    ) -> Result<Self, LoadError> {
        let runtime = Runtime::new(cache_dir.clone()).map_err(LoadError::Engine)?;
        Self::with_runtime(built_ins, cache_dir, runtime.with_compiler(compiler))
    }

    fn with_runtime(built_ins: &[BuiltIn], cache_dir: Option<PathBuf>, runtime: Runtime) -> Result<Self, LoadError> {
        Ok(Self {
            components: Arc::new(Components { runtime, fetcher: Fetcher::new(cache_dir) }),
            built_ins: BuiltIns::parse(built_ins)?,
            jobs_under_way: Mutex::default(),
        })
    }

    /// The built-in plugins' declarations.
    pub fn built_ins(&self) -> impl Iterator<Item = &PluginSpec> {
        self.built_ins.specs()
    }

    /// What a plugin of this name may do, if no document says.
    #[doc(hidden)]
    pub fn default_grants(&self, name: &str) -> Grants {
        self.built_ins.grants(name, None)
    }

    /// What compiles its components.
    #[doc(hidden)]
    pub fn runtime(&self) -> &Runtime {
        &self.components.runtime
    }

    /// Fetches and compiles one component, without starting it. `name` is for messages.
    #[doc(hidden)]
    pub fn component(&self, name: &str, source: &Source, sha256: Option<&str>) -> Result<Arc<Component>, LoadError> {
        let address = Address::new(source.clone(), sha256.map(String::from));
        self.components.fetch_and_compile(name, &address)
    }

    /// Compiles the built-in of this name, if there is one.
    pub fn built_in(&self, name: &str) -> Result<Option<Arc<Component>>, LoadError> {
        self.built_ins.get(name).map(|built_in| self.components.built_in(name, &built_in)).transpose()
    }

    /// Starts every profile's plugins, or none. Those that are unchanged from `previous` are shared with it, and the
    /// others take over their predecessors' stores once the result is [swapped in](wasched_core::Scheduler::swap).
    pub fn load(
        &self,
        config: &Config,
        trials: &[Trial],
        previous: Option<&Setup>,
        clock: &Arc<dyn Clock>,
        seed: u64,
    ) -> Result<Setup, LoadError> {
        let declarations = Declaration::all(config, trials, &self.built_ins);
        // This is most of a short run. While they are held, the runtime has them ready for the loop.
        let _built_ins = self.components.built_ins_of(&declarations);
        let mut parts = Vec::new();
        for declaration in declarations {
            let name = &declaration.name;
            let component = match &declaration.origin {
                Origin::BuiltIn(built_in) => self.components.built_in(name, built_in)?,
                Origin::Document(address) | Origin::Trial(address) => {
                    self.components.fetch_and_compile(name, address)?
                }
            };
            parts.push(Part::ready(declaration, component));
        }
        Assembly::new(config, clock, seed)?.build(&Vec::from_iter(&parts), previous)
    }

    /// Starts the plugins that can be had, and keeps working on the others.
    #[doc(hidden)]
    pub fn load_each(&self, request: &LoadRequest, trials: &[Trial], seed: u64) -> Result<Loaded, SharedError> {
        let load = Load { request, components: &self.components, under_way: &self.jobs_under_way };
        load.run(Declaration::all(request.config, trials, &self.built_ins), seed)
    }

    /// What loads the plugins that come as Kubernetes resources. It has none yet.
    #[doc(hidden)]
    pub fn resources(&self, clock: &Arc<dyn Clock>, seed: u64) -> Resources {
        Resources::new(Arc::clone(&self.components), Arc::clone(clock), seed)
    }

    /// The kinds that a configuration's plugins may read, known without fetching or starting any. Under a
    /// `PluginPolicy`, that is also the resources that it enables, and all that it lets them read.
    pub fn kinds(&self, config: &Config, trials: &[Trial]) -> BTreeSet<String> {
        let declarations = Declaration::all(config, trials, &self.built_ins);
        let mut kinds: BTreeSet<_> = declarations.into_iter().flat_map(|declaration| declaration.grants.read).collect();
        let policy = config.policy.as_ref();
        kinds.extend(Kind::enabled_by(policy).into_iter().map(|kind| kind.resource().into()));
        if let Some(ceiling) = policy.and_then(|policy| policy.cluster_plugins.as_ref()) {
            kinds.extend(ceiling.grants.read.iter().cloned());
        }
        kinds
    }
}
