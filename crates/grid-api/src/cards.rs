//! Requests about cards, and their replies.

use std::path::PathBuf;

use grid_core::{
    Actor, Card, CardRef, CardType, Event, Landed, Link, Millis, Override, Refusal, Role, Rung, Runtime, SessionId,
    SessionStatus, Slug, Snapshot, Stage, TurnEnd, delivery::Request, execution::Progress, ledger::Entry,
    matrix::Choice, plan::Node, question::Item, review::Tally, spend::Usage,
};

use crate::wire;

wire! { requests:
    /// Files a card. A stage other than Inbox passes every gate on the way there.
    #[derive(Default)]
    pub struct FileCard {
        pub title: String,
        #[serde(default)]
        pub body: String,
        /// Without it, the project comes from the parent, the session, `cwd` or the text, in that order.
        pub project: Option<String>,
        #[serde(default)]
        pub new_project: bool,
        pub cwd: Option<PathBuf>,
        pub stage: Option<Stage>,
        #[serde(rename = "type")]
        pub kind: Option<CardType>,
        pub difficulty: Option<Rung>,
        pub parent: Option<CardRef>,
        /// The branch to start from and land on, if not the project's.
        pub base: Option<String>,
        #[serde(default)]
        pub blocked_by: Vec<CardRef>,
        /// Who plans and builds it, such as `codex`, if not the matrix's agent. Several take turns among the attempts.
        #[serde(default)]
        pub agents: Vec<Choice>,
        /// How many sibling cards do this work, up to 10. One for each agent unless given. The reply is the first.
        pub attempts: Option<u32>,
        /// Tunes its context and review, such as `frontend`.
        pub adapter: Option<String>,
    }

    /// Lists cards in the order they were filed, closed ones too.
    pub struct ListCards {
        pub stage: Option<Stage>,
        pub project: Option<String>,
        /// Only cards that have not closed.
        #[serde(default)]
        pub open: bool,
        /// Only cards with something in the Queue.
        #[serde(default)]
        pub needs_me: bool,
    }

    /// Lists the same cards as `/api/card/ls`, as text, which is far quicker for a long list.
    #[serde(transparent)]
    pub struct ListLines(pub ListCards);

    /// Finds the cards whose title or body has every word of `text`, newest first.
    pub struct SearchCards {
        pub text: String,
        pub stage: Option<Stage>,
        pub project: Option<String>,
        /// 50 unless given.
        pub limit: Option<u32>,
    }

    /// A card with its body.
    pub struct ShowCard {
        pub card: CardRef,
    }

    /// What has happened to a card, oldest first.
    pub struct ShowHistory {
        pub card: CardRef,
    }

    /// Every text that a card's file has had, oldest first, or with `id` one of them in full.
    pub struct ListVersions {
        pub card: CardRef,
        pub id: Option<i64>,
    }

    /// Moves a card through the gates. A move to Close answers when the card has closed or is held.
    pub struct MoveCard {
        pub card: CardRef,
        pub stage: Stage,
        #[serde(default)]
        pub overrides: Vec<Override>,
    }

    /// Merges a card's approved work into its base, and answers when that has ended.
    pub struct LandCard {
        pub card: CardRef,
    }

    /// Changes a card's title, type, difficulty or blockers. What is left out stays.
    pub struct EditCard {
        pub card: CardRef,
        pub title: Option<String>,
        #[serde(rename = "type")]
        pub kind: Option<CardType>,
        pub difficulty: Option<Rung>,
        pub blocked_by: Option<Vec<CardRef>>,
        /// Empty for none.
        pub adapter: Option<String>,
    }

    /// Replaces a card's body. What others have changed since `base` is kept.
    pub struct RewriteCard {
        pub card: CardRef,
        /// The body as it was read.
        pub base: String,
        pub body: String,
    }

    /// A card's sections, sorted into the rows of a review.
    pub struct ShowSections {
        pub card: CardRef,
    }

    /// Takes a card that has no worktree off the board.
    pub struct RemoveCard {
        pub card: CardRef,
    }

    /// Answers the Approve option of what the card waits on, and moves a card in Prepare to Doing.
    pub struct ApprovePlan {
        pub card: CardRef,
        /// The revision that the owner read, where 0 is no saved plan. Any other is refused.
        pub revision: Option<u32>,
    }

    /// Writes the note as the card's Review block, and moves the card to Review.
    pub struct Finish {
        pub card: CardRef,
        pub note: String,
    }
}

