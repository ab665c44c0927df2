use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use crate::PodId;
use crate::effect::{Outcome, Ticket};
use crate::plugin::{Lineage, Plugin};

/// How many outcomes are kept that belong to no attempt.
const KEPT: usize = 4096;

/// The writes that are under way, and the outcomes that plugins may still read. A copy shares them until one changes.
#[derive(Clone, Default)]
pub(crate) struct Tickets(Arc<Table>);

#[derive(Clone, Default)]
struct Table {
    entries: HashMap<Ticket, Entry>,
    /// Completed tickets that no attempt will release, oldest first.
    loose: VecDeque<Ticket>,
    pending: usize,
}

#[derive(Clone)]
struct Entry {
    /// `None` for the scheduler's own.
    owner: Option<Arc<Lineage>>,
    /// The pod whose attempt took it.
    pod: Option<PodId>,
    /// Whether that attempt is still going on.
    held: bool,
    outcome: Option<Outcome>,
}

impl Tickets {
    pub(crate) fn pending(&self) -> usize {
        self.0.pending
    }

    pub(crate) fn open(&mut self, ticket: Ticket, owner: Option<&Plugin>, pod: Option<PodId>, held: bool) {
        let table = Arc::make_mut(&mut self.0);
        table.pending += 1;
        let owner = owner.map(|plugin| Arc::clone(&plugin.lineage));
        table.entries.insert(ticket, Entry { owner, pod, held, outcome: None });
    }

    /// `None` if the ticket is not this owner's, or is forgotten; `Some(None)` while it is pending.
    pub(crate) fn outcome(&self, ticket: Ticket, owner: Option<&Plugin>) -> Option<Option<&Outcome>> {
        let entry = self.0.entries.get(&ticket)?;
        let is_theirs = entry.owner.as_ref().map(Arc::as_ptr) == owner.map(|plugin| Arc::as_ptr(&plugin.lineage));
        is_theirs.then_some(entry.outcome.as_ref())
    }

    /// Returns the ticket's owner and pod.
    pub(crate) fn complete(
        &mut self,
        ticket: Ticket,
        outcome: Outcome,
    ) -> Option<(Option<Arc<Lineage>>, Option<PodId>)> {
        let table = Arc::make_mut(&mut self.0);
        let entry = table.entries.get_mut(&ticket).filter(|entry| entry.outcome.is_none())?;
        entry.outcome = Some(outcome);
        table.pending -= 1;
        let parties = (entry.owner.clone(), entry.pod);
        if !entry.held {
            table.loose.push_back(ticket);
            if table.loose.len() > KEPT {
                table.loose.pop_front().map(|oldest| table.entries.remove(&oldest));
            }
        }
        Some(parties)
    }

    /// The attempt that held the ticket has ended.
    pub(crate) fn release(&mut self, ticket: Ticket) {
        let table = Arc::make_mut(&mut self.0);
        match table.entries.get_mut(&ticket) {
            Some(entry @ Entry { outcome: None, .. }) => entry.held = false,
            _ => drop(table.entries.remove(&ticket)),
        }
    }
}
