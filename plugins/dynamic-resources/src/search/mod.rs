//! Finds devices on one node for all of a pod's claims.
//!
//! The search is depth-first and takes the first solution: requests in order, alternatives by preference, devices as
//! offered. It tries sets of devices and not their orderings, and after a device has led nowhere it passes over those
//! that no request or constraint can tell from it. Selectors run only on devices that the search comes to, since one
//! that fails on a device is an error only then.

#[cfg(test)]
mod tests;

use crate::budget::{Budget, Exhausted};
use crate::demand::{Alternative, Amount, Demand};
use crate::offer::{Flaw, Offer, Offered};
use crate::selector::Failure;
use crate::slice::Attribute;

/// The most devices that the API lets one claim's allocation list.
const MAX_CLAIM_DEVICES: u64 = 32;
/// The most devices for all of a pod's claims. It bounds the depth of the recursion.
const MAX_POD_DEVICES: usize = 512;

/// Why a search ended without an answer.
#[derive(Debug, PartialEq)]
pub(crate) enum Stop {
    TooCostly,
    /// A claim, a class or a pool is at fault.
    Error(String),
}

impl From<Exhausted> for Stop {
    fn from(Exhausted: Exhausted) -> Self {
        Self::TooCostly
    }
}

type Result<T> = std::result::Result<T, Stop>;

/// One device given to one alternative, as indexes into the offer and the demand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pick {
    pub(crate) alternative: usize,
    pub(crate) device: usize,
}

