//! Binds a pod through the API server's `binding` subresource.

use std::time::Duration;

use wasched_sdk::prelude::*;
use wasched_sdk::writes::{Outcome, Ticket};

const TICKET: Key<Ticket> = Key::new("ticket");

/// The plugin. It takes no arguments.
#[derive(Deserialize)]
pub struct DefaultBinder {}

impl Bind for DefaultBinder {
    fn bind(&mut self, cycle: &mut Cycle, pod: Pod, node: Node) -> Result<Progress> {
        let outcome = match cycle.get(TICKET)? {
            Some(ticket) => ticket.poll(),
            None => cycle.set(TICKET, writes::bind(pod, node))?.poll(),
        };
        match outcome {
            // The host completes every ticket, and asks again when it does.
            Outcome::Pending => Ok(Progress::Wait(Duration::MAX)),
            Outcome::Done(_) => Ok(Progress::Done),
            Outcome::NotFound => Err(Status::error(format!("pods {:?} not found", pod.name()))),
            Outcome::Conflict(message) | Outcome::Failed(message) => Err(Status::error(message)),
        }
    }
}

export!(DefaultBinder: Bind);
