//! What a running turn tells the daemon, and asks of it.

use std::{collections::BTreeMap, path::PathBuf};

use grid_core::{
    Inquiry,
    lead::Activity,
    permission::{Call, Ruling},
    question::{Consent, Topic},
    spend::{Source, Usage, Window},
};
use serde::Deserialize;
use tokio::sync::{mpsc, oneshot};

#[derive(Debug)]
pub enum Report {
    /// One message has reached the agent.
    Read,
    Conversation(String),
    Spent {
        usage: Usage,
        source: Source,
        is_last: bool,
    },
    Rule {
        call: Call,
        reply: oneshot::Sender<Ruling>,
    },
    Ask(Asking),
    /// A tool has written this file.
    Wrote(PathBuf),
    Acted(Activity),
    /// Its history has been replaced by a summary.
    Compacted,
    /// The last thing that Claude Code said in its turn.
    Answer(String),
    Allowance {
        account: String,
        windows: Vec<Window>,
    },
    /// The owner has dealt with the questions that nothing waits on any more, in the agent's own window. These are
    /// their answers by question, where they are known.
    Settled(BTreeMap<String, String>),
}

/// Questions for the owner that the agent stands still for.
#[derive(Debug)]
pub struct Asking {
    pub topics: Vec<Topic>,
    /// Whether the reply is how the agent learns the answers. If not, they also come as messages.
    pub is_relayed: bool,
    /// An answer for each topic, or why there will be none.
    pub reply: oneshot::Sender<Result<Vec<String>, String>>,
}

#[derive(Clone)]
pub struct Reports(pub mpsc::UnboundedSender<Report>);

const GONE: &str = "Grid did not answer.";

impl Reports {
    pub(crate) fn send(&self, report: Report) {
        let _ = self.0.send(report);
    }

    pub(crate) async fn rule(&self, call: Call) -> Ruling {
        let (reply, ruling) = oneshot::channel();
        self.send(Report::Rule { call, reply });
        ruling.await.unwrap_or_else(|_| Ruling::Deny(GONE.into()))
    }

    /// Rules on a call that the agent has no check of its own for, so what no rule covers goes to the owner. Commands
    /// that only read `readable` need nobody.
    pub(crate) async fn permit(&self, call: Call, why: &str, readable: Option<&[PathBuf]>) -> Result<(), String> {
        match self.rule(call.clone()).await {
            Ruling::Defer if readable.is_some_and(|folders| call.only_reads(folders)) => Ok(()),
            ruling => self.follow(ruling, Topic::Permission { call, why: why.into() }, true).await,
        }
    }

    /// `undecided` is what the owner is asked if the ruling defers.
    pub(crate) async fn follow(&self, ruling: Ruling, undecided: Topic, is_relayed: bool) -> Result<(), String> {
        let topic = match ruling {
            Ruling::Allow | Ruling::AllowOnce => return Ok(()),
            Ruling::Deny(reason) => return Err(reason),
            Ruling::Ask(topic) => topic,
            Ruling::Defer => undecided,
        };
        match self.ask(vec![topic], is_relayed).await?.concat().parse() {
            Ok(Consent::Once | Consent::Card | Consent::Project) => Ok(()),
            _ => Err("The owner denied this. Do not work around it.".into()),
        }
    }

    pub(crate) async fn inquire(&self, questions: &[Question]) -> Result<Vec<String>, String> {
        self.ask(questions.iter().map(Question::topic).collect(), true).await
    }

    /// Never returns if the turn is stopped first, because the question stays open.
    pub(crate) async fn ask(&self, topics: Vec<Topic>, is_relayed: bool) -> Result<Vec<String>, String> {
        let (reply, answers) = oneshot::channel();
        self.send(Report::Ask(Asking { topics, is_relayed, reply }));
        match answers.await {
            Ok(answers) => answers,
            Err(_) => std::future::pending().await,
        }
    }
}

/// A question, as Claude Code and Codex both put it.
#[derive(Default, Deserialize)]
pub(crate) struct Question {
    #[serde(default)]
    pub id: String,
    pub question: String,
    pub options: Option<Vec<Suggestion>>,
}

#[derive(Deserialize)]
pub(crate) struct Suggestion {
    pub label: String,
    pub description: Option<String>,
}

impl Question {
    fn topic(&self) -> Topic {
        let options = self.options.iter().flatten();
        let note = |option: &Suggestion| {
            Some(format!("\n{}: {}", option.label, option.description.as_ref().filter(|text| !text.is_empty())?))
        };
        let question = format!("{}{}", self.question, String::from_iter(options.clone().filter_map(note)));
        Topic::Inquiry(Inquiry { question, options: options.map(|option| option.label.clone()).collect() })
    }
}
