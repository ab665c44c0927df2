//! Keeps a pod off nodes on which one of its host ports is taken.

use wasched_sdk::prelude::*;
use wasched_sdk::{HostPort, Index, Placed};

const WANTED: Key<Vec<HostPort>> = Key::new("wanted");

/// For each node on which pods are imagined or imagined away, how many clashes that adds.
const IMAGINED: Key<Map<Node, isize>> = Key::new("imagined");

/// The plugin. It takes no arguments.
#[derive(Deserialize)]
pub struct NodePorts {
    #[serde(skip)]
    taken: Placed<TakenPorts>,
}

/// The ports in use on each node, by the node's index.
#[derive(Default)]
struct TakenPorts(Vec<Vec<HostPort>>);

impl Index for TakenPorts {
    type Entry = Vec<HostPort>;

    fn insert(&mut self, pod: Pod, node: Node) -> Option<Vec<HostPort>> {
        let ports = Some(pod.host_ports()).filter(|ports| !ports.is_empty())?;
        self.0.resize(self.0.len().max(node.index() + 1), Vec::new());
        self.0[node.index()].extend_from_slice(&ports);
        Some(ports)
    }

    fn remove(&mut self, _: Pod, node: Node, ports: Vec<HostPort>) {
        let taken = &mut self.0[node.index()];
        for port in ports {
            if let Some(at) = taken.iter().position(|taken| *taken == port) {
                taken.swap_remove(at);
            }
        }
    }
}

/// Addresses are compared as text, as upstream compares them, so `::` is no wildcard.
fn clash(a: &HostPort, b: &HostPort) -> bool {
    const ANY: &str = "0.0.0.0";
    a.port == b.port && a.protocol == b.protocol && (a.address == b.address || a.address == ANY || b.address == ANY)
}

fn count_clashes(taken: &[HostPort], wanted: &[HostPort]) -> isize {
    taken.iter().filter(|taken| wanted.iter().any(|wanted| clash(taken, wanted))).count() as isize
}

fn imagine(cycle: &mut Cycle, other: Pod, node: Node, sign: isize) -> Result<()> {
    match count_clashes(&other.host_ports(), &cycle.require(WANTED)?) {
        0 => Ok(()),
        clashes => cycle.update(IMAGINED, |imagined| *imagined.entry(node).or_default() += sign * clashes),
    }
}

impl PreFilter for NodePorts {
    fn pre_filter(&mut self, cycle: &mut Cycle, pod: Pod) -> Result<Scope> {
        let wanted = pod.host_ports();
        if wanted.is_empty() {
            return Ok(Scope::Skip);
        }
        cycle.set(WANTED, wanted)?;
        Ok(Scope::AllNodes)
    }
}

impl PreFilterExtensions for NodePorts {
    fn add_pod(&mut self, cycle: &mut Cycle, _: Pod, other: Pod, node: Node) -> Result<()> {
        imagine(cycle, other, node, 1)
    }

    fn remove_pod(&mut self, cycle: &mut Cycle, _: Pod, other: Pod, node: Node) -> Result<()> {
        imagine(cycle, other, node, -1)
    }
}

impl Filter for NodePorts {
    fn filter(&mut self, cycle: &mut Cycle, _: Pod, nodes: &Nodes) -> Result<Verdicts> {
        let (wanted, imagined) = (cycle.require(WANTED)?, cycle.get(IMAGINED)?);
        let TakenPorts(taken) = self.taken.sync();
        let is_free = |node: Node| {
            let real = taken.get(node.index()).map_or(0, |taken| count_clashes(taken, &wanted));
            real + imagined.as_ref().and_then(|imagined| imagined.get(&node)).unwrap_or(&0) <= 0
        };
        Ok(Verdicts::reject_unless(nodes.iter().map(is_free), || {
            Status::unschedulable("node(s) didn't have free ports for the requested pod ports")
        }))
    }
}

#[derive(Deserialize)]
struct Container {
    #[serde(default)]
    ports: Vec<ContainerPort>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContainerPort {
    host_port: Option<u16>,
}

impl QueueingHints for NodePorts {
    fn interests(&self) -> Vec<Interest> {
        vec![Interest::nodes().added(), Interest::pods().deleted()]
    }

    fn hint(&mut self, change: &Change, pods: &[Pod]) -> Result<Vec<bool>> {
        if change.action == Action::Added {
            return Ok(vec![true; pods.len()]);
        }
        let mut containers: Vec<Container> = change.before("/spec/containers")?.unwrap_or_default();
        containers.extend(change.before::<Vec<_>>("/spec/initContainers")?.into_iter().flatten());
        let freed: Set<u16> =
            containers.iter().flat_map(|each| &each.ports).filter_map(|port| port.host_port).collect();
        let wants_one = |pod: &Pod| pod.host_ports().iter().any(|wanted| freed.contains(&wanted.port));
        Ok(pods.iter().map(|pod| !freed.is_empty() && wants_one(pod)).collect())
    }
}

export!(NodePorts: PreFilter, PreFilterExtensions, Filter, QueueingHints);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_clash_on_a_shared_address() {
        let port =
            |address: &str, protocol: &str, port| HostPort { address: address.into(), protocol: protocol.into(), port };
        let taken = port("10.0.0.1", "TCP", 80);
        for (other, expected) in [
            (port("10.0.0.1", "TCP", 80), true),
            (port("0.0.0.0", "TCP", 80), true),
            (port("10.0.0.2", "TCP", 80), false),
            (port("::", "TCP", 80), false),
            (port("0.0.0.0", "UDP", 80), false),
            (port("0.0.0.0", "TCP", 81), false),
        ] {
            assert_eq!((clash(&taken, &other), clash(&other, &taken)), (expected, expected), "{other:?}");
        }
    }
}
