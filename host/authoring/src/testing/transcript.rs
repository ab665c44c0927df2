//! All that one run of a case has seen, so that a run with answers reused can be held against one without.

use std::fmt::Write;

use wasched_core::Explanation;
use wasched_offline::Placement;

#[derive(Default)]
pub(super) struct Transcript {
    lines: Vec<String>,
    /// Whether the plugin has allowed any answer to be reused.
    pub allows_reuse: bool,
}

impl Transcript {
    pub(super) fn note_explanation(&mut self, explanation: &Explanation) {
        let pod = explanation.decision.pod.key();
        let mut nodes: Vec<_> = explanation.nodes.iter().collect();
        nodes.sort_by_key(|node| &node.name);
        for node in nodes {
            let mut line = format!("pod {pod} on {} is", node.name);
            let _ = match &node.rejection {
                Some((plugin, status)) => write!(line, " rejected by {plugin}: {}", status.message()),
                None => write!(line, " feasible, with the scores {:?}", node.scores),
            };
            self.lines.push(line);
        }
    }

    pub(super) fn note_placement(&mut self, placement: &Placement) {
        let pod = placement.pod.key();
        self.lines.push(match &placement.node {
            Some(node) => format!("pod {pod} goes to {node}"),
            None => format!("pod {pod} has no node: {}", placement.message),
        });
    }

    /// The first thing that is otherwise with answers reused.
    pub(super) fn difference(&self, reused: &Self) -> Option<String> {
        let longest = self.lines.len().max(reused.lines.len());
        let place = (0..longest).find(|&place| self.lines.get(place) != reused.lines.get(place))?;
        let [line, instead] = [self, reused].map(|run| run.lines.get(place).map_or("the case ends", String::as_str));
        Some(format!(
            "{line}, but with answers reused {instead}; name in the plugin's signature and basis all that it reads"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_only_one_run_has_is_a_difference() {
        let of =
            |lines: &[&str]| Transcript { lines: lines.iter().map(|&line| line.into()).collect(), allows_reuse: true };
        let (short, long) = (of(&["a"]), of(&["a", "b"]));
        assert_eq!(long.difference(&long), None);
        assert!(long.difference(&short).unwrap().starts_with("b, but with answers reused the case ends;"));
        assert!(short.difference(&long).unwrap().starts_with("the case ends, but with answers reused b;"));
    }
}
