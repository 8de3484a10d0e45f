//! Which stages a card crosses, and in what order.

use crate::{CardType, DeliverAfter, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    kind: CardType,
    deliver_after: DeliverAfter,
}

impl Route {
    pub fn new(kind: CardType, deliver_after: DeliverAfter) -> Self {
        Self { kind, deliver_after }
    }

    pub fn stages(self) -> Vec<Stage> {
        let mut stages: Vec<_> = Stage::ALL.iter().copied().filter(|stage| self.has(*stage)).collect();
        stages.sort_by_key(|stage| self.rank(*stage));
        stages
    }

    pub fn has(self, stage: Stage) -> bool {
        match stage {
            Stage::Deliver => self.kind != CardType::Research && self.deliver_after != DeliverAfter::Off,
            Stage::Verify => self.kind != CardType::Research,
            _ => true,
        }
    }

    /// The stage after `stage`, which need not be on the route: a setting may have changed under the card.
    pub fn next(self, stage: Stage) -> Stage {
        self.stages().into_iter().find(|later| self.precedes(stage, *later)).unwrap_or(Stage::Close)
    }

    pub fn precedes(self, earlier: Stage, later: Stage) -> bool {
        self.rank(earlier) < self.rank(later)
    }

    /// Every arrow that a move crosses. A move back crosses none, and a reopened card starts over.
    pub fn arrows(self, from: Stage, to: Stage) -> Vec<(Stage, Stage)> {
        let mut at = if from == Stage::Close { Stage::Inbox } else { from };
        let mut arrows = Vec::new();
        while self.precedes(at, to) {
            arrows.push((at, self.next(at)));
            at = self.next(at);
        }
        arrows
    }

    /// Every arrow that some card could cross.
    pub fn every_arrow() -> Vec<(Stage, Stage)> {
        let routes =
            CardType::ALL.iter().flat_map(|kind| DeliverAfter::ALL.iter().map(|after| Self::new(*kind, *after)));
        let open = |route: Self| {
            Stage::ALL.iter().filter(|from| **from != Stage::Close).map(move |from| (*from, route.next(*from)))
        };
        Vec::from_iter(routes.flat_map(open).collect::<std::collections::BTreeSet<_>>())
    }

    fn rank(self, stage: Stage) -> u8 {
        match (stage, self.deliver_after) {
            (Stage::Deliver, DeliverAfter::Verify) => Stage::Verify as u8,
            (Stage::Verify, DeliverAfter::Verify) => Stage::Deliver as u8,
            _ => stage as u8,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Stage::*;

    #[test]
    fn the_back_half_follows_the_project_and_the_type() {
        let tail = |kind, after| Route::new(kind, after).stages()[3..].to_vec();
        assert_eq!(tail(CardType::Bug, DeliverAfter::Review), [Review, Deliver, Verify, Close]);
        assert_eq!(tail(CardType::Bug, DeliverAfter::Verify), [Review, Verify, Deliver, Close]);
        assert_eq!(tail(CardType::Bug, DeliverAfter::Off), [Review, Verify, Close]);
        assert_eq!(tail(CardType::Research, DeliverAfter::Review), [Review, Close]);
    }

    #[test]
    fn a_jump_crosses_every_arrow_between() {
        let route = Route::new(CardType::Feature, DeliverAfter::Review);
        assert_eq!(route.arrows(Prepare, Review), [(Prepare, Doing), (Doing, Review)]);
        assert_eq!(route.arrows(Review, Doing), []);
        assert_eq!(route.arrows(Close, Prepare), [(Inbox, Prepare)]);
    }
}
