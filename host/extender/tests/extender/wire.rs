use serde_json::{Value, json};
use wasched_core::extender::{Candidate, Extender, Filtered, Named};
use wasched_extender::HttpExtender;

use crate::server::{Server, reply};
use crate::{bind, client};

const POD: &str = r#"{"metadata":{"name":"web"},"future":1.50}"#;
const NODES: [Named; 2] = [
    Named { id: "n1", json: r#"{"metadata":{"name":"n1"}}"# },
    Named { id: "n2", json: r#"{"metadata":{"name":"n2"}}"# },
];

fn answering(answer: &'static str, node_cache_capable: bool) -> (Server, HttpExtender) {
    let server = Server::start(None, move |_| reply("200 OK", answer));
    let extender = client(&server, json!({"nodeCacheCapable": node_cache_capable}));
    (server, extender)
}

fn candidates() -> [Candidate<Named<'static>>; 2] {
    let victim = Named { id: "uid-9", json: r#"{"metadata":{"uid":"uid-9"}}"# };
    [
        Candidate { node: "n2".into(), victims: vec![victim], budget_violations: 1 },
        Candidate { node: "n1".into(), victims: vec![], budget_violations: 0 },
    ]
}

#[test]
fn questions_have_upstreams_shape() {
    let pod: Value = serde_json::from_str(POD).unwrap();
    let items = json!([{"metadata": {"name": "n1"}}, {"metadata": {"name": "n2"}}]);
    let victims =
        |pod| json!({"n1": {"Pods": [], "NumPDBViolations": 0}, "n2": {"Pods": [pod], "NumPDBViolations": 1}});
    let whole = (
        json!({"Pod": pod, "Nodes": {"metadata": {}, "items": items}, "NodeNames": null}),
        json!({"Pod": pod, "NodeNameToVictims": victims(json!({"metadata": {"uid": "uid-9"}})), "NodeNameToMetaVictims": null}),
    );
    let by_name = (
        json!({"Pod": pod, "Nodes": null, "NodeNames": ["n1", "n2"]}),
        json!({"Pod": pod, "NodeNameToVictims": null, "NodeNameToMetaVictims": victims(json!({"UID": "uid-9"}))}),
    );
    let binding = json!({"PodName": "web", "PodNamespace": "shop", "PodUID": "uid-1", "Node": "n1"});

    for (node_cache_capable, (nodes, preemption)) in [(false, whole), (true, by_name)] {
        let (server, extender) = answering("null", node_cache_capable);
        extender.filter(POD, &NODES).unwrap();
        extender.prioritize(POD, &NODES).unwrap();
        extender.preempt(POD, &candidates()).unwrap();
        bind(&extender).unwrap();

        let requests = server.requests();
        let expected = [("filter", &nodes), ("prioritize", &nodes), ("preempt", &preemption), ("bind", &binding)];
        assert_eq!(requests.len(), expected.len());
        for (request, (verb, body)) in requests.iter().zip(expected) {
            assert_eq!(request.line, format!("POST /api/{verb}"));
            assert_eq!(request.headers["content-type"], "application/json");
            assert_eq!(&serde_json::from_str::<Value>(&request.body).unwrap(), body, "{verb}");
        }
        assert!(requests[0].body.contains(POD), "objects pass through untouched");
    }
}

#[test]
fn nodes_that_pass() {
    let cases: [(_, _, _, &[&str]); 8] = [
        ("names", true, r#"{"NodeNames":["n2","n1"]}"#, &["n2", "n1"]),
        ("lower case", true, r#"{"nodenames":["n2"],"nodes":null,"error":null,"extra":[{}]}"#, &["n2"]),
        ("objects", false, r#"{"NODES":{"Items":[{"Metadata":{"Name":"n2"},"spec":{}}]}}"#, &["n2"]),
        ("objects for names", true, r#"{"nodes":{"items":[{"metadata":{"name":"n1"}}]}}"#, &["n1"]),
        ("names go first", true, r#"{"NodeNames":[],"Nodes":{"items":[{"metadata":{"name":"n1"}}]}}"#, &[]),
        ("names for objects", false, r#"{"NodeNames":["n1"]}"#, &[]),
        ("Go's empty list", false, r#"{"Nodes":{"metadata":{},"items":null}}"#, &[]),
        ("text after the answer", true, "{\"NodeNames\":[\"n1\"]}\nok", &["n1"]),
    ];
    for (case, node_cache_capable, answer, passed) in cases {
        assert_eq!(answering(answer, node_cache_capable).1.filter(POD, &NODES).unwrap().passed, passed, "{case}");
    }
}

#[test]
fn reasons_keep_their_nodes_case_and_have_control_characters_spelt_out() {
    let answer = r#"{"failedNodes":{"N1":"a\u001b[2J\u202eb"},"FailedAndUnresolvableNodes":{"n2":"never"}}"#;
    let expected = Filtered {
        passed: vec![],
        failed: [("N1".into(), r"a\u{1b}[2J\u{202e}b".into())].into(),
        unresolvable: [("n2".into(), "never".into())].into(),
    };
    assert_eq!(answering(answer, true).1.filter(POD, &NODES), Ok(expected));
}

#[test]
fn scores_come_in_any_case() {
    let (_, extender) = answering(r#"[{"Host":"n1","Score":10},{"host":"n2","score":3},{"HOST":"n3"}]"#, true);
    assert_eq!(extender.prioritize(POD, &NODES).unwrap(), [("n1".into(), 10), ("n2".into(), 3), ("n3".into(), 0)]);
}

#[test]
fn candidates_keep_their_order_and_strangers_come_last() {
    let answer =
        r#"{"nodeNameToMetaVictims":{"a":{},"n1":{"Pods":null},"n2":{"pods":[{"uid":"uid-9"}],"numPDBViolations":2}}}"#;
    let kept = answering(answer, false).1.preempt(POD, &candidates()).unwrap();
    let kept: Vec<_> = kept.iter().map(|it| (&*it.node, it.victims.join(","), it.budget_violations)).collect();
    assert_eq!(kept, [("n2", "uid-9".into(), 2), ("n1", String::new(), 0), ("a", String::new(), 0)]);
}

#[test]
fn an_error_field_fails_the_call() {
    let (_, extender) = answering(r#"{"NodeNames":["n1"],"error":"out of GPUs"}"#, true);
    assert_eq!(extender.filter(POD, &NODES).unwrap_err(), "out of GPUs");
    assert_eq!(bind(&extender).unwrap_err(), "out of GPUs");
}

#[test]
fn malformed_answers_are_errors() {
    for answer in ["", "<html>", "[]", r#"{"NodeNames":"n1"}"#, r#"{"Nodes":{"items":[{}]}}"#, r#"{"NodeNames":["n1""#]
    {
        let error = answering(answer, true).1.filter(POD, &NODES).unwrap_err();
        assert!(error.starts_with("the answer to filter is malformed: "), "{answer}: {error}");
    }
}
