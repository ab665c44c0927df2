use serde::{Deserialize, Serialize};

/// What a taint does to pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// They are not scheduled there.
    NoSchedule,
    /// They are scheduled elsewhere if possible.
    PreferNoSchedule,
    /// They are not scheduled there, and are evicted.
    NoExecute,
}

/// One of a node's `spec.taints`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Taint {
    /// Its key.
    pub key: String,
    /// Its value, perhaps empty.
    pub value: String,
    /// The name of its effect.
    pub effect: String,
}

impl Taint {
    /// Its effect, unless that is one which this version does not know.
    pub fn effect(&self) -> Option<Effect> {
        match self.effect.as_str() {
            "NoSchedule" => Some(Effect::NoSchedule),
            "PreferNoSchedule" => Some(Effect::PreferNoSchedule),
            "NoExecute" => Some(Effect::NoExecute),
            _ => None,
        }
    }

    /// Whether any of these tolerates it.
    pub fn is_tolerated(&self, tolerations: &[Toleration]) -> bool {
        tolerations.iter().any(|toleration| toleration.tolerates(self))
    }

    /// Whether it keeps a pod with these tolerations off its node.
    pub fn repels(&self, tolerations: &[Toleration]) -> bool {
        matches!(self.effect(), Some(Effect::NoSchedule | Effect::NoExecute)) && !self.is_tolerated(tolerations)
    }
}

/// One of a pod's `spec.tolerations`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Toleration {
    /// The taint's key; empty for any.
    pub key: String,
    /// `Exists`, or else `Equal` or empty.
    pub operator: String,
    /// The taint's value, under `Equal`.
    pub value: String,
    /// The taint's effect; empty for any.
    pub effect: String,
}

impl Toleration {
    /// Whether it covers this taint.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        let covers = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
        covers(&self.key, &taint.key)
            && covers(&self.effect, &taint.effect)
            && match self.operator.as_str() {
                "" | "Equal" => self.value == taint.value,
                "Exists" => true,
                _ => false,
            }
    }
}
