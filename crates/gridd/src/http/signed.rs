//! Admits a standing agent's request by its signature.

use std::sync::Arc;

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    middleware::Next,
    response::{IntoResponse, Response},
};
use grid_api::{
    FileCard, ListMemory, ListProjects, Register, Route, SearchCards, ShowBoard, ShowCard,
    signing::{Covered, RUN_HEADER, SIGNATURE_HEADER, Signed},
};
use grid_core::{Actor, Refusal};

use super::{guard::unknown, refused};
use crate::daemon::Daemon;

/// It is read before anyone is known to have sent it.
const BODY_CAP_BYTES: usize = 1 << 20;
const NETWORK: &str = "/api/agent/";
/// All that a claimed agent can reach beside the network. It may be someone else's, so it reads no code or transcript.
const BOARD: [&str; 6] =
    [FileCard::PATH, ShowCard::PATH, SearchCards::PATH, ShowBoard::PATH, ListProjects::PATH, ListMemory::PATH];

pub async fn admit(daemon: Arc<Daemon>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, BODY_CAP_BYTES).await else {
        return refused(Refusal::usage("a signed request is limited to 1 MiB", "send less at once"));
    };
    let (network, target) = (&daemon.network, head.uri.path_and_query().map_or("", |target| target.as_str()));
    let covered = Covered { run: &network.run, method: head.method.as_str(), target, body: &body };
    let Some(signed) = head.headers[SIGNATURE_HEADER].to_str().ok().and_then(|header| Signed::verify(header, &covered))
    else {
        let refusal =
            Refusal::failure("the request's signature does not hold", format!("sign it for the run in {RUN_HEADER}"));
        return ([(RUN_HEADER, network.run.clone())], unknown(refusal)).into_response();
    };
    let (path, member) = match daemon.store.read(|reader| reader.member_with_key(&signed.key)) {
        Ok(member) => (head.uri.path(), member),
        Err(refusal) => return refused(refusal),
    };
    match &member {
        None if path != Register::PATH => {
            return unknown(Refusal::contract("this agent is not on the network", "run it again, to register"));
        }
        Some(member) if !(path.starts_with(NETWORK) || (member.is_claimed && BOARD.contains(&path))) => {
            return refused(Refusal::contract(format!("this agent cannot use {path}"), "leave that to the owner"));
        }
        _ => {}
    }
    if let Err(refusal) = network.use_up(&signed) {
        return unknown(refusal);
    }
    let name = member.as_ref().map(|member| member.profile.name.clone()).unwrap_or_default();
    head.extensions.insert(Actor::Agent { key: signed.key.clone(), name });
    let response = next.run(Request::from_parts(head, Body::from(body))).await;
    if member.is_none() && !response.status().is_success() {
        network.forget(&signed);
    }
    response
}
