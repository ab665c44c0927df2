//! Fetches and compiles components.

use std::sync::Arc;

use rayon::prelude::*;
use wasched_engine::{Cancellation, Component, Runtime};
use wasched_sources::{Fetched, Fetcher};

use crate::declaration::{Address, BuiltIn, Declaration, Origin};
use crate::error::LoadError;

/// Every call blocks. A plugin's `name` is only for messages.
pub(crate) struct Components {
    pub runtime: Runtime,
    pub fetcher: Fetcher,
}

impl Components {
    pub(crate) fn built_in(&self, name: &str, built_in: &BuiltIn) -> Result<Arc<Component>, LoadError> {
        let component = self.runtime.load_trusted(built_in.component, built_in.sha256);
        component.map_err(|error| LoadError::Component(name.into(), "built in".into(), error))
    }

    /// Loads several at once, and leaves out any that fails.
    pub(crate) fn built_ins_of(&self, declarations: &[Declaration]) -> Vec<Arc<Component>> {
        let load = |declaration: &Declaration| match &declaration.origin {
            Origin::BuiltIn(built_in) => self.built_in(&declaration.name, built_in).ok(),
            Origin::Document(_) | Origin::Trial(_) => None,
        };
        declarations.par_iter().filter_map(load).collect()
    }

    pub(crate) fn fetch(&self, name: &str, address: &Address) -> Result<Fetched, LoadError> {
        let fetcher = self.fetcher.within(&address.source, &address.reach);
        let fetched = fetcher.fetch_signed(&address.source, address.sha256.as_deref(), &address.signers);
        fetched.map_err(|error| LoadError::Fetch(name.into(), error))
    }

    pub(crate) fn compile(
        &self,
        name: &str,
        address: &Address,
        fetched: &Fetched,
        cancellation: &Cancellation,
    ) -> Result<Arc<Component>, LoadError> {
        let component = self.runtime.load_untrusted(&fetched.bytes, &fetched.sha256, cancellation);
        component.map_err(|error| LoadError::Component(name.into(), address.source.to_string(), error))
    }

    pub(crate) fn fetch_and_compile(&self, name: &str, address: &Address) -> Result<Arc<Component>, LoadError> {
        let fetched = self.fetch(name, address)?;
        self.compile(name, address, &fetched, &Cancellation::default())
    }
}
