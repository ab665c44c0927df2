//! Filtering nodes with the pods that are nominated to them.

use std::sync::Arc;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Cycle;
use super::hypothesis::Move;
use crate::cluster::{Imagined, NodeId, Nominee};
use crate::diagnosis::Diagnosis;
use crate::failure::Failure;
use crate::spec::Point;

/// A node, and the pods nominated to it that are at least as important as the one being scheduled.
struct Nominated {
    node: NodeId,
    nominees: SmallVec<[Nominee; 1]>,
}

impl Cycle<'_> {
    /// Returns those of the nodes that have nominees, and do not pass with them.
    pub(super) fn filter_with_nominees(
        &mut self,
        nodes: &[NodeId],
        diagnosis: &mut Diagnosis,
    ) -> Result<HashSet<NodeId>, Failure> {
        let nominated = self.nominees_to_honour(nodes);
        let found = match self.filter_together(&nominated) {
            Some(found) => found?,
            None => self.filter_in_turn(&nominated)?,
        };
        let failed = found.rejected().map(|(node, _)| node).collect();
        diagnosis.append(found);
        Ok(failed)
    }

    fn nominees_to_honour(&self, nodes: &[NodeId]) -> Vec<Nominated> {
        let table = &self.handle.cluster().nodes;
        let priority = self.attempt.pod().priority();
        let mut nominated = Vec::with_capacity(nodes.len().min(table.nodes_with_nominees()));
        for &node in nodes {
            let all @ [_, ..] = table.nominees(node) else { continue };
            // A nominee holds no room anywhere, unless a what-if says so.
            let difference = self.handle.difference(node);
            let is_there = |pod| difference.is_some_and(|difference| difference.has_added(pod));
            let is_honoured = |it: &&Nominee| it.priority >= priority && it.id != self.pod() && !is_there(it.id);
            let nominees: SmallVec<_> = all.iter().filter(is_honoured).copied().collect();
            if !nominees.is_empty() {
                nominated.push(Nominated { node, nominees });
            }
        }
        nominated
    }

    fn filter_together(&mut self, nominated: &[Nominated]) -> Option<Result<Diagnosis, Failure>> {
        if nominated.is_empty() || !self.can_imagine_many() {
            return None;
        }
        let mut imagined = Imagined::with_capacity(nominated.len());
        for Nominated { node, nominees } in nominated {
            let mut difference = self.handle.difference(*node).cloned().unwrap_or_default();
            for nominee in nominees {
                difference.add_other(nominee.id, nominee.basic_charges);
            }
            imagined.push(*node, difference);
        }
        let nodes = nominated.iter().map(|nominated| nominated.node).collect();
        let filters = self.attempt.at(Point::Filter);
        self.imagine_many(Arc::new(imagined), |cycle, diagnosis| cycle.run_filters(filters, nodes, diagnosis))
    }

    fn filter_in_turn(&mut self, nominated: &[Nominated]) -> Result<Diagnosis, Failure> {
        let filters = self.attempt.at(Point::Filter);
        let mut diagnosis = Diagnosis::default();
        for Nominated { node, nominees } in nominated {
            let mut hypothesis = self.as_it_is(*node);
            for nominee in nominees {
                self.move_pod(&mut hypothesis, *node, Move::Add(nominee.id))?;
            }
            self.under(&mut hypothesis, |cycle| cycle.run_filters(filters, vec![*node], &mut diagnosis))?;
        }
        Ok(diagnosis)
    }
}
