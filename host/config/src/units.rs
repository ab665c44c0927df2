//! Durations and sizes as a configuration spells them.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::Value;

/// Go's longest duration, about 292 years. Adding it to an `Instant` cannot overflow.
pub(crate) const LONGEST: Duration = Duration::from_nanos(i64::MAX.unsigned_abs());

/// For `#[serde(with)]`: `1m30s`.
pub(crate) mod duration {
    use jiff::fmt::friendly::{Spacing, SpanParser, SpanPrinter};

    use super::*;

    pub(crate) fn serialize<S: Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&SpanPrinter::new().spacing(Spacing::None).unsigned_duration_to_string(duration))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        let value = Value::deserialize(from)?;
        let duration = match value.as_str() {
            Some("0") => Some(Duration::ZERO),
            text => text.and_then(|text| SpanParser::new().parse_unsigned_duration(text).ok()),
        };
        duration.filter(|&duration| duration <= LONGEST).ok_or_else(|| {
            D::Error::custom(format_args!("{value} is not a length of time; write one such as 50ms, 15s or 1m30s"))
        })
    }
}

/// For `#[serde(with)]`: `64Mi`, or a number of bytes.
pub(crate) mod size {
    use wasched_model::Quantity;

    use super::*;

    pub(crate) fn serialize<S: Serializer>(&bytes: &usize, to: S) -> Result<S::Ok, S::Error> {
        let units = [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10)];
        let (suffix, unit) = units.into_iter().find(|&(_, unit)| bytes.is_multiple_of(unit)).unwrap_or(("", 1));
        to.collect_str(&format_args!("{}{suffix}", bytes / unit))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
        let value = Value::deserialize(from)?;
        // `64m` is 64 thousandths of a byte, and always a slip.
        let in_thousandths = value.as_str().is_some_and(|text| text.ends_with('m'));
        Quantity::deserialize(&value)
            .ok()
            .filter(|_| !in_thousandths)
            .and_then(|quantity| usize::try_from(quantity.value()).ok())
            .ok_or_else(|| D::Error::custom(format_args!("{value} is not a size; write one such as 512Ki or 64Mi")))
    }
}