wire! { replies:
    pub struct CardView {
        pub slug: Slug,
        pub number: u32,
        pub title: String,
        pub stage: Stage,
        pub project: String,
        #[serde(rename = "type")]
        pub kind: CardType,
        pub difficulty: Rung,
        pub path: PathBuf,
        /// Null until it is ready, and after it is removed.
        pub worktree: Option<PathBuf>,
        pub branch: Option<String>,
        pub session: Option<SessionView>,
        pub parent: Option<Slug>,
        pub blocked_by: Vec<Slug>,
        /// The blockers that are still open.
        pub waiting_on: Vec<Slug>,
        /// Why the card is not going on by itself.
        pub hold: Option<Refusal>,
        pub plan: Option<Progress>,
        pub usage: Usage,
        pub review: Tally,
        /// The request that it waits to have merged.
        pub awaiting: Option<Request>,
        pub conflicts_with: Vec<Slug>,
        /// The first of several attempts at the same work, which may be this card.
        pub attempt_of: Option<Slug>,
        /// What waits on the owner.
        pub queue: Vec<Item>,
    }

    pub struct SessionView {
        pub id: SessionId,
        pub role: Role,
        pub runtime: Runtime,
        pub status: SessionStatus,
        pub last_turn: Option<TurnEnd>,
        /// When a paused session goes on, or a failed one is tried again.
        pub resumes_at: Option<Millis>,
        /// Where the card's agent last ran.
        pub place: Option<grid_core::place::Place>,
    }

    pub struct Removed {
        pub slug: Slug,
        /// Where its file is now.
        pub kept: PathBuf,
    }

    pub struct CardReply {
        pub card: CardView,
        /// What happens next, or what the card waits for its owner to do.
        pub next: Option<String>,
        pub landed: Vec<Landed>,
    }

    pub struct CardList {
        pub cards: Vec<CardView>,
        /// Whether a limit left some out.
        pub more: bool,
        pub problems: Vec<FileProblem>,
    }

    #[derive(Default)]
    pub struct LineList {
        /// A line for each card: its slug, stage, project, and number with title, parted by tabs.
        pub lines: String,
        /// Those that have something going on, in the same order.
        pub cards: Vec<CardView>,
        pub problems: Vec<FileProblem>,
    }

    /// A file among the cards that cannot be read as one.
    pub struct FileProblem {
        pub path: PathBuf,
        pub message: String,
    }

    pub struct CardPage {
        #[serde(flatten)]
        pub summary: CardReply,
        pub body: String,
        pub adapter: Option<String>,
        pub base: Option<String>,
        /// One for each of its repositories.
        pub worktrees: Vec<PathBuf>,
        pub subcards: Vec<Link>,
        /// The stages that it crosses, in order.
        pub route: Vec<Stage>,
        /// How many agents it has had.
        pub sessions: u32,
        /// The saved plan, while it waits for approval.
        pub nodes: Vec<Node>,
        /// The content that an approval would cover, or does.
        pub handed_in: Vec<Snapshot>,
        pub approved: bool,
        pub problem: Option<FileProblem>,
    }

    pub struct Finished {
        #[serde(flatten)]
        pub summary: CardReply,
        pub files_touched: usize,
    }

    pub struct History {
        pub card: CardView,
        pub events: Vec<HistoryEntry>,
        /// What `/api/card/undo` can go back to.
        pub ledger: Vec<Entry>,
    }

    pub struct VersionList {
        pub versions: Vec<Version>,
        /// The one that was asked for.
        pub text: Option<String>,
    }

    pub struct Version {
        pub id: i64,
        /// When Grid wrote or noticed it. Unknown for one stored in format 1.
        pub at: Option<Millis>,
        pub bytes: u32,
    }

    /// One event, in a card's history or in the event stream.
    pub struct HistoryEntry {
        pub seq: i64,
        pub card: Slug,
        pub at: Millis,
        pub actor: Actor,
        pub summary: String,
        pub detail: Event,
    }
}

impl CardView {
    pub fn new(card: Card, project: String, path: PathBuf, blockers: Vec<Link>) -> Self {
        Self {
            number: card.slug.number,
            project,
            path,
            worktree: card.worktree().cloned(),
            branch: card.checkouts.first().map(|checkout| checkout.branch.clone()),
            queue: card.items(),
            awaiting: card.awaited().cloned(),
            waiting_on: card.waiting_on(&blockers).cloned().collect(),
            session: card.session_status().zip(card.session).map(|(status, session)| SessionView {
                id: session.id,
                role: session.role,
                runtime: session.runtime,
                status,
                last_turn: session.last_turn,
                resumes_at: session.not_before,
                place: card.place,
            }),
            plan: card.progress,
            usage: card.meter.used,
            review: card.tally,
            conflicts_with: card.conflicts_with,
            attempt_of: card.attempt_of,
            slug: card.slug,
            title: card.title,
            stage: card.stage,
            kind: card.kind,
            difficulty: card.rung,
            parent: card.parent,
            blocked_by: card.blocked_by,
            hold: card.hold,
        }
    }
}

impl LineList {
    /// `filed_under` is the project in the card's slug. No name or title can hold a tab or a line break.
    pub fn add(&mut self, number: u32, filed_under: &str, stage: &str, project: &str, title: &str) {
        let number = &number.to_string();
        self.lines.extend([filed_under, "-", number, "\t", stage, "\t", project, "\t", number, " ", title, "\n"]);
    }

    pub fn rows(&self) -> impl Iterator<Item = [&str; 4]> {
        self.lines.split_terminator('\n').map(|line| {
            let mut cells = line.splitn(4, '\t');
            [(); 4].map(|()| cells.next().unwrap_or_default())
        })
    }
}

impl From<CardList> for LineList {
    fn from(CardList { cards, problems, .. }: CardList) -> Self {
        let mut list = Self { problems, ..Self::default() };
        cards.iter().for_each(|card| {
            list.add(card.number, &card.slug.project, card.stage.as_str(), &card.project, &card.title)
        });
        Self { cards, ..list }
    }
}
