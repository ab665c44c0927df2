//! Places pods near or away from other pods, by their own terms and by those of the pods that are already there.

mod filter;
mod hints;
mod residents;
mod score;
mod selection;
mod term;

use wasched_sdk::Placed;
use wasched_sdk::census::{Census, Topologies};
use wasched_sdk::prelude::*;

use crate::residents::Residents;
use crate::selection::Namespaces;
use crate::term::TermReader;

/// The plugin.
#[derive(Default, Deserialize)]
#[serde(try_from = "Arguments")]
pub struct InterPodAffinity {
    /// What a running pod's required affinity for the incoming pod adds to its domain's score.
    hard_weight: i64,
    /// Whether a pod without preferred terms of its own goes unscored.
    ignores_residents: bool,
    reader: TermReader,
    namespaces: Namespaces,
    topologies: Topologies,
    /// The running pods that incoming pods' terms select.
    census: Census,
    /// The running pods' own terms.
    residents: Placed<Residents>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    hard_pod_affinity_weight: Option<i64>,
    ignore_preferred_terms_of_existing_pods: Option<bool>,
}

impl TryFrom<Arguments> for InterPodAffinity {
    type Error = String;

    fn try_from(arguments: Arguments) -> Result<Self, String> {
        let hard_weight = arguments.hard_pod_affinity_weight.unwrap_or(1);
        if !(0..=100).contains(&hard_weight) {
            return Err(format!("hardPodAffinityWeight: must be from 0 to 100, not {hard_weight}"));
        }
        let ignores_residents = arguments.ignore_preferred_terms_of_existing_pods.unwrap_or(false);
        Ok(Self { hard_weight, ignores_residents, ..Self::default() })
    }
}

export!(InterPodAffinity: QueueingHints, PreFilter, PreFilterExtensions, Filter, PreScore, Score);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hard_weight_has_a_default_and_a_range() {
        let weight = |json| serde_json::from_str(json).map(|it: InterPodAffinity| it.hard_weight).ok();
        assert_eq!(weight("{}"), Some(1));
        assert_eq!(weight(r#"{"hardPodAffinityWeight": 0}"#), Some(0));
        assert_eq!(weight(r#"{"hardPodAffinityWeight": 100}"#), Some(100));
        assert_eq!(weight(r#"{"hardPodAffinityWeight": 101}"#), None);
        assert_eq!(weight(r#"{"hardPodAffinityWeight": -1}"#), None);
    }
}
