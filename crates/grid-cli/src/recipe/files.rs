//! Where recipes and their runs are kept.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use grid_core::{
    Refusal,
    recipe::{RUN_FILE, Recipe, Run, Step, is_id},
    text::clean,
};

const RECIPES: &str = "docs/recipes";
const BUNDLED: [(&str, &str); 2] =
    [("explainer", include_str!("explainer.yaml")), ("research-brief", include_str!("research-brief.yaml"))];

pub fn now() -> String {
    crate::output::timestamp(grid_system::now())
}

/// A link could lead a prompt to any file of the user's.
fn read_inside(folder: &Path, name: &str) -> Result<String, String> {
    let real = |path: &Path| path.canonicalize().map_err(|error| error.to_string());
    let (folder, path) = (real(&folder.join("."))?, real(&folder.join(name))?);
    if !path.starts_with(folder) {
        return Err("it is a link that leads out of its folder".into());
    }
    grid_system::read_text(&path).map(|text| clean(&text)).map_err(|error| error.to_string())
}

pub fn read_recipe(file: &Path) -> Result<Recipe, Vec<String>> {
    let text = grid_system::read_text(file).map_err(|error| vec![error.to_string()])?;
    Recipe::read(&text, |name| read_inside(&file.with_file_name(""), name))
}

pub struct Shelf(pub PathBuf);

impl Shelf {
    fn file(&self, id: &str) -> PathBuf {
        self.0.join(RECIPES).join(id).join("recipe.yaml")
    }

    fn runs_folder(&self) -> PathBuf {
        self.0.join(RECIPES).join("runs")
    }

    fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
    }

    pub fn ids(&self) -> std::collections::BTreeSet<String> {
        Self::names_in(&self.0.join(RECIPES))
            .filter(|id| self.file(id).exists())
            .chain(BUNDLED.map(|(id, _)| id.into()))
            .collect()
    }

    /// The project's own, or else a bundled one.
    pub fn recipe(&self, id: &str) -> Result<Recipe, Refusal> {
        let file = self.file(id);
        let read = match BUNDLED.iter().find(|(own, _)| *own == id) {
            _ if is_id(id) && file.exists() => read_recipe(&file),
            Some((_, text)) => Recipe::read(text, |name| Err(name.into())),
            None => return Err(Refusal::not_found(format!("there is no recipe {id}"), "grid recipe list")),
        };
        let read = read.and_then(|recipe| {
            if recipe.id == id { Ok(recipe) } else { Err(vec![format!("id: it must be its folder's name, {id}")]) }
        });
        read.map_err(|problems| {
            Refusal::contract(format!("{}:\n{}", file.display(), problems.join("\n")), "correct each")
        })
    }

    pub fn run(&self, id: &str) -> Result<Run, Refusal> {
        let path = self.runs_folder().join(id).join(RUN_FILE);
        if !is_id(id) || !path.exists() {
            return Err(Refusal::not_found(
                format!("there is no run {id}"),
                format!("see {}", self.runs_folder().display()),
            ));
        }
        let text = grid_system::read_text(&path).map_err(|error| Refusal::file(&path, error))?;
        let run: Run = serde_json::from_str(&clean(&text))
            .map_err(|error| Refusal::contract(format!("{}: {error}", path.display()), "correct that file"))?;
        Ok(run.named(id))
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut runs: Vec<_> = Self::names_in(&self.runs_folder()).filter_map(|id| self.run(&id).ok()).collect();
        runs.sort_by(|one, other| (&one.updated, &one.run_id).cmp(&(&other.updated, &other.run_id)));
        runs
    }

    /// Making the folder is what takes a number, so two runs cannot share one.
    pub fn start(&self, run: Run) -> Result<String, Refusal> {
        let folder = self.runs_folder();
        fs::create_dir_all(&folder).map_err(|error| Refusal::file(&folder, error))?;
        let taken = Self::names_in(&folder)
            .filter_map(|name| name.strip_prefix(&format!("{}-", run.recipe))?.parse::<u32>().ok());
        let mut number = u64::from(taken.max().unwrap_or(0));
        loop {
            number += 1;
            let id = format!("{}-{number:04}", run.recipe);
            match fs::create_dir(folder.join(&id)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(Refusal::file(&folder, error)),
                Ok(()) => return save(&folder.join(&id), &run.named(&id)).map(|()| id),
            }
        }
    }

    pub fn folder_of(&self, id: &str) -> PathBuf {
        self.runs_folder().join(id)
    }

    pub fn open(&self, id: &str) -> Result<Open, Refusal> {
        let (recipe, folder) = (self.recipe(&self.run(id)?.recipe)?, self.folder_of(id));
        let turn = File::open(&folder).map_err(|error| Refusal::file(&folder, error))?;
        turn.try_lock()
            .map_err(|_| Refusal::contract(format!("{id} is being run by another command"), "wait for that to end"))?;
        Ok(Open { run: self.run(id)?, recipe, folder, _turn: turn })
    }
}

