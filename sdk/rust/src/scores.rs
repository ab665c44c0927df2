/// The highest score that a plugin can give.
pub const MAX_SCORE: i64 = 100;

/// Scales scores that are not negative so that the highest becomes [`MAX_SCORE`], rounding down. Zeros stay zeros.
///
/// ```
/// let mut scores = [0, 1, 3];
/// wasched_sdk::scale_to_max(&mut scores);
/// assert_eq!(scores, [0, 33, 100]);
/// ```
pub fn scale_to_max(scores: &mut [i64]) {
    let Some(highest @ 1..) = scores.iter().copied().max() else { return };
    for score in scores {
        *score = match score.checked_mul(MAX_SCORE) {
            Some(product) => product / highest,
            None => (i128::from(*score) * i128::from(MAX_SCORE) / i128::from(highest)) as i64,
        };
    }
}
