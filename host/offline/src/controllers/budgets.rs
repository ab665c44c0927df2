use serde::Deserialize;
use wasched_core::object::Pod;
use wasched_model::{LabelSelector, Labels};

use super::Controller;
use crate::api::Api;

const KIND: &str = "poddisruptionbudgets.policy";

/// Takes a pod that leaves out of its disruption budgets, so that the next preemption sees what is left of them.
pub(super) struct Budgets;

impl Controller for Budgets {
    fn pod_left(&mut self, api: &mut Api, pod: &Pod) {
        let labels: Labels = pod.labels().iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let is_neighbour = |key: &str| key.split_once('/').is_some_and(|(namespace, _)| namespace == pod.namespace());
        for key in api.keys(KIND).into_iter().filter(|key| is_neighbour(key)) {
            let Some(mut budget) = api.get(KIND, &key) else { continue };
            let covers = LabelSelector::deserialize(&budget["spec"]["selector"]).is_ok_and(|it| it.matches(&labels));
            if let Some(allowed @ 1..) = budget["status"]["disruptionsAllowed"].as_i64().filter(|_| covers) {
                budget["status"]["disruptionsAllowed"] = (allowed - 1).into();
                api.rewrite(KIND, budget);
            }
        }
    }
}
