//! Joins a plugin's traits to the generated exports. Public only because [`export!`](crate::export!) expands to it.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::bindings::imports::types as wit;
use crate::bindings::*;
use crate::*;

/// Makes a type this component's plugin, at the points whose traits are listed.
///
/// ```ignore
/// export!(MyPlugin: PreFilter, Filter, QueueingHints);
/// ```
///
/// For any target but WebAssembly it only checks the traits, so that a plugin's crate can have native unit tests.
#[macro_export]
macro_rules! export {
    ($plugin:ty: $($point:ident),+ $(,)?) => {
        const _: () = {
            const fn serves<P: $($crate::$point +)+>() {}
            serves::<$plugin>();

            #[cfg(target_family = "wasm")]
            #[allow(unsafe_code)]
            const _: () = {
                type Exported = $crate::export::Exported<$plugin>;
                $crate::__export_point!(Lifecycle Exported);
                $($crate::__export_point!($point Exported);)+
            };
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export_point {
    (Lifecycle $ty:ident) => { $crate::__export_point!($ty lifecycle export_lifecycle); };
    (PreEnqueue $ty:ident) => { $crate::__export_point!($ty pre_enqueue export_pre_enqueue); };
    (QueueSort $ty:ident) => { $crate::__export_point!($ty queue_sort export_queue_sort); };
    (QueueingHints $ty:ident) => { $crate::__export_point!($ty queueing_hints export_queueing_hints); };
    (PreFilter $ty:ident) => { $crate::__export_point!($ty pre_filter export_pre_filter); };
    (PreFilterExtensions $ty:ident) => {
        $crate::__export_point!($ty pre_filter_extensions export_pre_filter_extensions);
    };
    (Filter $ty:ident) => { $crate::__export_point!($ty filter export_filter); };
    (PostFilter $ty:ident) => { $crate::__export_point!($ty post_filter export_post_filter); };
    (PreScore $ty:ident) => { $crate::__export_point!($ty pre_score export_pre_score); };
    (Score $ty:ident) => { $crate::__export_point!($ty score export_score); };
    (NormalizeScore $ty:ident) => { $crate::__export_point!($ty normalize_score export_normalize_score); };
    (Reserve $ty:ident) => { $crate::__export_point!($ty reserve export_reserve); };
    (Permit $ty:ident) => { $crate::__export_point!($ty permit export_permit); };
    (PreBind $ty:ident) => { $crate::__export_point!($ty pre_bind export_pre_bind); };
    (Bind $ty:ident) => { $crate::__export_point!($ty bind export_bind); };
    (PostBind $ty:ident) => { $crate::__export_point!($ty post_bind export_post_bind); };
    ($ty:ident $module:ident $export:ident) => {
        $crate::bindings::$module::$export!($ty with_types_in $crate::bindings::$module);
    };
}

/// Implements each point's generated trait for whichever plugin implements the SDK's.
pub struct Exported<P>(PhantomData<P>);

thread_local! {
    static INSTANCE: RefCell<Option<(Box<dyn Any>, Cycle)>> = const { RefCell::new(None) };
}

fn with<P: 'static, T>(call: impl FnOnce(&mut P, &mut Cycle) -> T) -> T {
    INSTANCE.with_borrow_mut(|instance| {
        let (plugin, cycle) = instance.as_mut().expect("the host calls init first");
        call(plugin.downcast_mut().expect("a component has one plugin"), cycle)
    })
}

fn from_arguments<P: DeserializeOwned>(arguments: &str) -> Result<P, String> {
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path<'_>| unknown = Some(path.to_string().replace(".?", ""));
    let mut json = serde_json::Deserializer::from_str(arguments);
    let plugin = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut json, &mut note));
    if let Some(path) = unknown {
        return Err(format!("unknown argument {path:?}"));
    }
    plugin.map_err(|error| {
        // The position is in JSON that the host wrote, and would mislead the author of the configuration.
        let position = format!(" at line {} column {}", error.inner().line(), error.inner().column());
        error.to_string().replace(&position, "")
    })
}

fn plain(code: wit::Code) -> wit::Status {
    wit::Status { code, reasons: Vec::new() }
}

fn status(result: Result<()>) -> wit::Status {
    result.map_or_else(Status::lower, |()| plain(wit::Code::Success))
}

