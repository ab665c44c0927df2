//! Keeps text from users and plugins harmless in terminals, logs and messages.

use std::borrow::Cow;

/// Whether a character could move the cursor, start an escape sequence or reorder what follows it.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with control characters spelt out as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut spelt = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unsafe(c) { spelt.extend(c.escape_default()) } else { spelt.push(c) }
    }
    spelt.into()
}

/// At most `limit` bytes of the text, ending in `...` if it was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}...", &text[..text.floor_char_boundary(limit.saturating_sub(3))]).into()
}

/// Printable, and at most `limit` bytes long.
pub fn tidy(text: &str, limit: usize) -> String {
    shorten(&printable(&shorten(text, limit)), limit).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(printable("naïve\n\u{1b}[2J\u{9b}\u{202e}"), r"naïve\n\u{1b}[2J\u{9b}\u{202e}");
    }

    #[test]
    fn cuts_between_characters() {
        assert_eq!(tidy("ééééé", 8), "éé...");
        assert_eq!(tidy("\n\n\n\n\n", 8), r"\n\n\...");
    }
}
