//! The daemon's side of a running turn: it passes mail in and reports out, and notices a turn that has stalled.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use grid_agents::{Asking, Report};
use grid_core::{
    Mail, Outcome, Refusal, Runtime, Session, SessionId, Slug, State, TurnEnd, permission::Ruling, question::Topic,
};
use tokio::sync::mpsc;

use crate::{daemon::Daemon, session_folder::SessionFolder};

pub enum Attended {
    ToItsEnd,
    CutShort(TurnEnd),
    /// The core ended the turn, so there is nothing to report.
    Dismissed,
}

/// Questions that the agent stands still for.
struct Held {
    asking: Asking,
    numbers: Vec<u32>,
    since: Instant,
}

pub struct Attendant<'a> {
    daemon: &'a Daemon,
    card: Slug,
    session: SessionId,
    to_agent: Option<mpsc::UnboundedSender<String>>,
    /// How much of the mail has been dealt with, and how much of that the agent has.
    seen: usize,
    read: usize,
    held: Vec<Held>,
    transcript: PathBuf,
    last_sign: Instant,
    silence: Duration,
    patience: Duration,
}

impl<'a> Attendant<'a> {
    pub fn new(daemon: &'a Daemon, state: &State, session: &Session, to_agent: mpsc::UnboundedSender<String>) -> Self {
        Self {
            daemon,
            card: state.card.slug.clone(),
            session: session.id.clone(),
            to_agent: Some(to_agent),
            seen: session.mail.len(),
            read: session.mail.len(),
            held: Vec::new(),
            transcript: SessionFolder::of(&daemon.home, &session.id).transcript(),
            last_sign: Instant::now(),
            silence: Duration::from_secs(state.settings.silence.0.into()),
            // A window stays open anyway, and the question with it.
            patience: Duration::from_secs(
                if session.runtime == Runtime::Tmux { u32::MAX } else { state.settings.patience.0 }.into(),
            ),
        }
    }

    pub async fn attend(
        mut self,
        mut woken: mpsc::UnboundedReceiver<()>,
        mut reports: mpsc::UnboundedReceiver<Report>,
    ) -> Result<Attended, Refusal> {
        self.deliver_mail().await?;
        let attended = loop {
            tokio::select! {
                wake = woken.recv() => match wake {
                    Some(()) => self.deliver_mail().await?,
                    None => break Attended::Dismissed,
                },
                report = reports.recv() => match report {
                    Some(report) => self.take(report).await?,
                    None => return Ok(Attended::ToItsEnd),
                },
                () = tokio::time::sleep(self.time_left()) => match self.awaited() {
                    _ if !self.time_left().is_zero() => {}
                    Some(_) => break Attended::CutShort(TurnEnd::Parked),
                    None => {
                        let cause = format!("it gave no sign of life for {} s", self.silence.as_secs());
                        break Attended::CutShort(TurnEnd::Failed { cause });
                    }
                },
            }
        };
        self.to_agent = None;
        while let Some(report) = reports.recv().await {
            if let Report::Spent { .. } | Report::Wrote(_) | Report::Acted(_) | Report::Allowance { .. } = report {
                self.take(report).await?;
            }
        }
        Ok(attended)
    }

    fn awaited(&self) -> Option<&Held> {
        self.held.iter().find(|held| !held.asking.reply.is_closed())
    }

    fn time_left(&self) -> Duration {
        if let Some(held) = self.awaited() {
            return self.patience.saturating_sub(held.since.elapsed());
        }
        let printed =
            fs::metadata(&self.transcript).and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
        let asked = self.daemon.sessions.last_request(&self.session).map(|at| at.elapsed());
        self.silence
            .saturating_sub([printed, asked].into_iter().flatten().fold(self.last_sign.elapsed(), Duration::min))
    }

    async fn report(&self, outcome: Outcome) -> Result<(), Refusal> {
        self.daemon.report(&self.card, outcome).await.map(drop)
    }

    async fn mark_read(&mut self) -> Result<(), Refusal> {
        self.read += 1;
        self.report(Outcome::TurnRunning { session: self.session.clone(), read: self.read }).await
    }

