//! Reading a project's own checkout: where it is, its `grid.toml`, and whether a card can start in it.

use std::{
    collections::{BTreeSet, HashSet},
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    path::Path,
};

use grid_core::{
    Refusal, Repo,
    config::{self, Config, InsidePath, TOML_CAP_BYTES},
    text::FILE_CAP_BYTES,
};

use crate::program::{Git, split_nul};

/// Always from the project's own checkout, so that a card cannot change which checks it faces.
pub fn config(repo: &Path) -> Result<Config, Refusal> {
    let path = repo.join(config::FILE_NAME);
    let mut bytes = Vec::new();
    match File::open(&path).and_then(|file| file.take(TOML_CAP_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => config::from_toml_bytes(&bytes, &path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Config::default()),
        Err(error) => Err(Refusal::file(&path, error)),
    }
}

/// The text of a file that only offers a suggestion. It may be a link to anything, so only its start is read.
pub(crate) fn read_hint(path: &Path) -> Option<String> {
    io::read_to_string(File::open(path).ok()?.take(FILE_CAP_BYTES as u64)).ok()
}

pub async fn is_ignored(repo: &Path, name: &Path) -> bool {
    let git = Git::at(repo).with("GIT_LITERAL_PATHSPECS", "0");
    git.ask([Path::new("check-ignore"), Path::new("--"), &Path::new(".").join(name)])
        .await
        .is_ok_and(|said| said.status == 0)
}

/// The repository that holds `folder`, with the branch that it has checked out as its base.
pub async fn discover(folder: &Path) -> Result<Repo, Refusal> {
    let not_one = |cause: String| {
        Refusal::not_found(
            format!("{} is not in a git repository{cause}", folder.display()),
            "run `git init` there and make a first commit, or give the path of a repository",
        )
    };
    if !folder.is_dir() {
        return Err(not_one(": there is no such folder".into()));
    }
    let top = Git::at(folder).output(["rev-parse", "--show-toplevel"]).await?;
    if top.status != 0 {
        return Err(not_one(String::new()));
    }
    let path = Path::new(top.stdout.trim_end_matches('\n'));
    let head = Git::at(path).ask(["symbolic-ref", "--quiet", "HEAD"]).await?.stdout;
    let checked_out = head.trim().strip_prefix("refs/heads/").map(String::from);
    let base = checked_out.or(config(path)?.base).ok_or_else(|| {
        Refusal::contract(
            format!("{} has no branch checked out", path.display()),
            "check out the branch that work should land on, or name it as `base` in grid.toml",
        )
    })?;
    Ok(Repo::at(path, &base))
}

/// The repository with the base that it names now, if a worktree can be made from it.
pub async fn startable(repo: &Repo) -> Result<Repo, Refusal> {
    let (git, config, place) = (Git::at(&repo.path), config(&repo.path)?, repo.path.display());
    let base = config.base.filter(|_| !repo.is_base_fixed).unwrap_or_else(|| repo.base.clone());
    let (tip, settings) = tokio::try_join!(git.branch_tip(&base), settings(&git))?;
    if tip.is_none() {
        return Err(if git.read(["for-each-ref", "--count=1", "refs/heads"]).await?.is_empty() {
            Refusal::contract(format!("{place} has no commits yet"), format!("make a first commit on {base}"))
        } else {
            Refusal::contract(
                format!("{place} has no branch named {base}"),
                "name one that it has, with `base` in grid.toml or --base",
            )
        });
    }
    let remotes = settings.iter().filter_map(|(key, _)| Some(key.strip_prefix("remote.")?.rsplit_once('.')?.0));
    let remotes: BTreeSet<_> = remotes.collect();
    let tracked = settings.iter().rfind(|(key, _)| *key == format!("branch.{base}.remote"));
    let mut likeliest = tracked.map(|(_, name)| name.as_str()).into_iter().chain(["origin"]).chain(remotes.clone());
    let remote = likeliest.find(|name| remotes.contains(name)).map(String::from);
    let repo = Repo { base, remote, ..repo.clone() };
    if let Some(program) = missing_among(&repo, &settings).await?.first() {
        return Err(Refusal::contract(
            format!("{place} checks files out through {program}, which is not on the daemon's PATH"),
            format!("install {program}, then grid restart"),
        ));
    }
    Ok(repo)
}

/// git's settings for remotes, branches and filters, in the order that it reads them.
async fn settings(git: &Git) -> Result<Vec<(String, String)>, Refusal> {
    let listed = git.ask(["config", "-z", "--get-regexp", r"^(remote|branch|filter)\."]).await?.stdout;
    let pairs = split_nul(&listed).map(|setting| setting.split_once('\n').unwrap_or((setting, "")));
    Ok(pairs.map(|(key, value)| (key.into(), value.into())).collect())
}

/// The programs of required filters that the base uses and this machine lacks.
pub async fn missing_filters(repo: &Repo) -> Result<Vec<String>, Refusal> {
    missing_among(repo, &settings(&Git::at(&repo.path)).await?).await
}

async fn missing_among(repo: &Repo, settings: &[(String, String)]) -> Result<Vec<String>, Refusal> {
    let git = Git::at(&repo.path);
    let mut missing = Vec::new();
    for (key, command) in settings {
        let filter = key.strip_prefix("filter.").and_then(|rest| rest.rsplit_once('.'));
        let filter = filter.filter(|(_, step)| matches!(*step, "process" | "smudge" | "clean")).map(|(name, _)| name);
        let Some((filter, program)) = filter.zip(command.split_whitespace().next()) else { continue };
        let is_plain_name = program.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        if !is_plain_name || which::which_in(program, std::env::var_os("PATH"), &repo.path).is_ok() {
            continue;
        }
        let required = git.ask(["config", "--type=bool", &format!("filter.{filter}.required")]).await?.stdout;
        let (wanted, base) = (format!("filter={filter}"), format!("refs/heads/{}", repo.base));
        let used = git.output(["grep", "-qF", "-e", &wanted, &base, "--", "*.gitattributes"]).await?;
        if required.trim() == "true" && used.status == 0 && !missing.iter().any(|name| name == program) {
            missing.push(program.to_owned());
        }
    }
    Ok(missing)
}

/// The names of the repository's `grid/…` branches.
pub async fn branches_of_cards(repo: &Path) -> Result<HashSet<String>, Refusal> {
    let names = Git::at(repo).read(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/grid/"]).await?;
    Ok(names.lines().map(String::from).collect())
}

/// Has git ignore a file that Grid is about to write, without touching anything that is committed.
pub async fn keep_untracked(repo: &Path, name: &str) -> Result<(), Refusal> {
    let git = Git::at(repo);
    if git.ask(["check-ignore", "--quiet", "--", name]).await?.status == 0 {
        return Ok(());
    }
    if !git.read(["ls-files", "--", name]).await?.is_empty() {
        return Err(Refusal::contract(format!("git tracks {name}"), format!("git rm --cached {name}")));
    }
    let exclude = repo.join(git.read(["rev-parse", "--git-path", "info/exclude"]).await?);
    let file = fs::create_dir_all(exclude.with_file_name(""))
        .and_then(|()| File::options().create(true).append(true).open(&exclude));
    file.and_then(|mut file| file.write_all(format!("\n/{name}\n").as_bytes()))
        .map_err(|error| Refusal::file(&exclude, error))
}

/// A copied file that git does not ignore would be committed, secrets and all.
pub(crate) async fn require_ignored(
    worktree: &Git,
    InsidePath(path): &InsidePath,
    is_folder: bool,
) -> Result<(), Refusal> {
    let name = format!("./{}{}", path.display(), if is_folder { "/" } else { "" });
    if worktree.ask(["check-ignore", "--quiet", "--", &name]).await?.status == 0 {
        return Ok(());
    }
    Err(Refusal::contract(
        format!(
            "grid.toml copies {} into worktrees, and git does not ignore it, so it would be committed",
            path.display()
        ),
        "add it to .gitignore and commit that, or to .git/info/exclude",
    ))
}
