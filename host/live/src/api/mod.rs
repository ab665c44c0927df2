//! Requests to the API server, in raw JSON. Nothing here retries: whether that is safe is for the caller to say.

mod client;
mod connection;
mod discovery;
mod failure;
mod kubeconfig;
mod managed_fields;
mod request;
mod scheduler;
mod server;
mod throttle;
mod version;

pub(crate) use self::discovery::Resource;
pub(crate) use self::failure::Failure;
pub(crate) use self::request::{Request, Verb, escape, parse};
pub use self::scheduler::RunningScheduler;
pub(crate) use self::server::Api;
pub(crate) use self::throttle::Throttle;
