//! The home folder as a sandbox sees it: toolchains, their settings less any credential, caches, and one agent's state.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use grid_core::Runtime;

use super::{mounts::Mounts, paths};
use crate::Environment;

/// Claude Code shortens the name of a project's folder past this, in a way of its own.
const LONGEST_PROJECT_NAME: usize = 200;

pub struct Home<'a> {
    root: PathBuf,
    env: &'a Environment,
}

/// A name that ends in `/` is a folder, which is made if it can be.
fn made(folder: &Path, name: &str) -> PathBuf {
    let path: PathBuf = folder.join(name).components().collect();
    let _ = name.ends_with('/').then(|| fs::create_dir(&path));
    path
}

/// A line that only names a variable holds no secret. A URL keeps its host, so that no build turns to a public registry.
fn without_credentials(text: &str) -> String {
    let is_secret = |line: &&str| {
        let key = line.split("://").next().unwrap_or_default().to_lowercase();
        !line.contains("${") && paths::CREDENTIAL_WORDS.iter().any(|word| key.contains(word))
    };
    let without_user = |line: &str| {
        let (before, rest) = line.split_once("://").filter(|(before, _)| !before.ends_with("ssh"))?;
        let at = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').filter(|_| !line.contains("${"))?;
        Some(format!("{before}://{}", &rest[at + 1..]))
    };
    text.split_inclusive('\n')
        .filter(|line| !is_secret(line))
        .map(|line| without_user(line).unwrap_or(line.into()))
        .collect()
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

    /// What was installed with a folder of programs.
    fn installation(&self, programs: &Path) -> Option<PathBuf> {
        let inside = programs.strip_prefix(&self.root).ok()?;
        let depth = match inside.iter().next()?.as_encoded_bytes() {
            b".local" if inside.starts_with(".local/share") => 3,
            b".local" | b".config" => 2,
            [b'.', ..] => 1,
            _ => (inside.iter().count() - usize::from(inside.ends_with("bin"))).max(1),
        };
        Some(self.root.iter().chain(inside.iter().take(depth)).collect())
    }

    /// The well-known ones, those that `PATH` leads to, and those that a variable names.
    fn toolchains(&self) -> Vec<PathBuf> {
        let path = self.named_by("PATH", "bin");
        let on_path = env::split_paths(&path).filter_map(|folder| folder.canonicalize().ok());
        let on_path = Vec::from_iter(on_path.filter(|folder| folder.starts_with(&self.root)));
        let programs = on_path.iter().flat_map(fs::read_dir).flatten().flatten();
        let links = programs.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let linked = links.filter_map(|link| Some(link.path().canonicalize().ok()?.parent()?.to_owned()));
        let installed = on_path.iter().cloned().chain(linked).filter_map(|folder| self.installation(&folder));
        let variables =
            self.env.0.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"XDG_") && *name != "TMPDIR");
        let named = variables.flat_map(|(_, value)| env::split_paths(value)).filter(|path| path.is_absolute());
        let known = paths::TOOLCHAINS.iter().map(|name| self.root.join(name));
        let all =
            known.chain(installed).chain(named).flat_map(|path| [path.canonicalize().unwrap_or(path.clone()), path]);
        all.filter(|path| path.starts_with(&self.root) && *path != self.root).collect()
    }

    /// Each settings file, and what is shown in its place: itself, or a copy that the sandbox cannot write.
    fn settings(&self, cargo: &Path) -> Vec<(PathBuf, PathBuf)> {
        let git = self.named_by("GIT_CONFIG_GLOBAL", ".gitconfig");
        let text = grid_system::read_text(&git).unwrap_or_default();
        let included = text.lines().filter_map(|line| line.split_once('=').filter(|(key, _)| key.trim() == "path"));
        let included = Vec::from_iter(
            included.map(|(_, path)| self.root.join(self.expanded(path.trim().trim_matches('"').as_ref()))),
        );
        let files =
            paths::TOOL_SETTINGS.iter().map(|name| self.root.join(name)).chain([git, cargo.join("config.toml")]);
        let shown = |file: PathBuf| {
            let (file, text) = (file.canonicalize().ok()?, grid_system::read_text(&file).ok()?);
            let safe = without_credentials(&text);
            if safe == text {
                return Some((file.clone(), file));
            }
            let copy = self.root.join(paths::SAFE_COPIES).join(grid_system::digest(safe.as_bytes()).0);
            let is_there = copy.exists() || grid_system::write_durably(&copy, safe).is_ok();
            Some((file, if is_there { copy } else { "/dev/null".into() }))
        };
        files.chain(included).filter_map(shown).collect()
    }

    pub fn furnish(&self, agent: Option<Runtime>, cwd: &Path, mounts: &mut Mounts) {
        let (root, cargo) = (&self.root, self.named_by("CARGO_HOME", ".cargo"));
        let (config, settings) = (self.named_by("XDG_CONFIG_HOME", ".config"), self.settings(&cargo));
        let mut secrets: Vec<_> = paths::SECRETS.iter().map(|name| root.join(name)).collect();
        secrets.extend(paths::CARGO_SECRETS.map(|name| cargo.join(name)));
        secrets.extend(["gh", "glab-cli", "git/credentials"].map(|name| config.join(name)));
        secrets.extend(paths::STATES.iter().map(|state| self.named_by(state.variable, state.folder)));
        let caches =
            paths::CACHES.iter().map(|name| made(root, name)).chain(paths::CARGO_CACHES.map(|name| made(&cargo, name)));
        let caches: Vec<_> = caches.chain([self.named_by("XDG_CACHE_HOME", ".cache")]).collect();
        let (cached, secrets): (Vec<_>, Vec<_>) =
            secrets.into_iter().partition(|secret| caches.iter().any(|cache| secret.starts_with(cache)));

        // Settings are named too, so that a link to one is kept.
        let shown = self.toolchains().into_iter().chain(paths::TOOL_SETTINGS.iter().map(|name| root.join(name)));
        let replaced = settings.iter().filter(|(file, shown)| file != shown).map(|(file, _)| file);
        mounts.rebuild(root, &Vec::from_iter(shown), &Vec::from_iter(secrets.iter().chain(replaced).cloned()));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_registries_stay() {
        let kept =
            "registry=https://npm.example/auth/\n//npm.example/:_authToken=${NPM_TOKEN}\nurl = ssh://git@example\n";
        let secret =
            "//npm.example/:_authToken=s3cret\n\textraHeader = Authorization: s3cret\n<password>s3cret</password>\n";
        let text = format!("{kept}{secret}index-url = https://me:s3@cret@pypi.example/a@b");
        assert_eq!(without_credentials(&text), format!("{kept}index-url = https://pypi.example/a@b"));
    }
}
