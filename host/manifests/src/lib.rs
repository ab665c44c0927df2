//! Reads Kubernetes manifests as an API server and its controllers would.

mod documents;
mod error;
pub mod limits;

pub use documents::{Document, parse_documents};
pub use error::{Error, Origin};