/// Searches one node after another, and reuses its tables.
pub(crate) struct Search<'a> {
    demand: &'a Demand,
    budget: Budget,
    devices: &'a [Offered],
    flaws: &'a [Flaw],
    picks: Vec<Pick>,
    /// For each device, how many picks name it.
    picked: Vec<u16>,
    /// For each alternative and device, whether the selectors accept it, once that is known.
    selected: Vec<Option<bool>>,
    /// For each alternative, how many devices it takes on this node.
    amounts: Vec<u64>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(demand: &'a Demand, budget: Budget) -> Self {
        let (picks, picked, selected, amounts) = Default::default();
        Self { demand, budget, devices: &[], flaws: &[], picks, picked, selected, amounts }
    }

    /// The first way to satisfy every request from this offer, if there is one.
    pub(crate) fn run(&mut self, offer: &'a Offer) -> Result<Option<&[Pick]>> {
        (self.devices, self.flaws) = (&offer.devices, &offer.flaws);
        let cells = self.demand.alternatives.len().saturating_mul(self.devices.len());
        self.budget.begin_node();
        self.budget.spend(cells as u64 / 16)?;
        self.picks.clear();
        self.picked.clear();
        self.picked.resize(self.devices.len(), 0);
        self.selected.clear();
        self.selected.resize(cells, None);
        self.count_amounts()?;
        Ok(self.satisfy(0)?.then_some(&self.picks))
    }

    /// Works out how many devices `All` means here, and refuses a claim that could never list its devices.
    fn count_amounts(&mut self) -> Result<()> {
        let demand = self.demand;
        self.amounts.clear();
        for (index, alternative) in demand.alternatives.iter().enumerate() {
            let amount = match alternative.amount {
                Amount::Exactly(count) => count,
                Amount::All => self.count_all(index)?,
            };
            self.amounts.push(amount);
        }
        let claim_of = |request: &std::ops::Range<usize>| demand.alternatives[request.start].claim;
        for requests in demand.requests.chunk_by(|a, b| claim_of(a) == claim_of(b)) {
            let least = requests.iter().filter_map(|request| self.amounts[request.clone()].iter().min());
            let least = least.fold(0_u64, |sum, &amount| sum.saturating_add(amount));
            if least > MAX_CLAIM_DEVICES {
                let claim = demand.claims[claim_of(&requests[0])].key();
                return Err(Stop::Error(format!(
                    "claim {claim}: number of requested devices {least} exceeds the claim limit of {MAX_CLAIM_DEVICES}"
                )));
            }
        }
        Ok(())
    }

    fn count_all(&mut self, alternative: usize) -> Result<u64> {
        // As upstream, any flawed pool is an error, even one of another driver.
        if let Some(flaw) = self.flaws.first() {
            let state = if flaw.incomplete { "being updated" } else { "invalid" };
            let pool = flaw.slice.pool_id();
            let problem = format!("asks for all devices, but resource pool {pool} is currently {state}");
            return Err(self.request_error(alternative, &problem));
        }
        (0..self.devices.len()).try_fold(0, |count, device| Ok(count + u64::from(self.selects(alternative, device)?)))
    }

    /// Satisfies this request and all later ones. If it cannot, it leaves the picks as they were.
    fn satisfy(&mut self, request: usize) -> Result<bool> {
        let Some(alternatives) = self.demand.requests.get(request) else { return Ok(true) };
        for alternative in alternatives.clone() {
            self.budget.spend(1)?;
            let amount = self.amounts[alternative];
            if amount == 0 || amount.saturating_add(self.claim_picks(alternative).count() as u64) > MAX_CLAIM_DEVICES {
                continue;
            }
            let satisfied = match self.demand.alternatives[alternative].amount {
                Amount::Exactly(_) => self.take_some(request, alternative, amount, 0)?,
                Amount::All => self.take_all(request, alternative)?,
            };
            if satisfied {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take_all(&mut self, request: usize, alternative: usize) -> Result<bool> {
        let before = self.picks.len();
        for device in 0..self.devices.len() {
            if !self.selects(alternative, device)? {
                continue;
            }
            if !self.is_free(alternative, device) {
                self.undo_to(before);
                return Ok(false);
            }
            if !self.meets_constraints(alternative, device)? {
                let offered = &self.devices[device];
                let id = format!("{}/{}", offered.slice.pool_id(), offered.device().name);
                let problem = format!("cannot add device {id} because a claim constraint would not be satisfied");
                return Err(self.request_error(alternative, &problem));
            }
            self.pick(alternative, device)?;
        }
        let satisfied = self.satisfy(request + 1)?;
        if !satisfied {
            self.undo_to(before);
        }
        Ok(satisfied)
    }

    /// Takes `wanted` more devices, from `first` on, and goes on to the next request.
    fn take_some(&mut self, request: usize, alternative: usize, wanted: u64, first: usize) -> Result<bool> {
        if wanted == 0 {
            return self.satisfy(request + 1);
        }
        let mut dead_ends = Vec::new();
        for device in first..self.devices.len() {
            self.budget.spend(1)?;
            self.check_pool(device)?;
            if !(self.is_free(alternative, device)
                && self.selects(alternative, device)?
                && self.meets_constraints(alternative, device)?)
                || self.resembles_any(device, &dead_ends)?
            {
                continue;
            }
            if !dead_ends.is_empty() && !self.may_suffice(alternative, wanted, device)? {
                break;
            }
            self.pick(alternative, device)?;
            if self.take_some(request, alternative, wanted - 1, device + 1)? {
                return Ok(true);
            }
            self.undo_to(self.picks.len() - 1);
            dead_ends.push(device);
        }
        Ok(false)
    }

    fn pick(&mut self, alternative: usize, device: usize) -> Result<()> {
        if self.picks.len() == MAX_POD_DEVICES {
            return Err(Stop::TooCostly);
        }
        self.picks.push(Pick { alternative, device });
        self.picked[device] += 1;
        Ok(())
    }

    fn undo_to(&mut self, length: usize) {
        self.picks.drain(length..).for_each(|pick| self.picked[pick.device] -= 1);
    }

    /// The picks so far for this alternative's claim, latest first.
    fn claim_picks(&self, alternative: usize) -> impl Iterator<Item = &Pick> {
        let claim_of = |alternative: usize| self.demand.alternatives[alternative].claim;
        self.picks.iter().rev().take_while(move |pick| claim_of(pick.alternative) == claim_of(alternative))
    }

    fn is_free(&self, alternative: usize, device: usize) -> bool {
        if self.demand.alternatives[alternative].admin_access {
            self.picked[device] == 0 || self.claim_picks(alternative).all(|pick| pick.device != device)
        } else {
            self.picked[device] == 0 && !self.devices[device].device().is_taken()
        }
    }

    fn check_pool(&self, device: usize) -> Result<()> {
        let Some(flaw) = self.devices[device].invalid.map(|flaw| &self.flaws[flaw]) else { return Ok(()) };
        let (pool, name) = (&flaw.slice.spec.pool.name, flaw.duplicate.as_deref().unwrap_or_default());
        Err(Stop::Error(format!("pool {pool} is invalid: duplicate device name {name}")))
    }

    fn selects(&mut self, alternative: usize, device: usize) -> Result<bool> {
        let cell = alternative * self.devices.len() + device;
        if let Some(known) = self.selected[cell] {
            return Ok(known);
        }
        let selected = self.run_selectors(&self.demand.alternatives[alternative], &self.devices[device])?;
        self.selected[cell] = Some(selected);
        Ok(selected)
    }

    fn run_selectors(&mut self, alternative: &Alternative, offered: &Offered) -> Result<bool> {
        for (of_class, selectors) in [(true, &alternative.class_selectors), (false, &alternative.selectors)] {
            for (index, selector) in selectors.iter().enumerate() {
                match selector.accepts(&offered.slice.spec.driver, offered.device(), &mut self.budget) {
                    Ok(true) => {}
                    Ok(false) => return Ok(false),
                    Err(Failure::Exhausted) => return Err(Stop::TooCostly),
                    Err(Failure::Error(problem)) => {
                        let owner = if of_class {
                            format!("class {}", alternative.class_name)
                        } else {
                            format!("claim {}", self.demand.claims[alternative.claim].key())
                        };
                        return Err(Stop::Error(format!("{owner}: selector #{index}: {problem}")));
                    }
                }
            }
        }
        Ok(true)
    }

    /// As `selects`, for looking ahead: a selector that fails gives no answer, and is no error yet.
    fn peek(&mut self, alternative: usize, device: usize) -> Result<Option<bool>> {
        self.budget.spend(1)?;
        match self.selects(alternative, device) {
            Err(Stop::Error(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    fn attribute(&self, device: usize, name: &str) -> Option<&'a Attribute> {
        let offered = &self.devices[device];
        offered.device().attribute(&offered.slice.spec.driver, name).filter(|&value| *value != Attribute::Unknown)
    }

    fn meets_constraints(&mut self, index: usize, device: usize) -> Result<bool> {
        let alternatives = &self.demand.alternatives;
        for &constraint in &alternatives[index].constraints {
            self.budget.spend(4)?;
            let name = self.demand.attribute(&alternatives[index], constraint);
            let value = self.attribute(device, name);
            // The earlier picks agree with each other, so any one speaks for all.
            let peer =
                self.claim_picks(index).find(|pick| alternatives[pick.alternative].constraints.contains(&constraint));
            if value.is_none() || peer.is_some_and(|peer| self.attribute(peer.device, name) != value) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// False if too few devices are left from `first` on, and none of them would raise an error.
    fn may_suffice(&mut self, alternative: usize, mut wanted: u64, first: usize) -> Result<bool> {
        for device in first..self.devices.len() {
            self.budget.spend(1)?;
            if self.devices[device].invalid.is_some() {
                return Ok(true);
            }
            if self.is_free(alternative, device) {
                let Some(selected) = self.peek(alternative, device)? else { return Ok(true) };
                wanted -= u64::from(selected);
                if wanted == 0 {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn resembles_any(&mut self, device: usize, others: &[usize]) -> Result<bool> {
        for &other in others {
            if self.are_interchangeable(device, other)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether swapping two devices turns every solution into another.
    fn are_interchangeable(&mut self, a: usize, b: usize) -> Result<bool> {
        self.budget.spend(1)?;
        let is_taken = |device: usize| self.devices[device].device().is_taken();
        if self.picked[a] + self.picked[b] > 0 || is_taken(a) != is_taken(b) {
            return Ok(false);
        }
        let demand = self.demand;
        for (index, alternative) in demand.alternatives.iter().enumerate() {
            self.budget.spend(4 * alternative.constraints.len() as u64)?;
            let mut names = alternative.constraints.iter().map(|&constraint| demand.attribute(alternative, constraint));
            if names.any(|name| self.attribute(a, name) != self.attribute(b, name))
                || self.peek(index, a)? != self.peek(index, b)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn request_error(&self, alternative: usize, problem: &str) -> Stop {
        let alternative = &self.demand.alternatives[alternative];
        let claim = self.demand.claims[alternative.claim].key();
        Stop::Error(format!("claim {claim}, request {}: {problem}", alternative.short_name()))
    }
}
