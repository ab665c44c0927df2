//! Functions on strings. Positions count characters, not bytes.

use regex_lite::{Regex, RegexBuilder};

use super::value::Value::{self, Bool, Bytes, Int, List};
use super::value::{Meter, Result, fail};

/// The sizes to which a pattern may compile, in bytes. It pays for the first that it fits.
const PATTERN_SIZES: [usize; 4] = [1 << 11, 1 << 13, 1 << 15, 1 << 17];

/// None if there is no such function. The caller has paid for reading the operands once.
pub(super) fn call(name: &str, operands: &[Value], meter: &mut Meter) -> Result<Option<Value>> {
    let (text, rest) = match operands {
        [Value::String(text), rest @ ..] => (&**text, rest),
        [Bytes(bytes)] if name == "size" => return Ok(Some(Int(bytes.len() as i64))),
        [List(items)] if name == "join" => return join(&items.values, "", meter),
        [List(items), Value::String(separator)] if name == "join" => return join(&items.values, separator, meter),
        _ => return Ok(None),
    };
    // A last argument that is an `int` is a position or a limit.
    let (rest, last) = match rest {
        [rest @ .., Int(last)] => (rest, Some(*last)),
        _ => (rest, None),
    };
    let limit =
        last.and_then(|limit| u64::try_from(limit).ok()).map_or(usize::MAX, |n| n.try_into().unwrap_or(usize::MAX));
    let position = |found: Option<usize>| Int(found.map_or(-1, |offset| text[..offset].chars().count() as i64));
    Ok(Some(match (name, rest, last) {
        ("size", [], None) => Int(text.chars().count() as i64),
        ("contains", [Value::String(part)], None) => Bool(text.contains(&**part)),
        ("startsWith", [Value::String(part)], None) => Bool(text.starts_with(&**part)),
        ("endsWith", [Value::String(part)], None) => Bool(text.ends_with(&**part)),
        ("lowerAscii", [], None) => Value::string(&text.to_ascii_lowercase()),
        ("upperAscii", [], None) => Value::string(&text.to_ascii_uppercase()),
        ("trim", [], None) => Value::string(text.trim()),
        ("charAt", [], Some(at)) => Value::string(&text[offset(text, at)?..].chars().take(1).collect::<String>()),
        ("substring", [], Some(start)) => Value::string(&text[offset(text, start)?..]),
        ("substring", [Int(start)], Some(end)) => match text.get(offset(text, *start)?..offset(text, end)?) {
            Some(part) => Value::string(part),
            None => return fail(format!("invalid substring range. start: {start}, end: {end}")),
        },
        ("indexOf", [Value::String(part)], start) => {
            let start = offset(text, start.unwrap_or(0))?;
            position(text[start..].find(&**part).map(|found| start + found))
        }
        ("lastIndexOf", [Value::String(part)], latest) => {
            let latest = latest.map_or(Ok(text.len()), |latest| offset(text, latest))?;
            position(text[..text.floor_char_boundary(latest + part.len())].rfind(&**part))
        }
        ("replace", [Value::String(old), new @ Value::String(replacement)], _) => {
            meter.charge(new.weight().saturating_mul(text.matches(&**old).take(limit).count() as u64))?;
            Value::string(&text.replacen(&**old, replacement, limit))
        }
        ("split", [Value::String(separator)], _) => {
            meter.charge(text.matches(&**separator).take(limit).count() as u64)?;
            Value::list(split(text, separator, limit))?
        }
        ("matches", [Value::String(pattern)], None) => Bool(compile(pattern, text, meter)?.0.is_match(text)),
        ("find", [Value::String(pattern)], None) => {
            Value::string(compile(pattern, text, meter)?.0.find(text).map_or("", |found| found.as_str()))
        }
        ("findAll", [Value::String(pattern)], _) => {
            // Each search may read to the end of the text.
            let (regex, steps) = compile(pattern, text, meter)?;
            let found = regex.find_iter(text).take(limit);
            let found = found.map(|found| meter.charge(steps).map(|()| Value::string(found.as_str())));
            Value::list(found.collect::<Result<_>>()?)?
        }
        _ => return Ok(None),
    }))
}

/// The byte at which a character starts. The position after the last counts too.
fn offset(text: &str, position: i64) -> Result<usize> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    let found = usize::try_from(position).ok().and_then(|position| offsets.nth(position));
    found.map_or_else(|| fail(format!("index out of range: {position}")), Ok)
}

fn split(text: &str, separator: &str, limit: usize) -> Vec<Value> {
    if !separator.is_empty() {
        return text.splitn(limit, separator).map(Value::string).collect();
    }
    let starts: Vec<_> = text.char_indices().map(|(offset, _)| offset).take(limit).chain([text.len()]).collect();
    starts.windows(2).map(|bounds| Value::string(&text[bounds[0]..bounds[1]])).collect()
}

fn join(items: &[Value], separator: &str, meter: &mut Meter) -> Result<Option<Value>> {
    meter.charge(Value::string(separator).weight().saturating_mul(items.len() as u64))?;
    let parts = items.iter().map(|item| if let Value::String(part) = item { Some(&**part) } else { None });
    Ok(parts.collect::<Option<Vec<_>>>().map(|parts| Value::string(&parts.join(separator))))
}

/// Pays for compiling a pattern and for one search of the text, whose price it also returns.
fn compile(pattern: &str, text: &str, meter: &mut Meter) -> Result<(Regex, u64)> {
    let mut problem = String::new();
    for size in PATTERN_SIZES {
        meter.charge((size / 64 + pattern.len()) as u64)?;
        match RegexBuilder::new(pattern).size_limit(size).build() {
            Ok(regex) => {
                let steps = (size as u64 / 512).saturating_mul(text.len() as u64 + 1);
                return meter.charge(steps).map(|()| (regex, steps));
            }
            Err(error) => problem = error.to_string(),
        }
    }
    fail(format!("error parsing regexp: {problem}"))
}
