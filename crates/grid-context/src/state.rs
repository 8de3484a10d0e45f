//! A checkout's session state: its workflow, triggers, loaded skills and tasks. Git ignores all of it.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use grid_core::{
    Refusal,
    text::{clean, cut, one_line},
    trigger::{Phase, Trigger},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::{SKILL_FILE, Skill};

const FOLDER: &str = ".grid/programs/able/assets/state";
const TRIGGERS: &str = "triggers.json";
const WORKFLOW: &str = "workflow.json";
const SKILLS: &str = "skill_cache.json";
const SEEDS: [(&str, &str); 2] =
    [(TRIGGERS, include_str!("../bundled/triggers.json")), (WORKFLOW, include_str!("../bundled/workflow.json"))];

pub struct State {
    root: PathBuf,
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub step: u32,
    pub title: String,
    pub status: String,
    #[serde(default)]
    pub gate: bool,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Cached {
    pub path: PathBuf,
    pub description: Option<String>,
    #[serde(default)]
    loaded: u8,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub id: i64,
    pub title: String,
    pub status: String,
}

#[derive(Serialize)]
pub struct Recovery {
    pub workflow: Vec<Step>,
    pub triggers: Vec<Trigger>,
    pub loaded: Vec<Cached>,
    pub tasks: Vec<Task>,
}

impl State {
    pub fn of(root: &Path) -> Self {
        Self { root: root.into(), folder: root.join(FOLDER) }
    }

    /// A clone has the programs and none of the state, so it starts as a new install does.
    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>, Refusal> {
        let seed = || {
            SEEDS
                .iter()
                .find(|(own, _)| *own == name && self.root.join(".grid/system").is_dir())
                .map_or("[]", |(_, seed)| seed)
        };
        let path = self.folder.join(name);
        let text = match grid_system::read_text(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => seed().into(),
            read => clean(&read.map_err(|error| Refusal::file(&path, error))?),
        };
        serde_json::from_str(&text).map_err(|error| {
            Refusal::contract(format!("{}: {error}", path.display()), "correct that file, or delete it")
        })
    }

