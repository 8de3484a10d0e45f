//! A pretend daemon: it finds out the facts that a command needs, sometimes slowly, and stores what is decided.

use std::collections::VecDeque;

use grid_core::{
    settings::{ModeOrAsk, RungOrOff, When},
    *,
};

use super::{
    Seen,
    dice::Dice,
    effects::Progress,
    gates::Policy,
    promises::Record,
    repository::{Repository, id},
};

const MOST_WAITING_REQUESTS: usize = 4;

pub struct World {
    pub dice: Dice,
    pub now: Millis,
    pub project: Project,
    pub settings: Settings,
    pub repositories: Vec<Repository>,
    pub policy: Policy,
    pub has_faults: bool,
    /// Each card is at its number less one.
    pub cards: Vec<Stored>,
    /// Those that have a fact, and have yet to come back with it.
    pub requests: Vec<Request>,
    pub seen: Vec<Seen>,
    pub story: Option<Vec<String>>,
}

pub struct Stored {
    pub state: State,
    pub effects: VecDeque<Effect>,
    /// How far the first effect has got. A crash forgets it.
    pub progress: Progress,
    /// What a landing leaves on disk before it moves the base.
    pub landings: Vec<Outcome>,
    pub outcomes: Vec<Outcome>,
    /// The history up to the last crash as it was read back, and the rest of it.
    pub replayed: State,
    pub unreplayed: Vec<Event>,
    /// Everyone who has had a token for it.
    pub sessions: Vec<Actor>,
    /// Its file as an editor last read it.
    pub opened: Option<String>,
    pub record: Record,
}

