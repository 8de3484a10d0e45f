//! A pretend repository and daemon around one card. A tree is the set of changes in it.

use std::collections::{BTreeSet, VecDeque};

use grid_core::{gate::*, *};

pub type Tree = BTreeSet<u32>;

fn id(tree: &Tree) -> ObjectId {
    ObjectId(serde_json::to_string(tree).unwrap())
}

pub fn tree(id: &ObjectId) -> Tree {
    serde_json::from_str(&id.0).unwrap()
}

pub struct World {
    pub state: State,
    pub base: Tree,
    /// What the card's worktree has added.
    pub changes: Tree,
    pub gate_blocks: bool,
    pub effects: VecDeque<Effect>,
    pub outcomes: Vec<Outcome>,
    pub checked: Vec<Tree>,
    last_change: u32,
}

impl World {
    pub fn new(settings: Settings, new: NewCard) -> Self {
        let repos = vec![Repo::at("/shop".as_ref(), "main")];
        let mut world = Self {
            state: State::unfiled(Project { repos, ..Project::named("shop").unwrap() }, settings, 1),
            base: Tree::new(),
            changes: Tree::new(),
            gate_blocks: false,
            effects: VecDeque::new(),
            outcomes: Vec::new(),
            checked: Vec::new(),
            last_change: 0,
        };
        world.ask(&Actor::Owner, &Command::File(new));
        world
    }

    pub fn edit(&mut self) {
        self.last_change += 1;
        if !self.state.card.checkouts.is_empty() {
            self.changes.insert(self.last_change);
        }
    }

    pub fn commit_to_base(&mut self) {
        self.last_change += 1;
        self.base.insert(self.last_change);
    }

    pub fn agent(&self) -> Option<Actor> {
        let Session { id, role, .. } = self.state.card.session.clone()?;
        Some(Actor::Session { id, role, card: self.state.card.slug.clone() })
    }

    fn work(&self, card: &Card) -> Work {
        let merged = |changes: &Tree| Some(id(&(changes | &self.base)));
        let reviewed = |snapshot: &Snapshot| Reviewed {
            snapshot: snapshot.clone(),
            merged: merged(&tree(&snapshot.tree)),
            changed_since: Vec::new(),
        };
        Work {
            snapshot: Snapshot { repo: "/shop".into(), commit: id(&self.changes), tree: id(&self.changes) },
            head: id(&self.base),
            contents: Default::default(),
            concerns: None,
            is_delivered: false,
            uncommitted: Vec::new(),
            base_tip: id(&self.base),
            base_tree: id(&self.base),
            merged: merged(&self.changes),
            conflicts: Vec::new(),
            files: Vec::new(),
            reviewed: card.handed_in.first().map(reviewed),
        }
    }

    pub fn ask(&mut self, actor: &Actor, command: &Command) -> Decision {
        let mut facts = Facts::new(actor.clone(), 0);
        loop {
            match decide(&self.state, command, &facts) {
                Ok(decision) => {
                    decision.events.iter().for_each(|event| apply(&mut self.state, event));
                    self.state.render(None);
                    self.effects.extend(decision.effects.iter().cloned());
                    return decision;
                }
                Err(Need::FlightToEnd) => return Decision::default(),
                Err(Need::Repos(repos)) => facts.repos = Some(repos),
                Err(Need::Work(card)) => facts.work = Some(vec![self.work(&card)]),
                Err(Need::Trees(_)) => facts.trees = Some(vec![id(&self.changes)]),
                Err(Need::Gates(transition)) => {
                    let objection = Objection { reason: "no".into(), fix: "ask".into() };
                    let verdict = if self.gate_blocks { Verdict::Block(objection) } else { Verdict::Allow };
                    let run = |&(from, to): &(Stage, Stage)| GateRun {
                        gate: "gate".into(),
                        digest: String::new(),
                        from,
                        to,
                        verdict: verdict.clone(),
                    };
                    let runs = transition.arrows.iter().map(run).collect();
                    facts.gates = Some((*transition, runs));
                }
            }
        }
    }

    /// Carries out the oldest effect. After a `crash`, its outcome is lost and it runs again later.
    pub fn run_effect(&mut self, fails: bool, crash: bool) {
        let Some(effect) = self.effects.front().cloned() else { return };
        let outcome = self.outcome(&effect, fails);
        if crash {
            return;
        }
        self.effects.pop_front();
        if let Effect::Submit { actor, command, .. } = &effect {
            self.ask(actor, command);
        }
        if let Some(outcome) = outcome {
            self.outcomes.push(outcome.clone());
            self.ask(&Actor::Grid, &Command::Report(outcome));
        }
    }

    fn outcome(&mut self, effect: &Effect, fails: bool) -> Option<Outcome> {
        let work = self.work(&self.state.card);
        Some(match effect {
            Effect::Commit | Effect::Land { .. } if fails => Outcome::StepFailed {
                refusal: Refusal::of_step(Step::Tests, "no", "mend".into(), None),
                needs_judgement: true,
            },
            Effect::MakeWorktrees | Effect::MakeReviewersCopies => Outcome::WorktreesReady,
            Effect::Save => Outcome::Saved { work: vec![work] },
            Effect::Restore { saved } => {
                self.changes = tree(&saved[0].snapshot.tree);
                Outcome::Restored { work: vec![self.work(&self.state.card)] }
            }
            Effect::WakeAgent { session } => Outcome::TurnRunning { session: session.clone(), read: 0 },
            Effect::Commit => Outcome::Committed { work: vec![work], deploy: None },
            // It lands whatever it is handed, so that only the core stands between unapproved work and the base.
            Effect::Land { part, skips_checks, .. } => {
                let (from, head) = (id(&self.base), part.head.commit.clone());
                self.base.extend(tree(&head));
                self.checked.extend((!skips_checks).then(|| self.base.clone()));
                let (repo, base, commit) = (part.repo().clone(), "main".into(), id(&self.base));
                let checked = delivery::Checked { commit: commit.clone(), tree: commit.clone(), runs: Vec::new() };
                Outcome::Checked {
                    landed: Some(Landed { repo, base, commit, from, work: head.clone() }),
                    head,
                    checked,
                }
            }
            Effect::CleanUp { discard: false, .. } if work.is_unlanded() => Outcome::WorkAppeared { work: vec![work] },
            Effect::CleanUp { .. } => {
                self.changes.clear();
                Outcome::CleanedUp { saved: vec![work.snapshot] }
            }
            _ => return None,
        })
    }
}