    async fn take(&mut self, report: Report) -> Result<(), Refusal> {
        let session = self.session.clone();
        self.last_sign = Instant::now();
        match report {
            Report::Read => self.mark_read().await,
            Report::Conversation(conversation) => {
                self.report(Outcome::ConversationNamed { session, conversation }).await
            }
            Report::Spent { usage, source, is_last } => {
                self.report(Outcome::Spent { session, usage, source, is_last }).await
            }
            Report::Acted(activity) => self.report(Outcome::Acted { activity }).await,
            Report::Allowance { account, windows } => {
                self.daemon.write(move |txn| txn.put_allowance(&account, grid_system::now(), windows)).await
            }
            Report::Compacted => self.daemon.recover(&self.card).await,
            Report::Answer(_) => Ok(()),
            Report::Settled(answers) => self.settle(&answers).await,
            Report::Rule { call, reply } => {
                let ruling = self.daemon.rule(&self.card, Some(&session), &call).await;
                let _ = reply.send(ruling.unwrap_or_else(|refusal| Ruling::Deny(refusal.to_string())));
                Ok(())
            }
            Report::Wrote(file) => self.daemon.wrote(&self.card, &session, file).await,
            Report::Ask(asking) => {
                match self.ask(&asking.topics).await {
                    Ok(numbers) => self.held.push(Held { asking, numbers, since: Instant::now() }),
                    Err(refusal) => drop(asking.reply.send(Err(refusal.to_string()))),
                }
                Ok(())
            }
        }
    }

    async fn settle(&mut self, answers: &BTreeMap<String, String>) -> Result<(), Refusal> {
        for Held { asking, numbers, .. } in
            Vec::from_iter(self.held.extract_if(.., |held| held.asking.reply.is_closed()))
        {
            for (topic, number) in asking.topics.iter().zip(numbers) {
                let answer = answers.iter().find(|(question, _)| topic.to_string().starts_with(*question));
                self.report(Outcome::SettledInWindow { number, answer: answer.map(|(_, answer)| answer.clone()) })
                    .await?;
            }
        }
        Ok(())
    }

    async fn ask(&self, topics: &[Topic]) -> Result<Vec<u32>, Refusal> {
        let mut numbers = Vec::new();
        for topic in topics {
            numbers.push(self.daemon.put_to_owner(&self.card, Some(&self.session), topic.clone()).await?);
        }
        Ok(numbers)
    }

    /// An answer that the agent stands still for is the reply to its request. Anything else is a message.
    async fn deliver_mail(&mut self) -> Result<(), Refusal> {
        let Some((Session { mail, .. }, card)) = self.daemon.session(&self.card, &self.session)? else { return Ok(()) };
        for Mail { text, answers, .. } in mail.iter().skip(self.seen) {
            self.seen += 1;
            let awaits = |held: &Held| {
                held.asking.is_relayed
                    && !held.asking.reply.is_closed()
                    && answers.as_ref().is_some_and(|(number, _)| held.numbers.contains(number))
            };
            if self.held.iter().any(awaits) {
                self.mark_read().await?;
            } else if let Some(agent) = &self.to_agent {
                let _ = agent.send(text.clone());
            }
        }
        let is_settled = |held: &mut Held| card.questions.iter().all(|open| !held.numbers.contains(&open.number));
        for Held { asking, numbers, .. } in self.held.extract_if(.., is_settled).collect::<Vec<_>>() {
            let answer_to =
                |asked: &u32| mail.iter().filter_map(|mail| mail.answers.clone()).find(|(number, _)| number == asked);
            let answers: Option<Vec<_>> = numbers.iter().map(|number| Some(answer_to(number)?.1)).collect();
            for call in
                asking.topics.iter().filter_map(Topic::call).filter(|_| asking.is_relayed && !asking.reply.is_closed())
            {
                // The call runs now, which uses up an answer that was for once.
                let _ = self.report(Outcome::GrantUsed { call: call.clone() }).await;
            }
            let _ =
                asking.reply.send(answers.ok_or_else(|| "The question was withdrawn: the card has moved on.".into()));
            self.last_sign = Instant::now();
        }
        Ok(())
    }
}
