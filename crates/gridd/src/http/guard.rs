//! Admits a request, and says who made it.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use grid_api::{ASSISTANT_HEADER, Failure, LinkToBoard, Route, signing::SIGNATURE_HEADER};
use grid_core::{Actor, Refusal};

use super::refused;
use crate::daemon::Daemon;

/// Every request passes this. One that is signed rests on nothing else, so it may come through a proxy by any name.
pub async fn only_local(request: Request, next: Next) -> Response {
    let is_signed = request.headers().contains_key(SIGNATURE_HEADER) && request.uri().path().starts_with("/api/");
    if !is_signed && !is_local(request.headers()) {
        let error = Refusal::failure("the request names another host or origin", "use the URL that grid status prints");
        return (StatusCode::FORBIDDEN, Json(Failure { error })).into_response();
    }
    next.run(request).await
}

pub async fn identify(State(daemon): State<Arc<Daemon>>, mut request: Request, next: Next) -> Response {
    if request.headers().contains_key(SIGNATURE_HEADER) {
        return super::signed::admit(daemon, request, next).await;
    }
    let Some(actor) = actor(&daemon, request.headers()) else {
        let fix =
            "an agent's token ends with its session, and checks have none; the owner's is in <GRID_HOME>/active-token";
        return unknown(Refusal::failure("the daemon does not know this token", fix));
    };
    // Or a browser's token could be renewed for ever.
    if request.uri().path() == LinkToBoard::PATH
        && bearer(request.headers()).is_some_and(|token| daemon.browsers.knows(token))
    {
        return refused(Refusal::contract("a browser cannot make a link to the board", "grid open"));
    }
    request.extensions_mut().insert(actor);
    next.run(request).await
}

pub fn unknown(error: Refusal) -> Response {
    (StatusCode::UNAUTHORIZED, Json(Failure { error })).into_response()
}

/// `Host` stops DNS rebinding, and `Origin` stops a page on any other site or port. The port is free to differ from
/// the daemon's own, as it does through an SSH tunnel.
fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else { return false };
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    matches!(name, "127.0.0.1" | "localhost" | "[::1]")
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    Some(headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?.trim())
}

pub fn actor(daemon: &Daemon, headers: &HeaderMap) -> Option<Actor> {
    let token = bearer(headers)?;
    Some(match daemon.tokens.holder(token).or_else(|| daemon.browsers.knows(token).then_some(Actor::Owner))? {
        Actor::Owner if headers.contains_key(ASSISTANT_HEADER) => Actor::Assistant,
        actor => actor,
    })
}
