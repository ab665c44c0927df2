//! The shapes of names.

/// Whether `text` is 1 to 63 characters, each allowed by `letter` or, away from the ends, among `joiners`.
fn is_word(text: &str, letter: fn(char) -> bool, joiners: &str) -> bool {
    text.len() <= 63
        && text.starts_with(letter)
        && text.ends_with(letter)
        && text.chars().all(|c| letter(c) || joiners.contains(c))
}

/// The shape of a label's value. Such a name is safe in a metric, a path and a log.
pub(crate) fn is_plain_name(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

pub(crate) fn is_dns_label(text: &str) -> bool {
    is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

pub(crate) fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

pub(crate) fn is_extended_resource(text: &str) -> bool {
    text.split_once('/').is_some_and(|(domain, name)| {
        is_dns_subdomain(domain)
            && is_plain_name(name)
            && !domain.ends_with("kubernetes.io")
            && !domain.starts_with("requests.")
    })
}
