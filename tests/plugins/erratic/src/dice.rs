//! Random values: mostly what the contract expects, and now and then anything that the type can hold.

use std::sync::OnceLock;

use serde::Deserialize;
use wasched_sdk::bindings::imports::host;
use wasched_sdk::bindings::imports::types::{Code, Progress, Status};

use crate::Call;

/// The plugin's arguments.
#[derive(Clone, Copy, Default, Deserialize)]
struct Temper {
    seed: u64,
    /// How many values in a thousand are odd.
    oddness: usize,
    /// The most imports that one call uses.
    imports: usize,
    /// Whether the same call about the same pod always throws the same. Chance would end a loop that this keeps going.
    stubborn: bool,
}

static TEMPER: OnceLock<Temper> = OnceLock::new();

pub(crate) fn set_temper(arguments: &str) -> Result<(), String> {
    let temper = serde_json::from_str(arguments).map_err(|error| error.to_string())?;
    TEMPER.get_or_init(|| temper);
    Ok(())
}

pub(crate) struct Dice {
    temper: Temper,
    state: u64,
    /// The pod that the call is about.
    pub(crate) pod: u32,
}

impl Dice {
    pub(crate) fn new(call: Call, pod: u32) -> Self {
        let temper = TEMPER.get().copied().unwrap_or_default();
        let salt = if temper.stubborn { (call as u64) << 32 | u64::from(pod) } else { host::random() };
        Self { temper, state: temper.seed ^ salt, pod }
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let product = u128::from(self.state) * u128::from(self.state ^ 0xd1b5_4a32_d192_ed03);
        (((product >> 64) as u64 ^ product as u64) % bound as u64) as usize
    }

    pub(crate) fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub(crate) fn is_odd(&mut self) -> bool {
        self.below(1000) < self.temper.oddness
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(crate) fn import_count(&mut self) -> usize {
        self.below(self.temper.imports + 1)
    }

    /// Next to where some integer type ends.
    pub(crate) fn extreme(&mut self) -> u64 {
        self.pick(&[0_u64, 1, 100, 1 << 16, 1 << 31, 1 << 32, 1 << 63]).wrapping_add(self.pick(&[0, 1, u64::MAX]))
    }

    pub(crate) fn length(&mut self, right: usize) -> usize {
        if self.is_odd() { self.pick(&[0, right.saturating_sub(1), right + 1, 300]) } else { right }
    }

    /// One of the `known` ids, as a rule.
    pub(crate) fn id(&mut self, known: &[u32]) -> u32 {
        match known {
            [_, ..] if !self.is_odd() => self.pick(known),
            _ if self.one_in(2) => self.below(24) as u32,
            _ => self.extreme() as u32,
        }
    }

    pub(crate) fn text(&mut self, usual: &[&str]) -> String {
        if !self.is_odd() {
            return self.pick(usual).into();
        }
        let part =
            self.pick(&["", "/", "..", "~", "/~2", "/0", "/-1", "\0", "\u{1b}[2J\n", "é", "\u{202e}", "[", "\""]);
        self.pick(usual).repeat(self.below(2)) + &part.repeat(self.pick(&[1, 1, 2, 300, 5000]))
    }

    pub(crate) fn code(&mut self) -> Code {
        use Code::*;
        self.pick(&[Success, Error, Unschedulable, UnschedulableAndUnresolvable, Wait, Skip, Pending])
    }

    pub(crate) fn status(&mut self, usual: &[Code]) -> Status {
        let code = if self.is_odd() { self.code() } else { self.pick(usual) };
        Status { code, reasons: (0..self.length(1).min(70)).map(|_| self.text(&["one", "another"])).collect() }
    }

    pub(crate) fn progress(&mut self) -> Progress {
        let status = self.status(&[Code::Success, Code::Success, Code::Skip, Code::Skip, Code::Skip, Code::Wait]);
        Progress { status, timeout: if self.one_in(2) { self.extreme() } else { self.below(5000) as u64 } }
    }

    pub(crate) fn scores(&mut self, nodes: usize) -> Result<Vec<i64>, Status> {
        if self.is_odd() {
            return Err(Status { code: self.code(), ..self.status(&[Code::Error]) });
        }
        let length = self.length(nodes);
        Ok((0..length).map(|_| if self.is_odd() { self.extreme() as i64 } else { self.below(101) as i64 }).collect())
    }
}
