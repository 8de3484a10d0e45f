//! The home folder as a sandbox sees it: toolchains, their settings less any credential, caches, and one agent's state.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use grid_core::Runtime;

use super::{
    credentials,
    mounts::{Mounts, links_to},
    paths,
};
use crate::Environment;

/// Claude Code shortens the name of a project's folder past this, in a way of its own.
const LONGEST_PROJECT_NAME: usize = 200;

pub struct Home<'a> {
    pub root: PathBuf,
    env: &'a Environment,
}

/// A name that ends in `/` is a folder, which is made if it can be.
fn made(folder: &Path, name: &str) -> PathBuf {
    let path: PathBuf = folder.join(name).components().collect();
    let _ = name.ends_with('/').then(|| fs::create_dir(&path));
    path
}

fn links_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|entry| entry.path())
}

impl<'a> Home<'a> {
    pub fn of(env: &'a Environment) -> Option<Self> {
        let root = Path::new(env.0.get(OsStr::new("HOME"))?).canonicalize().ok()?;
        root.parent().is_some().then_some(Self { root, env })
    }

    pub fn expanded(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or(path.into(), |rest| self.root.join(rest))
    }

    fn named_by(&self, variable: &str, usual: &str) -> PathBuf {
        let value = self.env.0.get(OsStr::new(variable)).filter(|value| !value.is_empty());
        value.map_or(self.root.join(usual), PathBuf::from)
    }

    /// A program, or a folder of them, with what was installed beside it. The rest of the folder above may be anything.
    fn installation(&self, path: PathBuf) -> Vec<PathBuf> {
        let Ok(real) = path.canonicalize() else { return Vec::new() };
        let programs = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let is_ours = |prefix: &&Path| {
            *prefix == self.root || self.root.join(".local").canonicalize().is_ok_and(|local| local == *prefix)
        };
        let prefix = programs.parent().filter(|_| programs.as_os_str().as_encoded_bytes().ends_with(b"bin"));
        let beside = prefix
            .filter(|prefix| !is_ours(prefix))
            .into_iter()
            .flat_map(|prefix| paths::INSTALLED.map(|name| prefix.join(name)));
        let packages = real.ancestors().filter(|above| above.ends_with("node_modules")).last().map(PathBuf::from);
        beside.chain(packages).chain([path]).collect()
    }