    /// One at a time, since an agent's calls can run side by side.
    pub(crate) fn change<T: Serialize + DeserializeOwned, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Vec<T>) -> R,
    ) -> Result<R, Refusal> {
        let _turn = self.create()?;
        let mut items = self.read(name)?;
        let result = change(&mut items);
        grid_system::write_durably(&self.folder.join(name), format!("{:#}\n", json!(items))).map(|()| result)
    }

    /// Returns the folder, locked.
    pub fn create(&self) -> Result<File, Refusal> {
        let make = || {
            fs::create_dir_all(&self.folder)?;
            let folder = File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder))?;
            let ignore = self.folder.join(".gitignore");
            if ignore.exists() { Ok(folder) } else { fs::write(ignore, "*\n").map(|()| folder) }
        };
        make().map_err(|error| Refusal::file(&self.folder, error))
    }

    pub(crate) fn seed(&self) -> Result<(), Refusal> {
        let _turn = self.create()?;
        let mut missing =
            SEEDS.iter().map(|(name, text)| (self.folder.join(name), text)).filter(|(path, _)| !path.exists());
        missing.try_for_each(|(path, text)| grid_system::write_durably(&path, text))
    }

    /// A linked worktree has its main checkout's.
    pub fn triggers(&self) -> Result<Vec<Trigger>, Refusal> {
        let link = fs::read_to_string(self.root.join(".git")).unwrap_or_default();
        let main = link.strip_prefix("gitdir: ").and_then(|folder| folder.rsplit_once("/.git/worktrees/"));
        let own = self.folder.join(TRIGGERS).exists();
        main.filter(|_| !own)
            .map_or_else(|| self.read(TRIGGERS), |(main, _)| Self::of(&self.root.join(main)).read(TRIGGERS))
    }

    pub fn fired(&self, phases: &[Phase]) -> Result<Vec<Trigger>, Refusal> {
        Ok(self.triggers()?.into_iter().filter(|trigger| phases.iter().any(|phase| trigger.fires_at(*phase))).collect())
    }

    /// Whether this step was the last to be stopped, and so may now go ahead. If not, it is from now on.
    pub fn was_stopped(&self, step: &str) -> Result<bool, Refusal> {
        self.change("stopped.json", |last: &mut Vec<String>| {
            let was_stopped = std::mem::take(last) == [step];
            last.extend((!was_stopped).then(|| step.into()));
            was_stopped
        })
    }

    pub fn mark(&self, skill: &Skill, is_loaded: bool) -> Result<(), Refusal> {
        let path = skill.folder().strip_prefix(&self.root).unwrap_or(skill.folder());
        self.change(SKILLS, |cached: &mut Vec<Cached>| {
            let earlier =
                cached.extract_if(.., |entry| [path.into(), path.join(SKILL_FILE)].contains(&entry.path)).last();
            let rest =
                earlier.map_or_else(|| Map::from_iter([("name".into(), json!(skill.name))]), |earlier| earlier.rest);
            cached.push(Cached {
                path: path.into(),
                description: Some(skill.description.clone()),
                loaded: is_loaded.into(),
                rest,
            });
        })
    }

    pub fn loaded(&self) -> Result<Vec<Cached>, Refusal> {
        Ok(self.read(SKILLS)?.into_iter().filter(|entry: &Cached| entry.loaded != 0).collect())
    }

    /// Marks the steps up to this one as done, and the rest as pending. Starting again also unloads every skill.
    pub fn reach(&self, done: u32) -> Result<(), Refusal> {
        if done == 0 {
            self.change(SKILLS, |cached: &mut Vec<Cached>| cached.iter_mut().for_each(|entry| entry.loaded = 0))?;
        }
        self.change(WORKFLOW, |steps: &mut Vec<Step>| {
            steps.iter_mut().for_each(|step| step.status = if step.step <= done { "done" } else { "pending" }.into())
        })
    }

    /// `triggers` are those in force, which for a card are its project's and not its worktree's.
    pub fn recovery(&self, triggers: Vec<Trigger>) -> Result<Recovery, Refusal> {
        let tasks = self
            .read("tasks.json")?
            .into_iter()
            .filter(|task: &Task| ["pending", "in_progress"].contains(&task.status.as_str()));
        Ok(Recovery { workflow: self.read(WORKFLOW)?, triggers, loaded: self.loaded()?, tasks: tasks.collect() })
    }
}

impl Recovery {
    /// `cards` has a line for each that is being worked on.
    pub fn text(&self, cards: impl IntoIterator<Item = String>) -> String {
        let step = |step: &Step| {
            format!(
                "[{}] {} {}{}",
                if step.status == "done" { "x" } else { " " },
                step.step,
                step.title,
                if step.gate { " (gate)" } else { "" }
            )
        };
        let loaded = |skill: &Cached| {
            format!(
                "{}: {}",
                skill.path.display(),
                cut(&one_line(skill.description.as_deref().unwrap_or_default()), 80)
            )
        };
        let parts: [(_, Vec<_>); 4] = [
            ("Workflow", self.workflow.iter().map(step).collect()),
            (
                "Triggers",
                self.triggers.iter().map(|one| format!("{} ({}): {}", one.id, one.phase, one.instruction)).collect(),
            ),
            ("Loaded skills", self.loaded.iter().map(loaded).collect()),
            (
                "Active tasks",
                cards
                    .into_iter()
                    .chain(self.tasks.iter().map(|task| format!("{} {} ({})", task.id, task.title, task.status)))
                    .collect(),
            ),
        ];
        let part = |(heading, lines): (_, Vec<String>)| {
            if lines.is_empty() {
                format!("{heading}: none\n")
            } else {
                format!("{heading}:\n  {}\n", lines.join("\n  "))
            }
        };
        String::from_iter(parts.map(part)) + "Read each loaded skill again, with grid skills show <path>."
    }
}
