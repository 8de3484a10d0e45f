//! GitHub's REST API, on github.com or an Enterprise Server.

use std::collections::HashMap;

use grid_core::{
    Code, ObjectId, Refusal,
    delivery::{Pipeline, Request, RequestState, Style},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Described, Dialect, Opening, Remark,
    api::{Api, escaped},
};

const MOST_LOGS: usize = 3;

pub struct GitHub {
    pub api: Api,
    /// `owner/name`
    pub path: String,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    state: String,
    head: Head,
    user: Option<User>,
    merged_at: Option<String>,
    merge_commit_sha: Option<ObjectId>,
    #[serde(default)]
    mergeable: Option<bool>,
}

#[derive(Deserialize)]
struct Head {
    sha: ObjectId,
}

#[derive(Deserialize)]
struct CheckRuns {
    #[serde(alias = "workflow_runs")]
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    output: Option<Output>,
}

#[derive(Deserialize)]
struct Output {
    summary: Option<String>,
}

#[derive(Deserialize)]
struct Statuses {
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    state: String,
    context: String,
    description: Option<String>,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    user: Option<User>,
    body: Option<String>,
    path: Option<String>,
    line: Option<u64>,
    /// Only a review has one.
    state: Option<String>,
}

#[derive(Deserialize)]
struct User {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Rights {
    permission: String,
}

/// A check run or a commit status.
struct Job {
    verdict: Pipeline,
    name: String,
    said: Option<String>,
    log: Option<u64>,
}

impl From<Pull> for Described {
    fn from(pull: Pull) -> Self {
        let state = match (&pull.merged_at, pull.state.as_str()) {
            (Some(_), _) => RequestState::Merged,
            (None, "open") => RequestState::Open,
            _ => RequestState::Closed,
        };
        // While it is open, that commit is only a trial merge.
        let merged = pull.merge_commit_sha.filter(|_| state == RequestState::Merged);
        let request =
            Request { number: pull.number, url: pull.html_url, state, head: pull.head.sha, pipeline: Pipeline::None };
        Self { request, merged, has_conflicts: pull.mergeable == Some(false), pipeline_id: None }
    }
}

/// Less those that were cancelled in favour of a later run.
fn current(mut runs: Vec<CheckRun>) -> Vec<CheckRun> {
    runs.sort_by_key(|run| run.id);
    let latest: HashMap<_, _> = runs.iter().map(|run| (run.name.clone(), run.id)).collect();
    runs.retain(|run| !matches!(run.conclusion.as_deref(), Some("cancelled" | "stale")) || latest[&run.name] == run.id);
    runs
}

impl GitHub {
    fn at(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.path)
    }

    fn jobs(&self, head: &ObjectId) -> Result<Vec<Job>, Refusal> {
        let verdict = |word: Option<&str>| match word {
            None | Some("pending" | "action_required") => Pipeline::Pending,
            Some("success" | "neutral" | "skipped") => Pipeline::Passed,
            Some(_) => Pipeline::Failed,
        };
        let pages = match self.api.pages::<CheckRuns>(&self.at(&format!("commits/{}/check-runs", head.0))) {
            // A fine-grained token can read Actions, and not checks.
            Err(refusal) if refusal.code == Code::NotFound => {
                self.api.pages(&self.at(&format!("actions/runs?head_sha={}", head.0)))
            }
            pages => pages,
        };
        let runs = current(pages?.into_iter().flat_map(|page| page.check_runs).collect()).into_iter().map(|run| Job {
            verdict: verdict(run.conclusion.as_deref()),
            name: run.name,
            said: run.output.and_then(|output| output.summary),
            log: Some(run.id),
        });
        let statuses = self
            .api
            .pages::<Statuses>(&self.at(&format!("commits/{}/status", head.0)))?
            .into_iter()
            .flat_map(|page| page.statuses);
        Ok(runs
            .chain(statuses.map(|status| Job {
                verdict: verdict(Some(&status.state)),
                name: status.context,
                said: status.description,
                log: None,
            }))
            .collect())
    }
}

impl Dialect for GitHub {
    fn list(&self, branch: &str) -> Result<Vec<Described>, Refusal> {
        let head = escaped(&format!("{}:{branch}", self.path.split('/').next().unwrap_or_default()));
        Ok(self
            .api
            .all::<Pull>(&self.at(&format!("pulls?state=all&head={head}")))?
            .into_iter()
            .map(Into::into)
            .collect())
    }

