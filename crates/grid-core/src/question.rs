//! The Queue: everything about a card that waits on its owner.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Card, CardRef, Refusal, Role, SessionId, SessionStatus, Slug, Stage, delivery::Ask, permission::Call,
    spend::Budget, text::counted, words::words,
};

/// A question in an agent's own words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inquiry {
    pub question: String,
    /// Suggested answers. The owner may give another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "topic", rename_all = "snake_case")]
pub enum Topic {
    Inquiry(Inquiry),
    Permission { call: Call, why: String },
    Deploy { call: Call },
    Budget { budget: Budget, text: String },
    Delivery { ask: Ask },
}

impl Topic {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Topic::Permission { call, .. } | Topic::Deploy { call } => Some(call),
            Topic::Inquiry(_) | Topic::Budget { .. } | Topic::Delivery { .. } => None,
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Topic::Inquiry(inquiry) => out.write_str(&inquiry.question),
            Topic::Permission { call, why } => write!(out, "Allow this? {why}.\n{call}"),
            Topic::Deploy { call } => write!(out, "Deploy?\n{call}"),
            Topic::Delivery { ask: Ask::Mode } => out.write_str(
                "How should this project's work land?\nlocal: merge into your base branch, and nothing leaves this machine\n\
                 push: merge, then push the base\npr: push the card's branch and open a request\nbranch: only push the card's branch",
            ),
            Topic::Delivery { ask: Ask::Leave(what) } => write!(out, "May Grid {what}?"),
            Topic::Delivery { ask: Ask::Deploy(command) } => write!(out, "Deploy?\n{command}"),
            Topic::Budget { text, .. } => out.write_str(text),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub number: u32,
    /// The session that waits for the answer.
    pub session: Option<SessionId>,
    pub topic: Topic,
}

words! {
    /// The most urgent first: those at the top have an agent standing still.
    ItemKind, "kind of item" { Permission, Deploy, Question, Budget, Delivery, Held, Plan, Review }
}

words! {
    /// How long an answer to a permission holds.
    Consent, "answer to a permission" { Once, Card, Project, Deny }
}

words! {
    BudgetAnswer, "answer to a budget" {
        /// Allow as much again.
        Continue,
        /// Return the card to Inbox, with its work.
        Stop,
    }
}

pub const APPROVE: &str = "approve";
pub const YES: &str = "yes";
const NO: &str = "no";
const RETRY: &str = "retry";
const START: &str = "start";
const SEND_BACK: &str = "send-back";

/// Which of a card's items. The last three are read from the card's state, so they cannot be out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKey {
    Question(u32),
    Held,
    Plan,
    Review,
}

impl fmt::Display for ItemKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ItemKey::Question(number) => write!(out, "q{number}"),
            ItemKey::Held => out.write_str("held"),
            ItemKey::Plan => out.write_str("plan"),
            ItemKey::Review => out.write_str("review"),
        }
    }
}

impl FromStr for ItemKey {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let number = text.strip_prefix(['q', 'Q']).and_then(|number| number.parse().ok()).map(ItemKey::Question);
        let mut keys = [ItemKey::Held, ItemKey::Plan, ItemKey::Review].into_iter();
        number.or(keys.find(|key| key.to_string().eq_ignore_ascii_case(text))).ok_or(())
    }
}

impl ItemKey {
    pub fn id(self, card: &Slug) -> String {
        format!("{}.{self}", card.number)
    }

    /// Reads an item's id, or a card's ref alone.
    pub fn split(id: &str) -> (CardRef, Option<Self>) {
        let keyed = id.rsplit_once('.').and_then(|(card, key)| Some((card, Some(key.parse().ok()?))));
        let (card, key) = keyed.unwrap_or((id, None));
        (CardRef(card.into()), key)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub id: String,
    pub key: ItemKey,
    pub card: Slug,
    pub title: String,
    pub kind: ItemKind,
    pub text: String,
    pub options: Vec<String>,
    /// Whether an answer may be any text.
    pub takes_text: bool,
}

impl Item {
    pub fn option(&self, answer: &str) -> Option<&str> {
        self.options.iter().map(String::as_str).find(|option| option.eq_ignore_ascii_case(answer.trim()))
    }

