//! Giving a plugin's answers again, and asking it only what is not known.

use super::Cycle;
use crate::cluster::NodeId;
use crate::failure::Failure;
use crate::plugin::Plugin;
use crate::reuse::{Basis, Kept, Promise, Signature, Table};
use crate::status::Code;

/// A plugin's answer with what it promised of it. `None` if it faulted, and the attempt goes on without it.
pub(super) type Promised<T> = Result<Option<(T, Option<Promise>)>, Failure>;

impl Cycle<'_> {
    /// The pod's signature and the basis, under the plugin's latest promise, if kept answers can be used now.
    fn signature<T>(&self, plugin: &Plugin, kept: &Kept<T>) -> Option<(Signature, Basis)> {
        let promise = kept.promise()?;
        let is_imagined = promise.basis == Basis::NodeAndPods && self.handle.phase().imagined().is_some();
        if is_imagined || plugin.is_out_of_service() {
            return None;
        }
        Some((self.handle.signature(&plugin.caller, promise)?, promise.basis))
    }

    /// What pre-filter or pre-score said of an earlier pod with this signature.
    pub(super) fn kept_code(&self, plugin: &Plugin, kept: &mut Kept<Code>) -> Option<Code> {
        let (signature, _) = self.signature(plugin, kept)?;
        kept.get_mut(&signature).map(|(_, code)| *code)
    }

    pub(super) fn keep_code(&self, plugin: &Plugin, kept: &mut Kept<Code>, code: Code, promise: Option<Promise>) {
        let Some(promise) = promise.filter(|promise| promise.basis == Basis::Pod) else { return };
        kept.adopt(promise);
        if let (Code::Success | Code::Skip, Some((signature, _))) = (code, self.signature(plugin, kept)) {
            kept.insert(&signature, code, 0, self.handle.node_count());
        }
    }

    /// A filter's or a scorer's answer for some nodes. `ask` calls the plugin.
    pub(super) fn reuse_or_ask<T: Table>(
        &mut self,
        plugin: &Plugin,
        kept: &mut Kept<T>,
        nodes: &[NodeId],
        ask: impl Fn(&mut Self, &[NodeId]) -> Promised<T::Answer>,
    ) -> Result<Option<T::Answer>, Failure> {
        let Some((signature, basis)) = self.signature(plugin, kept) else { return self.ask(plugin, kept, nodes, ask) };
        let Some((promised, table)) = kept.get_mut(&signature) else { return self.ask(plugin, kept, nodes, ask) };
        let bytes_before = table.bytes();
        let unknown = table.unknown(basis, &self.handle.cluster().nodes, nodes);
        if !unknown.is_empty() {
            let Some((answer, promise)) = ask(self, &unknown)? else { return Ok(None) };
            if promise.as_ref() != Some(promised) || table.keep(&unknown, &answer).is_none() {
                kept.remove(&signature);
                if let Some(promise) = promise {
                    kept.adopt(promise);
                }
                // The promise is off, so the answer may depend on which nodes were asked about.
                let is_whole = unknown.len() == nodes.len();
                return if is_whole { Ok(Some(answer)) } else { self.ask(plugin, kept, nodes, ask) };
            }
        }
        let answer = table.get(nodes);
        let growth = table.bytes().saturating_sub(bytes_before);
        kept.charge(growth, self.handle.node_count());
        Ok(Some(answer))
    }

    /// Asks about all the nodes, and starts a table with the answer if that is allowed.
    fn ask<T: Table>(
        &mut self,
        plugin: &Plugin,
        kept: &mut Kept<T>,
        nodes: &[NodeId],
        ask: impl Fn(&mut Self, &[NodeId]) -> Promised<T::Answer>,
    ) -> Result<Option<T::Answer>, Failure> {
        let Some((answer, promise)) = ask(self, nodes)? else { return Ok(None) };
        let Some(promise) = promise else { return Ok(Some(answer)) };
        kept.adopt(promise);
        if let Some((signature, basis)) = self.signature(plugin, kept) {
            let mut table = T::new(basis, &self.handle.cluster().nodes);
            if table.keep(nodes, &answer).is_some() {
                let bytes = table.bytes();
                kept.insert(&signature, table, bytes, self.handle.node_count());
            }
        }
        Ok(Some(answer))
    }
}
