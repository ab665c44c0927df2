//! Walks an expression: variables, members, and whatever does not evaluate all of its operands.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr, operators};

use super::collections::{find, map_of, member};
use super::functions::{call, no_overload};
use super::value::{Fault, Meter, Result, Value, fail};

/// How deeply operations may nest, chains such as `a + b + c` included. It keeps the stack small.
const MAX_DEPTH: usize = 250;

/// The prefixes of functions such as `sets.contains`, which parse as methods of a variable.
const NAMESPACES: [&str; 4] = ["cel", "lists", "optional", "sets"];
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

pub(super) fn evaluate(program: &IdedExpr, device: Value, meter: &mut Meter) -> Result {
    Evaluator { variables: vec![("device", device)], depth: 0, meter }.value(program)
}

struct Evaluator<'a> {
    /// Innermost last.
    variables: Vec<(&'a str, Value)>,
    depth: usize,
    meter: &'a mut Meter,
}

impl<'a> Evaluator<'a> {
    fn value(&mut self, expression: &'a IdedExpr) -> Result {
        self.meter.charge(1)?;
        if self.depth == MAX_DEPTH {
            return fail(format!("the expression is nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let result = match &expression.expr {
            Expr::Literal(written) => self.literal(written),
            Expr::Ident(name) => self.variable(name),
            Expr::Select(select) => self.select(&select.operand, &select.field, select.test),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::Struct(_) | Expr::Unspecified => fail("messages are not supported"),
        };
        self.depth -= 1;
        result
    }

    fn literal(&mut self, written: &LiteralValue) -> Result {
        let value = match written {
            LiteralValue::Null => Value::Null,
            LiteralValue::Boolean(flag) => Value::Bool(*flag.inner()),
            LiteralValue::Int(number) => Value::Int(*number.inner()),
            LiteralValue::UInt(number) => Value::Uint(*number.inner()),
            LiteralValue::Double(number) => Value::Double(*number.inner()),
            LiteralValue::String(text) => Value::string(text.inner()),
            LiteralValue::Bytes(bytes) => Value::Bytes(bytes.inner().into()),
        };
        self.meter.charge(value.weight() - 1).map(|()| value)
    }

    fn variable(&self, name: &str) -> Result {
        let variable = self.variables.iter().rfind(|variable| variable.0 == name).map(|variable| variable.1.clone());
        let found = variable.or_else(|| TYPES.into_iter().find(|&known| known == name).map(Value::Type));
        found.map_or_else(|| fail(format!("undeclared reference to '{name}'")), Ok)
    }

    fn select(&mut self, operand: &'a IdedExpr, field: &str, only_test: bool) -> Result {
        let (operand, field) = (self.value(operand)?, Value::string(field));
        if only_test {
            return Ok(Value::Bool(find(&operand, &field, self.meter)?.is_some()));
        }
        member(&operand, &field, self.meter)
    }

    /// With `optional`, as in `[?x]`, the content of the optional that the expression gives.
    fn element(&mut self, expression: &'a IdedExpr, optional: bool) -> Result<Option<Value>> {
        match self.value(expression)? {
            value if !optional => Ok(Some(value)),
            Value::Optional(content) => Ok(content.values.first().cloned()),
            other => no_overload("?", &[other]),
        }
    }

    fn list(&mut self, list: &'a ListExpr) -> Result {
        let mut values = Vec::new();
        for (index, element) in list.elements.iter().enumerate() {
            values.extend(self.element(element, list.optional_indices.binary_search(&index).is_ok())?);
        }
        Value::list(values)
    }

    fn map(&mut self, map: &'a MapExpr) -> Result {
        let mut entries = Vec::new();
        for entry in &map.entries {
            if let EntryExpr::MapEntry(entry) = &entry.expr {
                let key = self.value(&entry.key)?;
                entries.extend(self.element(&entry.value, entry.optional)?.map(|value| (key, value)));
            }
        }
        map_of(entries, self.meter)
    }

    fn truth(&mut self, expression: &'a IdedExpr) -> Result<bool> {
        match self.value(expression)? {
            Value::Bool(flag) => Ok(flag),
            other => no_overload("a condition", &[other]),
        }
    }

    /// `&&` or `||`: an operand that is `decisive` settles it, even if another fails.
    fn junction(&mut self, operands: &'a [IdedExpr], decisive: bool) -> Result {
        let mut outcome = Ok(Value::Bool(!decisive));
        for operand in operands {
            match self.truth(operand) {
                Ok(flag) if flag == decisive => return Ok(Value::Bool(decisive)),
                Ok(_) => {}
                Err(Fault::TooCostly) => return Err(Fault::TooCostly),
                Err(fault) => outcome = outcome.and(Err(self.overrulable(fault)?)),
            }
        }
        outcome
    }

    /// Writing an error's message is work too, if the evaluation goes on.
    fn overrulable(&mut self, fault: Fault) -> Result<Fault> {
        match &fault {
            Fault::Error(message) => self.meter.charge(Value::string(message).weight()).map(|()| fault),
            Fault::TooCostly => Err(fault),
        }
    }

    fn with(&mut self, variable: &'a IdedExpr, value: Value, body: &'a IdedExpr) -> Result {
        let Expr::Ident(name) = &variable.expr else { return fail("a variable's name must be a simple identifier") };
        self.variables.push((name, value));
        let result = self.value(body);
        self.variables.pop();
        result
    }

    fn call(&mut self, written: &'a CallExpr) -> Result {
        let (namespace, target) = match written.target.as_deref() {
            Some(IdedExpr { expr: Expr::Ident(name), .. })
                if NAMESPACES.contains(&name.as_str()) && self.variables.iter().all(|known| known.0 != name) =>
            {
                (Some(name.as_str()), None)
            }
            target => (None, target),
        };
        match (namespace, target, written.func_name.as_str(), written.args.as_slice()) {
            (None, None, operators::LOGICAL_AND, operands) => self.junction(operands, false),
            (None, None, operators::LOGICAL_OR, operands) => self.junction(operands, true),
            (None, None, operators::CONDITIONAL, [condition, then, otherwise]) => {
                let branch = if self.truth(condition)? { then } else { otherwise };
                self.value(branch)
            }
            (Some("cel"), _, "bind", [variable, value, body]) => {
                let value = self.value(value)?;
                self.with(variable, value, body)
            }
            (None, Some(target), name @ ("or" | "orValue"), [fallback]) => match self.element(target, true)? {
                Some(value) if name == "or" => Value::optional(Some(value)),
                Some(value) => Ok(value),
                None => self.value(fallback),
            },
            (None, Some(target), name @ ("optMap" | "optFlatMap"), [variable, body]) => {
                match self.element(target, true)?.map(|value| self.with(variable, value, body)).transpose()? {
                    Some(optional) if name == "optFlatMap" => Ok(optional),
                    mapped => Value::optional(mapped),
                }
            }
            (_, _, name, arguments) => {
                let operands = target.into_iter().chain(arguments).map(|operand| self.value(operand));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                match namespace {
                    Some(namespace) => call(&[namespace, name].join("."), &operands, self.meter),
                    None => call(name, &operands, self.meter),
                }
            }
        }
    }

    /// What `all`, `exists`, `exists_one`, `map` and `filter` expand to.
    fn comprehension(&mut self, fold: &'a ComprehensionExpr) -> Result {
        let (range, stride) = match self.value(&fold.iter_range)? {
            Value::List(items) => (items, 1),
            Value::Map(items) | Value::Domains(items) => (items, 2),
            other => return no_overload("a comprehension", &[other]),
        };
        let accumulator = (fold.accu_var.as_str(), self.value(&fold.accu_init)?);
        let slot = self.variables.len();
        self.variables.extend([accumulator, (&fold.iter_var, Value::Null)]);
        let result = self.fold(fold, range.values.iter().step_by(stride), slot);
        self.variables.truncate(slot);
        result
    }

    fn fold<'v>(&mut self, fold: &'a ComprehensionExpr, range: impl Iterator<Item = &'v Value>, slot: usize) -> Result {
        let mut held_back = None;
        for element in range {
            self.variables[slot + 1].1 = element.clone();
            match self.value(&fold.loop_step) {
                Ok(accumulated) => self.variables[slot].1 = accumulated,
                Err(fault) => held_back = held_back.or(Some(self.overrulable(fault)?)),
            }
            // Only `all` and `exists` stop early, on an element that overrules any error.
            if !self.truth(&fold.loop_cond)? {
                return self.value(&fold.result);
            }
        }
        held_back.map_or_else(|| self.value(&fold.result), Err)
    }
}
