//! Requests that only read. The CLI answers them with this same code when the daemon is down.

use grid_api::*;
use grid_core::{
    Card, Project, Refusal, Settings, Stage,
    memory::SHARED,
    search::Query,
    text::{CardFile, Note},
};
use grid_store::{Filter, Line, Logged, Problem, Projects, Reader, Wanted};

const DEFAULT_LIMIT: u32 = 50;

pub struct Board<'a> {
    pub reader: &'a Reader,
    pub projects: &'a Projects,
}

pub trait Read: Route {
    /// What must be loaded from the files to answer with no daemon, or none if only the database can.
    fn wanted(&self) -> Option<Wanted<'_>>;
    fn answer(&self, board: &Board) -> Result<Self::Reply, Refusal>;
}

impl Board<'_> {
    pub fn view(&self, card: Card) -> Result<CardView, Refusal> {
        let (path, blockers) = (self.reader.layout.card(&card.slug), self.reader.blockers(&card)?);
        let project = self.projects.get().folded_name(&card.slug.project).to_owned();
        Ok(CardView::new(card, project, path, blockers))
    }

    pub fn summary(&self, card: Card) -> Result<CardReply, Refusal> {
        Ok(CardReply { next: card.next_step(), landed: card.landed.clone(), card: self.view(card)? })
    }

    pub fn project(&self, project: &Project) -> Result<ProjectView, Refusal> {
        let Settings { runtime, delivery, .. } = self.projects.settings(Some(project));
        let (name, mut repos) = (project.name.clone(), project.repos.clone());
        for repo in &mut repos {
            if let Some(base) = grid_git::config(&repo.path).ok().and_then(|config| config.base) {
                repo.base = base;
            }
        }
        let cards =
            self.projects.get().names_of(&name).iter().map(|name| self.reader.count(name)).sum::<Result<_, _>>()?;
        Ok(ProjectView { cards, name, repos, runtime, delivery: delivery.0 })
    }

    pub(crate) fn filter(&self, stage: Option<Stage>, project: Option<&str>) -> Result<Filter, Refusal> {
        let workspace = self.projects.get();
        let project = project.map(|name| workspace.project(name)).transpose()?;
        Ok(Filter {
            stage,
            projects: project.map(|project| workspace.names_of(&project.name)).unwrap_or_default(),
            ..Filter::default()
        })
    }

    /// The folder of memory that a request means.
    pub fn memory_of(&self, project: Option<&str>) -> Result<String, Refusal> {
        match project.filter(|name| !name.eq_ignore_ascii_case(SHARED)) {
            Some(name) => Ok(self.projects.get().project(name)?.name.clone()),
            None => Ok(SHARED.into()),
        }
    }

    fn list(&self, cards: Vec<Card>, more: bool) -> Result<CardList, Refusal> {
        let cards = cards.into_iter().map(|card| self.view(card)).collect::<Result<_, _>>()?;
        Ok(CardList { cards, more, problems: self.problems()? })
    }

    fn problems(&self) -> Result<Vec<FileProblem>, Refusal> {
        Ok(self.reader.problems()?.into_iter().map(file_problem).collect())
    }

    fn listed(&self, ListCards { stage, project, open, needs_me }: &ListCards) -> Result<Filter, Refusal> {
        Ok(Filter { open: *open, needs_owner: *needs_me, ..self.filter(*stage, project.as_deref())? })
    }
}

fn file_problem(Problem { path, message }: Problem) -> FileProblem {
    FileProblem { path, message }
}

pub fn history_entry(Logged { seq, card, at, actor, event }: Logged) -> HistoryEntry {
    HistoryEntry { seq, card, at, actor, summary: event.to_string(), detail: event }
}

impl Read for ListCards {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::List)
    }

    fn answer(&self, board: &Board) -> Result<CardList, Refusal> {
        board.list(board.reader.cards(&board.listed(self)?)?, false)
    }
}

