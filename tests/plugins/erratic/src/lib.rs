//! A plugin at every point that answers, and calls imports, at random. It uses raw bindings, since the SDK would not
//! let a malformed answer through.
//!
//! One thing is certain, so that a fuzzer has something to check: its filter never gives a well-formed yes to a node
//! whose name starts with `barred`, and its pre-filter skips only for a pod whose name starts with `exempt`.

mod dice;
mod imports;

use wasched_sdk::bindings::imports::types::{Code, Progress, Status};
use wasched_sdk::bindings::imports::{nodes, pods};
use wasched_sdk::bindings::*;

use self::dice::Dice;
use self::filter::exports::wasched::scheduler::filter::{Guest as Filter, Verdicts};
use self::pre_filter::exports::wasched::scheduler::pre_filter::{Guest as PreFilter, PreFilterAnswer};
use self::queueing_hints::exports::wasched::scheduler::queueing_hints::{Action, Guest as QueueingHints, Interest};

/// The plugin.
pub struct Erratic;

/// The exported functions.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Call {
    Lifecycle,
    PreEnqueue,
    SortKey,
    Hint,
    PreFilter,
    Adjust,
    Filter,
    PostFilter,
    PreScore,
    Score,
    Normalize,
    Unreserve,
    Reserve,
    Permit,
    PreBind,
    Bind,
    PostBind,
}

/// Calls some imports, and returns the dice to answer with.
fn begin(call: Call, pod: u32) -> Dice {
    let mut dice = Dice::new(call, pod);
    for _ in 0..dice.import_count() {
        imports::call_one(&mut dice, call);
    }
    dice
}

impl lifecycle::exports::wasched::scheduler::lifecycle::Guest for Erratic {
    fn init(arguments: String) -> Result<(), String> {
        dice::set_temper(&arguments)?;
        let mut dice = Dice::new(Call::Lifecycle, 0);
        if dice.is_odd() {
            imports::call_one(&mut dice, Call::Lifecycle);
        }
        Ok(())
    }

    fn close() {
        begin(Call::Lifecycle, 0);
    }
}

impl pre_enqueue::exports::wasched::scheduler::pre_enqueue::Guest for Erratic {
    fn pre_enqueue(pod: u32) -> Progress {
        begin(Call::PreEnqueue, pod).progress()
    }
}

impl queue_sort::exports::wasched::scheduler::queue_sort::Guest for Erratic {
    fn sort_key(pod: u32, _queued_at: u64) -> Vec<i64> {
        let mut dice = begin(Call::SortKey, pod);
        (0..dice.length(16)).map(|_| dice.extreme() as i64).collect()
    }
}

impl QueueingHints for Erratic {
    fn interests() -> Vec<Interest> {
        let mut dice = Dice::new(Call::Hint, 0);
        let interest = |kind: &str| Interest {
            kind: kind.into(),
            added: dice.one_in(2),
            deleted: dice.one_in(2),
            updated: vec![dice.text(imports::POINTERS), dice.text(&["", "requests"])],
        };
        ["nodes", "pods", "pending-pods", "configmaps"].map(interest).into()
    }

    fn hint(_kind: String, _key: String, _action: Action, pods: Vec<u32>) -> Vec<bool> {
        let mut dice = begin(Call::Hint, pods[0]);
        (0..dice.length(pods.len())).map(|_| !dice.one_in(3)).collect()
    }
}

impl PreFilter for Erratic {
    fn pre_filter(pod: u32) -> PreFilterAnswer {
        let mut dice = begin(Call::PreFilter, pod);
        let mut status = dice.status(&[Code::Success, Code::Success, Code::Skip]);
        if status.code == Code::Skip && !pods::name(pod).starts_with("exempt") {
            status.code = Code::Success;
        }
        let only = dice.one_in(4).then(|| (0..dice.below(6)).map(|_| dice.text(imports::NODES)).collect());
        PreFilterAnswer { status, only }
    }
}

impl pre_filter_extensions::exports::wasched::scheduler::pre_filter_extensions::Guest for Erratic {
    fn add_pod(_pod: u32, other: u32, _node: u32) -> Status {
        begin(Call::Adjust, other).status(&[Code::Success])
    }

    fn remove_pod(_pod: u32, other: u32, _node: u32) -> Status {
        begin(Call::Adjust, other).status(&[Code::Success])
    }
}

