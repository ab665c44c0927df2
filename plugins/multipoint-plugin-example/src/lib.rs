//! An example of a plugin with state, at two extension points. It is off by default, and changes no decision.
//!
//! Reserve leaves a note in the cycle state, which lasts for one attempt. Pre-bind reads it, and counts its own runs in
//! the store, which outlives the instance.

use wasched_sdk::prelude::*;

const NOTE: Key<String> = Key::new("note");
const RUNS: Key<u64> = Key::new("runs");

/// The plugin. `note` has no default, so it refuses to start without arguments.
#[derive(Deserialize)]
pub struct MultipointExample {
    note: String,
}

impl Reserve for MultipointExample {
    fn reserve(&mut self, cycle: &mut Cycle, _: Pod, _: Node) -> Result<()> {
        cycle.set(NOTE, self.note.clone()).map(drop)
    }

    fn unreserve(&mut self, cycle: &mut Cycle, _: Pod, _: Node) {
        cycle.remove(NOTE);
    }
}

impl PreBind for MultipointExample {
    fn pre_bind(&mut self, cycle: &mut Cycle, pod: Pod, _: Node) -> Result<Progress> {
        let note = cycle.require(NOTE)?;
        let runs = store::get(RUNS)?.unwrap_or(0).saturating_add(1);
        store::set(RUNS, &runs)?;
        host::info(format_args!("runs={runs} pod={} note={note}", pod.key()));
        Ok(Progress::Done)
    }
}

export!(MultipointExample: Reserve, PreBind);