fn progress(result: Result<Progress>) -> wit::Progress {
    let (status, timeout) = match result {
        Ok(Progress::Done) => (plain(wit::Code::Success), Duration::ZERO),
        Ok(Progress::Skip) => (plain(wit::Code::Skip), Duration::ZERO),
        Ok(Progress::Wait(timeout)) => (plain(wit::Code::Wait), timeout),
        Err(status) => (status.lower(), Duration::ZERO),
    };
    wit::Progress { status, timeout: timeout.as_millis().try_into().unwrap_or(u64::MAX) }
}

impl<P: DeserializeOwned + 'static> lifecycle::exports::wasched::scheduler::lifecycle::Guest for Exported<P> {
    fn init(arguments: String) -> Result<(), String> {
        std::panic::set_hook(Box::new(|panic| host::error(panic.to_string().replacen(":\n", ": ", 1))));
        INSTANCE.set(Some((Box::new(from_arguments::<P>(&arguments)?), Cycle::new())));
        Ok(())
    }

    fn close() {
        INSTANCE.take();
    }
}

impl<P: PreEnqueue + 'static> pre_enqueue::exports::wasched::scheduler::pre_enqueue::Guest for Exported<P> {
    fn pre_enqueue(pod: u32) -> wit::Progress {
        progress(with(|plugin: &mut P, _| plugin.pre_enqueue(Pod(pod))))
    }
}

impl<P: QueueSort + 'static> queue_sort::exports::wasched::scheduler::queue_sort::Guest for Exported<P> {
    fn sort_key(pod: u32, queued_at: u64) -> Vec<i64> {
        with(|plugin: &mut P, _| plugin.sort_key(Pod(pod), Duration::from_millis(queued_at)))
    }
}

pub(crate) use queueing_hints::exports::wasched::scheduler::queueing_hints as hints;

impl<P: QueueingHints + 'static> hints::Guest for Exported<P> {
    fn interests() -> Vec<hints::Interest> {
        with(|plugin: &mut P, _| plugin.interests()).into_iter().map(|interest| interest.0).collect()
    }

    fn hint(kind: String, key: String, action: hints::Action, pods: Vec<u32>) -> Vec<bool> {
        let change = Change::lift(kind, key, action);
        let pods: Vec<Pod> = pods.into_iter().map(Pod).collect();
        with(|plugin: &mut P, _| plugin.hint(&change, &pods)).unwrap_or_else(|status| {
            host::warning(format_args!("retrying pods, since their queueing hint failed: {status}"));
            vec![true; pods.len()]
        })
    }
}

use pre_filter::exports::wasched::scheduler::pre_filter::PreFilterAnswer;

impl<P: PreFilter + 'static> pre_filter::exports::wasched::scheduler::pre_filter::Guest for Exported<P> {
    fn pre_filter(pod: u32) -> PreFilterAnswer {
        let (status, only) = match with(|plugin: &mut P, cycle| plugin.pre_filter(cycle, Pod(pod))) {
            Ok(Scope::Skip) => (plain(wit::Code::Skip), None),
            Ok(Scope::AllNodes) => (plain(wit::Code::Success), None),
            Ok(Scope::Only(names)) => (plain(wit::Code::Success), Some(names)),
            Err(status) => (status.lower(), None),
        };
        PreFilterAnswer { status, only }
    }
}

use pre_filter_extensions::exports::wasched::scheduler::pre_filter_extensions as extensions;

impl<P: PreFilterExtensions + 'static> extensions::Guest for Exported<P> {
    fn add_pod(pod: u32, other: u32, node: u32) -> wit::Status {
        status(with(|plugin: &mut P, cycle| plugin.add_pod(cycle, Pod(pod), Pod(other), Node(node))))
    }

    fn remove_pod(pod: u32, other: u32, node: u32) -> wit::Status {
        status(with(|plugin: &mut P, cycle| plugin.remove_pod(cycle, Pod(pod), Pod(other), Node(node))))
    }
}

use filter::exports::wasched::scheduler::filter as filtering;

impl<P: Filter + 'static> filtering::Guest for Exported<P> {
    fn filter(pod: u32, nodes: Vec<u32>) -> filtering::Verdicts {
        let nodes = Nodes(nodes);
        let verdicts = with(|plugin: &mut P, cycle| plugin.filter(cycle, Pod(pod), &nodes))
            .unwrap_or_else(|status| Verdicts::reject_unless(nodes.iter().map(|_| false), || status));
        let statuses = verdicts.statuses.into_iter().map(Status::lower).collect();
        filtering::Verdicts { nodes: verdicts.nodes, statuses }
    }
}