impl Filter for Erratic {
    fn filter(pod: u32, nodes: Vec<u32>) -> Verdicts {
        const REJECTIONS: &[Code] = &[Code::Unschedulable, Code::UnschedulableAndUnresolvable, Code::Pending];
        let mut dice = begin(Call::Filter, pod);
        let statuses: Vec<_> = (0..dice.length(3)).map(|_| dice.status(REJECTIONS)).collect();
        let length = dice.length(nodes.len());
        if length != nodes.len() {
            return Verdicts { nodes: vec![0; length], statuses };
        }
        let verdict = |node| {
            if !nodes::name(node).starts_with("barred") && !dice.one_in(6) {
                0
            } else if dice.is_odd() {
                dice.pick(&[4, 256, 0x8000, u16::MAX])
            } else {
                dice.pick(&[1, 2, 3])
            }
        };
        Verdicts { nodes: nodes.into_iter().map(verdict).collect(), statuses }
    }
}

impl post_filter::exports::wasched::scheduler::post_filter::Guest for Erratic {
    fn post_filter(pod: u32) -> Status {
        begin(Call::PostFilter, pod).status(&[Code::Success, Code::Unschedulable])
    }
}

impl pre_score::exports::wasched::scheduler::pre_score::Guest for Erratic {
    fn pre_score(pod: u32, _nodes: Vec<u32>) -> Status {
        begin(Call::PreScore, pod).status(&[Code::Success, Code::Success, Code::Skip])
    }
}

impl score::exports::wasched::scheduler::score::Guest for Erratic {
    fn score(pod: u32, nodes: Vec<u32>) -> Result<Vec<i64>, Status> {
        begin(Call::Score, pod).scores(nodes.len())
    }
}

impl normalize_score::exports::wasched::scheduler::normalize_score::Guest for Erratic {
    fn normalize_score(pod: u32, nodes: Vec<u32>, _scores: Vec<i64>) -> Result<Vec<i64>, Status> {
        begin(Call::Normalize, pod).scores(nodes.len())
    }
}

impl reserve::exports::wasched::scheduler::reserve::Guest for Erratic {
    fn reserve(pod: u32, _node: u32) -> Status {
        begin(Call::Reserve, pod).status(&[Code::Success])
    }

    fn unreserve(pod: u32, _node: u32) {
        begin(Call::Unreserve, pod);
    }
}

impl permit::exports::wasched::scheduler::permit::Guest for Erratic {
    fn permit(pod: u32, _node: u32) -> Progress {
        begin(Call::Permit, pod).progress()
    }
}

impl pre_bind::exports::wasched::scheduler::pre_bind::Guest for Erratic {
    fn pre_bind(pod: u32, _node: u32) -> Progress {
        begin(Call::PreBind, pod).progress()
    }
}

impl bind::exports::wasched::scheduler::bind::Guest for Erratic {
    fn bind(pod: u32, _node: u32) -> Progress {
        begin(Call::Bind, pod).progress()
    }
}

impl post_bind::exports::wasched::scheduler::post_bind::Guest for Erratic {
    fn post_bind(pod: u32, _node: u32) {
        begin(Call::PostBind, pod);
    }
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
const _: () = {
    wasched_sdk::__export_point!(Lifecycle Erratic);
    wasched_sdk::__export_point!(PreEnqueue Erratic);
    wasched_sdk::__export_point!(QueueSort Erratic);
    wasched_sdk::__export_point!(QueueingHints Erratic);
    wasched_sdk::__export_point!(PreFilter Erratic);
    wasched_sdk::__export_point!(PreFilterExtensions Erratic);
    wasched_sdk::__export_point!(Filter Erratic);
    wasched_sdk::__export_point!(PostFilter Erratic);
    wasched_sdk::__export_point!(PreScore Erratic);
    wasched_sdk::__export_point!(Score Erratic);
    wasched_sdk::__export_point!(NormalizeScore Erratic);
    wasched_sdk::__export_point!(Reserve Erratic);
    wasched_sdk::__export_point!(Permit Erratic);
    wasched_sdk::__export_point!(PreBind Erratic);
    wasched_sdk::__export_point!(Bind Erratic);
    wasched_sdk::__export_point!(PostBind Erratic);
};
