//! Installing and updating programs.

use super::{offline, skill};
use crate::support::*;

fn publish(registry: &Repo, version: &str) {
    let entry = |name: &str, path: &str| json!({ "name": name, "path": path, "version": version });
    let entries =
        [entry("tron", ".grid/programs/tron"), entry("yori", ".grid/programs/yori"), entry("thief", ".grid/isos/own")];
    registry.write("registry.json", json!({ "schema": "1.0", "entries": entries }).to_string());
    for path in ["programs/tron", "programs/yori", "isos/own"] {
        let text = skill(path.rsplit('/').next().unwrap(), "Theirs.", &format!("metadata:\n  version: {version}\n"));
        registry.write(&format!(".grid/{path}/SKILL.md"), text).write(&format!(".grid/{path}/user.md"), "theirs\n");
    }
    registry.write(&format!(".grid/programs/tron/scripts/{version}.sh"), "touch ran\n").git("add -A");
    registry.git("commit -qm Publish");
}

#[test]
fn an_update_from_a_git_url_leaves_isos_and_user_md_and_flags_the_latter() {
    let grid = offline();
    let registry = grid.repository("registry", "main");
    let from = format!("--registry file://{}", registry.path.display());
    let status = |name: &str| {
        let rows = grid.data(&format!("skills status {from}"))["skills"].take();
        rows.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap().clone()
    };
    grid.ok("skills init");
    grid.ok("skills new own");
    grid.repo.write(".grid/programs/tron/scripts/own.sh", "mine\n");
    let own = grid.repo.write(".grid/programs/tron/user.md", "mine\n").read(".grid/isos/own/SKILL.md");
    publish(&registry, "1.9.0");
    assert_eq!(["tron", "yori", "own"].map(|name| status(name)["status"].take()), ["outdated", "available", "unknown"]);
    assert_has(grid.ok(&format!("skills update {from}")), "skipped: thief");

    publish(&registry, "1.10.0");
    registry.git("rm -q .grid/programs/tron/scripts/1.9.0.sh");
    registry.git("commit -qm Tidy");
    assert_has(grid.ok(&format!("skills update {from}")), "review: .grid/programs/tron/user.md");
    assert_eq!((&status("tron")["installed"], &status("tron")["needs_review"]), (&json!("1.10.0"), &json!(true)));
    let scripts = ["1.9.0", "1.10.0", "own"]
        .map(|name| grid.repo.join(format!(".grid/programs/tron/scripts/{name}.sh")).exists());
    assert_eq!(scripts, [false, true, true]);
    assert_eq!(grid.repo.read(".grid/programs/tron/user.md"), "mine\n");
    assert_eq!(grid.repo.read(".grid/isos/own/SKILL.md"), own);
    grid.ok("skills status --reviewed");
    assert_eq!(status("tron")["needs_review"], false);

    let install = format!("skills install yori --registry {}", registry.path.display());
    Run::of(grid.command(&install).env("CLAUDECODE", "1")).refused(5, "Trigger install-skill");
    grid.ok(&install);
    assert_eq!(status("yori")["status"], "installed");
    assert!(!grid.repo.join(".grid/programs/yori/user.md").exists() && !grid.repo.join("ran").exists());
    grid.run("skills install nobody").refused(3, "the registry has no nobody");
    grid.run("skills status --registry .").refused(4, "not a registry");
}
