//! Everything going wrong at once.

use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use wasched_testkit::{node, pod};

use crate::cluster::{Cluster, LEASE, NODES, PODS, refusal};
use crate::proxy::{Fate, Proxy};
use crate::replica::{Replica, elected};
use crate::until;

const ROUNDS: usize = 20;
const PODS_A_ROUND: usize = 100;
const NODES_A_ROUND: usize = 6;
/// With a node lost in each round, fewer pods fit than there are, so every node is fought over to the end.
const PODS_A_NODE: usize = 16;

fn mischief(dice: &Mutex<fastrand::Rng>, request: &str) -> Fate {
    let (roll, size) = {
        let mut dice = dice.lock().unwrap();
        (dice.u8(..100), dice.u8(..200))
    };
    let delay = Duration::from_millis(size.into());
    match roll {
        0..3 => Fate::Drop,
        3..6 => Fate::LoseAnswer,
        6..9 => Fate::Refuse(429),
        9..12 => Fate::Refuse(500),
        12..15 => Fate::LandLate(500, 5 * delay),
        15..25 => {
            sleep(delay);
            Fate::Pass
        }
        25..35 if request.contains("watch=") => Fate::Refuse(410),
        _ if request.contains("watch=") => Fate::Cut(size.into()),
        _ => Fate::Pass,
    }
}

#[test]
fn two_thousand_pods_fill_the_cluster_exactly() {
    let cluster = Cluster::private();
    let (occupancy, dice) = (cluster.occupancy(), Mutex::new(fastrand::Rng::with_seed(4)));
    let proxy = Proxy::start(&cluster, move |request| mischief(&dice, request));
    let start = || Replica::start(&proxy.kubeconfig(), elected());
    let mut replicas = [start(), start()];
    // A leader may also lose its Lease to the proxy, and is then restarted as its pod would be.
    let revive = |replicas: &mut [Replica; 2]| {
        for replica in replicas {
            if replica.has_exited() {
                *replica = start();
            }
        }
    };
    let leader = |replicas: &[Replica; 2]| {
        let holder = cluster.get(LEASE)["spec"]["holderIdentity"].to_string();
        replicas.iter().position(|replica| !replica.logged(&format!(r#""identity":{holder}"#)).is_empty())
    };

    let (mut nodes, mut choice) = (Vec::new(), fastrand::Rng::with_seed(5));
    for round in 0..ROUNDS {
        let names: Vec<_> = (0..NODES_A_ROUND).map(|n| format!("n{round}-{n}")).collect();
        cluster.create(NODES, names.iter().map(|name| node(name, &PODS_A_NODE.to_string())));
        nodes.extend(names);
        cluster.create(PODS, (0..PODS_A_ROUND).map(|n| pod(&format!("p{round}-{n}"), "1")));
        if round % 8 == 6 {
            until("a leader to kill", || leader(&replicas).map(|index| replicas[index] = start()).is_some());
        }
        let lost = nodes.swap_remove(choice.usize(..nodes.len()));
        cluster.delete(&format!("{NODES}/{lost}"));
        cluster.patch(&format!("{NODES}/{}", nodes[0]), json!({"metadata": {"labels": {"round": round.to_string()}}}));
        for _ in 0..3 {
            let name = format!("p{}-{}", choice.usize(..=round), choice.usize(..PODS_A_ROUND));
            cluster.delete(&format!("{PODS}/{name}"));
            cluster.create(PODS, [pod(&name, "1")]);
        }
        // The churn keeps step with the scheduler, so that each kill finds binds in flight.
        until("progress", || {
            revive(&mut replicas);
            occupancy.lock().unwrap().node_of.len() >= round * (NODES_A_ROUND - 1) * PODS_A_NODE
        });
    }

    until("every node to be full or no pod to be pending", || {
        revive(&mut replicas);
        let occupancy = occupancy.lock().unwrap();
        let is_full = |node| occupancy.pods_on.get(node).is_some_and(|&pods| pods >= PODS_A_NODE);
        nodes.iter().all(is_full) || occupancy.node_of.len() == ROUNDS * PODS_A_ROUND
    });
    until("every pod to be bound or marked, and no reservation to be left", || {
        sleep(Duration::from_secs(1));
        revive(&mut replicas);
        let holds_nothing = |index: usize| {
            ["wasched_reservations", "wasched_assumptions"].iter().all(|name| replicas[index].metric(name) == 0.0)
        };
        leader(&replicas).is_some_and(holds_nothing)
            && cluster.pods().iter().all(|pod| pod["spec"]["nodeName"].is_string() != refusal(pod).is_some())
    });
    assert_eq!(occupancy.lock().unwrap().peak, PODS_A_NODE, "the most pods that a node ever had");
}
