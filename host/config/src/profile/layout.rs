//! From a profile's lists to the order in which its plugins run.

use wasched_core::spec::{Enabled, Layout, Point, Points};

use super::{Listed, MULTI_POINT, Profile, default_plugins};
use crate::error::{Checked, Error, Invalid, nearest, require};

impl Profile {
    /// The plugins at each point, in order. `exports` gives the points of a plugin that exists.
    /// `declared` are further names to suggest for one that is unknown.
    pub(crate) fn layout(&self, declared: &[&str], exports: &impl Fn(&str) -> Option<Points>) -> Result<Layout, Error> {
        self.check_exports(declared, exports).map_err(|invalid| self.error(invalid))?;
        let layout = Layout::from_fn(|point| self.expand(point, exports));
        check_essentials(&layout).map_err(|invalid| self.error(invalid))?;
        Ok(layout)
    }

    pub(crate) fn error(&self, invalid: Invalid) -> Error {
        invalid.of(&self.file, format_args!("profile {:?}", self.scheduler_name))
    }

    fn check_exports(&self, declared: &[&str], exports: &impl Fn(&str) -> Option<Points>) -> Checked {
        for (key, set) in self.sets() {
            let at = format!("plugins.{key}.enabled");
            for Listed { name, .. } in &set.enabled {
                let points = exports(name).ok_or_else(|| Invalid::new(&at, no_such_plugin(name, declared)))?;
                require(!points.is_empty(), &at, format_args!("plugin {name:?} exports no extension point"))?;
                require(
                    key == MULTI_POINT || points.iter().any(|point| point.key() == key),
                    &at,
                    format_args!("plugin {name:?} does not export {key}; it can be enabled at {points}"),
                )?;
            }
        }
        Ok(())
    }

    /// Upstream's order: what both the point and `multiPoint` list, in the point's order; then the rest of
    /// `multiPoint`; then the rest of the point's own.
    fn expand(&self, point: Point, exports: &impl Fn(&str) -> Option<Points>) -> Vec<Enabled> {
        let own = &self.points[point];
        let reaches_here = |name: &str| !own.disables(name) && exports(name).is_some_and(|at| at.contains(point));
        let (both, own_only): (Vec<_>, Vec<_>) = own
            .enabled
            .iter()
            .partition(|listed| self.multi_point.find(&listed.name).is_some() && reaches_here(&listed.name));
        let inherited = self
            .multi_point
            .enabled
            .iter()
            .filter(|listed| own.find(&listed.name).is_none() && reaches_here(&listed.name));
        let ordered = both.into_iter().chain(inherited).chain(own_only);
        ordered.map(|Listed { name, weight }| Enabled { name: name.clone(), weight: *weight.max(&1) }).collect()
    }
}

fn no_such_plugin(name: &str, declared: &[&str]) -> String {
    let others = default_plugins().chain(declared.iter().copied()).filter(|&other| other != name);
    match nearest(name, others) {
        Some(meant) => format!("plugin {name:?} does not exist; did you mean {meant:?}?"),
        None => format!("plugin {name:?} does not exist; declare it in a Plugin document, or pass it with --plugin"),
    }
}

fn check_essentials(layout: &Layout) -> Checked {
    let sorters: Vec<&str> = layout[Point::QueueSort].iter().map(|enabled| enabled.name.as_str()).collect();
    require(!sorters.is_empty(), "plugins.queueSort", "no plugin sorts the queue; enable one, such as PrioritySort")?;
    require(
        sorters.len() == 1,
        "plugins.queueSort",
        format_args!("only one plugin can sort the queue; disable all but one of {}", sorters.join(", ")),
    )?;
    require(!layout[Point::Bind].is_empty(), "plugins.bind", "no plugin binds; enable one, such as DefaultBinder")
}
