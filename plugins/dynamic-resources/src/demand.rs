//! What a pod's unallocated claims ask for, with their classes looked up and their selectors compiled.

use std::ops::Range;
use std::rc::Rc;

use wasched_sdk::{Result, Status};

use crate::claim::{Claim, Class, DeviceSelector, Request, Subrequest};
use crate::selector::{Selector, Selectors};

#[derive(Default)]
pub(crate) struct Demand {
    pub(crate) claims: Vec<Rc<Claim>>,
    /// For each request of each claim in turn, its alternatives in order of preference.
    pub(crate) requests: Vec<Range<usize>>,
    pub(crate) alternatives: Vec<Alternative>,
}

/// One way to satisfy a request: its `exactly`, or an entry of its `firstAvailable`.
pub(crate) struct Alternative {
    /// An index into the demand's claims.
    pub(crate) claim: usize,
    /// `request`, or `request/subrequest`.
    pub(crate) name: String,
    pub(crate) class_name: String,
    pub(crate) class: Rc<Class>,
    pub(crate) class_selectors: Vec<Rc<Selector>>,
    pub(crate) selectors: Vec<Rc<Selector>>,
    pub(crate) amount: Amount,
    pub(crate) admin_access: bool,
    /// The constraints that apply to it, as indexes into its claim's.
    pub(crate) constraints: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Amount {
    Exactly(u64),
    All,
}

impl Alternative {
    /// Whether a list of requests, as constraints and configurations have, takes it in. An empty one takes in all.
    pub(crate) fn is_among<'a>(&self, mut names: impl ExactSizeIterator<Item = &'a str>) -> bool {
        let request = self.name.split('/').next();
        names.len() == 0 || names.any(|name| name == self.name || Some(name) == request)
    }

    /// Its own name, without that of the request whose subrequest it is.
    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

impl Demand {
    /// Adds a claim, or says why no node can satisfy it.
    pub(crate) fn add(
        &mut self,
        claim: &Rc<Claim>,
        classes: &dyn Fn(&str) -> Option<Rc<Class>>,
        selectors: &mut Selectors,
    ) -> Result<()> {
        let constraints = &claim.spec.devices.constraints;
        for request in &claim.spec.devices.requests {
            let first = self.alternatives.len();
            for (name, subrequest) in subrequests(claim, request)? {
                let class_name = subrequest.device_class_name.clone();
                let Some(class) = classes(&class_name) else {
                    return Err(Status::unresolvable(format!(
                        "request {name}: device class {class_name} does not exist"
                    )));
                };
                let mut compile = |listed: &[DeviceSelector]| {
                    let compile = |(index, selector): (usize, &DeviceSelector)| match &selector.cel {
                        Some(cel) => Ok(selectors.compile(&cel.expression)),
                        None => Err(unsupported(claim, format!("request {name}, selector #{index}: {NO_CEL}"))),
                    };
                    listed.iter().enumerate().map(compile).collect::<Result<Vec<_>>>()
                };
                let mut alternative = Alternative {
                    claim: self.claims.len(),
                    class_selectors: compile(&class.spec.selectors)?,
                    selectors: compile(&subrequest.selectors)?,
                    amount: match subrequest.allocation_mode.as_str() {
                        "" | "ExactCount" => Amount::Exactly(subrequest.count.max(1)),
                        "All" => Amount::All,
                        mode => {
                            return Err(unsupported(claim, format!("request {name}: unsupported count mode {mode}")));
                        }
                    },
                    admin_access: subrequest.admin_access,
                    constraints: Vec::new(),
                    name,
                    class_name,
                    class,
                };
                let applies =
                    |&index: &usize| alternative.is_among(constraints[index].requests.iter().map(|name| &**name));
                alternative.constraints = (0..constraints.len()).filter(applies).collect();
                self.alternatives.push(alternative);
            }
            self.requests.push(first..self.alternatives.len());
        }
        if let Some(index) = constraints.iter().position(|constraint| constraint.match_attribute.is_none()) {
            let problem = format!("constraint #{index}: empty constraint (unsupported constraint type?)");
            return Err(unsupported(claim, problem));
        }
        self.claims.push(Rc::clone(claim));
        Ok(())
    }

    /// The attribute that one of an alternative's constraints compares.
    pub(crate) fn attribute(&self, alternative: &Alternative, constraint: usize) -> &str {
        let constraint = &self.claims[alternative.claim].spec.devices.constraints[constraint];
        constraint.match_attribute.as_deref().unwrap_or_default()
    }
}

const NO_CEL: &str = "CEL expression empty (unsupported selector type?)";

fn unsupported(claim: &Claim, problem: String) -> Status {
    Status::error(format!("claim {}, {problem}", claim.key()))
}

fn subrequests<'a>(claim: &Claim, request: &'a Request) -> Result<Vec<(String, &'a Subrequest)>> {
    match (&request.exactly, request.first_available.as_slice()) {
        (Some(exactly), _) => Ok(vec![(request.name.clone(), exactly)]),
        (None, []) => {
            let reason = format!("resource claim {}, request {}: unknown request type", claim.key(), request.name);
            Err(Status::unresolvable(reason))
        }
        (None, listed) => Ok(listed.iter().map(|entry| (format!("{}/{}", request.name, entry.name), entry)).collect()),
    }
}
