//! GitHub or GitLab on loopback, over a real bare repository. Lists come two to a page.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Redirect, Response},
};

use crate::support::*;

pub const TOKEN: &str = "dummy-token";
pub const JOB_LOG: &str = "assertion failed: total == 3";
/// A person's id is their place here. Only the first can write, and the last is no member at all.
const PEOPLE: [&str; 3] = ["maintainer", "reader", "stranger"];
/// Whose token it is.
pub const AUTHOR: &str = "author";
const PAGE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    GitHub,
    GitLab,
}

pub struct Request {
    /// The body that opened it.
    pub asked: Value,
    pub branch: String,
    pub is_closed: bool,
    pub merged: Option<String>,
    head: String,
}

/// A call that was answered with success.
pub struct Exchange {
    pub method: String,
    pub path: String,
    pub query: Vec<String>,
    pub sent: Value,
    pub status: u16,
    pub answer: Value,
}

pub struct Site {
    kind: Kind,
    bare: Repo,
    pub token: &'static str,
    pub requests: Vec<Request>,
    /// Whether each commit's pipeline passed. One that is not here has none.
    pub pipelines: HashMap<String, bool>,
    /// Each author and text.
    pub comments: Vec<(&'static str, &'static str)>,
    pub reviewers: Vec<Value>,
    /// Such a token may read Actions, and not checks.
    pub is_token_fine_grained: bool,
    /// While this is set, reads are sent on to the repository's number.
    pub is_renamed: bool,
    /// How many more calls are told to wait a second.
    pub limited: usize,
    /// While this is set, a new request is stored and its caller gets no answer.
    pub stalls: bool,
    /// How often anybody tried to open a request.
    pub openings: usize,
    /// How often a request was read.
    pub looks: usize,
    /// How many calls already had the answer, which a forge does not count.
    pub unchanged: usize,
    pub exchanges: Vec<Exchange>,
}

pub struct Forge {
    pub url: String,
    site: Arc<Mutex<Site>>,
    _server: tokio::runtime::Runtime,
}

impl Forge {
    pub fn over(kind: Kind, bare: &Repo) -> Self {
        let server = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let site = Arc::new(Mutex::new(Site {
            kind,
            bare: bare.clone(),
            token: TOKEN,
            requests: Vec::new(),
            pipelines: HashMap::new(),
            comments: Vec::new(),
            reviewers: Vec::new(),
            is_token_fine_grained: false,
            is_renamed: false,
            limited: 0,
            stalls: false,
            openings: 0,
            looks: 0,
            unchanged: 0,
            exchanges: Vec::new(),
        }));
        server.spawn(axum::serve(listener, Router::new().fallback(answer).with_state(Arc::clone(&site))).into_future());
        Self { url, site, _server: server }
    }

    pub fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }

    /// Waits until a look that began after this call has been acted on.
    pub fn wait_looked_at(&self) {
        let before = self.site().looks;
        eventually("the request is looked at", || self.site().looks >= before + 2);
    }
}

