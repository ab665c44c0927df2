//! A plugin that answers at random, for the fuzzer.

use wasched_sdk::prelude::*;

/// The plugin.
#[derive(Deserialize)]
pub struct Erratic {}

impl Score for Erratic {
    fn score(&mut self, _: &mut Cycle, _: Pod, nodes: &Nodes) -> Result<Vec<i64>> {
        Ok(nodes.iter().map(|_| host::random() as i64).collect())
    }
}

export!(Erratic: Score);
