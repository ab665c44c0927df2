//! The constraints for pods that declare none.

use std::rc::Rc;

use wasched_sdk::model::is_label_key;
use wasched_sdk::prelude::*;

use crate::constraint::{Constraint, HOSTNAME};

const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Deserialize)]
#[serde(try_from = "Arguments")]
pub(crate) struct Defaults {
    pub(crate) constraints: Vec<Rc<Constraint>>,
    pub(crate) are_system: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    default_constraints: Option<Vec<Rc<Constraint>>>,
    defaulting_type: Option<String>,
}

impl TryFrom<Arguments> for Defaults {
    type Error = String;

    fn try_from(arguments: Arguments) -> Result<Self, String> {
        let constraints = arguments.default_constraints.unwrap_or_default();
        match arguments.defaulting_type.as_deref().unwrap_or_default() {
            "" | "System" if constraints.is_empty() => {
                let system = [Constraint::soft(HOSTNAME, 3), Constraint::soft(ZONE, 5)];
                Ok(Self { constraints: system.map(Rc::new).into(), are_system: true })
            }
            "" | "System" => Err("defaultingType: must be List when there are defaultConstraints".into()),
            "List" => {
                for (index, constraint) in constraints.iter().enumerate() {
                    validate(constraint, &constraints[..index])
                        .map_err(|problem| format!("defaultConstraints[{index}].{problem}"))?;
                }
                Ok(Self { constraints, are_system: false })
            }
            other => Err(format!("defaultingType: must be System or List, not {other:?}")),
        }
    }
}

fn validate(constraint: &Constraint, earlier: &[Rc<Constraint>]) -> Result<(), String> {
    let Constraint { topology_key, when_unsatisfiable, .. } = constraint;
    if constraint.max_skew <= 0 {
        Err("maxSkew: must be greater than zero".into())
    } else if !is_label_key(topology_key) {
        Err(format!("topologyKey: {topology_key:?} is not a label key, such as {ZONE}"))
    } else if constraint.label_selector.is_some() {
        Err("labelSelector: remove it, since each pod's Services and controller give the selector".into())
    } else if earlier.iter().any(|it| it.topology_key == *topology_key && it.when_unsatisfiable == *when_unsatisfiable)
    {
        Err(format!("topologyKey: {topology_key:?} is already listed with {when_unsatisfiable:?}"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn list(edits: &[(&str, Value)]) -> Value {
        let edited = |(field, value): &(&str, Value)| {
            let mut constraint = json!({"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"});
            constraint[field] = value.clone();
            constraint
        };
        json!({"defaultingType": "List", "defaultConstraints": edits.iter().map(edited).collect::<Vec<_>>()})
    }

    #[test]
    fn defaults_are_the_systems_or_the_listed() {
        let both = list(&[("maxSkew", json!(2)), ("whenUnsatisfiable", json!("ScheduleAnyway"))]);
        for (arguments, expected) in
            [(json!({}), (vec![3, 5], true)), (list(&[]), (vec![], false)), (both, (vec![2, 1], false))]
        {
            let defaults = Defaults::deserialize(&arguments).unwrap();
            let skews: Vec<_> = defaults.constraints.iter().map(|constraint| constraint.max_skew).collect();
            assert_eq!((skews, defaults.are_system), expected, "{arguments}");
        }
    }

    #[test]
    fn bad_arguments_name_their_field() {
        let mut unlisted = list(&[("maxSkew", json!(1))]);
        unlisted["defaultingType"] = json!(null);
        for (arguments, field) in [
            (json!({"defaultingType": "list"}), "defaultingType"),
            (unlisted, "defaultingType"),
            (list(&[("maxSkew", json!(0))]), "defaultConstraints[0].maxSkew"),
            (list(&[("topologyKey", json!(""))]), "defaultConstraints[0].topologyKey"),
            (list(&[("topologyKey", json!("Example.com/rack"))]), "defaultConstraints[0].topologyKey"),
            (list(&[("topologyKey", json!("a/b/c"))]), "defaultConstraints[0].topologyKey"),
            (list(&[("labelSelector", json!({}))]), "defaultConstraints[0].labelSelector"),
            (list(&[("maxSkew", json!(1)), ("maxSkew", json!(2))]), "defaultConstraints[1].topologyKey"),
        ] {
            let error = Defaults::deserialize(&arguments).err().unwrap().to_string();
            assert!(error.starts_with(field), "{arguments}: {error}");
        }
    }
}