    fn open(&self, Opening { branch, base, title, body, is_draft, .. }: &Opening) -> Result<u64, Refusal> {
        let pull: Pull = self.api.post(
            &self.at("pulls"),
            &json!({ "title": title, "head": branch, "base": base, "body": body, "draft": is_draft }),
        )?;
        Ok(pull.number)
    }

    fn invite(&self, number: u64, reviewers: &[String]) -> Result<(), Refusal> {
        if reviewers.is_empty() {
            return Ok(());
        }
        // GitHub refuses the whole list if the author is on it.
        let author =
            self.api.get::<Pull>(&self.at(&format!("pulls/{number}")))?.user.map(|user| user.login).unwrap_or_default();
        let reviewers = Vec::from_iter(reviewers.iter().filter(|name| !name.eq_ignore_ascii_case(&author)).cloned());
        if !reviewers.is_empty() {
            let (teams, people): (Vec<_>, Vec<_>) = reviewers.iter().partition(|name| name.contains('/'));
            let asked = json!({ "reviewers": people, "team_reviewers": Vec::from_iter(teams.iter().flat_map(|team| team.rsplit('/').next())) });
            self.api.post::<Value>(&self.at(&format!("pulls/{number}/requested_reviewers")), &asked)?;
        }
        Ok(())
    }

    fn read(&self, number: u64) -> Result<Described, Refusal> {
        let mut described = Described::from(self.api.get::<Pull>(&self.at(&format!("pulls/{number}")))?);
        let verdicts: Vec<_> = self.jobs(&described.request.head)?.into_iter().map(|job| job.verdict).collect();
        let worst = [Pipeline::Failed, Pipeline::Pending, Pipeline::Passed]
            .into_iter()
            .find(|verdict| verdicts.contains(verdict));
        described.request.pipeline = worst.unwrap_or(Pipeline::None);
        Ok(described)
    }

    fn failures(&self, described: &Described) -> Result<String, Refusal> {
        let failed = self
            .jobs(&described.request.head)?
            .into_iter()
            .filter(|job| job.verdict == Pipeline::Failed)
            .take(MOST_LOGS);
        let log = |job: &Job| self.api.log_tail(&self.at(&format!("actions/jobs/{}/logs", job.log?)));
        Ok(failed.map(|job| format!("{}:\n{}\n", job.name, log(&job).or(job.said).unwrap_or_default())).collect())
    }

    fn remarks(&self, number: u64) -> Result<Vec<Remark>, Refusal> {
        let mut remarks = Vec::new();
        for (kind, path) in [
            ("comment", format!("issues/{number}/comments")),
            ("line", format!("pulls/{number}/comments")),
            ("review", format!("pulls/{number}/reviews")),
        ] {
            let asks_for_work = |comment: &Comment| {
                comment.state.as_deref().is_none_or(|state| matches!(state, "CHANGES_REQUESTED" | "COMMENTED"))
            };
            for Comment { id, user, body, path, line, .. } in
                self.api.all(&self.at(&path))?.into_iter().filter(asks_for_work)
            {
                let Some(User { login, .. }) = user.filter(|user| user.kind != "Bot") else { continue };
                let place = path.map(|path| line.map_or(path.clone(), |line| format!("{path}:{line}")));
                remarks.push(Remark {
                    id: format!("{kind}:{id}"),
                    author: login.clone(),
                    name: login,
                    place,
                    text: body.unwrap_or_default(),
                });
            }
        }
        Ok(remarks)
    }

    fn can_write(&self, author: &str) -> Result<bool, Refusal> {
        let rights = self.api.find::<Rights>(&self.at(&format!("collaborators/{}/permission", escaped(author))))?;
        Ok(rights.is_some_and(|rights| matches!(rights.permission.as_str(), "admin" | "write")))
    }

    fn merge(&self, number: u64, head: &ObjectId, style: Style) -> Result<bool, Refusal> {
        self.api.put(&self.at(&format!("pulls/{number}/merge")), &json!({ "sha": head, "merge_method": style }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cancelled_run_is_superseded() {
        let run = |(id, name, conclusion)| json!({ "id": id, "name": name, "conclusion": conclusion });
        let runs = [(4, "test", "success"), (1, "test", "cancelled"), (2, "test", "failure"), (3, "lint", "cancelled")]
            .map(run);
        let kept = current(serde_json::from_value(json!(runs)).unwrap());
        assert_eq!(Vec::from_iter(kept.iter().map(|run| run.id)), [2, 3, 4]);
    }
}