async fn answer(
    State(shared): State<Arc<Mutex<Site>>>,
    Query(query): Query<HashMap<String, String>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    body: String,
) -> Response {
    let response = shared.lock().unwrap().answer(method.as_str(), uri.path(), &query, &headers, &body);
    while method == Method::POST && shared.lock().unwrap().stalls {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    response
}

fn refuse(status: u16, message: &str) -> (u16, Value) {
    (status, json!({ "message": message }))
}

impl Site {
    /// Squashes the request onto `main` and deletes its branch. Returns the new commit.
    pub fn squash(&mut self, number: usize) -> String {
        self.merge_by(number, |bare, head| {
            let tree = bare.git(&format!("merge-tree --write-tree main {head}"));
            bare.git(&format!("commit-tree {tree} -p main -m 'Squashed (#{number})'"))
        })
    }

    /// `make` is given the request's head, and returns the new tip of `main`.
    pub fn merge_by(&mut self, number: usize, make: impl FnOnce(&Repo, &str) -> String) -> String {
        let (bare, request) = (&self.bare, &mut self.requests[number - 1]);
        request.head = bare.git(&format!("rev-parse {}", request.branch));
        let commit = make(bare, &request.head);
        bare.git(&format!("update-ref refs/heads/main {commit}"));
        bare.git(&format!("update-ref -d refs/heads/{}", request.branch));
        request.merged.insert(commit).clone()
    }

    fn answer(
        &mut self,
        method: &str,
        path: &str,
        query: &HashMap<String, String>,
        headers: &HeaderMap,
        body: &str,
    ) -> Response {
        if headers.get("authorization").is_none_or(|given| *given != format!("Bearer {}", self.token)) {
            return (StatusCode::UNAUTHORIZED, Json(json!({ "message": "Bad credentials" }))).into_response();
        }
        if self.limited > 0 {
            self.limited -= 1;
            let status = if self.kind == Kind::GitHub { StatusCode::FORBIDDEN } else { StatusCode::TOO_MANY_REQUESTS };
            return (status, [("retry-after", "1")], "rate limit exceeded").into_response();
        }
        if let Some(rest) = path.strip_prefix("/repos/acme/shop").filter(|_| self.is_renamed && method == "GET") {
            let query = String::from_iter(query.iter().map(|(name, value)| format!("{name}={value}&")));
            return Redirect::permanent(&format!("/repositories/1{rest}?{query}")).into_response();
        }
        let (sent, parts) =
            (serde_json::from_str(body).unwrap_or(Value::Null), Vec::from_iter(path.split('/').skip(1)));
        let (status, mut answer) = match (self.kind, &parts[..]) {
            (Kind::GitHub, ["repos", "acme", "shop", rest @ ..] | ["repositories", "1", rest @ ..]) => {
                self.github(method, rest, query, &sent)
            }
            (Kind::GitLab, ["projects", "acme%2Fshop", rest @ ..]) => self.gitlab(method, rest, query, &sent),
            (Kind::GitLab, ["users"]) => (200, json!([person(&query["username"])])),
            _ => refuse(404, "Not Found"),
        };
        let (known, mut headers) = (headers.get("if-none-match"), HeaderMap::new());
        if let Some(items) = answer.as_array_mut() {
            let page = query.get("page").map_or(1, |page| page.parse().unwrap());
            if items.len() > page * PAGE {
                let (name, value) = match self.kind {
                    Kind::GitHub => ("link", format!("<{path}?page={}>; rel=\"next\"", page + 1)),
                    Kind::GitLab => ("x-next-page", (page + 1).to_string()),
                };
                headers.insert(name, value.parse().unwrap());
            }
            *items = items.drain(..).skip((page - 1) * PAGE).take(PAGE).collect();
        }
        if status < 300 {
            let (method, path, query) = (method.into(), path.into(), query.keys().cloned().collect());
            self.exchanges.push(Exchange { method, path, query, sent, status, answer: answer.clone() });
        }
        let text = answer.as_str().map_or_else(|| answer.to_string(), String::from);
        let etag = format!("\"{}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one((&text, headers.len())));
        if method == "GET" && known.is_some_and(|known| *known == etag) {
            self.unchanged += 1;
            return StatusCode::NOT_MODIFIED.into_response();
        }
        headers.insert("etag", etag.parse().unwrap());
        (StatusCode::from_u16(status).unwrap(), headers, text).into_response()
    }

    fn describe(&mut self, number: usize) -> Value {
        let request = &mut self.requests[number - 1];
        if request.merged.is_none() {
            request.head = self.bare.git(&format!("rev-parse {}", request.branch));
        }
        let Request { head, merged, is_closed, .. } = &*request;
        if self.kind == Kind::GitHub {
            return json!({
                "number": number, "html_url": format!("https://github.com/acme/shop/pull/{number}"),
                "state": if *is_closed || merged.is_some() { "closed" } else { "open" }, "head": { "sha": head },
                "user": { "login": AUTHOR, "type": "User" },
                "merged_at": merged.as_ref().map(|_| "2027-01-01T00:00:00Z"),
                // Until it is merged, GitHub names a trial merge here.
                "merge_commit_sha": merged.clone().unwrap_or("f".repeat(40)),
            });
        }
        let pipeline = self.pipelines.get(head).map(|passed| if *passed { "success" } else { "failed" });
        json!({
            "iid": number, "web_url": format!("https://gitlab.com/acme/shop/-/merge_requests/{number}"),
            "state": if merged.is_some() { "merged" } else if *is_closed { "closed" } else { "opened" },
            "sha": head, "merge_commit_sha": null, "squash_commit_sha": merged, "has_conflicts": false,
            "source_project_id": 1, "target_project_id": 1,
            "head_pipeline": pipeline.map(|status| json!({ "id": 5, "status": status })),
        })
    }

    fn list(&mut self, branch: &str) -> (u16, Value) {
        let numbers = Vec::from_iter((1..=self.requests.len()).rev().filter(|n| self.requests[n - 1].branch == branch));
        (200, numbers.into_iter().map(|number| self.describe(number)).collect())
    }

    fn open(&mut self, branch: &Value, asked: &Value) -> (u16, Value) {
        self.openings += 1;
        let branch = branch.as_str().unwrap().to_owned();
        if self.bare.try_git(&format!("rev-parse --verify refs/heads/{branch}")).status != 0 {
            return refuse(422, "no such branch");
        }
        self.requests.push(Request {
            asked: asked.clone(),
            branch,
            is_closed: false,
            merged: None,
            head: String::new(),
        });
        (201, self.describe(self.requests.len()))
    }

    fn look(&mut self, number: &str) -> Value {
        self.looks += 1;
        self.describe(number.parse().unwrap())
    }

    /// None unless `sent` names the request's head.
    fn merge(&mut self, number: &str, sent: &Value) -> Option<String> {
        let number: usize = number.parse().unwrap();
        (sent["sha"] == self.requests[number - 1].head).then(|| self.squash(number))
    }

    fn github(&mut self, method: &str, path: &[&str], query: &HashMap<String, String>, sent: &Value) -> (u16, Value) {
        match (method, path) {
            ("GET", ["pulls"]) => self.list(query["head"].strip_prefix("acme:").unwrap()),
            ("POST", ["pulls"]) => self.open(&sent["head"], sent),
            ("GET", ["pulls", number]) => {
                let mut pull = self.look(number);
                pull["mergeable"] = json!(true);
                (200, pull)
            }
            ("POST", ["pulls", number, "requested_reviewers"]) => {
                let asked = sent["reviewers"].as_array().unwrap();
                if asked.contains(&json!(AUTHOR)) {
                    return refuse(422, "Review cannot be requested from pull request author.");
                }
                self.reviewers.extend(asked.clone());
                (201, self.describe(number.parse().unwrap()))
            }
            ("PUT", ["pulls", number, "merge"]) => match self.merge(number, sent) {
                Some(commit) => (200, json!({ "sha": commit, "merged": true })),
                None => refuse(409, "Head branch was modified"),
            },
            ("GET", [.., "check-runs"]) if self.is_token_fine_grained => refuse(403, "Resource not accessible"),
            ("GET", ["actions", "runs"]) => {
                let run = self.pipelines.get(&query["head_sha"]).map(|passed| {
                    json!({ "id": 3, "name": "ci", "conclusion": if *passed { "success" } else { "failure" } })
                });
                (200, json!({ "workflow_runs": Vec::from_iter(run) }))
            }
            ("GET", ["commits", commit, "check-runs"]) => {
                let run = self.pipelines.get(*commit).map(|passed| {
                    let conclusion = if *passed { "success" } else { "failure" };
                    json!({ "id": 7, "name": "unit", "conclusion": conclusion, "output": { "summary": null } })
                });
                (200, json!({ "check_runs": Vec::from_iter(run) }))
            }
            ("GET", ["commits", commit, "status"]) => {
                let status = json!({ "state": "success", "context": "lint", "description": null });
                (200, json!({ "statuses": Vec::from_iter(self.pipelines.get(*commit).map(|_| status)) }))
            }
            ("GET", ["actions", "jobs", "7", "logs"]) => (200, json!(JOB_LOG)),
            ("GET", ["issues", _, "comments"]) => {
                let comment =
                    |(id, (who, text))| json!({ "id": id, "body": text, "user": { "login": who, "type": "User" } });
                (200, self.comments.iter().copied().enumerate().map(comment).collect())
            }
            // Neither of these asks for work: one is a stranger's, and the other an approval.
            ("GET", ["pulls", _, "comments"]) => {
                let user = json!({ "login": "stranger", "type": "User" });
                (200, json!([{ "id": 1, "body": "Drive-by", "path": "b.txt", "line": 1, "user": user }]))
            }
            ("GET", ["pulls", _, "reviews"]) => {
                let user = json!({ "login": "maintainer", "type": "User" });
                (200, json!([{ "id": 1, "body": "Looks good", "state": "APPROVED", "user": user }]))
            }
            ("GET", ["collaborators", "maintainer", "permission"]) => (200, json!({ "permission": "write" })),
            ("GET", ["collaborators", "reader", "permission"]) => (200, json!({ "permission": "read" })),
            _ => refuse(404, "Not Found"),
        }
    }

    fn gitlab(&mut self, method: &str, path: &[&str], query: &HashMap<String, String>, sent: &Value) -> (u16, Value) {
        match (method, path) {
            ("GET", ["merge_requests"]) => self.list(&query["source_branch"]),
            ("POST", ["merge_requests"]) => {
                let ids = sent["reviewer_ids"].as_array().unwrap();
                self.reviewers.extend(ids.iter().map(|id| json!(PEOPLE[id.as_u64().unwrap() as usize])));
                self.open(&sent["source_branch"], sent)
            }
            ("GET", ["merge_requests", number]) => (200, self.look(number)),
            ("PUT", ["merge_requests", number, "merge"]) => match self.merge(number, sent) {
                Some(_) => (200, self.describe(number.parse().unwrap())),
                None => refuse(409, "SHA does not match HEAD of source branch"),
            },
            ("GET", ["merge_requests", _, "notes"]) => {
                let notes = [(true, ("maintainer", "added 1 commit"))].into_iter();
                let notes = notes.chain(self.comments.iter().map(|comment| (false, *comment))).enumerate();
                let note = |(id, (system, (who, text)))| json!({ "id": id, "body": text, "system": system, "author": person(who) });
                (200, notes.map(note).collect())
            }
            ("GET", ["pipelines", "5", "jobs"]) => (200, json!([{ "id": 7, "name": "unit" }])),
            ("GET", ["jobs", "7", "trace"]) => (200, json!(JOB_LOG)),
            ("GET", ["members", "all", "0"]) => (200, json!({ "access_level": 30 })),
            ("GET", ["members", "all", "1"]) => (200, json!({ "access_level": 20 })),
            _ => refuse(404, "404 Not found"),
        }
    }
}

fn person(name: &str) -> Value {
    json!({ "id": PEOPLE.iter().position(|known| *known == name), "username": name })
}