impl Read for ListLines {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::List)
    }

    fn answer(&self, board: &Board) -> Result<LineList, Refusal> {
        let (workspace, mut list, mut active) = (board.projects.get(), LineList::default(), Vec::new());
        board.reader.lines(&board.listed(&self.0)?, |Line { number, project, stage, title, is_quiet }| {
            list.add(number, project, stage, workspace.folded_name(project), title);
            active.extend((!is_quiet).then_some(number));
        })?;
        let active = active.into_iter().filter_map(|number| board.reader.numbered(number).transpose());
        let CardList { cards, problems, .. } = board.list(active.collect::<Result<_, _>>()?, false)?;
        Ok(LineList { cards, problems, ..list })
    }
}

impl Read for SearchCards {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::Search)
    }

    fn answer(&self, board: &Board) -> Result<CardList, Refusal> {
        let (query, limit) = (Query::new(&self.text)?, self.limit.unwrap_or(DEFAULT_LIMIT));
        let filter = board.filter(self.stage, self.project.as_deref())?;
        let mut cards = board.reader.search(&query, &filter, limit.saturating_add(1))?;
        let more = cards.len() > limit as usize;
        cards.truncate(limit as usize);
        board.list(cards, more)
    }
}

impl Read for ShowBoard {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<Columns, Refusal> {
        let query = self.text.as_deref().map(Query::new).transpose()?;
        let (kind, rung, needs_owner) = (self.kind, self.difficulty, self.needs_me);
        let filter = |stage| {
            Ok::<_, Refusal>(Filter { kind, rung, needs_owner, ..board.filter(stage, self.project.as_deref())? })
        };
        let matches = query.map(|query| board.reader.all_matches(&query, &filter(self.stage)?)).transpose()?;
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let column = |stage: &Stage| {
            let (cards, total) = match &matches {
                None => board.reader.latest(&filter(Some(*stage))?, limit)?,
                Some(matches) => {
                    let own = matches.iter().filter(|(at, _)| at == stage);
                    let cards = own
                        .clone()
                        .take(limit as usize)
                        .filter_map(|(_, card)| board.reader.numbered(*card).transpose());
                    (cards.collect::<Result<_, _>>()?, own.count() as u32)
                }
            };
            Ok(Column {
                stage: *stage,
                total,
                cards: cards.into_iter().map(|card| board.view(card)).collect::<Result<_, _>>()?,
            })
        };
        let stages = Stage::ALL.iter().filter(|stage| self.stage.is_none_or(|only| only == **stage));
        Ok(Columns {
            columns: stages.map(column).collect::<Result<_, Refusal>>()?,
            waiting: board.reader.waiting()?,
            projects: board.projects.get().projects.iter().map(|project| project.name.clone()).collect(),
            problems: board.problems()?,
        })
    }
}

impl Read for ShowSections {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<Rows, Refusal> {
        Ok(board.reader.state(&board.reader.card(&self.card)?.slug, board.projects)?.rows())
    }
}

impl Read for ShowCard {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::Card(&self.card))
    }

    fn answer(&self, board: &Board) -> Result<CardPage, Refusal> {
        let card = board.reader.card(&self.card)?;
        let settings = board.projects.settings(board.projects.get().project(&card.slug.project).ok());
        let file = CardFile::split(&board.reader.text(&card.slug)?)?;
        Ok(CardPage {
            adapter: file.note(Note::Adapter),
            route: grid_core::Route::new(card.kind, settings.deliver_after).stages(),
            sessions: card.sessions_opened,
            body: file.body,
            base: card.checkouts.first().map(|checkout| checkout.base.clone()),
            worktrees: card.places().iter().filter(|own| own.ready).map(|own| own.path.clone()).collect(),
            subcards: board.reader.subcards(card.slug.number)?,
            nodes: match card.progress {
                Some(_) if card.stage <= Stage::Prepare => board.reader.execution(&card.slug)?.plan.nodes.clone(),
                _ => Vec::new(),
            },
            handed_in: card.put_forward(),
            approved: card.approval.is_some(),
            problem: board.reader.problem(&card.slug)?.map(file_problem),
            summary: board.summary(card)?,
        })
    }
}

