//! Device selectors: CEL expressions, in Kubernetes' environment.
//!
//! The `cel` crate only parses them. Its interpreter cannot be stopped part-way or told what a step costs, and a
//! selector is a user's program that runs inside the scheduler.

mod collections;
mod evaluate;
mod functions;
mod operators;
mod strings;
#[cfg(test)]
mod tests;
mod value;

use std::cell::RefCell;
use std::rc::Rc;

use cel::IdedExpr;
use cel::parser::pratt_parser::{Lexer, PrattParser, TokenKind};
use wasched_sdk::Map;

use self::evaluate::evaluate;
use self::value::{Fault, Meter, Value};
use crate::budget::{Budget, Exhausted};
use crate::slice::Device;

/// The API's limit on an expression.
const MAX_BYTES: usize = 10 * 1024;
/// The parser does not count a chain such as `a.b.c` as nesting, so this is what bounds the height of its tree.
const MAX_TOKENS: usize = 4000;
const MAX_NESTING: u16 = 64;
/// For one device. Upstream has the same number, in units of its own.
const MAX_STEPS: u64 = 1_000_000;
/// How much source is kept compiled before the cache starts over.
const CACHE_BYTES: usize = 256 * 1024;
/// For how many selectors a device remembers its verdict.
const VERDICTS: usize = 32;

/// Compiles each distinct expression once.
#[derive(Default)]
pub(crate) struct Selectors {
    compiled: Map<String, Rc<Selector>>,
    bytes: usize,
    next_id: u64,
}

impl Selectors {
    pub(crate) fn compile(&mut self, source: &str) -> Rc<Selector> {
        if let Some(selector) = self.compiled.get(source) {
            return Rc::clone(selector);
        }
        if self.bytes > CACHE_BYTES {
            self.compiled.clear();
            self.bytes = 0;
        }
        self.bytes += source.len();
        self.next_id += 1;
        let selector = Rc::new(Selector { id: self.next_id, program: parse(source) });
        self.compiled.insert(source.into(), Rc::clone(&selector));
        selector
    }
}

fn parse(source: &str) -> Result<IdedExpr, String> {
    if source.len() > MAX_BYTES {
        return Err(format!("the expression is longer than {MAX_BYTES} bytes"));
    }
    let mut lexer = Lexer::new(source);
    let tokens = (0..source.len()).map(|_| lexer.lex().kind).take_while(|&kind| kind != TokenKind::TokEnd);
    if tokens.filter(|kind| !matches!(kind, TokenKind::TokWhitespace | TokenKind::TokComma)).count() > MAX_TOKENS {
        return Err(format!("the expression has more than {MAX_TOKENS} tokens"));
    }
    let parser = PrattParser::new().max_recursion_depth(MAX_NESTING).enable_optional_syntax(true);
    parser.parse(source).map_err(|errors| {
        let first = errors.errors.first().map(|error| format!("{}:{}: {}", error.pos.0, error.pos.1, error.msg));
        brief(first.unwrap_or_default())
    })
}

/// A message may quote any amount of the user's text, and a status has room for only so much.
fn brief(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(500));
    message
}

pub(crate) struct Selector {
    /// Never given out twice, so that a remembered verdict cannot be taken for another selector's.
    id: u64,
    /// As upstream, a compile error is reported only once there is a device to judge.
    program: Result<IdedExpr, String>,
}

/// Why a selector gave no verdict.
#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    /// The search ran out of steps or time first.
    Exhausted,
    Error(String),
}

impl From<Exhausted> for Failure {
    fn from(Exhausted: Exhausted) -> Self {
        Self::Exhausted
    }
}

/// A device's latest verdicts. They go with the device when its slice changes.
#[derive(Default)]
pub(crate) struct Remembered(RefCell<Vec<Verdict>>);

#[derive(Clone, Copy)]
struct Verdict {
    selector: u64,
    /// Charged each time that the verdict is used, so that no decision depends on what is cached.
    steps: u32,
    accepted: bool,
}

impl Selector {
    pub(crate) fn accepts(&self, driver: &str, device: &Device, budget: &mut Budget) -> Result<bool, Failure> {
        let mut verdicts = device.verdicts.0.borrow_mut();
        if let Some(verdict) = verdicts.iter().find(|verdict| verdict.selector == self.id) {
            budget.spend(verdict.steps.into())?;
            return Ok(verdict.accepted);
        }
        let program = self.program.as_ref().map_err(|error| Failure::Error(format!("CEL compile error: {error}")))?;
        let mut meter = Meter::new(MAX_STEPS.min(budget.left()));
        let result = Value::device(driver, device).and_then(|device| evaluate(program, device, &mut meter));
        budget.spend(meter.spent())?;
        let problem = match result {
            Ok(Value::Bool(accepted)) => {
                if verdicts.len() == VERDICTS {
                    verdicts.remove(0);
                }
                verdicts.push(Verdict { selector: self.id, steps: meter.spent() as u32, accepted });
                return Ok(accepted);
            }
            Ok(other) => format!("CEL result of type {} could not be converted to bool", other.type_name()),
            Err(Fault::TooCostly) => "operation cancelled: actual cost limit exceeded".into(),
            Err(Fault::Error(problem)) => brief(problem),
        };
        Err(Failure::Error(format!("CEL runtime error: {problem}")))
    }
}
