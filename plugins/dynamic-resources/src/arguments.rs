//! DynamicResourcesArgs.

use std::time::Duration;

use serde::Deserialize;

/// How long the search of one node may take. Zero means as long as its steps last.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FilterTimeout(pub(crate) Duration);

impl Default for FilterTimeout {
    fn default() -> Self {
        Self(Duration::from_secs(10))
    }
}

impl TryFrom<String> for FilterTimeout {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match parse_duration(text.strip_prefix(['+', '-']).unwrap_or(&text)) {
            None => Err(format!("{text:?} is not a duration; write it as 10s, 500ms or 1m30s")),
            Some(duration) if text.starts_with('-') && !duration.is_zero() => Err("must be zero or positive".into()),
            Some(duration) => Ok(Self(duration)),
        }
    }
}

/// As Kubernetes writes durations: one or more numbers, each with its unit.
fn parse_duration(mut text: &str) -> Option<Duration> {
    if text == "0" {
        return Some(Duration::ZERO);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanos = 0.0;
    loop {
        let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        let unit = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        nanos += number.parse::<f64>().ok()? * unit;
        if rest.is_empty() {
            return Some(Duration::from_nanos(nanos as u64));
        }
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        let millis = |text: &str| FilterTimeout::try_from(text.to_owned()).map(|timeout| timeout.0.as_millis());
        for (text, expected) in [("0", 0), ("0s", 0), ("10s", 10_000), ("1m30s", 90_000), ("1.5s", 1500), ("2ms", 2)] {
            assert_eq!(millis(text), Ok(expected), "{text}");
        }
        for text in ["", "10", "s", "1d", "1s5", "1..s"] {
            assert!(millis(text).unwrap_err().contains("is not a duration"), "{text}");
        }
        assert_eq!(millis("-1s").unwrap_err(), "must be zero or positive");
    }
}
