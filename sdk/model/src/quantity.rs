use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer};
use serde::{Serialize, Serializer};

const NANOS_PER_UNIT: i128 = 1_000_000_000;
const NANOS_PER_MILLI: i128 = 1_000_000;

/// An amount as Kubernetes writes it: `250m`, `1.5Gi`, `129e6`.
///
/// It is exact to a billionth, rounding away from zero as the API server does. Arithmetic saturates, far above
/// anything that 64 bits hold.
///
/// ```
/// # use wasched_model::Quantity;
/// assert_eq!("1.5Ki".parse::<Quantity>()?.value(), 1536);
/// assert_eq!("0.25".parse::<Quantity>()?.millis(), 250);
/// # Ok::<(), wasched_model::InvalidQuantity>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    nanos: i128,
}

impl Quantity {
    /// Nothing.
    pub const ZERO: Self = Self { nanos: 0 };

    /// So many whole units.
    pub const fn from_value(value: i64) -> Self {
        Self { nanos: value as i128 * NANOS_PER_UNIT }
    }

    /// So many thousandths.
    pub const fn from_millis(millis: i64) -> Self {
        Self { nanos: millis as i128 * NANOS_PER_MILLI }
    }

    /// In whole units, rounded away from zero and saturating.
    pub fn value(self) -> i64 {
        self.scaled(NANOS_PER_UNIT)
    }

    /// In thousandths, rounded away from zero and saturating.
    pub fn millis(self) -> i64 {
        self.scaled(NANOS_PER_MILLI)
    }

    /// In the unit that the scheduler counts a resource in: thousandths for `cpu`, whole units otherwise.
    pub fn amount_of(self, resource: &str) -> i64 {
        if resource == "cpu" { self.millis() } else { self.value() }
    }

    /// Rounded away from zero to a thousandth, as the API server stores requests, limits and capacities.
    pub fn round_to_millis(self) -> Self {
        Self { nanos: self.steps_of(NANOS_PER_MILLI).saturating_mul(NANOS_PER_MILLI) }
    }

    /// The nearest floating-point number of units.
    pub fn as_f64(self) -> f64 {
        self.nanos as f64 / NANOS_PER_UNIT as f64
    }

    fn steps_of(self, step: i128) -> i128 {
        self.nanos / step + (self.nanos % step).signum()
    }

    fn scaled(self, step: i128) -> i64 {
        self.steps_of(step).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos) }
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_sub(other.nanos) }
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::ZERO, Add::add)
    }
}

/// A text that is not a quantity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidQuantity(String);

impl fmt::Display for InvalidQuantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not a quantity; write it as 2, 0.5, 250m, 512Mi or 1G", self.0)
    }
}

impl std::error::Error for InvalidQuantity {}

/// A suffix as a power of two and a power of ten.
fn scale_of(suffix: &str) -> Option<(u32, i64)> {
    let power_in = |names: &[&str]| names.iter().position(|&name| name == suffix);
    if let Some(index) = power_in(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        Some((10 * (index as u32 + 1), 0))
    } else if let Some(index) = power_in(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        Some((0, 3 * (index as i64 - 3)))
    } else {
        Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))
    }
}

