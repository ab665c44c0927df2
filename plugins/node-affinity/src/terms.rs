//! What can be told from node selector terms without looking at a node.

use std::collections::BTreeSet;

use wasched_sdk::model::{NODE_NAME_FIELD, NodeSelector, NodeSelectorTerm, Operator, PreferredTerm, is_label_value};

/// The only names that a selected node can have, if every term names its nodes.
pub(crate) fn named_nodes(selector: &NodeSelector) -> Option<BTreeSet<&str>> {
    let terms = &selector.node_selector_terms;
    let names_by_term: Option<Vec<_>> = terms.iter().map(named_by).collect();
    Some(names_by_term.filter(|_| !terms.is_empty())?.into_iter().flatten().collect())
}

fn named_by(term: &NodeSelectorTerm) -> Option<BTreeSet<&str>> {
    let naming =
        term.match_fields.iter().filter(|field| field.key == NODE_NAME_FIELD && field.operator == Operator::In);
    naming.map(|field| field.values.iter().map(String::as_str).collect()).reduce(|all: BTreeSet<_>, next| &all & &next)
}

/// Says what is wrong with the first invalid term, starting with its index in brackets.
pub(crate) fn validate<'a>(terms: impl IntoIterator<Item = &'a NodeSelectorTerm>) -> Result<(), String> {
    let check = |(index, term): (_, &NodeSelectorTerm)| {
        term.validate().and_then(|()| validate_values(term)).map_err(|problem| format!("[{index}].{problem}"))
    };
    terms.into_iter().enumerate().try_for_each(check)
}

/// As [`validate`]. A negative weight would give a score out of range.
pub(crate) fn validate_preferred(terms: &[PreferredTerm]) -> Result<(), String> {
    if let Some((index, term)) = terms.iter().enumerate().find(|(_, term)| term.weight < 0) {
        return Err(format!("[{index}].weight: Invalid value: {}: must not be negative", term.weight));
    }
    validate(terms.iter().map(|term| &term.preference))
}

/// Upstream holds even the bound of `Gt` and `Lt` to the syntax of label values, so a negative one is invalid.
fn validate_values(term: &NodeSelectorTerm) -> Result<(), String> {
    for (index, requirement) in term.match_expressions.iter().enumerate() {
        if let Some(value) = requirement.values.iter().find(|value| !is_label_value(value)) {
            return Err(format!("matchExpressions[{index}].values: Invalid value: {value:?}: no label can have it"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn named(operator: &str, names: &[&str]) -> Value {
        let field = |name| json!({"key": "metadata.name", "operator": operator, "values": [name]});
        json!({"matchFields": names.iter().map(field).collect::<Vec<_>>()})
    }

    #[test]
    fn nodes_are_named_only_if_every_term_names_them() {
        for (case, terms, expected) in [
            ("no terms", json!([]), None),
            ("alternatives", json!([named("In", &["a"]), named("In", &["b"])]), Some(vec!["a", "b"])),
            ("a conflict", json!([named("In", &["a", "b"])]), Some(vec![])),
            ("a conflict or a name", json!([named("In", &["a", "b"]), named("In", &["c"])]), Some(vec!["c"])),
            ("an exclusion", json!([named("In", &["a"]), named("NotIn", &["b"])]), None),
        ] {
            let selector = NodeSelector { node_selector_terms: from_value(terms).unwrap() };
            assert_eq!(named_nodes(&selector).map(Vec::from_iter), expected, "{case}");
        }
    }

    #[test]
    fn a_weight_must_not_be_negative() {
        let terms = [0, 100, -1].map(|weight| from_value(json!({"weight": weight})).unwrap());
        assert_eq!(validate_preferred(&terms[..2]), Ok(()));
        assert_eq!(validate_preferred(&terms), Err("[2].weight: Invalid value: -1: must not be negative".into()));
    }

    #[test]
    fn values_must_be_label_values() {
        for (operator, value, valid) in
            [("In", "", true), ("In", "a.b", true), ("In", "a b", false), ("Gt", "-1", false)]
        {
            let term = json!({"matchExpressions": [{"key": "k", "operator": operator, "values": [value]}]});
            assert_eq!(validate([&from_value(term).unwrap()]).is_ok(), valid, "{operator} {value:?}");
        }
    }
}
