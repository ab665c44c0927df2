//! Nothing works without its grant, and each denial gives the line that lifts it.

use serde_json::{Value, json};
use wasched_testkit::{Testbed, With, component, pod};

use crate::table::{FILTER, Guest, PREEMPTOR};
use crate::{assert_says, config, last_fault, nodes, place, plugin, scorer};

fn fault_in_post_filter(deed: &str, grants: Value) -> String {
    let guest = Guest::new("Mischief", PREEMPTOR, json!({"at": "postFilter", "deed": deed}));
    // The built-in preemptor would have the last word.
    let config = config(&[guest.with(json!({"grants": grants}))]);
    let config = config.replace(r#""enabled""#, r#""disabled":[{"name":"DefaultPreemption"}],"enabled""#);
    let mut testbed = Testbed::new(&config, nodes().into_iter().chain([pod("cursed", "5000")]));
    testbed.explain("default/cursed").unwrap();
    last_fault(&plugin(&testbed, "Mischief"))
}

#[test]
fn every_import_needs_its_own_grant() {
    let imports = [
        ("waiting pending-plugins allow reject", "handle", "waitingPods"),
        ("activate", "handle", "activate"),
        ("nominate", "handle", "nominate"),
        ("what-if", "handle", "whatIf"),
        ("review", "handle", "extenders"),
        ("emit", "handle", "events"),
        ("bind", "write", "pods/binding"),
        ("evict", "write", "pods"),
        ("patch assume", "write", "configmaps"),
        ("patch-status", "write", "services/status"),
        ("list read read-stored", "read", "configmaps"),
    ];
    for (deeds, field, item) in imports {
        let mut all_others = json!({"handle": [], "read": ["services"], "write": ["services"]});
        for &(_, other_field, other) in imports.iter().filter(|other| (other.1, other.2) != (field, item)) {
            all_others[other_field].as_array_mut().unwrap().push(other.into());
        }
        for deed in deeds.split(' ') {
            assert_says(&fault_in_post_filter(deed, all_others.clone()), &[&format!("`{field}: [{item}]`")]);
            let expected =
                if deed == "assume" { "denied: it used assume, which works only from reserve on" } else { "" };
            assert_eq!(fault_in_post_filter(deed, json!({field: [item]})), expected, "{deed}");
        }
    }
}

#[test]
fn a_new_version_with_another_point_is_refused_with_the_line_to_add() {
    let old = scorer(json!({"prefer": "small"}));
    let mut testbed = Testbed::new(&config(std::slice::from_ref(&old)), nodes());
    let new = old.with(json!({"source": component(FILTER)}));
    let error = testbed.reload(&config(std::slice::from_ref(&new))).unwrap_err().to_string();
    assert_says(&error, &["Mischief", "misbehaving-filter.wasm", "exports [filter]", "`points: [filter, score]`"]);
    assert_eq!(place(&mut testbed, "web"), "small");
    testbed.reload(&config(&[new.with(json!({"grants": {"points": ["filter", "score"]}}))])).unwrap();
}

#[test]
fn only_the_plugin_with_pod_details_sees_them() {
    let teller = scorer(json!({"at": "score", "deed": "tell"}));
    let mut trusted = teller.clone().with(json!({"grants": {"podDetails": true}}));
    trusted.name = "Trusted".into();
    let container =
        json!({"name": "main", "image": "app:1", "args": ["hunter1"], "env": [{"name": "A", "value": "hunter2"}]});
    let cursed = pod("cursed", "1").with(json!({"spec": {"containers": [container]}}));
    let mut testbed = Testbed::new(&config(&[teller, trusted]), nodes().into_iter().chain([cursed]));
    testbed.run();
    assert_says(&last_fault(&plugin(&testbed, "Trusted")), &["hunter1", "hunter2"]);
    let told = last_fault(&plugin(&testbed, "Mischief"));
    assert!(told.contains("app:1") && !told.contains("hunter"), "{told}");
}
