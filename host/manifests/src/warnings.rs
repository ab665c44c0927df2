//! Things that were probably not meant, each reported once.

use std::fmt;

use foldhash::HashMap;

use crate::Origin;
use crate::error::Printable;

const MAX_DISTINCT: usize = 100;

/// Something in the input that was probably not meant, such as a misspelt field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    origin: Origin,
    message: String,
    repeats: usize,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, Printable(&self.message))?;
        if self.repeats > 0 { write!(f, " (and {} more like it)", self.repeats) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings {
    list: Vec<Warning>,
    by_problem: HashMap<String, usize>,
}

impl Warnings {
    /// The same `problem` with another `subject` only adds to a count.
    pub(crate) fn add(&mut self, origin: &Origin, subject: impl fmt::Display, problem: &str) {
        let index = self.by_problem.get(problem).copied().unwrap_or(self.list.len().min(MAX_DISTINCT));
        if let Some(earlier) = self.list.get_mut(index) {
            earlier.repeats += 1;
        } else {
            let message = if index < MAX_DISTINCT { format!("{subject}: {problem}") } else { "another warning".into() };
            self.by_problem.insert(problem.into(), index);
            self.list.push(Warning { origin: origin.clone(), message, repeats: 0 });
        }
    }

    pub(crate) fn take(&mut self) -> Vec<Warning> {
        std::mem::take(self).list
    }
}
