//! Putting a question in the Queue, and acting on its answer.

use super::{Draft, Ruled};
use crate::{
    Actor, Effect, Event, Inquiry, Mail, Refusal, Session, SessionId, Stage, Wake,
    delivery::Ask,
    permission::{Call, Grant, Granted, Rule, RuleKind},
    question::{APPROVE, BudgetAnswer, Consent, Item, ItemKey, Question, Topic},
    spend::Budget,
    text::{one_line, with_item},
};

/// An agent in a loop must not bury the Queue.
const MOST_OPEN_QUESTIONS: usize = 20;
const QUESTION_CAP: usize = 4000;

impl Draft<'_> {
    pub(super) fn inquire(&mut self, inquiry: &Inquiry) -> Ruled {
        let length: usize =
            [&inquiry.question].into_iter().chain(&inquiry.options).map(|text| text.chars().count()).sum();
        if inquiry.question.trim().is_empty() || length > QUESTION_CAP {
            let message = format!("a question and its options have 1 to {QUESTION_CAP} characters");
            return Err(Refusal::usage(message, "put the background on the card").into());
        }
        let session = if let Actor::Session { id, .. } = &self.facts.actor { Some(id.clone()) } else { None };
        self.ask(session, Topic::Inquiry(inquiry.clone()))
    }

    /// Asking again what is still open changes nothing.
    pub(super) fn ask(&mut self, session: Option<SessionId>, topic: Topic) -> Ruled {
        let (slug, card) = (self.slug(), self.card());
        let is_orphan = match &session {
            Some(id) => self.current_session(id).is_none(),
            None => topic.call().is_some_and(|call| !self.state.is_running(call)),
        };
        if (card.stage == Stage::Close && !matches!(topic, Topic::Delivery { .. })) || is_orphan {
            return Err(
                Refusal::contract(format!("{slug} has moved on, and takes no such question"), "end your turn").into()
            );
        }
        if let Some(open) = card.questions.iter().find(|open| open.topic == topic) {
            // The answer must reach whichever session is waiting for it now.
            if session.is_some() && open.session != session {
                self.emit(Event::Asked { question: Question { session, ..open.clone() } });
            }
            return Ok(());
        }
        if card.questions.len() >= MOST_OPEN_QUESTIONS && !matches!(topic, Topic::Budget { .. }) {
            let message = format!("a card is limited to {MOST_OPEN_QUESTIONS} open questions");
            return Err(Refusal::contract(message, "end your turn, and wait for the answers").into());
        }
        self.emit(Event::Asked { question: Question { number: card.questions_asked + 1, session, topic } });
        Ok(())
    }

    pub(super) fn withdraw(&mut self, is_moot: impl Fn(&Topic) -> bool) {
        let moot = self.card().questions.iter().filter(|question| is_moot(&question.topic));
        for number in moot.map(|question| question.number).collect::<Vec<_>>() {
            self.emit(Event::Withdrawn { number });
        }
    }

    fn item(&self, key: Option<ItemKey>) -> Result<Item, Refusal> {
        let mut items = self.card().items();
        items.retain(|item| key.is_none_or(|key| key == item.key));
        if let [_, _, ..] = items.as_slice() {
            let ids: Vec<_> = items.iter().map(|item| item.id.as_str()).collect();
            return Err(Refusal::decision(
                format!("{} has several items: {}", self.slug(), ids.join(", ")),
                "name one by its id",
            ));
        }
        let id = key.map_or(self.slug().to_string(), |key| key.id(&self.card().slug));
        items.pop().ok_or_else(|| Refusal::not_found(format!("{id} is not in the Queue"), "grid queue ls"))
    }

    pub(super) fn answer(&mut self, key: Option<ItemKey>, typed: &str) -> Ruled {
        let item = self.item(key)?;
        let option = item.option(typed);
        let answer = option.or(Some(typed.trim()).filter(|text| item.takes_text && !text.is_empty()));
        let answer = answer.ok_or_else(|| item.wrong_answer(typed))?;
        match item.key {
            ItemKey::Held => self.move_to(self.card().stage, &[]),
            ItemKey::Plan if option.is_some() => self.approve_plan(None),
            ItemKey::Plan => self.message(answer),
            ItemKey::Review if answer == APPROVE => self.approve(None),
            ItemKey::Review => self.request_changes(""),
            ItemKey::Question(number) => self.settle(number, answer),
        }
    }

    fn settle(&mut self, number: u32, answer: &str) -> Ruled {
        let Some(question) = self.card().questions.iter().find(|open| open.number == number).cloned() else {
            return Ok(());
        };
        if self.facts.actor == Actor::Assistant && !matches!(question.topic, Topic::Inquiry(_)) {
            return Err(Refusal::contract(
                "only the owner can answer about permissions, budgets and delivery",
                "ask them to, in their own terminal",
            )
            .into());
        }
        if question.topic == (Topic::Delivery { ask: Ask::Mode }) {
            // It stays open until the setting is stored, which then answers it on every card.
            return self.answer_delivery(&Ask::Mode, answer);
        }
        self.emit(Event::Answered { number, answer: answer.into() });
        let text = match &question.topic {
            Topic::Inquiry(Inquiry { question, .. }) => {
                self.write_answer(question, answer)?;
                format!("You asked: {question}\nThe owner answers: {answer}")
            }
            Topic::Permission { call, .. } | Topic::Deploy { call } => self.consent(call, answer.parse()?),
            Topic::Delivery { ask } => return self.answer_delivery(ask, answer),
            Topic::Budget { budget, .. } => return self.settle_budget(*budget, answer.parse()?),
        };
        if question.session.is_some() || matches!(question.topic, Topic::Inquiry(_)) {
            let is_concerned = |session: &Session| {
                session.role.stage() == self.card().stage || question.session.as_ref() == Some(&session.id)
            };
            let wakes = self.card().session.as_ref().is_some_and(is_concerned) && !self.card().agent_is_waiting();
            self.post(Mail { text, wakes, answers: Some((number, answer.into())) }, Wake::Asked);
        }
        Ok(())
    }

    /// On the card, so that every later agent has it too.
    fn write_answer(&mut self, question: &str, answer: &str) -> Result<(), Refusal> {
        let line = format!("**{}** {}", one_line(question.trim().lines().next().unwrap_or_default()), one_line(answer));
        self.write_body(with_item(&self.state.file.body, "Answers", &line))
    }

    /// The agent has its answer already, and no grant is made.
    pub(super) fn settled_in_window(&mut self, number: u32, answer: Option<&str>) -> Ruled {
        match (self.card().questions.iter().find(|open| open.number == number).map(|open| open.topic.clone()), answer) {
            (Some(Topic::Inquiry(Inquiry { question, .. })), Some(answer)) => {
                self.emit(Event::Answered { number, answer: answer.into() });
                self.write_answer(&question, answer)?;
            }
            (Some(_), _) => self.emit(Event::Withdrawn { number }),
            (None, _) => {}
        }
        Ok(())
    }

    /// Returns what the agent is told.
    fn consent(&mut self, call: &Call, consent: Consent) -> String {
        let ruling = match consent {
            // After this once the rule takes over, so that removing the rule ends the permission here too.
            Consent::Once | Consent::Project => Granted::Once,
            Consent::Card => Granted::Always,
            Consent::Deny => Granted::Never,
        };
        self.emit(Event::Granted { grant: Grant { call: call.clone(), ruling } });
        if consent == Consent::Project {
            self.effect(Effect::AddRule { rule: Rule::allowing(call) });
        }
        match consent {
            Consent::Deny => format!("The owner denies this call. Go on without it.\n{call}"),
            _ => format!("The owner allows this call. If it has not run, repeat it exactly.\n{call}"),
        }
    }

    /// Of two calls that both saw a grant for one, only the first goes ahead.
    pub(super) fn use_grant(&mut self, call: &Call) -> Ruled {
        if self.card().grants.iter().all(|grant| grant.call != *call) {
            return Err(
                Refusal::contract("that call was allowed once, and has run", "make it again, to ask again").into()
            );
        }
        self.emit(Event::GrantUsed { call: call.clone() });
        Ok(())
    }

    fn settle_budget(&mut self, budget: Budget, answer: BudgetAnswer) -> Ruled {
        if answer == BudgetAnswer::Stop {
            return self.move_to(Stage::Inbox, &[]);
        }
        self.emit(Event::BudgetRenewed { budget });
        self.queue_turn(Wake::Asked, None);
        if budget == Budget::Day {
            self.effect(Effect::ReconsiderAll);
        }
        Ok(())
    }

    /// Closes the questions that a new rule or budget has answered.
    pub(super) fn reconsider(&mut self) -> Ruled {
        for Question { number, topic, .. } in self.card().questions.clone() {
            let allows = |call| {
                self.state
                    .project
                    .rules()
                    .iter()
                    .any(|rule| rule.kind == RuleKind::Allow && *rule == Rule::allowing(call))
            };
            match &topic {
                Topic::Permission { call, .. } if allows(call) => self.settle(number, Consent::Once.as_str())?,
                Topic::Budget { budget, .. } if !self.has_reached(*budget) => {
                    self.emit(Event::Withdrawn { number });
                    self.queue_turn(Wake::Asked, None);
                }
                _ => {}
            }
        }
        self.follow_mode()
    }

    pub(super) fn refuse_open_inquiries(&self) -> Result<(), Refusal> {
        self.card().items().iter().find(|item| item.takes_text && item.key != ItemKey::Plan).map_or(Ok(()), |item| {
            Err(Refusal::decision(format!("{} has an open question: {}", self.slug(), item.text), item.how_to_answer()))
        })
    }
}
