use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::time::sleep;
use wasched_config::ClientConnection;

/// Keeps the sums below in range, whatever `qps` is.
const HIGHEST_PRICE: Duration = Duration::from_secs(24 * 60 * 60);

/// A token bucket, with two classes of takers.
pub(crate) struct Throttle {
    /// The time that one request takes to earn.
    price: Duration,
    /// How far ahead requests may be spent.
    credit: Duration,
    origin: Instant,
    /// When all the requests let through so far will have been earned.
    paid_at: Mutex<Duration>,
}

impl Throttle {
    pub(crate) fn new(ClientConnection { qps, burst, .. }: &ClientConnection) -> Self {
        let price = Duration::try_from_secs_f64(qps.recip().max(0.0)).unwrap_or(HIGHEST_PRICE).min(HIGHEST_PRICE);
        let credit = price.saturating_mul(burst.saturating_sub(1));
        Self { price, credit, origin: Instant::now(), paid_at: Mutex::default() }
    }

    /// Books the next token, and waits for it.
    pub(crate) async fn take(&self) {
        let wait = self.book(self.origin.elapsed(), true);
        if !wait.is_zero() {
            sleep(wait).await;
        }
    }

    /// Waits for a token that nobody has booked.
    pub(crate) async fn take_spare(&self) {
        loop {
            match self.book(self.origin.elapsed(), false) {
                Duration::ZERO => return,
                wait => sleep(wait).await,
            }
        }
    }

    /// How long it is until the next token. That is taken if it is there now, or else if it may be taken `ahead`.
    fn book(&self, now: Duration, ahead: bool) -> Duration {
        let mut paid_at = self.paid_at.lock();
        let wait = paid_at.saturating_sub(now.saturating_add(self.credit));
        if ahead || wait.is_zero() {
            *paid_at = now.max(*paid_at).saturating_add(self.price);
        }
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn throttle(qps: f64, burst: u32) -> Throttle {
        let mut connection = ClientConnection::default();
        (connection.qps, connection.burst) = (qps, burst);
        Throttle::new(&connection)
    }

    #[test]
    fn a_burst_goes_at_once_and_the_rest_at_the_rate() {
        let day = HIGHEST_PRICE.as_millis();
        for (case, qps, burst, waits) in [
            ("a burst of three", 10.0, 3, [0, 0, 0, 100, 200]),
            ("no burst", 2.0, 1, [0, 500, 1000, 1500, 2000]),
            ("no limit", -1.0, 1, [0; 5]),
            ("an absurd rate", 1e-300, 4, [0, 0, 0, 0, day]),
        ] {
            let throttle = throttle(qps, burst);
            assert_eq!(waits.map(|_| throttle.book(Duration::from_secs(60), true).as_millis()), waits, "{case}");
        }
    }

    #[test]
    fn those_who_wait_for_a_spare_token_delay_nobody() {
        let throttle = throttle(10.0, 1);
        let wait = |now, ahead| throttle.book(Duration::from_millis(now), ahead).as_millis();
        assert_eq!([wait(0, false), wait(0, false), wait(0, false)], [0, 100, 100]);
        assert_eq!(wait(50, true), 50);
        assert_eq!(wait(100, false), 100, "that token was booked");
        assert_eq!(wait(200, false), 0);
    }
}
