//! The part of the quality checklist that a program can check.

use std::{collections::HashMap, path::PathBuf};

use serde::Serialize;

use crate::{Catalog, Skill, skill::folder_name};

const NAME_CAP: usize = 64;
const DESCRIPTION_CAP: usize = 1024;
const LINES_ADVISED: usize = 500;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub path: PathBuf,
    /// If not, it is advice.
    pub is_error: bool,
    pub message: String,
}

impl Skill {
    pub fn is_name(name: &str) -> bool {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
        name.chars().count() <= NAME_CAP && name.split('-').all(is_word)
    }
}

impl Catalog {
    pub fn lint(&self) -> Vec<Finding> {
        let unread = |problem: &crate::Problem| Finding {
            path: problem.path.clone(),
            is_error: true,
            message: format!("line {}: {}", problem.line, problem.message),
        };
        let mut findings: Vec<_> = self.problems.iter().map(unread).collect();
        let firsts: HashMap<_, _> = self.skills.iter().rev().map(|skill| (skill.name.to_lowercase(), skill)).collect();
        let is_iso =
            |skill: &Skill| !skill.is_program() && self.relative(&skill.path).iter().any(|part| part == ".grid");
        let has_other_isos = self.skills.iter().filter(|skill| is_iso(skill)).count() > 1;
        for skill in &self.skills {
            let mut add = |applies: bool, is_error, message: &str| {
                findings.extend(applies.then(|| Finding {
                    path: skill.path.clone(),
                    is_error,
                    message: message.into(),
                }))
            };
            let (first, name) = (firsts[&skill.name.to_lowercase()], &skill.name);
            add(
                first.path != skill.path,
                true,
                &format!("{} is named {name} too", self.relative(first.folder()).display()),
            );
            for link in skill.links.iter().filter(|link| !firsts.contains_key(&link.skill.to_lowercase())) {
                add(true, true, &format!("it links to {}, which is not here", link.skill));
            }
            add(
                !Skill::is_name(name),
                false,
                "its name should be up to 64 lower-case letters, digits and single hyphens",
            );
            skill.text().err().iter().for_each(|refusal| add(true, true, &refusal.message));
            add(*name != folder_name(&skill.path), false, &format!("its name, {name}, is not its folder's"));
            add(skill.description.chars().count() > DESCRIPTION_CAP, false, "its description is over 1,024 characters");
            add(
                skill.body.lines().count() > LINES_ADVISED,
                false,
                "it is over 500 lines; move detail into references/",
            );
            add(
                is_iso(skill) && skill.suggests.is_empty(),
                false,
                "it has no suggests, so it is seldom offered unasked",
            );
            add(
                is_iso(skill) && has_other_isos && skill.links.is_empty(),
                false,
                "it has no links to the skills that it leans on",
            );
        }
        findings
    }
}