impl<P: PostFilter + 'static> post_filter::exports::wasched::scheduler::post_filter::Guest for Exported<P> {
    fn post_filter(pod: u32) -> wit::Status {
        status(with(|plugin: &mut P, cycle| plugin.post_filter(cycle, Pod(pod))))
    }
}

impl<P: PreScore + 'static> pre_score::exports::wasched::scheduler::pre_score::Guest for Exported<P> {
    fn pre_score(pod: u32, nodes: Vec<u32>) -> wit::Status {
        match with(|plugin: &mut P, cycle| plugin.pre_score(cycle, Pod(pod), &Nodes(nodes))) {
            Ok(Scoring::Skip) => plain(wit::Code::Skip),
            Ok(Scoring::Run) => plain(wit::Code::Success),
            Err(status) => status.lower(),
        }
    }
}

impl<P: Score + 'static> score::exports::wasched::scheduler::score::Guest for Exported<P> {
    fn score(pod: u32, nodes: Vec<u32>) -> Result<Vec<i64>, wit::Status> {
        with(|plugin: &mut P, cycle| plugin.score(cycle, Pod(pod), &Nodes(nodes))).map_err(Status::lower)
    }
}

impl<P: NormalizeScore + 'static> normalize_score::exports::wasched::scheduler::normalize_score::Guest for Exported<P> {
    fn normalize_score(pod: u32, nodes: Vec<u32>, mut scores: Vec<i64>) -> Result<Vec<i64>, wit::Status> {
        with(|plugin: &mut P, cycle| plugin.normalize_score(cycle, Pod(pod), &Nodes(nodes), &mut scores))
            .map_err(Status::lower)?;
        Ok(scores)
    }
}

impl<P: Reserve + 'static> reserve::exports::wasched::scheduler::reserve::Guest for Exported<P> {
    fn reserve(pod: u32, node: u32) -> wit::Status {
        status(with(|plugin: &mut P, cycle| plugin.reserve(cycle, Pod(pod), Node(node))))
    }

    fn unreserve(pod: u32, node: u32) {
        with(|plugin: &mut P, cycle| plugin.unreserve(cycle, Pod(pod), Node(node)));
    }
}

impl<P: Permit + 'static> permit::exports::wasched::scheduler::permit::Guest for Exported<P> {
    fn permit(pod: u32, node: u32) -> wit::Progress {
        progress(with(|plugin: &mut P, cycle| plugin.permit(cycle, Pod(pod), Node(node))))
    }
}

impl<P: PreBind + 'static> pre_bind::exports::wasched::scheduler::pre_bind::Guest for Exported<P> {
    fn pre_bind(pod: u32, node: u32) -> wit::Progress {
        progress(with(|plugin: &mut P, cycle| plugin.pre_bind(cycle, Pod(pod), Node(node))))
    }
}

impl<P: Bind + 'static> bind::exports::wasched::scheduler::bind::Guest for Exported<P> {
    fn bind(pod: u32, node: u32) -> wit::Progress {
        progress(with(|plugin: &mut P, cycle| plugin.bind(cycle, Pod(pod), Node(node))))
    }
}

impl<P: PostBind + 'static> post_bind::exports::wasched::scheduler::post_bind::Guest for Exported<P> {
    fn post_bind(pod: u32, node: u32) {
        with(|plugin: &mut P, cycle| plugin.post_bind(cycle, Pod(pod), Node(node)));
    }
}

#[cfg(test)]
mod tests {
    use super::from_arguments;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Arguments {
        weights: Vec<u8>,
    }

    #[test]
    fn bad_arguments_are_named() {
        let problem = |json| from_arguments::<Arguments>(json).unwrap_err();
        assert_eq!(from_arguments(r#"{"weights": [1]}"#), Ok(Arguments { weights: vec![1] }));
        assert_eq!(problem("{}"), "missing field `weights`");
        assert_eq!(problem(r#"{"wieghts": []}"#), r#"unknown argument "wieghts""#);
        assert_eq!(problem(r#"{"weights": [1, -2]}"#), "weights[1]: invalid value: integer `-2`, expected u8");
    }
}
