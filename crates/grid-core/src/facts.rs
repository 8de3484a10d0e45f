//! What the rules are told about the world.

use std::path::PathBuf;

use crate::{
    Actor, Card, Millis, ObjectId, Refusal, Repo, Work,
    gate::{GateRun, Transition},
};

#[derive(Clone, Debug)]
pub struct Facts {
    pub actor: Actor,
    pub now: Millis,
    /// The folder that holds the cards' worktrees.
    pub worktrees: PathBuf,
    /// Answers [`Need::Repos`].
    pub repos: Option<Vec<Repo>>,
    /// Answers [`Need::Work`].
    pub work: Option<Vec<Work>>,
    /// Answers [`Need::Trees`].
    pub trees: Option<Vec<ObjectId>>,
    /// Answers [`Need::Gates`]. The verdicts count only while the transition is unchanged.
    pub gates: Option<(Transition, Vec<GateRun>)>,
    /// Why the last need could not be met. The command is refused with this.
    pub failure: Option<Refusal>,
}

impl Facts {
    pub fn new(actor: Actor, now: Millis) -> Self {
        Self { actor, now, worktrees: PathBuf::new(), repos: None, work: None, trees: None, gates: None, failure: None }
    }
}

/// A fact that a rule must have before it can decide. Facts are slow, so only a rule that uses one asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// These repositories, each found able to start a card, with the base that it names now.
    Repos(Vec<Repo>),
    /// The work in each of this card's checkouts.
    Work(Box<Card>),
    /// Only the tree that each of this card's checkouts holds now, which is quicker.
    Trees(Box<Card>),
    /// The verdict of every gate on this transition's arrows.
    Gates(Box<Transition>),
    /// The card's landing or clean-up to end. Forget the other facts, and ask again.
    FlightToEnd,
}
