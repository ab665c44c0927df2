//! Prometheus metrics.

use std::fmt::Write;
use std::time::Duration;

use parking_lot::Mutex;
use wasched_core::Measurement;

use crate::status::Status;

#[derive(Default)]
pub(crate) struct Metrics {
    algorithm: Mutex<(u64, Duration)>,
}

impl Metrics {
    /// Called on the scheduling thread after every turn, so it must be quick.
    pub(crate) fn observe(&self, measurements: impl Iterator<Item = Measurement>) {
        for measurement in measurements {
            if let Measurement::Algorithm(took) = measurement {
                let (count, sum) = &mut *self.algorithm.lock();
                (*count, *sum) = (*count + 1, *sum + took);
            }
        }
    }

    pub(crate) fn render(&self, status: &Status) -> String {
        let ((count, sum), pulse, reloads) =
            (*self.algorithm.lock(), *status.pulse.lock(), status.reloads.lock().clone());
        let mut text = String::new();
        for (name, value) in [
            ("scheduler_scheduling_algorithm_duration_seconds_count", count as f64),
            ("scheduler_scheduling_algorithm_duration_seconds_sum", sum.as_secs_f64()),
            ("wasched_reservations", pulse.reservations as f64),
            ("wasched_assumptions", pulse.assumptions as f64),
            ("wasched_waiting_pods", pulse.waiting as f64),
            ("wasched_swap_longest_pause_seconds", reloads.longest_pause.as_secs_f64()),
        ] {
            let _ = writeln!(text, "{name} {value}");
        }
        text
    }
}
