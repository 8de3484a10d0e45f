//! Grid's part in git's hooks, which it keeps beside the user's own.

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use clap::ValueEnum;
use grid_core::{Refusal, trigger::Phase};
use serde::Serialize;
use serde_json::json;

use crate::{
    context::{Context, block_on},
    knowledge::{root, session::fire},
    output::{BOLD, Done, PLAIN},
};

const MARK: &str = "# managed by grid";

#[derive(Clone, Copy, ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Hook {
    PreCommit,
    PostCheckout,
    PreRebase,
    PrePush,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Standing {
    Current,
    Outdated,
    Missing,
}

impl Hook {
    pub fn run(self, _cx: &Context) -> Done {
        match self {
            Hook::PreCommit => fire(Phase::Commit, ""),
            Hook::PostCheckout => Ok(()),
            Hook::PreRebase => fire(Phase::Rewrite, ""),
            Hook::PrePush => fire(Phase::Push, ""),
        }
    }

    /// It leaves standard input to the rest of the hook, and does nothing on a machine without Grid.
    fn line(self) -> String {
        format!("if command -v grid >/dev/null; then grid hooks git {self} </dev/null || exit; fi {MARK}")
    }

    fn standing(self, path: &Path) -> Standing {
        match fs::read_to_string(path).unwrap_or_default().lines().find(|line| line.ends_with(MARK)) {
            None => Standing::Missing,
            Some(line) if line == self.line() && is_executable(path) => Standing::Current,
            Some(_) => Standing::Outdated,
        }
    }

    /// A shell script gets one more line. Any other hook is renamed, and a new script calls it.
    fn install(self, path: &Path) -> Done {
        let own = fs::read_to_string(path).unwrap_or_default();
        let (first, rest) = own.split_once('\n').unwrap_or((&own, ""));
        let is_shell = first.starts_with("#!")
            && first.split(['/', ' ']).any(|word| ["sh", "bash", "dash", "zsh"].contains(&word));
        let text = if is_shell && !path.is_symlink() && (is_executable(path) || own.contains(MARK)) {
            let kept = rest.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(MARK));
            format!("{first}\n{}\n{}", self.line(), String::from_iter(kept))
        } else {
            set_aside(path).map_err(|error| Refusal::file(&path.with_extension("own"), error))?;
            format!("#!/bin/sh\n{}\n[ ! -x \"$0.own\" ] || exec \"$0.own\" \"$@\"\n", self.line())
        };
        grid_store::write_durably(path, text)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).map_err(|error| Refusal::file(path, error))
    }
}

fn set_aside(path: &Path) -> io::Result<()> {
    let aside = path.with_extension("own");
    match (path.symlink_metadata(), aside.symlink_metadata()) {
        (Err(_), _) => fs::create_dir_all(path.with_file_name("")),
        (Ok(_), Ok(_)) => Err(io::ErrorKind::AlreadyExists.into()),
        (Ok(_), Err(_)) => fs::rename(path, aside),
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
}

fn hooks() -> Result<impl Iterator<Item = (Hook, PathBuf)>, Refusal> {
    let folder = block_on(grid_git::knowledge::hooks_folder(&root()))??;
    Ok(Hook::value_variants().iter().map(move |hook| (*hook, folder.join(hook.to_string()))))
}

pub fn install(cx: &Context) -> Done {
    hooks()?
        .filter(|(hook, path)| hook.standing(path) != Standing::Current)
        .try_for_each(|(hook, path)| hook.install(&path))?;
    status(cx)
}

pub fn status(cx: &Context) -> Done {
    let hooks: Vec<_> = hooks()?.map(|(hook, path)| (hook.standing(&path), path)).collect();
    let listed = Vec::from_iter(hooks.iter().map(|(status, path)| json!({ "path": path, "status": status })));
    cx.answer(&json!({ "hooks": listed }), |text| {
        let row =
            |(status, path): &(Standing, PathBuf)| [(BOLD, status.to_string()), (PLAIN, path.display().to_string())];
        text.table(&Vec::from_iter(hooks.iter().map(row)));
        if hooks.iter().any(|(status, _)| *status != Standing::Current) {
            text.labelled("next", "grid hooks install --git");
        }
    })
}
