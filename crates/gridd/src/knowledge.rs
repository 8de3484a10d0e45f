//! A project's skills and triggers, as they bear on its cards. Triggers are read from the project's own checkout.

use std::{fmt::Write, path::Path, sync::Arc};

use grid_api::{ListSkills, SkillLink, SkillList, SkillView};
use grid_context::{Adapters, Catalog};
use grid_core::{
    Actor, Card, Command, Refusal, Role, SessionId, Slug, Stage, State,
    gate::{GateRun, Transition},
    permission::{Call, Granted, Ruling},
    question::Topic,
    text::{Note, cut},
    trigger::{self, Phase, Trigger, instructions},
};
use grid_store::Target;

use crate::{daemon::Daemon, handlers::Handle, stale_skills};

const DESCRIPTION_BYTES: usize = 200;

/// What a prompt says of them. It names the skills, and an agent loads their bodies as it needs them.
pub fn index(state: &State, role: Role, worktree: &Path, repo: &Path) -> String {
    let (catalog, text) = (Catalog::scan(worktree), format!("{}\n{}", state.card.title, state.file.body));
    let mut index = String::new();
    for (skill, _) in catalog.suited(&text) {
        let name =
            if catalog.named(&skill.name).is_ok() { skill.name.as_ref() } else { catalog.relative(skill.folder()) };
        let _ = writeln!(index, "{}: {}", name.display(), cut(&skill.description, DESCRIPTION_BYTES));
    }
    if !catalog.skills.is_empty() {
        index += "`grid skills load <name>` reads a skill, `grid skills search <words>` finds others, and `grid context show` lists likely files.\n";
    }
    index += &grid_system::read_text(&repo.join(format!("prompts/grid.{role}.md"))).unwrap_or_default();
    let adapters = Adapters::of(repo).ok().filter(|_| role == Role::Reviewer);
    if let Some(adapter) =
        adapters.as_ref().and_then(|all| all.chosen(state.file.note(Note::Adapter).as_deref(), &text))
    {
        let _ = writeln!(index, "\nLook hardest at: {}", adapter.review_focus.join(" "));
    }
    index
}

impl Daemon {
    /// The full id of one of a project's adapters. An empty one stays so.
    pub fn adapter(&self, project: &str, id: &str) -> Result<String, Refusal> {
        if id.is_empty() {
            return Ok(String::new());
        }
        let repo = self.store.projects.get().project(project)?.repos.first().map(|repo| repo.path.clone());
        Ok(Adapters::of(&repo.unwrap_or_else(|| self.home.root.clone()))?.named(id)?.id.clone())
    }

    fn triggers(&self, project: &str, phases: Option<&[Phase]>) -> Result<Vec<Trigger>, Refusal> {
        let (workspace, mut all) = (self.store.projects.get(), Vec::new());
        for state in workspace
            .project(project)
            .iter()
            .flat_map(|project| &project.repos)
            .map(|repo| grid_context::State::of(&repo.path))
        {
            all.extend(phases.map_or_else(|| state.triggers(), |phases| state.fired(phases))?);
        }
        Ok(all)
    }

    /// What a trigger makes of a session's call, if one fires.
    pub fn fire(&self, card: &Card, session: &SessionId, call: &Call) -> Result<Option<Ruling>, Refusal> {
        let phases = call.phases();
        let fired = if phases.is_empty() { Vec::new() } else { self.triggers(&card.slug.project, Some(&phases))? };
        let (why, granted) = (instructions(&fired), card.grants.iter().find(|grant| grant.call == *call));
        Ok(match granted.map(|grant| grant.ruling) {
            _ if fired.is_empty() => None,
            // It is used up here, though the call may need no grant otherwise.
            Some(Granted::Once) => Some(Ruling::AllowOnce),
            Some(_) => None,
            None if fired.iter().any(|trigger| trigger.ask) => {
                Some(Ruling::Ask(Topic::Permission { call: call.clone(), why: why.trim_end_matches('.').into() }))
            }
            None => self
                .sessions
                .is_first_try(session, call)
                .then(|| Ruling::Deny(format!("{why} Then run this same command again."))),
        })
    }

    /// The gates that read the project's knowledge. Each has a run only where it has something to rule on.
    pub async fn knowledge_gates(&self, transition: &Transition) -> Result<Vec<GateRun>, Refusal> {
        let mut runs = Vec::new();
        for &(from, to) in &transition.arrows {
            let (gate, verdict) = match to {
                Stage::Review => {
                    let settings =
                        self.store.projects.settings(self.store.projects.get().project(&transition.project).ok());
                    (stale_skills::GATE, stale_skills::verdict(&transition.work, settings.stale_skills).await?)
                }
                Stage::Close => (
                    trigger::GATE,
                    trigger::before_close(
                        &self.triggers(&transition.project, Some(&[Phase::Close]))?,
                        &transition.actor,
                    ),
                ),
                _ => continue,
            };
            runs.extend(verdict.map(|verdict| GateRun { gate: gate.into(), digest: String::new(), from, to, verdict }));
        }
        Ok(runs)
    }

    /// Tells an agent whose history has been compacted where it stands.
    pub async fn recover(&self, slug: &Slug) -> Result<(), Refusal> {
        let State { card, execution, .. } = self.state(slug)?;
        let Some(worktree) = card.worktree() else { return Ok(()) };
        let own =
            format!("{slug} {} ({}). Read $GRID_CARD_PATH again. {}", card.title, card.stage, execution.summary(""));
        let recovery = self
            .triggers(&slug.project, None)
            .and_then(|triggers| grid_context::State::of(worktree).recovery(triggers));
        let text = format!(
            "Your history was compacted.\n{}",
            recovery.map_or(own.clone(), |recovery| recovery.text(Some(own)))
        );
        self.submit(Target::Card(slug.clone()), &Actor::Grid, Command::Tell { text }, None).await.map(drop)
    }
}

impl Handle for ListSkills {
    async fn handle(self, daemon: &Arc<Daemon>, _: &Actor) -> Result<SkillList, Refusal> {
        let mut skills = Vec::new();
        for repo in daemon.store.projects.get().project(&self.project)?.repos.clone() {
            let (catalog, first) = (tokio::task::block_in_place(|| Catalog::scan(&repo.path)), skills.len());
            for skill in &catalog.skills {
                let place = |link| {
                    catalog
                        .target(skill, link)
                        .and_then(|to| catalog.skills.iter().position(|one| std::ptr::eq(one, to)))
                };
                let links = skill.links.iter().map(|link| SkillLink {
                    skill: link.skill.clone(),
                    on: link.on.clone(),
                    to: place(link).map(|at| first + at),
                });
                let (name, description) = (skill.name.clone(), skill.description.clone());
                skills.push(SkillView {
                    name,
                    description,
                    path: catalog.relative(skill.folder()).into(),
                    links: links.collect(),
                });
            }
        }
        Ok(SkillList { skills })
    }
}
