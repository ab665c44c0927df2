//! Trying a new version of a plugin before it goes into service.

use std::sync::Arc;

use crate::handle::Attempt;
use crate::plugin::{Answer, Call, Fault, Instance, Plugin};
use crate::spec::Point;
use crate::{Clock, Cluster, Code, Handle, NodeId, Setup};

/// How many nodes a new version is tried on.
const WARM_UP_NODES: usize = 128;

impl Setup {
    /// Runs each plugin that is not yet in service through one scheduling cycle on a snapshot, so that it builds its
    /// indexes off the scheduling thread, and one that cannot work is found before the swap. Whatever it writes or
    /// asks for meanwhile is dropped.
    ///
    /// # Errors
    /// The first plugin that faults, with its fault.
    pub fn warm(&self, cluster: Arc<Cluster>, clock: Arc<dyn Clock>) -> Result<(), (Arc<Plugin>, Fault)> {
        let Some((id, entry)) = cluster.entries().max_by_key(|&(id, entry)| (entry.node.is_none(), id)) else {
            return Ok(());
        };
        let pod = Arc::clone(&entry.pod);
        let nodes: Vec<_> = cluster.nodes.order().iter().copied().take(WARM_UP_NODES).collect();
        let mut handle = Handle::new(cluster, clock, 0);
        for (profile, plugin) in
            self.profiles.iter().flat_map(|profile| profile.plugins().iter().map(move |it| (profile, it)))
        {
            let Some(staged) = plugin.staged.lock().clone().filter(|_| !nodes.is_empty()) else { continue };
            let attempt = Attempt::new(id, Arc::clone(&pod), Arc::clone(profile));
            let (_, result) = handle.within(attempt, |handle| handle.rehearse(plugin, &nodes));
            *plugin.staged.lock() = Some(staged);
            result.map_err(|fault| (Arc::clone(plugin), fault))?;
        }
        Ok(())
    }
}

impl Handle {
    fn rehearse(&mut self, plugin: &Arc<Plugin>, nodes: &[NodeId]) -> Answer<()> {
        let (pod, profile) = (self.pod_id(), self.profile());
        let serves = |point| profile.stages(point).any(|stage| Arc::ptr_eq(&stage.plugin, plugin));
        let mut run = |point, ask: &dyn Fn(&mut dyn Instance, &mut Self) -> Answer<bool>| {
            if serves(point) { self.call(plugin, Call::At(point), ask, Ok) } else { Ok(true) }
        };
        let mut may_score = nodes.len() > 1;
        if run(Point::PreFilter, &|it, handle| Ok(it.pre_filter(handle, pod)?.0.code() == Code::Success))? {
            // A scorer may count on its own filter having passed the nodes that it is given.
            let all_pass = |it: &mut dyn Instance, handle: &mut Self| {
                Ok(it.filter(handle, pod, nodes)?.nodes.iter().all(|&verdict| verdict == 0))
            };
            may_score &= run(Point::Filter, &all_pass)?;
        }
        if may_score
            && run(Point::PreScore, &|it, handle| Ok(it.pre_score(handle, pod, nodes)?.code() == Code::Success))?
        {
            run(Point::Score, &|it, handle| Ok(it.score(handle, pod, nodes)?.is_ok()))?;
        }
        Ok(())
    }
}