impl Read for ShowHistory {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<History, Refusal> {
        let card = board.reader.card(&self.card)?;
        let notable = board.reader.history(&card.slug)?.into_iter().filter(|logged| logged.event.is_notable());
        let ledger = board.reader.state(&card.slug, board.projects)?.ledger;
        Ok(History { events: notable.map(history_entry).collect(), ledger, card: board.view(card)? })
    }
}

impl Read for ListVersions {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<VersionList, Refusal> {
        let card = board.reader.card(&self.card)?.slug;
        let versions =
            board.reader.versions(&card)?.into_iter().filter(|(id, ..)| self.id.is_none_or(|own| own == *id));
        Ok(VersionList {
            versions: versions.map(|(id, at, bytes)| Version { id, at, bytes }).collect(),
            text: self.id.map(|id| board.reader.version(&card, id)).transpose()?,
        })
    }
}

impl Read for ListProjects {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::List)
    }

    fn answer(&self, board: &Board) -> Result<ProjectList, Refusal> {
        let workspace = board.projects.get();
        Ok(ProjectList {
            projects: workspace.projects.iter().map(|project| board.project(project)).collect::<Result<_, _>>()?,
            folds: workspace.folds.iter().map(Into::into).collect(),
            folders: workspace
                .shared_folders()
                .into_iter()
                .map(|(path, projects)| SharedFolder { path, projects })
                .collect(),
        })
    }
}

impl Read for GetSettings {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::Nothing)
    }

    fn answer(&self, board: &Board) -> Result<SettingList, Refusal> {
        let workspace = board.projects.get();
        let project = self.project.as_deref().map(|name| workspace.project(name)).transpose()?;
        let settings = board.projects.settings(project);
        let setting = |key: &str| Ok::<_, Refusal>(Setting { key: key.into(), value: settings.get(key)? });
        let named = self.key.as_deref().map(setting).transpose()?;
        Ok(SettingList {
            project: project.map(|project| project.name.clone()),
            settings: match &named {
                Some(named) => vec![named.clone()],
                None => Settings::keys().map(|key| setting(&key)).collect::<Result<_, _>>()?,
            },
            named,
            chosen: project.map_or(&workspace.settings, |project| &project.settings).keys().cloned().collect(),
        })
    }
}

impl Read for ListQueue {
    fn wanted(&self) -> Option<Wanted<'_>> {
        None
    }

    fn answer(&self, board: &Board) -> Result<QueueList, Refusal> {
        let cards =
            board.reader.cards(&Filter { needs_owner: true, ..board.filter(None, self.project.as_deref())? })?;
        let mut items: Vec<_> = cards.iter().flat_map(Card::items).collect();
        items.sort_by_key(|item| item.kind);
        Ok(QueueList { items, agents: if self.project.is_none() { board.reader.asks()? } else { Vec::new() } })
    }
}

impl Read for ListRules {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::Nothing)
    }

    fn answer(&self, board: &Board) -> Result<RuleList, Refusal> {
        let workspace = board.projects.get();
        workspace
            .project(&self.project)
            .map(|project| RuleList { project: project.name.clone(), rules: project.rules() })
    }
}

impl Read for ListMemory {
    fn wanted(&self) -> Option<Wanted<'_>> {
        Some(Wanted::Nothing)
    }

    fn answer(&self, board: &Board) -> Result<MemoryList, Refusal> {
        let project = board.memory_of(self.project.as_deref())?;
        let mut entries = board.reader.layout.memory(&project)?;
        entries.retain(|entry| self.tab.is_none_or(|tab| tab == entry.tab));
        Ok(MemoryList { project, entries })
    }
}
