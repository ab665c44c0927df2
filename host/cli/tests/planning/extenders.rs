use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use serde_json::{Value, json};
use wasched_testkit::{With, node, pod};

use crate::{Desk, bound};

/// Simulates with an extender that gives each verb a fixed answer. Returns the first pod, and the verbs called.
fn simulate(cluster: Vec<Value>, answers: Value) -> (Value, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let verbs: String = answers.as_object().unwrap().keys().map(|verb| format!("{verb}Verb: {verb}, ")).collect();
    let address = listener.local_addr().unwrap();
    let config = format!("extenders: [{{{verbs}urlPrefix: 'http://{address}', weight: 50, nodeCacheCapable: true}}]");
    let (called, calls) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut reader = BufReader::new(stream.unwrap());
            let head: Vec<_> =
                reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            reader.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
            let verb = head[0].split(['/', ' ']).nth(2).unwrap();
            called.send(verb.to_owned()).unwrap();
            write!(reader.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{}", answers[verb]).unwrap();
        }
    });
    let result =
        Desk::new(cluster).config("config.yaml", &config).json("simulate -f cluster.json --config config.yaml");
    (result["pods"][0].clone(), calls.try_iter().collect())
}

fn roomy() -> Vec<Value> {
    vec![node("n1", "64"), node("n2", "8"), node("n3", "2"), pod("p", "1")]
}

#[test]
fn an_extender_has_its_say_but_never_binds() {
    let answers =
        json!({"filter": {"NodeNames": ["n2", "n3"]}, "prioritize": [{"Host": "n3", "Score": 10}], "bind": {}});
    let (pod, calls) = simulate(roomy(), answers);
    assert_eq!(pod["node"], "n3");
    assert_eq!(calls, ["filter", "prioritize"]);
}

#[test]
fn a_node_that_was_not_offered_is_an_error_that_names_it() {
    let (pod, _) = simulate(roomy(), json!({"filter": {"NodeNames": ["elsewhere"]}}));
    assert_eq!(pod["result"], "error");
    assert!(pod["message"].as_str().unwrap().contains("\"elsewhere\", which it was not offered"), "{pod}");
}

#[test]
fn an_extender_reviews_preemption() {
    let cluster = vec![
        node("n1", "1"),
        node("n2", "1"),
        bound("cheap", "1", "n1"),
        bound("dear", "1", "n2").with(json!({"metadata": {"uid": "dear"}, "spec": {"priority": 5}})),
        pod("p", "1").with(json!({"spec": {"priority": 9}})),
    ];
    let review = |node: &str| json!({"preempt": {"NodeNameToMetaVictims": {node: {"Pods": [{"UID": "dear"}]}}}});
    let (pod, calls) = simulate(cluster.clone(), review("n2"));
    assert_eq!((&pod["node"], &pod["victims"]), (&json!("n2"), &json!(["default/dear"])));
    assert_eq!(calls, ["preempt"]);

    let (pod, _) = simulate(cluster, review("elsewhere"));
    assert!(pod["message"].as_str().unwrap().contains("\"elsewhere\"") && pod["victims"] == json!([]), "{pod}");
}
