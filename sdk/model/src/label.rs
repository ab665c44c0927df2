use std::collections::BTreeMap;

/// An object's labels.
pub type Labels = BTreeMap<String, String>;

/// Letters and digits, with `joiners` away from the ends.
fn is_word(text: &str, joiners: &[char]) -> bool {
    !text.is_empty()
        && text.trim_matches(joiners) == text
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || joiners.contains(&letter))
}

/// Whether an API server takes this as a label's value.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= 63 && is_word(text, &['-', '_', '.'])
}

/// Whether an API server takes this as a label's key: a name, perhaps after a domain and a slash.
pub fn is_label_key(text: &str) -> bool {
    let is_domain = |domain: &str| {
        domain.len() <= 253 && domain == domain.to_ascii_lowercase() && domain.split('.').all(|it| is_word(it, &['-']))
    };
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_domain) && !name.is_empty() && is_label_value(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_values_have_the_shapes_of_the_api() {
        let long = "x".repeat(64);
        for (text, is_key, is_value) in [
            ("", false, true),
            ("A_b-c.0", true, true),
            (&long[1..], true, true),
            (&long, false, false),
            ("-a", false, false),
            ("é", false, false),
            ("example.com/GPU", true, false),
            ("Example.com/gpu", false, false),
            ("a_b/c", false, false),
            ("a..b/c", false, false),
            ("a/", false, false),
            ("a/b/c", false, false),
        ] {
            assert_eq!((is_label_key(text), is_label_value(text)), (is_key, is_value), "{text:?}");
        }
    }
}
