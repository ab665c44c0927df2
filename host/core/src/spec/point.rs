use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// An extension point that a profile can enable plugins at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "`wit/points.wit` describes each")]
#[non_exhaustive]
pub enum Point {
    PreEnqueue,
    QueueSort,
    PreFilter,
    Filter,
    PostFilter,
    PreScore,
    Score,
    Reserve,
    Permit,
    PreBind,
    Bind,
    PostBind,
}

impl Point {
    /// Every point, in the order in which a pod meets them.
    pub(crate) const ALL: [Self; 12] = {
        use Point::*;
        [
            PreEnqueue, QueueSort, PreFilter, Filter, PostFilter, PreScore, Score, Reserve, Permit, PreBind, Bind,
            PostBind,
        ]
    };

    /// The point's name in a configuration, such as `preFilter`. [`Display`](fmt::Display) gives the one that
    /// upstream's messages and metrics use, `PreFilter`.
    pub fn key(self) -> &'static str {
        match self {
            Self::PreEnqueue => "preEnqueue",
            Self::QueueSort => "queueSort",
            Self::PreFilter => "preFilter",
            Self::Filter => "filter",
            Self::PostFilter => "postFilter",
            Self::PreScore => "preScore",
            Self::Score => "score",
            Self::Reserve => "reserve",
            Self::Permit => "permit",
            Self::PreBind => "preBind",
            Self::Bind => "bind",
            Self::PostBind => "postBind",
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A set of extension points.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Point>", into = "Vec<Point>")]
pub struct Points(u16);

impl Points {
    /// Every point.
    pub const ALL: Self = Self((1 << Point::ALL.len()) - 1);
    /// Pre-score and score: the points at which a plugin can only rank nodes that already fit.
    pub const SCORING: Self = Self(1 << Point::PreScore as u16 | 1 << Point::Score as u16);
    /// Those, with pre-filter and filter: the points whose answers shadow mode can leave unheeded.
    pub const SHADOW: Self = Self(Self::SCORING.0 | 1 << Point::PreFilter as u16 | 1 << Point::Filter as u16);

    /// Whether the set has this point.
    pub fn contains(self, point: Point) -> bool {
        self.0 & 1 << point as u16 != 0
    }

    /// Whether the set has no point.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The points of this set that `other` lacks.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The points, in pipeline order.
    pub fn iter(self) -> impl Iterator<Item = Point> {
        Point::ALL.into_iter().filter(move |&point| self.contains(point))
    }
}

impl FromIterator<Point> for Points {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        Self(points.into_iter().fold(0, |bits, point| bits | 1 << point as u16))
    }
}

impl From<Vec<Point>> for Points {
    fn from(points: Vec<Point>) -> Self {
        points.into_iter().collect()
    }
}

impl From<Points> for Vec<Point> {
    fn from(points: Points) -> Self {
        points.iter().collect()
    }
}

/// As a configuration lists them: `[preScore, score]`.
impl fmt::Display for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", self.iter().map(Point::key).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One value for each extension point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PerPoint<T>([T; Point::ALL.len()]);

impl<T> PerPoint<T> {
    /// Computes each point's value.
    pub fn from_fn(value: impl FnMut(Point) -> T) -> Self {
        Self(Point::ALL.map(value))
    }

    /// Each point with its value, in pipeline order.
    pub fn iter(&self) -> impl Iterator<Item = (Point, &T)> {
        Point::ALL.into_iter().zip(&self.0)
    }
}

impl<T> Index<Point> for PerPoint<T> {
    type Output = T;

    fn index(&self, point: Point) -> &T {
        &self.0[point as usize]
    }
}

impl<T> IndexMut<Point> for PerPoint<T> {
    fn index_mut(&mut self, point: Point) -> &mut T {
        &mut self.0[point as usize]
    }
}
