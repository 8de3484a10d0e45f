//! Proposes a `grid.toml` from the files at a repository's root.

use std::{collections::BTreeMap, fmt::Write};

/// The files whose text is read. Of the others, only the name matters.
pub const READ: [&str; 3] = ["package.json", "Makefile", "pyproject.toml"];
const APP_NAMES: [&str; 4] = ["dev", "run", "serve", "start"];

fn has_target(makefile: &str, name: &str) -> bool {
    makefile.lines().filter_map(|line| line.split_once(':')).any(|(targets, rest)| {
        !rest.starts_with('=')
            && !targets.starts_with(['\t', '.', '#'])
            && !targets.contains('=')
            && targets.split_whitespace().any(|target| target == name)
    })
}

/// The apps of a project that has no `grid.toml`, by name.
pub fn make_apps(makefile: &str) -> Vec<(String, String)> {
    APP_NAMES
        .into_iter()
        .filter(|name| has_target(makefile, name))
        .map(|name| (name.into(), format!("make {name}")))
        .collect()
}

/// `files` has each name at the root, and `ignored` those that git ignores. Nothing is proposed from no evidence.
pub fn propose(files: &BTreeMap<String, String>, ignored: &[String]) -> String {
    let (has, text) = (|name: &str| files.contains_key(name), |name: &str| files.get(name).map_or("", String::as_str));
    let (mut setup, mut checks, mut apps) = (Vec::new(), Vec::new(), make_apps(text("Makefile")));
    if let Ok(package) = serde_json::from_str::<serde_json::Value>(&crate::text::clean(text("package.json"))) {
        let managers = [
            ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
            ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
            ("bun.lock", "bun", "bun install --frozen-lockfile"),
            ("package-lock.json", "npm", "npm ci"),
        ];
        let (_, manager, install) =
            managers.into_iter().find(|(lock, ..)| has(lock)).unwrap_or(("", "npm", "npm install --no-package-lock"));
        let script = |name: &&str| {
            package["scripts"][*name].as_str().is_some_and(|command| !command.contains("no test specified"))
        };
        setup.push(install);
        checks.extend(
            ["lint", "typecheck", "test"]
                .into_iter()
                .filter(script)
                .map(|name| (name, format!("{manager} run {name}"))),
        );
        if has("pnpm-workspace.yaml") && !script(&"test") {
            checks.push(("test", "pnpm -r --if-present run test".into()));
        }
        apps.splice(
            0..0,
            ["dev", "start"].into_iter().find(script).map(|name| ("web".into(), format!("{manager} run {name}"))),
        );
    }
    setup.extend(has("uv.lock").then_some("uv sync --frozen"));
    let uses_pytest = has("pytest.ini") || text("pyproject.toml").contains("pytest");
    let found = [
        (has("Cargo.toml"), "cargo", "cargo test --workspace"),
        (has("go.mod"), "go", "go test ./..."),
        (uses_pytest, "pytest", if has("uv.lock") { "uv run pytest" } else { "python3 -m pytest" }),
    ];
    checks.extend(found.into_iter().filter(|(applies, ..)| *applies).map(|(_, name, command)| (name, command.into())));
    // A project's own target knows better than any guess.
    if let Some(name) = ["test", "check"].into_iter().find(|name| has_target(text("Makefile"), name)) {
        checks = vec![("test", format!("make {name}"))];
    }
    let copy: Vec<_> = ignored.iter().filter(|name| *name == ".env" || name.starts_with(".env.")).cloned().collect();

    let mut toml = String::new();
    let quoted = |text: &str| toml::Value::from(text);
    if !copy.is_empty() || !setup.is_empty() {
        toml += "[worktree]\n";
        toml.extend((!copy.is_empty()).then(|| format!("copy = {}\n", toml::Value::from(copy))));
        toml.extend((!setup.is_empty()).then(|| format!("setup = {}\n", quoted(&setup.join(" && ")))));
    }
    toml += if checks.is_empty() { "" } else { "\n[checks]\n" };
    checks.iter().for_each(|(name, command)| _ = writeln!(toml, "{name} = {}", quoted(command)));
    apps.iter().for_each(|(name, command)| _ = writeln!(toml, "\n[apps.{name}]\ncommand = {}", quoted(command)));
    toml.trim_start().into()
}
