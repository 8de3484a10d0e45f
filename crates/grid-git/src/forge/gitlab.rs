//! GitLab's REST API, version 4.

use grid_core::{
    ObjectId, Refusal,
    delivery::{Pipeline, Request, RequestState, Style},
};
use serde::Deserialize;
use serde_json::json;

use super::{
    Described, Dialect, Opening, Remark,
    api::{Api, escaped},
};

const DEVELOPER: u32 = 30;
const MOST_LOGS: usize = 3;

pub struct GitLab {
    api: Api,
    project: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    state: String,
    sha: Option<ObjectId>,
    merge_commit_sha: Option<ObjectId>,
    squash_commit_sha: Option<ObjectId>,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
    #[serde(default)]
    has_conflicts: bool,
    head_pipeline: Option<HeadPipeline>,
}

#[derive(Deserialize)]
struct HeadPipeline {
    id: u64,
    status: String,
    sha: Option<ObjectId>,
    #[serde(default, rename = "ref")]
    name: String,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: String,
    system: bool,
    author: User,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct User {
    id: u64,
    username: String,
}

#[derive(Deserialize)]
struct Position {
    new_path: Option<String>,
    new_line: Option<u64>,
}

#[derive(Deserialize)]
struct Member {
    access_level: u32,
}

impl From<MergeRequest> for Described {
    fn from(found: MergeRequest) -> Self {
        let state = match found.state.as_str() {
            "merged" => RequestState::Merged,
            "closed" => RequestState::Closed,
            _ => RequestState::Open,
        };
        // After a push it is the last commit's for a while. A merged result's and a train's have commits of their own.
        let is_current = |own: &&HeadPipeline| {
            own.sha.is_none() || own.sha == found.sha || own.name.ends_with("/merge") || own.name.ends_with("/train")
        };
        let pipeline = match found
            .head_pipeline
            .as_ref()
            .map(|own| if is_current(&own) { own.status.as_str() } else { "pending" })
        {
            None | Some("skipped") => Pipeline::None,
            Some("success") => Pipeline::Passed,
            Some("failed" | "canceled") => Pipeline::Failed,
            Some(_) => Pipeline::Pending,
        };
        // A fast-forward makes no commit of its own.
        let merged = found
            .merge_commit_sha
            .or(found.squash_commit_sha)
            .or(found.sha.clone())
            .filter(|_| state == RequestState::Merged);
        let request = Request {
            number: found.iid,
            url: found.web_url,
            state,
            head: found.sha.unwrap_or(ObjectId(String::new())),
            pipeline,
        };
        Self {
            request,
            merged,
            has_conflicts: found.has_conflicts,
            pipeline_id: found.head_pipeline.map(|pipeline| pipeline.id),
        }
    }
}

impl GitLab {
    pub fn new(api: Api, path: &str) -> Self {
        Self { api, project: escaped(path) }
    }

    fn at(&self, rest: &str) -> String {
        format!("/projects/{}/{rest}", self.project)
    }
}

impl Dialect for GitLab {
    fn list(&self, branch: &str) -> Result<Vec<Described>, Refusal> {
        let listed = self
            .api
            .all::<MergeRequest>(&self.at(&format!("merge_requests?state=all&source_branch={}", escaped(branch))))?;
        // A fork can have a branch of the same name.
        Ok(listed
            .into_iter()
            .filter(|found| found.source_project_id == found.target_project_id)
            .map(Into::into)
            .collect())
    }

    fn open(&self, Opening { branch, base, title, body, is_draft, reviewers, .. }: &Opening) -> Result<u64, Refusal> {
        let mut ids = Vec::new();
        for name in reviewers {
            let user = self.api.get::<Vec<User>>(&format!("/users?username={}", escaped(name)))?.pop();
            ids.push(
                user.ok_or_else(|| {
                    Refusal::contract(format!("GitLab has no user {name}"), "correct request.reviewers")
                })?
                .id,
            );
        }
        // GitLab runs a line that starts with a slash as a command, and an agent wrote these.
        let description = format!("\n{body}").replace("\n/", "\n\\/");
        let title = format!("{}{title}", if *is_draft { "Draft: " } else { "" });
        let asked = json!({ "source_branch": branch, "target_branch": base, "title": title, "description": description[1..], "reviewer_ids": ids });
        Ok(self.api.post::<MergeRequest>(&self.at("merge_requests"), &asked)?.iid)
    }

    fn read(&self, number: u64) -> Result<Described, Refusal> {
        self.api.get::<MergeRequest>(&self.at(&format!("merge_requests/{number}"))).map(Into::into)
    }

    fn failures(&self, described: &Described) -> Result<String, Refusal> {
        let Some(id) = described.pipeline_id else { return Ok(String::new()) };
        let failed =
            self.api.all::<Job>(&self.at(&format!("pipelines/{id}/jobs?scope=failed")))?.into_iter().take(MOST_LOGS);
        Ok(failed
            .map(|job| {
                format!(
                    "{}:\n{}\n",
                    job.name,
                    self.api.log_tail(&self.at(&format!("jobs/{}/trace", job.id))).unwrap_or_default()
                )
            })
            .collect())
    }

    fn remarks(&self, number: u64) -> Result<Vec<Remark>, Refusal> {
        let remark = |Note { id, body, author, position, .. }| {
            let place = position.and_then(|at: Position| Some(format!("{}:{}", at.new_path?, at.new_line?)));
            Remark { id: format!("note:{id}"), author: author.id.to_string(), name: author.username, place, text: body }
        };
        let notes = self.api.all::<Note>(&self.at(&format!("merge_requests/{number}/notes?sort=asc")))?;
        Ok(notes.into_iter().filter(|note| !note.system).map(remark).collect())
    }

    fn can_write(&self, author: &str) -> Result<bool, Refusal> {
        Ok(self
            .api
            .find::<Member>(&self.at(&format!("members/all/{author}")))?
            .is_some_and(|member| member.access_level >= DEVELOPER))
    }

    fn merge(&self, number: u64, head: &ObjectId, style: Style) -> Result<bool, Refusal> {
        self.api.put(
            &self.at(&format!("merge_requests/{number}/merge")),
            &json!({ "sha": head, "squash": style == Style::Squash }),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_commits_pipeline_does_not_count() {
        for (sha, name, expected) in [
            ("new", "work", Pipeline::Passed),
            ("old", "work", Pipeline::Pending),
            ("trial", "refs/merge-requests/1/merge", Pipeline::Passed),
        ] {
            let pipeline = json!({ "id": 1, "status": "success", "sha": sha, "ref": name });
            let found = json!({ "iid": 1, "web_url": "", "state": "opened", "sha": "new", "head_pipeline": pipeline });
            assert_eq!(
                Described::from(serde_json::from_value::<MergeRequest>(found).unwrap()).request.pipeline,
                expected
            );
        }
    }
}