fn save(folder: &Path, run: &Run) -> Result<(), Refusal> {
    grid_system::write_shared(&folder.join(RUN_FILE), format!("{:#}\n", serde_json::json!(run)))
}

/// A run that no other command can change meanwhile.
pub struct Open {
    pub run: Run,
    pub recipe: Recipe,
    pub folder: PathBuf,
    _turn: File,
}

impl Open {
    pub fn save(&mut self) -> Result<(), Refusal> {
        self.run.updated = now();
        save(&self.folder, &self.run)
    }

    /// None while it is missing or blank.
    pub fn output(&self, step: &Step) -> Result<Option<String>, Refusal> {
        let path = self.folder.join(&step.output);
        let text = path
            .exists()
            .then(|| read_inside(&self.folder, &step.output))
            .transpose()
            .map_err(|cause| Refusal::file(&path, cause))?;
        Ok(text.filter(|text| !text.trim().is_empty()))
    }

    /// Some of these have passed a gate, so a later step must not change them.
    pub fn earlier_outputs(&self, step: &Step) -> Result<Vec<(Step, Option<String>)>, Refusal> {
        let earlier = self.recipe.steps.iter().take_while(|earlier| earlier.id != step.id);
        earlier.map(|earlier| Ok((earlier.clone(), self.output(earlier)?))).collect()
    }

    /// Returns the name of one that had changed.
    pub fn put_back(&self, mut outputs: Vec<(Step, Option<String>)>) -> Result<Option<String>, Refusal> {
        outputs.retain(|(step, text)| self.output(step).ok().as_ref() != Some(text));
        for (step, text) in &outputs {
            self.set_aside(step)?;
            text.iter().try_for_each(|text| grid_system::write_shared(&self.folder.join(&step.output), text))?;
        }
        Ok(outputs.pop().map(|(step, _)| step.output))
    }

    /// Keeps an output that does not count, under another name.
    pub fn set_aside(&self, step: &Step) -> Result<(), Refusal> {
        let path = self.folder.join(&step.output);
        let aside = (1..)
            .map(|number: u32| path.with_added_extension(format!("set-aside-{number}")))
            .find(|aside| !aside.exists());
        aside
            .filter(|_| path.exists())
            .map_or(Ok(()), |aside| fs::rename(&path, aside))
            .map_err(|error| Refusal::file(&path, error))
    }

    pub fn prompt(&self, step: &Step) -> Result<String, Refusal> {
        let mut outputs = BTreeMap::new();
        for earlier in self.recipe.steps.iter().filter(|earlier| step.inputs.contains(&earlier.id)) {
            let gone = || {
                Refusal::contract(
                    format!("the output of step {} is gone", earlier.id),
                    format!("put {} back", self.folder.join(&earlier.output).display()),
                )
            };
            outputs.insert(earlier.id.as_str(), self.output(earlier)?.ok_or_else(gone)?);
        }
        Ok(step.rendered(&self.run.params, &outputs))
    }
}
