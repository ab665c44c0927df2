//! Checks an object against its Kubernetes type, and gives it that type's defaults.
//!
//! k8s-openapi's types say which fields exist and what each holds. `walk` lets such a type decode the object, and so
//! learns the type of every part of it; `defaults` and `rules` then go by the name of that type, wherever it occurs.

mod defaults;
mod pod_defaults;
mod rules;
mod syntax;
mod walk;

use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::defaults::apply as apply_defaults;
pub(crate) use self::rules::requests_within_limits;
use crate::fields::drop_nulls;

pub(crate) type Check = fn(&mut Value, &mut Review) -> Result<(), Flaw>;

/// What one check goes by, and what it finds that is not fatal.
pub(crate) struct Review {
    /// An API server has accepted the object, perhaps under another version's rules, so ours only warn.
    pub(crate) stored: bool,
    /// The core and workload APIs round resource lists up to a thousandth; the others do not.
    pub(crate) rounds_quantities: bool,
    pub(crate) doubts: Vec<Flaw>,
}

/// What is wrong with one field.
#[derive(Debug, thiserror::Error)]
#[error("{field}: {problem}")]
pub(crate) struct Flaw {
    field: String,
    problem: String,
}

impl Flaw {
    pub(crate) fn new(field: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self { field: field.to_string(), problem: problem.to_string() }
    }

    /// The same flaw, seen from further out.
    pub(crate) fn under(self, outer: impl fmt::Display) -> Self {
        Self { field: format!("{outer}.{}", self.field).trim_matches('.').into(), ..self }
    }
}

pub(crate) fn check_as<T: DeserializeOwned>(object: &mut Value, review: &mut Review) -> Result<(), Flaw> {
    T::deserialize(walk::Walker::new(object, review)).map(drop)
}

/// Of a custom resource only the metadata is known.
pub(crate) fn check_custom(object: &mut Value, review: &mut Review) -> Result<(), Flaw> {
    let checked =
        object.get_mut("metadata").map(|metadata| ObjectMeta::deserialize(walk::Walker::new(metadata, review)));
    review.doubts = review.doubts.drain(..).map(|doubt| doubt.under("metadata")).collect();
    drop_nulls(object);
    checked.transpose().map(drop).map_err(|flaw| flaw.under("metadata"))
}