pub struct Request {
    pub card: usize,
    pub command: Command,
    pub facts: Facts,
    /// How the gates were when they were asked, and the stages that they were asked about leaving.
    pub asked: Option<(Policy, Vec<Stage>)>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice(seed);
        let count = dice.pick(&[1, 1, 2]);
        Self::with_repositories(dice, count)
    }

    pub fn with_repositories(mut dice: Dice, count: usize) -> Self {
        let repositories: Vec<_> = (0..count).map(Repository::new).collect();
        let repos = repositories.iter().map(|repository| Repo::at(&repository.path, "main")).collect();
        let settings = Settings {
            runtime: dice.pick(&[Runtime::Claude, Runtime::Claude, Runtime::Claude, Runtime::Manual]),
            deliver_after: dice.pick(DeliverAfter::ALL),
            deliver_agent: dice.pick(&[When::Needed, When::Needed, When::Needed, When::Always]),
            delivery: ModeOrAsk(Some(dice.pick(&[DeliveryMode::Local, DeliveryMode::Local, DeliveryMode::Push]))),
            asks_first: dice.pick(Switch::ALL),
            assistant_approves: dice.pick(&[Switch::Off, Switch::Off, Switch::On]),
            work_approved_up_to: RungOrOff(dice.one_in(3).then_some(Rung::Easy)),
            notifies: dice.pick(&[Switch::Off, Switch::Off, Switch::Off, Switch::On]),
            ..Settings::default()
        };
        Self {
            dice,
            now: 0,
            project: Project { repos, ..Project::named("shop").unwrap() },
            settings,
            repositories,
            policy: Policy::Allows,
            has_faults: true,
            cards: Vec::new(),
            requests: Vec::new(),
            seen: Vec::new(),
            story: None,
        }
    }

    pub fn tell(&mut self, line: impl FnOnce() -> String) {
        if let Some(story) = &mut self.story {
            story.push(format!("{:>3} {}", self.now / 1000, line()));
        }
    }

    pub fn goes_wrong(&mut self, one_in: usize) -> bool {
        self.has_faults && self.dice.one_in(one_in)
    }

    pub fn card(&self, card: usize) -> &Card {
        &self.cards[card].state.card
    }

    pub fn work(&self, card: &Card) -> Vec<Work> {
        self.repositories.iter().take(card.checkouts.len()).map(|repository| repository.work(card)).collect()
    }

    pub fn file(&mut self, actor: Actor, new: NewCard) {
        let card = self.cards.len();
        let state = State::unfiled(self.project.clone(), self.settings.clone(), card as u32 + 1);
        self.cards.push(Stored {
            replayed: state.clone(),
            state,
            effects: VecDeque::new(),
            progress: Progress::Unstarted,
            landings: Vec::new(),
            outcomes: Vec::new(),
            unreplayed: Vec::new(),
            sessions: Vec::new(),
            opened: None,
            record: Record::default(),
        });
        let mut request = self.request(card, actor, Command::File(new));
        while self.attempt(&mut request).is_none() {}
        if self.card(card).title.is_empty() {
            self.cards.pop();
        }
    }

    pub fn request(&self, card: usize, actor: Actor, command: Command) -> Request {
        Request { card, command, facts: Facts::new(actor, self.now), asked: None }
    }

    pub fn ask(&mut self, card: usize, actor: Actor, command: Command) {
        let request = self.request(card, actor, command);
        let waiting = self.pursue(request);
        self.requests.extend(waiting);
        if self.requests.len() > MOST_WAITING_REQUESTS {
            self.resume_request();
        }
    }

    pub fn report(&mut self, card: usize, outcome: Outcome) {
        self.cards[card].outcomes.push(outcome.clone());
        self.ask(card, Actor::Grid, Command::Report(outcome));
    }

    pub fn resume_request(&mut self) {
        if !self.requests.is_empty() {
            let request = self.requests.swap_remove(self.dice.below(self.requests.len()));
            let waiting = self.pursue(request);
            self.requests.extend(waiting);
        }
    }

    /// Gives the request back if it must wait.
    pub fn pursue(&mut self, mut request: Request) -> Option<Request> {
        while self.attempt(&mut request).is_none() {
            if self.card(request.card).flight.is_some() && request.facts.actor != Actor::Grid || self.goes_wrong(10) {
                self.seen.push(Seen::SlowFact);
                return Some(request);
            }
        }
        None
    }

    /// Decides the request and stores the decision, or else finds out one more fact.
    pub fn attempt(&mut self, request: &mut Request) -> Option<Decision> {
        request.facts.now = self.now;
        self.link(request);
        match decide(&self.cards[request.card].state, &request.command, &request.facts) {
            Ok(decision) => {
                self.store(request, &decision);
                Some(decision)
            }
            Err(need) => {
                self.find_out(need, request);
                None
            }
        }
    }

    fn link(&mut self, Request { card, command, .. }: &Request) {
        let own = self.card(*card);
        let (blocked_by, parent) = match command {
            Command::File(new) => (&new.blocked_by, &new.parent),
            _ => (&own.blocked_by, &own.parent),
        };
        let links = |is_linked: &dyn Fn(&Card) -> bool| -> Vec<_> {
            let linked = self.cards.iter().map(|other| &other.state.card).filter(|other| is_linked(other));
            let link = |other: &Card| Link {
                slug: other.slug.clone(),
                stage: other.stage,
                parent: other.parent.as_ref().map(|parent| parent.number),
            };
            linked.map(link).collect()
        };
        let found = (
            links(&|other| blocked_by.contains(&other.slug)),
            links(&|other| other.blocked_by.contains(&own.slug)),
            links(&|other| parent.as_ref() == Some(&other.slug)).pop(),
            links(&|other| other.parent.as_ref() == Some(&own.slug)),
        );
        let state = &mut self.cards[*card].state;
        (state.blockers, state.dependents, state.parent, state.subcards) = found;
    }

    fn find_out(&mut self, need: Need, request: &mut Request) {
        let facts = &mut request.facts;
        facts.failure = None;
        match need {
            Need::FlightToEnd => (*facts, request.asked) = (Facts::new(facts.actor.clone(), self.now), None),
            Need::Repos(repos) => {
                facts.repos =
                    Some(repos.into_iter().map(|repo| Repo { remote: Some("origin".into()), ..repo }).collect());
            }
            Need::Work(card) => facts.work = Some(self.work(&card)),
            Need::Trees(card) => facts.trees = Some(self.trees(&card)),
            Need::Gates(transition) => {
                request.asked = Some((self.policy, transition.arrows.iter().map(|(from, _)| *from).collect()));
                match self.policy.run(&transition) {
                    Ok(runs) => facts.gates = Some((*transition, runs)),
                    Err(failure) => facts.failure = Some(failure),
                }
            }
        }
    }

    pub fn trees(&self, card: &Card) -> Vec<ObjectId> {
        self.repositories.iter().take(card.checkouts.len()).map(|repository| id(repository.tree_of(card))).collect()
    }

    fn store(&mut self, request: &Request, decision: &Decision) {
        self.tell(|| {
            let events = Vec::from_iter(decision.events.iter().map(Event::to_string)).join("; ");
            let refusal = decision.refusal.as_ref().map(|refusal| format!(" REFUSED: {}", refusal.message));
            let (number, actor, command) = (request.card + 1, &request.facts.actor, format!("{:?}", request.command));
            format!("card {number}, {actor}: {} => {events}{}", text::cut(&command, 160), refusal.unwrap_or_default())
        });
        let stored = &mut self.cards[request.card];
        let before = stored.state.card.clone();
        for event in &decision.events {
            apply(&mut stored.state, event);
            if let Event::SessionOpened { session, role, .. } = event {
                stored.sessions.push(Actor::Session { id: session.clone(), role: *role, card: before.slug.clone() });
            }
        }
        stored.unreplayed.extend_from_slice(&decision.events);
        stored.effects.extend(decision.effects.iter().cloned());
        self.judge_decision(request, &before, decision);
    }
}
