//! Profiles and the rest of what a reload replaces.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::extender::Extender;
use crate::object::{NODES, PODS, PodDetails};
use crate::plugin::Plugin;
use crate::spec::{Layout, PerPoint, Point};

/// A set of one profile's plugins, by their places in it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PluginSet(u128);

impl PluginSet {
    const CAPACITY: usize = u128::BITS as usize;

    pub(crate) fn insert(&mut self, stage: &Stage) {
        self.0 |= 1 << stage.place;
    }

    pub(crate) fn contains(self, stage: &Stage) -> bool {
        self.0 & 1 << stage.place != 0
    }
}

/// A plugin at one point of a profile.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The plugin.
    pub plugin: Arc<Plugin>,
    /// What its scores are multiplied by.
    pub weight: i64,
    place: usize,
}

/// The plugins that schedule the pods of one `schedulerName`.
#[derive(Debug)]
pub struct Profile {
    name: Arc<str>,
    plugins: Vec<Arc<Plugin>>,
    pub(crate) percentage_of_nodes_to_score: u8,
    pub(crate) stages: PerPoint<Vec<Stage>>,
    /// One for each plugin in shadow mode, holding only that plugin.
    pub(crate) shadows: Vec<PerPoint<Vec<Stage>>>,
}

/// A layout that cannot be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// It names a plugin that was not given, or that lacks the point.
    #[error("plugin {0:?} is enabled at {key} but does not export it", key = .1.key())]
    NotExported(String, Point),
    /// It has too many plugins.
    #[error("a profile can have at most {} plugins", PluginSet::CAPACITY)]
    TooMany,
}

impl Profile {
    /// `percentage_of_nodes_to_score` is 0 for upstream's adaptive rule.
    pub fn new(
        name: Arc<str>,
        percentage_of_nodes_to_score: u8,
        plugins: Vec<Arc<Plugin>>,
        layout: &Layout,
    ) -> Result<Self, ProfileError> {
        if plugins.len() > PluginSet::CAPACITY {
            return Err(ProfileError::TooMany);
        }
        let mut all = PerPoint::<Vec<Stage>>::default();
        for (point, enabled) in layout.iter().flat_map(|(point, list)| list.iter().map(move |it| (point, it))) {
            let serves =
                |plugin: &Arc<Plugin>| **plugin.name() == enabled.name && plugin.exports().points.contains(point);
            let place = plugins.iter().position(serves);
            let place = place.ok_or_else(|| ProfileError::NotExported(enabled.name.clone(), point))?;
            all[point].push(Stage { plugin: Arc::clone(&plugins[place]), weight: enabled.weight, place });
        }
        let only = |keep: &dyn Fn(&Arc<Plugin>) -> bool| {
            PerPoint::from_fn(|point| all[point].iter().filter(|stage| keep(&stage.plugin)).cloned().collect())
        };
        let shadows = plugins.iter().filter(|plugin| plugin.is_shadow());
        let shadows = shadows.map(|shadow| only(&|plugin| Arc::ptr_eq(plugin, shadow))).collect();
        Ok(Self { name, percentage_of_nodes_to_score, stages: only(&|plugin| !plugin.is_shadow()), shadows, plugins })
    }

    /// Its `schedulerName`.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Its plugins, each once.
    pub fn plugins(&self) -> &[Arc<Plugin>] {
        &self.plugins
    }

    /// The plugin of this name.
    pub fn plugin(&self, name: &str) -> Option<&Arc<Plugin>> {
        self.plugins.iter().find(|plugin| **plugin.name() == *name)
    }

    /// The plugins at one point, in order, followed by those in shadow mode.
    pub fn stages(&self, point: Point) -> impl Iterator<Item = &Stage> {
        self.stages[point].iter().chain(self.shadows.iter().flat_map(move |shadow| &shadow[point]))
    }
}

/// Everything about a scheduler that can be swapped while it runs.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The profiles. The first one's queue-sort plugin orders the pods of all.
    pub profiles: Vec<Arc<Profile>>,
    /// The extenders, in the order in which they are asked.
    #[doc(hidden)]
    pub extenders: Vec<Arc<dyn Extender>>,
    /// How long a pod waits after its first failure. Each further one doubles it.
    pub initial_backoff: Duration,
    /// The longest that it waits.
    pub max_backoff: Duration,
    /// How many threads may score at once.
    pub parallelism: usize,
}

impl Setup {
    /// The profile with this `schedulerName`.
    pub fn profile(&self, name: &str) -> Option<&Arc<Profile>> {
        self.profiles.iter().find(|profile| **profile.name() == *name)
    }

    /// The plugins of all profiles.
    pub fn plugins(&self) -> impl Iterator<Item = &Arc<Plugin>> {
        self.profiles.iter().flat_map(|profile| profile.plugins())
    }

    pub(crate) fn sorter(&self) -> Option<&Arc<Plugin>> {
        self.profiles.first()?.stages[Point::QueueSort].first().map(|stage| &stage.plugin)
    }

    /// The kinds beyond nodes and pods that plugins may read.
    pub fn kinds(&self) -> BTreeSet<String> {
        let granted = self.plugins().flat_map(|plugin| &plugin.identity().grants.read);
        let granted = granted.filter(|kind| !matches!(kind.as_str(), NODES | PODS)).cloned();
        granted.chain(["namespaces".into()]).collect()
    }

    /// Whether anything needs pods' environments and commands.
    pub fn pod_details(&self) -> PodDetails {
        let wanted = !self.extenders.is_empty() || self.plugins().any(|plugin| plugin.identity().grants.pod_details);
        if wanted { PodDetails::Keep } else { PodDetails::Drop }
    }
}
