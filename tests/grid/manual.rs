//! The README and the docs, held against the product.

mod examples;
mod references;

use std::fs;

use clap::{Parser, error::ErrorKind};
use grid_cli::Cli;

use crate::support::*;

fn pages() -> Vec<String> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path().display().to_string());
    docs.filter(|path| path.ends_with(".md")).chain(["README.md", "CONTRIBUTING.md"].map(String::from)).collect()
}

/// The text of each fenced block in that language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = read(page);
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(String::from).collect()
}

/// Each command line of the page's `sh` blocks.
fn commands(page: &str) -> Vec<String> {
    blocks(page, "sh").concat().replace("\\\n", "").lines().map(String::from).collect()
}

/// What is between backticks outside the blocks.
fn spans(page: &str) -> Vec<String> {
    let prose: String = read(page).split("```").step_by(2).collect();
    prose.split('`').skip(1).step_by(2).map(String::from).collect()
}

#[test]
fn every_grid_command_that_a_page_names_has_real_verbs_and_flags() {
    let mut seen = 0;
    for page in pages() {
        let lines = commands(&page).into_iter().chain(spans(&page));
        for line in lines.filter(|line| line.starts_with("grid ") && !line.contains(['…', '|', '>', '&'])) {
            let kind = Cli::try_parse_from(shlex::split(&line).unwrap()).err().map(|error| error.kind());
            assert!(!matches!(kind, Some(ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand)), "{page}: {line}");
            seen += 1;
        }
    }
    assert!(seen > 100, "{seen}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for page in pages().into_iter().chain(["CHANGELOG.md".into()]) {
        let prose: String = read(&page).split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path =
                if file.is_empty() { page.clone().into() } else { std::path::Path::new(&page).with_file_name(file) };
            assert!(link.starts_with("https://") || path.exists(), "{page}: {link}");
            let has_heading = || read(&path).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            assert!(link.starts_with("https://") || heading.is_empty() || has_heading(), "{page}: {link}");
        }
    }
}

#[test]
fn the_sample_files_are_valid() {
    let grid = Grid::shop();
    let check = |name: &str, text: &str| grid.ok(&format!("workflow check {}", grid.scratch(name, text)));
    for page in ["configuration", "delivery", "runners", "sandbox", "../README"] {
        blocks(&format!("docs/{page}.md"), "toml").iter().for_each(|text| drop(check("grid.toml", text)));
    }
    check("plan.json", &blocks("docs/plans.md", "json")[0]);
    grid.scratch("notes.md", "Take notes.");
    check("recipe.yaml", &blocks("docs/recipes.md", "yaml")[0]);

    grid.ok("card new Blocker");
    write(grid.file(2), blocks("docs/cards.md", "markdown")[0].replace("shop-39", "shop-1"));
    eventually("the card is read", || grid.run("card show 2").stdout.contains("Fix the login form"));
    grid.repo.write(".grid/isos/rest/SKILL.md", &blocks("docs/skills.md", "markdown")[0]);
    assert_has(grid.ok("skills search new endpoint"), "rest");
}
