//! The right to write.

use std::time::Instant;

use parking_lot::Mutex;

/// Asked before every write. It shuts by the clock alone, so a process that was frozen finds it shut on waking,
/// whichever of its tasks runs first. Once it has been open and shut, it stays shut.
#[derive(Default)]
pub(crate) struct Fence(Mutex<State>);

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    NotYet,
    Open(Option<Instant>),
    Shut,
}

impl State {
    fn has_shut(self) -> bool {
        match self {
            Self::NotYet => false,
            Self::Open(until) => until.is_some_and(|until| until <= Instant::now()),
            Self::Shut => true,
        }
    }
}

impl Fence {
    /// Opens it until a deadline, or for good.
    pub(crate) fn open(&self, until: Option<Instant>) {
        let mut state = self.0.lock();
        *state = if state.has_shut() { State::Shut } else { State::Open(until) };
    }

    pub(crate) fn shut(&self) {
        *self.0.lock() = State::Shut;
    }

    pub(crate) fn is_open(&self) -> bool {
        let state = *self.0.lock();
        matches!(state, State::Open(_)) && !state.has_shut()
    }

    pub(crate) fn has_shut(&self) -> bool {
        self.0.lock().has_shut()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_late_renewal_does_not_reopen_it() {
        let (fence, later) = (Fence::default(), Instant::now() + Duration::from_secs(3600));
        assert!(!fence.is_open() && !fence.has_shut());
        fence.open(Some(later));
        assert!(fence.is_open());
        fence.open(Some(Instant::now()));
        assert!(!fence.is_open());
        fence.open(Some(later));
        assert!(!fence.is_open() && fence.has_shut());
    }
}