/// `digits × 2^twos × 10^tens`, rounded up and saturating. Works in decimal, so that any number of digits is exact.
fn magnitude(digits: impl DoubleEndedIterator<Item = u8>, twos: u32, tens: i64) -> i128 {
    let mut digits = digits.rev().map(|digit| i128::from(digit - b'0'));
    let (mut total, mut carry, mut inexact) = (0_i128, 0_i128, false);
    for place in tens.. {
        match digits.next() {
            Some(digit) => carry += digit << twos,
            None if carry == 0 => break,
            None => {}
        }
        let digit = carry % 10;
        carry /= 10;
        match u32::try_from(place) {
            _ if digit == 0 => {}
            Ok(place) => total = total.saturating_add(digit.saturating_mul(10_i128.saturating_pow(place))),
            Err(_) => inexact = true,
        }
    }
    total.saturating_add(inexact.into())
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, InvalidQuantity> {
        let invalid = || InvalidQuantity(text.chars().take(40).collect());
        let trimmed = text.trim();
        let unsigned = trimmed.strip_prefix(['+', '-']).unwrap_or(trimmed);
        let (number, suffix) =
            unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return Err(invalid());
        }
        let (twos, tens) = scale_of(suffix).ok_or_else(invalid)?;
        let nanos = magnitude(whole.bytes().chain(fraction.bytes()), twos, tens + 9 - fraction.len() as i64);
        Ok(Self { nanos: if trimmed.starts_with('-') { -nanos } else { nanos } })
    }
}

/// The shortest exact form, with a binary suffix where one divides it.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let binary =
            (1..).zip(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|(n, name)| (NANOS_PER_UNIT << (10 * n), name));
        let decimal =
            (0..).zip(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|(n, name)| (1000_i128.pow(n), name));
        let exact = decimal.chain(binary).filter(|(step, _)| self.nanos % step == 0);
        match exact.max_by_key(|&(step, _)| step) {
            Some((step, suffix)) if self.nanos != 0 => write!(f, "{}{suffix}", self.nanos / step),
            _ => f.write_str("0"),
        }
    }
}

impl fmt::Debug for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// From a string or, in JSON and YAML, a number.
impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Quantity;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a quantity such as 250m or 512Mi")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, value: i64) -> Result<Quantity, E> {
                Ok(Quantity::from_value(value))
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Quantity, E> {
                Ok(Quantity { nanos: i128::from(value) * NANOS_PER_UNIT })
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Quantity, E> {
                self.visit_str(&format!("{value:e}"))
            }
        }

        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Visitor)
        } else {
            deserializer.deserialize_str(Visitor)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn reads_every_spelling() {
        for (text, millis) in [
            ("0", 0),
            ("0.1", 100),
            ("1e-1", 100),
            ("100500u", 101),
            ("0.0005", 1),
            (".5", 500),
            ("5.", 5000),
            ("+1", 1000),
            ("-1.5", -1500),
            ("250000000n", 250),
            ("1E3", 1_000_000),
            ("1k", 1_000_000),
            (".001Ti", 1_099_511_627_776),
            ("1e-2000000000", 1),
            ("0e2000000000", 0),
        ] {
            assert_eq!(parse(text).millis(), millis, "{text}");
        }
        assert_eq!(parse("1E").value(), 1_000_000_000_000_000_000);
        assert_eq!(serde_json::from_str::<Vec<Quantity>>("[0.25, 2]").unwrap(), [parse("250m"), parse("2")]);
    }

    #[test]
    fn refuses_what_the_api_server_refuses() {
        for text in ["", "Mi", ".", "1.2.3", "1 Gi", "1GB", "1gi", "1K", "1e", "1e1.5", "--1", "0x10", "1,5"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn saturates_instead_of_wrapping() {
        for text in ["16Ei", "9223372036854775808", "1e30", "1e2000000000", &"9".repeat(500)] {
            assert_eq!(parse(text).value(), i64::MAX, "{text}");
            assert_eq!((parse(text) + parse(text)).round_to_millis().millis(), i64::MAX, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn prints_what_it_reads(text in "-?[0-9]{1,12}(\\.[0-9]{0,12})?([numkMG]|[KMGT]i|e-?[0-9])?") {
            prop_assert_eq!(parse(&parse(&text).to_string()), parse(&text));
        }

        #[test]
        fn binary_suffixes_are_exact(value in 0_i64..1 << 30, power in 0_usize..3) {
            let text = format!("{value}{}", ["Ki", "Mi", "Gi"][power]);
            prop_assert_eq!(parse(&text).value(), value << (10 * (power + 1)));
        }
    }
}
