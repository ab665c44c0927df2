//! Runs a plugin's YAML test cases in the real sandbox. `docs/testing.md` describes the format.

mod case;
mod check;
mod folder;
mod run;

pub use case::{Case, CaseError, read_cases};
pub use run::{Outcome, Runner};