    /// The command that answers it.
    pub fn how_to_answer(&self) -> String {
        let choices: Vec<_> =
            self.options.iter().map(String::as_str).chain(self.takes_text.then_some("<text>")).collect();
        format!("grid queue answer {} {}", self.id, choices.join(" | "))
    }

    pub(crate) fn wrong_answer(&self, answer: &str) -> Refusal {
        Refusal::usage(format!("`{answer}` does not answer {}", self.id), self.how_to_answer())
    }
}

impl Card {
    /// What waits on the owner, the most urgent first.
    pub fn items(&self) -> Vec<Item> {
        let mut items: Vec<_> = self.questions.iter().map(|question| self.item_of(question)).collect();
        let is_free = self.questions.is_empty() && self.flight.is_none() && self.parent.is_none() && !self.awaits_rules;
        let plan_stands = self.session.as_ref().map_or(self.progress.is_some(), |s| s.status == SessionStatus::Idle);
        let plan_text = match self.progress {
            Some(_) => "The plan is ready for your approval.",
            None => "The planner has finished, and saved no execution plan. See what the card says.",
        };
        items.extend(match (&self.hold, self.stage) {
            (_, Stage::Review) if self.is_being_reviewed() => None,
            (_, Stage::Review) if is_free && self.tally.to_fix > 0 => {
                let text = format!("The reviewer has {} on FIX.", counted(self.tally.to_fix, "finding"));
                Some(self.item(ItemKey::Review, ItemKind::Review, text, &[SEND_BACK]))
            }
            (hold, Stage::Review) if is_free => {
                let text = hold.as_ref().map_or("The work is ready for your review.".into(), Refusal::to_string);
                Some(self.item(ItemKey::Review, ItemKind::Review, text, &[APPROVE]))
            }
            (_, Stage::Review) => None,
            _ if self.session.as_ref().is_some_and(|session| {
                session.role == Role::Repairer
                    && session.status != SessionStatus::Failed
                    && session.status != SessionStatus::Stopped
            }) =>
            {
                None
            }
            (Some(hold), Stage::Inbox) => Some(self.item(ItemKey::Held, ItemKind::Held, hold.to_string(), &[START])),
            (Some(hold), _) => Some(self.item(ItemKey::Held, ItemKind::Held, hold.to_string(), &[RETRY])),
            (None, Stage::Prepare) if is_free && plan_stands => Some(Item {
                takes_text: self.session.is_some(),
                ..self.item(ItemKey::Plan, ItemKind::Plan, plan_text.into(), &[APPROVE])
            }),
            _ => None,
        });
        items.sort_by_key(|item| item.kind);
        items
    }

    pub fn item_of(&self, Question { number, topic, .. }: &Question) -> Item {
        let item = |kind, options: &[&str]| self.item(ItemKey::Question(*number), kind, topic.to_string(), options);
        match topic {
            Topic::Inquiry(inquiry) => {
                Item { options: inquiry.options.clone(), takes_text: true, ..item(ItemKind::Question, &[]) }
            }
            Topic::Permission { .. } => {
                item(ItemKind::Permission, &Vec::from_iter(Consent::ALL.iter().map(|c| c.as_str())))
            }
            Topic::Delivery { ask: Ask::Mode } => item(ItemKind::Delivery, &["local", "push", "pr", "branch"]),
            Topic::Delivery { ask: Ask::Leave(_) } => item(ItemKind::Delivery, &[YES, NO]),
            Topic::Delivery { ask: Ask::Deploy(_) } => item(ItemKind::Deploy, &[YES, NO]),
            Topic::Deploy { .. } => item(ItemKind::Deploy, &[Consent::Once.as_str(), Consent::Deny.as_str()]),
            Topic::Budget { .. } => {
                item(ItemKind::Budget, &[BudgetAnswer::Continue.as_str(), BudgetAnswer::Stop.as_str()])
            }
        }
    }

    fn item(&self, key: ItemKey, kind: ItemKind, text: String, options: &[&str]) -> Item {
        let (card, title) = (self.slug.clone(), self.title.clone());
        let options = options.iter().map(|option| (*option).into()).collect();
        Item { id: key.id(&card), key, card, title, kind, text, options, takes_text: false }
    }

    /// Whether the card's session has a question open.
    pub fn agent_is_waiting(&self) -> bool {
        let id = self.session.as_ref().map(|session| &session.id);
        id.is_some() && self.questions.iter().any(|question| question.session.as_ref() == id)
    }
}
