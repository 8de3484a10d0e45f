//! Grid's part in git's hooks, which it keeps beside the user's own.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use clap::ValueEnum;
use grid_agents::TOKEN_VARIABLE;
use grid_api::ShowNext;
use grid_core::{Refusal, trigger::Phase};
use serde::Serialize;
use serde_json::json;

use crate::{
    context::{Context, block_on},
    guided::{guard, workflow},
    knowledge::{root, session::fire},
    output::{BOLD, Done, PLAIN, Text},
    which,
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
    pub fn run(self, cx: &Context) -> Done {
        match self {
            // What Grid itself commits has passed its gates.
            _ if std::env::var_os(TOKEN_VARIABLE).is_some() => Ok(()),
            Hook::PreCommit => guard::before_commit(cx).and_then(|()| fire(Phase::Commit, "")),
            Hook::PostCheckout => {
                if let Some(reply) = which::active(cx).and_then(|card| cx.call(&ShowNext { card }).ok()) {
                    let mut text = Text::default();
                    workflow::word(&reply.next, &mut text);
                    text.print_aside();
                }
                Ok(())
            }
            Hook::PreRebase => fire(Phase::Rewrite, ""),
            Hook::PrePush => fire(Phase::Push, ""),
        }
    }

    fn command(self) -> String {
        format!("grid hooks git {self}")
    }

    /// It leaves standard input to the rest of the hook, and does nothing on a machine without Grid.
    fn line(self) -> String {
        format!("if command -v grid >/dev/null; then {} </dev/null || exit; fi {MARK}", self.command())
    }

    fn standing(self, path: &Path) -> Standing {
        let text = fs::read_to_string(path).unwrap_or_default();
        match text.lines().find(|line| line.ends_with(MARK)) {
            Some(line) if line != self.line() => Standing::Outdated,
            _ if text.contains(&self.command()) && is_executable(path) => Standing::Current,
            _ => Standing::Missing,
        }
    }

    /// A shell script gets one more line. Any other hook could depend on its name or its place, so it is left alone.
    fn install(self, path: &Path) -> Done {
        let own = if path.symlink_metadata().is_ok() {
            fs::read_to_string(path).unwrap_or_default()
        } else {
            "#!/bin/sh\n".into()
        };
        let (first, rest) = own.split_once('\n').unwrap_or((&own, ""));
        let is_shell = first.starts_with("#!")
            && first.split(['/', ' ']).any(|word| ["sh", "bash", "dash", "zsh"].contains(&word));
        let is_switched_off = path.exists() && !is_executable(path);
        if !is_shell || path.is_symlink() || is_switched_off {
            let message =
                format!("{} is a link, is switched off or is no shell script, so it is left alone", path.display());
            return Err(Refusal::decision(message, format!("have it run `{}`, and fail if that does", self.command())));
        }
        let kept = rest.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(MARK));
        grid_system::write_shared(path, format!("{first}\n{}\n{}", self.line(), String::from_iter(kept)))?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).map_err(|error| Refusal::file(path, error))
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
    let due = hooks()?.filter(|(hook, path)| hook.standing(path) != Standing::Current);
    // One that is refused must not keep the others out.
    Vec::from_iter(due.map(|(hook, path)| hook.install(&path))).into_iter().collect::<Done>()?;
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
