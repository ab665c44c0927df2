use serde::{Deserialize, Serialize};

use crate::Labels;

/// How a [`Requirement`] compares a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Operator {
    /// It has one of the values.
    In,
    /// It is absent, or has none of the values.
    NotIn,
    /// It is present.
    Exists,
    /// It is absent.
    DoesNotExist,
    /// It is an integer above the one value. For nodes only.
    Gt,
    /// It is an integer below the one value. For nodes only.
    Lt,
}

/// A condition on one label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Requirement {
    /// The label's key.
    pub key: String,
    /// How it is compared.
    pub operator: Operator,
    /// What it is compared with.
    #[serde(default)]
    pub values: Vec<String>,
}

impl Requirement {
    /// The label `key` must have exactly this value.
    pub fn equals(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), operator: Operator::In, values: vec![value.into()] }
    }

    /// Whether a label with this value, or an absent one, meets the condition.
    pub fn accepts(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        let numbers = || Some((value?.parse::<i64>().ok()?, self.values.first()?.parse::<i64>().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::Lt => numbers().is_some_and(|(value, bound)| value < bound),
        }
    }

    /// Whether these labels meet the condition.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.accepts(labels.get(&self.key).map(String::as_str))
    }

    /// Checks that the values suit the operator.
    ///
    /// # Errors
    /// What is wrong, starting with the field, as in `values[0]: Invalid value: ...`.
    pub fn validate(&self) -> Result<(), String> {
        match (self.operator, self.values.as_slice()) {
            (Operator::In | Operator::NotIn, []) => Err("values: In and NotIn need at least one value".into()),
            (Operator::Exists | Operator::DoesNotExist, [_, ..]) => {
                Err("values: Exists and DoesNotExist take no values".into())
            }
            (Operator::Gt | Operator::Lt, [value]) if value.parse::<i64>().is_err() => {
                Err(format!("values[0]: Invalid value: {value:?}: Gt and Lt compare integers"))
            }
            (Operator::Gt | Operator::Lt, [] | [_, _, ..]) => Err("values: Gt and Lt need exactly one value".into()),
            _ => Ok(()),
        }
    }
}

/// Selects objects by their labels. The empty selector selects everything; Kubernetes reads an absent one as nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LabelSelector {
    /// Labels that must all be present, with these values.
    pub match_labels: Labels,
    /// Conditions that must all hold.
    pub match_expressions: Vec<Requirement>,
}

impl LabelSelector {
    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    /// Whether it selects an object with these labels.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.matches(labels))
    }

    /// All of its conditions, in one form.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let equalities = self.match_labels.iter().map(|(key, value)| Requirement::equals(key, value));
        equalities.chain(self.match_expressions.iter().cloned())
    }
}

impl From<Labels> for LabelSelector {
    fn from(match_labels: Labels) -> Self {
        Self { match_labels, match_expressions: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::Operator::*;
    use super::*;

    fn requirement(operator: Operator, values: &[&str]) -> Requirement {
        Requirement { key: "k".into(), operator, values: values.iter().map(|&value| value.into()).collect() }
    }

    #[test]
    fn operators_judge_present_and_absent_labels() {
        let values = [None, Some(""), Some("8"), Some("010"), Some("1.5")];
        for (requirement, expected) in [
            (requirement(In, &["8", ""]), [false, true, true, false, false]),
            (requirement(NotIn, &["8"]), [true, true, false, true, true]),
            (requirement(Exists, &[]), [false, true, true, true, true]),
            (requirement(DoesNotExist, &[]), [true, false, false, false, false]),
            (requirement(Gt, &["8"]), [false, false, false, true, false]),
            (requirement(Lt, &["9"]), [false, false, true, false, false]),
        ] {
            assert_eq!(values.map(|value| requirement.accepts(value)), expected, "{requirement:?}");
            assert_eq!(requirement.validate(), Ok(()));
        }
    }

    #[test]
    fn values_must_suit_the_operator() {
        for bad in [requirement(In, &[]), requirement(Exists, &["a"]), requirement(Gt, &["a"]), requirement(Lt, &[])] {
            assert!(bad.validate().is_err(), "{bad:?}");
        }
    }
}
