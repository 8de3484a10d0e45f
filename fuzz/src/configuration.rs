//! `grid.toml`, `plugin.toml` and settings.

use std::{
    collections::BTreeMap,
    path::{Component, Path},
};

use grid_core::{
    Overrides, Settings, autoconfigure,
    config::{Config, InsidePath, from_toml},
};

use crate::{card_with, manifest::Manifest, parts};

pub fn stays_inside_its_folder(text: &str) {
    let is_inside = |InsidePath(path): &InsidePath| {
        path.is_relative() && path.components().all(|part| part != Component::ParentDir)
    };
    match from_toml::<Config>(text, Path::new("grid.toml")) {
        Ok(config) => {
            assert!(config.worktree.copy.iter().chain(config.checks.values().flat_map(|c| &c.cwd)).all(is_inside));
        }
        Err(refusal) => assert!(refusal.message.starts_with("grid.toml, line ")),
    }
    if let Ok(manifest) = Manifest::parse(text.as_bytes()) {
        assert!(manifest.files.iter().all(is_inside));
        assert!(!format!("{}{}", manifest.name, manifest.version).contains(['/', '\\', '\0']));
        assert_eq!(manifest.guarded().is_empty(), manifest.arrows.is_empty());
    }
}

pub fn proposal_reads_back(input: &str) {
    let [package, makefile, pyproject, names] = parts(input);
    let names: Vec<_> = names.lines().map(String::from).collect();
    let mut files: BTreeMap<_, _> = names.iter().map(|name| (name.clone(), String::new())).collect();
    files.extend(autoconfigure::READ.map(String::from).into_iter().zip([package, makefile, pyproject].map(Into::into)));
    // They are names of files in one folder.
    let ignored: Vec<_> = names.into_iter().filter(|name| !name.contains('/')).collect();
    let proposal = autoconfigure::propose(&files, &ignored);
    from_toml::<Config>(&proposal, Path::new("grid.toml")).unwrap_or_else(|refusal| panic!("{refusal}\n{proposal}"));
}

/// The value is tried for every key.
pub fn setting_reads_back(value: &str) {
    let mut all = Overrides::default();
    for key in Settings::keys().filter(|key| !key.starts_with("matrix.") || key == "matrix.hard.doing") {
        let _ = all.set(&key, Some(value));
    }
    assert_eq!(serde_json::from_str::<Overrides>(&serde_json::to_string(&all).unwrap()).unwrap(), all);

    let mut state = card_with("");
    state.settings = Settings::default().under(&all);
    let branch = state.branch_name();
    let is_refused_by_git = |part: &str| part.is_empty() || part.contains(|c| c <= ' ' || "~^:?*[\\.@{".contains(c));
    assert!(!branch.starts_with('-') && !branch.split('/').any(is_refused_by_git) && branch.contains('1'), "{branch}");
    assert!(!state.request_title(true).contains('\n'));
}
