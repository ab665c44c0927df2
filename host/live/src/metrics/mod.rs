//! Prometheus metrics. Only measurements are added up as they come; the rest is read when a scrape asks.

mod plugins;
mod tally;
mod text;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::UNIX_EPOCH;

use parking_lot::Mutex;
use wasched_core::{Measurement, QueueLengths};

use self::tally::Tally;
pub(crate) use self::text::CONTENT_TYPE;
use self::text::Page;
use crate::status::{Pulse, Reloads, Status};

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Tally>);

impl Metrics {
    /// Called on the scheduling thread after every turn, so it must be quick.
    pub(crate) fn observe(&self, measurements: impl Iterator<Item = Measurement>) {
        let mut tally = self.0.lock();
        measurements.for_each(|measurement| tally.add(measurement));
    }

    /// Scheduling waits only while the figures are copied.
    pub(crate) fn render(&self, status: &Status) -> String {
        let setup = Arc::clone(&status.setup.lock());
        let tally = {
            let mut tally = self.0.lock();
            tally.keep_profiles_of(&setup);
            tally.clone()
        };
        let pulse = *status.pulse.lock();
        let reloads = status.reloads.lock().clone();

        let mut page = Page::default();
        tally.write(&mut page);
        write_pulse(&pulse, &mut page);
        write_replica(status, &mut page);
        write_reloads(&reloads, &mut page);
        plugins::write(&setup, &mut page);
        page.0
    }
}

fn write_pulse(pulse: &Pulse, page: &mut Page) {
    let QueueLengths { active, backoff, unschedulable, gated, .. } = pulse.queues;
    let queues = [("active", active), ("backoff", backoff), ("gated", gated), ("unschedulable", unschedulable)];
    let mut family = page.gauge("scheduler_pending_pods", "Pods in each queue.");
    for (queue, length) in queues {
        family.value(&[("queue", queue)], length);
    }
    for (name, help, count) in [
        ("wasched_binding_pods", "Pods between reserve and post-bind.", pulse.in_flight),
        ("wasched_waiting_pods", "Pods that wait in permit.", pulse.waiting),
        ("wasched_reservations", "Pods that hold room which the API server has not confirmed.", pulse.reservations),
        ("wasched_assumptions", "Changes to objects that plugins have assumed.", pulse.assumptions),
        ("wasched_outstanding_writes", "Writes and background jobs that await an answer.", pulse.outstanding),
    ] {
        page.gauge(name, help).value(&[], count);
    }
}

fn write_replica(status: &Status, page: &mut Page) {
    page.gauge("wasched_build_info", "The version of wasched.").value(&[("version", env!("CARGO_PKG_VERSION"))], 1);
    // Upstream gives this name whatever the Lease is called.
    let help = "Whether this replica is the one that schedules.";
    page.gauge("leader_election_master_status", help).flag(&[("name", "kube-scheduler")], status.leading.load(Relaxed));
    let help = "Events that were never recorded, for want of room or of an answer.";
    page.counter("wasched_dropped_events_total", help).value(&[], status.dropped_events.load(Relaxed));
    if let Some(bytes) = resident_bytes() {
        page.gauge("process_resident_memory_bytes", "Memory that the process holds.").value(&[], bytes);
    }
}

fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let amount = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    amount.trim().parse::<u64>().ok()?.checked_mul(1024)
}

fn write_reloads(reloads: &Reloads, page: &mut Page) {
    let mut family = page.counter("wasched_reloads_total", "Reloads of the configuration and its plugins.");
    family.value(&[("result", "success")], reloads.succeeded);
    family.value(&[("result", "failure")], reloads.failed);

    let is_well = reloads.last.is_none_or(|(_, has_succeeded)| has_succeeded);
    page.gauge("wasched_last_reload_successful", "Whether the last load or reload succeeded.").flag(&[], is_well);
    if let Some((time, _)) = &reloads.last {
        let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        page.gauge("wasched_last_reload_timestamp_seconds", "When the last reload ended.").value(&[], seconds);
    }
    let mut family = page.gauge("wasched_restart_needed", "Settings whose change only a restart applies.");
    for setting in &reloads.needs_restart {
        family.value(&[("setting", setting)], 1);
    }
    let help = "The longest that a reload has held up scheduling at one go.";
    page.gauge("wasched_swap_longest_pause_seconds", help).value(&[], reloads.longest_pause.as_secs_f64());
}
