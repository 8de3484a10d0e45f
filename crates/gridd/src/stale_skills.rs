//! The gate on skills that a card's work has made untrue, or unreadable.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use grid_context::{Mentions, SKILL_FILE, Skill, module_of, skill_folders};
use grid_core::{
    Refusal,
    gate::{Change, Objection, Verdict},
    settings::Strictness,
    text::name_some,
};
use grid_git::{Blob, knowledge::Changed, look_up};

pub const GATE: &str = "skills";

/// None if the work touches no module that has a skill.
pub async fn verdict(work: &[Change], strictness: Strictness) -> Result<Option<Verdict>, Refusal> {
    let mut read = Vec::new();
    for change in work.iter().filter(|_| strictness != Strictness::Off) {
        read.extend(read_skills(change).await?);
    }
    let reason = read.concat().join("; ");
    let objection = Objection { reason, fix: "change the skill in the same card".into() };
    Ok(match strictness {
        _ if read.is_empty() => None,
        _ if objection.reason.is_empty() => Some(Verdict::Allow),
        Strictness::Block => Some(Verdict::Block(objection)),
        _ => Some(Verdict::Warn(objection)),
    })
}

/// For each skill about a module that the work changes, what the work leaves wrong with it.
async fn read_skills(change: &Change) -> Result<Vec<Vec<String>>, Refusal> {
    let (changed, mut read) = (Changed(change), Vec::new());
    let files = changed.files().await?;
    let modules: BTreeSet<_> = files.iter().flat_map(|(file, _)| file.ancestors().skip(1)).collect();
    let emptied: BTreeSet<_> =
        files.iter().filter(|(_, is_gone)| *is_gone).flat_map(|(file, _)| file.ancestors()).collect();
    let beside = changed.kept_under(&Vec::from_iter(modules.into_iter().flat_map(skill_folders))).await?;
    for skill in beside.into_iter().filter(|file| file.ends_with(SKILL_FILE)) {
        let Some(module) = module_of(&skill) else { continue };
        let Some(Blob::Text(text)) = look_up(&change.repo, &change.head.0, &skill).await? else { continue };
        let (Mentions { paths, symbols }, mut gone) = (Mentions::in_text(&text), Vec::new());
        for named in paths {
            // A skill may give a path from its module, from the root, or only by its end.
            let is_meant =
                |path: &&&Path| path.ends_with(&named) && (path.starts_with(module) || **path == Path::new(&named));
            let meant: Vec<_> =
                emptied.iter().filter(is_meant).map(PathBuf::from).chain([module.join(&named)]).collect();
            let is_in_repository = meant.iter().all(|path| path.is_relative() && path.iter().all(|part| part != ".."));
            if !named.is_empty() && meant.len() > 1 && is_in_repository && changed.kept_under(&meant).await?.is_empty()
            {
                gone.push(named);
            }
        }
        for symbol in symbols {
            if !gone.iter().any(|path| path.contains(&symbol)) && changed.removes(&symbol, module).await? {
                gone.push(symbol);
            }
        }
        let stale = (!gone.is_empty())
            .then(|| format!("{} names {}, which this work removes", skill.display(), name_some(&gone)));
        let flaw = Skill::parse(&skill, &text).err().filter(|_| files.iter().any(|(file, _)| *file == skill));
        let broken = flaw.map(|flaw| format!("{} cannot be read: {}", skill.display(), flaw.cause));
        read.push(stale.into_iter().chain(broken).collect());
    }
    Ok(read)
}