    /// The well-known ones, those that `PATH` leads to, and those that a variable names.
    fn toolchains(&self) -> Vec<PathBuf> {
        let path = self.named_by("PATH", "bin");
        let is_inside = |path: &PathBuf| {
            path.starts_with(&self.root) || path.canonicalize().is_ok_and(|real| real.starts_with(&self.root))
        };
        let folders = env::split_paths(&path).filter(is_inside);
        let programs = folders.flat_map(|folder| links_in(&folder).chain([folder]));
        let variables =
            self.env.0.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"XDG_") && *name != "TMPDIR");
        let named = variables.flat_map(|(_, value)| env::split_paths(value)).filter(|path| path.is_absolute());
        let known = paths::TOOLCHAINS.iter().map(|name| self.root.join(name));
        let stowed = known
            .clone()
            .filter(|folder| folder.starts_with(self.root.join(".config")))
            .flat_map(|folder| links_in(&folder));
        known.chain(stowed).chain(named).chain(programs.flat_map(|path| self.installation(path))).collect()
    }

    /// A file with this text, which no sandbox can write.
    fn safe_copy(&self, text: &str) -> PathBuf {
        let copy = self.root.join(paths::SAFE_COPIES).join(grid_system::digest(text.as_bytes()).0);
        if copy.exists() || grid_system::write_durably(&copy, text).is_ok() { copy } else { "/dev/null".into() }
    }

    /// Each tool's settings, with the file that is shown in their place.
    fn settings(&self, cargo: &Path, git: &[(String, String)]) -> Vec<(PathBuf, PathBuf)> {
        let files = paths::TOOL_SETTINGS.iter().map(|name| self.root.join(name));
        let shown = |file: PathBuf| {
            let text = grid_system::read_text(&file).ok()?;
            let safe = credentials::blanked(&text);
            Some((file.clone(), if safe == text { file } else { self.safe_copy(&safe) }))
        };
        let git = (!git.is_empty())
            .then(|| (self.named_by("GIT_CONFIG_GLOBAL", ".gitconfig"), self.safe_copy(&credentials::git_file(git))));
        files.chain(["config.toml", "config"].map(|name| cargo.join(name))).filter_map(shown).chain(git).collect()
    }

    /// `asked` are mounted by the caller, and need only the links that lead to them.
    pub fn furnish(&self, agent: Option<Runtime>, cwd: &Path, asked: &[PathBuf], mounts: &mut Mounts) {
        let (root, cargo) = (&self.root, self.named_by("CARGO_HOME", ".cargo"));
        let (config, git) = (self.named_by("XDG_CONFIG_HOME", ".config"), credentials::git_settings(self.env, cwd));
        let settings = self.settings(&cargo, &git);
        let mut secrets: Vec<_> = paths::SECRETS.iter().map(|name| root.join(name)).collect();
        secrets.extend(paths::CARGO_SECRETS.map(|name| cargo.join(name)));
        secrets.extend(["gh", "glab-cli", "git/credentials", "git/config"].map(|name| config.join(name)));
        secrets.extend(paths::STATES.iter().map(|state| self.named_by(state.variable, state.folder)));
        let caches =
            paths::CACHES.iter().map(|name| made(root, name)).chain(paths::CARGO_CACHES.map(|name| made(&cargo, name)));
        let caches: Vec<_> = caches.chain([self.named_by("XDG_CACHE_HOME", ".cache")]).collect();
        let (cached, secrets): (Vec<_>, Vec<_>) =
            secrets.into_iter().partition(|secret| caches.iter().any(|cache| secret.starts_with(cache)));

        let of_git = git.iter().filter(|(key, _)| ["core.excludesfile", "core.attributesfile"].contains(&key.as_str()));
        let tools =
            Vec::from_iter(self.toolchains().into_iter().chain(of_git.map(|(_, path)| self.expanded(path.as_ref()))));
        let reached =
            tools.iter().chain(asked).chain(&caches).chain(&secrets).chain(settings.iter().map(|(file, _)| file));
        let shown =
            reached.flat_map(|path| links_to(path)).chain(tools.iter().filter_map(|path| path.canonicalize().ok()));
        let shown = Vec::from_iter(shown.filter(|path| path.starts_with(root) && path != root));
        let settings =
            Vec::from_iter(settings.into_iter().map(|(file, shown)| (file.canonicalize().unwrap_or(file), shown)));
        mounts.rebuild(
            root,
            &shown,
            &Vec::from_iter(secrets.iter().chain(settings.iter().map(|(file, _)| file)).cloned()),
        );
        settings.iter().for_each(|(file, shown)| mounts.add("--ro-bind", Some(shown), file));
        caches.iter().for_each(|cache| mounts.share("--bind", cache));
        let is_elsewhere =
            |secret: &&PathBuf| secret.canonicalize().is_ok_and(|real| real != **secret || !real.starts_with(root));
        secrets.iter().filter(is_elsewhere).chain(&cached).for_each(|secret| mounts.hide(secret));
        agent.into_iter().for_each(|agent| self.lend_state(agent, cwd, mounts));
    }

    fn lend_state(&self, agent: Runtime, cwd: &Path, mounts: &mut Mounts) {
        // A command of the user's own could start any of them.
        let is_used = |runtime| agent.account() == runtime || matches!(agent, Runtime::Command | Runtime::Acp);
        for state in paths::STATES.iter().filter(|state| is_used(state.runtime)) {
            let folder = self.named_by(state.variable, state.folder);
            let _ = (agent.account() == state.runtime).then(|| fs::create_dir_all(&folder));
            let Ok(folder) = folder.canonicalize() else { continue };
            mounts.add("--tmpfs", None, &folder);
            let history = (state.runtime == Runtime::Claude).then(|| claude_project(&folder, cwd));
            let kept = state.kept.iter().map(|name| made(&folder, name)).chain(history).map(|path| ("--bind", path));
            let settings = paths::AGENT_SETTINGS.iter().map(|name| ("--ro-bind", folder.join(name)));
            settings
                .chain(kept)
                .filter(|(_, path)| path.exists())
                .for_each(|(how, path)| mounts.add(how, Some(&path), &path));
        }
        if is_used(Runtime::Claude) {
            mounts.share("--ro-bind", &self.root.join(".claude.json"));
        }
    }
}

/// The conversations held in this folder alone. Those of the user's other projects, and their memory, stay out of reach.
fn claude_project(state: &Path, cwd: &Path) -> PathBuf {
    let dashed = |c: char| if c.is_ascii_alphanumeric() { c.into() } else { "-".repeat(c.len_utf16()) };
    let name: String = cwd.canonicalize().unwrap_or(cwd.into()).to_string_lossy().chars().map(dashed).collect();
    let projects = made(state, "projects/");
    if name.len() > LONGEST_PROJECT_NAME { projects } else { made(&projects, &format!("{name}/")) }
}
