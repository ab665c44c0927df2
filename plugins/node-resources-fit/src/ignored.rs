//! The extended resources that the filter leaves to others, such as an extender.

use wasched_sdk::model::is_label_key;
use wasched_sdk::prelude::*;

/// One of `ignoredResources`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

/// One of `ignoredResourceGroups`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Group(String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if is_label_key(&name) {
            Ok(Self(name))
        } else {
            Err(format!("{name:?} is not a resource's name, such as example.com/gpu"))
        }
    }
}

impl TryFrom<String> for Group {
    type Error = String;

    fn try_from(group: String) -> Result<Self, String> {
        if is_label_key(&group) && !group.contains('/') {
            Ok(Self(group))
        } else {
            Err(format!("{group:?} is not a group; write what comes before the slash, such as example.com"))
        }
    }
}

/// Whether the lists cover a resource. Kubernetes' own resources, huge pages among them, cannot be ignored.
pub(crate) fn covers(names: &[Name], groups: &[Group], resource: &str) -> bool {
    let Some((group, _)) = resource.split_once('/') else { return false };
    !group.ends_with("kubernetes.io")
        && (names.iter().any(|name| name.0 == resource) || groups.iter().any(|listed| listed.0 == group))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_extended_resources_are_ignored() {
        let names = ["a.io/gpu", "cpu", "hugepages-2Mi"].map(|name| Name::try_from(name.to_owned()).unwrap());
        let groups = ["b.io", "kubernetes.io"].map(|group| Group::try_from(group.to_owned()).unwrap());
        for (resource, expected) in [
            ("a.io/gpu", true),
            ("a.io/fpga", false),
            ("b.io/fpga", true),
            ("sub.b.io/fpga", false),
            ("cpu", false),
            ("hugepages-2Mi", false),
            ("kubernetes.io/batch-cpu", false),
        ] {
            assert_eq!(covers(&names, &groups, resource), expected, "{resource}");
        }
    }

    #[test]
    fn malformed_names_are_refused() {
        assert!(Group::try_from("a.io/gpu".to_owned()).is_err());
        for name in ["", "a.io/", "a/b/c", "a b"] {
            assert!(Name::try_from(name.to_owned()).is_err(), "{name:?}");
        }
    }
}
