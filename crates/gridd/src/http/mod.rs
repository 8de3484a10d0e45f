//! The HTTP server: one handler for each row of the route table.

mod board;
mod events;
mod guard;
mod listen;
mod pulse;
mod signed;

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    extract::{Request, State},
    http::{StatusCode, Uri},
    middleware,
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
    serve::ListenerExt,
};
use grid_api::{
    EVENTS_PATH, Failure, HEALTH_PATH, Health, LISTEN_PATH, Method, OPENAPI_PATH, REQUEST_CAP_BYTES, Route,
};
use grid_core::{Actor, Refusal};
use serde::de::DeserializeOwned;

use crate::{VERSION, daemon::Daemon, handlers::Handle};

/// How the paths start of the routes that change something other than a card.
const EVENTLESS: [&str; 9] = [
    "/api/runner",
    "/api/agent",
    "/api/init",
    "/api/project",
    "/api/plugin",
    "/api/settings",
    "/api/memory",
    "/api/worktree",
    "/api/board/sign-out",
];

pub async fn serve(listener: tokio::net::TcpListener, daemon: Arc<Daemon>) {
    let mut stopping = daemon.stopping.subscribe();
    let stopped = async move { drop(stopping.wait_for(|stopping| *stopping).await) };
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    // Given a bare router, axum builds its routes again for each connection.
    let _ = axum::serve(listener, router(daemon).into_make_service()).with_graceful_shutdown(stopped).await;
}

fn router(daemon: Arc<Daemon>) -> Router {
    macro_rules! table {
        ($($method:ident $path:literal $request:ident => $reply:ident;)+) => {
            Router::new()$(.route($path, handler::<grid_api::$request>()))+
        };
    }
    let health = || async { Json(Health { ok: true, pid: std::process::id(), version: VERSION.into() }) };
    let unknown = |method: axum::http::Method, uri: Uri| async move {
        refused(Refusal::not_found(format!("there is no route {method} {}", uri.path()), format!("see {OPENAPI_PATH}")))
    };
    grid_api::routes!(table)
        .route(EVENTS_PATH, get(events::follow))
        .route(LISTEN_PATH, get(listen::follow))
        .route(OPENAPI_PATH, get(|| async { Json(grid_api::openapi()) }))
        .merge(board::views())
        .fallback(unknown)
        .method_not_allowed_fallback(unknown)
        .layer(middleware::from_fn_with_state(daemon.clone(), guard::identify))
        // Only what follows needs no token.
        .route(HEALTH_PATH, get(health))
        .merge(board::front_door())
        .with_state(daemon)
        .layer(middleware::from_fn(guard::only_local))
}

fn handler<R: Handle>() -> MethodRouter<Arc<Daemon>> {
    let handle = |State(daemon), Extension(actor), request| async move {
        answer::<R>(daemon, actor, request).await.map(Json).map_err(refused)
    };
    match R::METHOD {
        Method::Get => get(handle),
        Method::Post => post(handle),
    }
}

async fn answer<R: Handle>(daemon: Arc<Daemon>, actor: Actor, request: Request) -> Result<R::Reply, Refusal> {
    let request: R = match R::METHOD {
        Method::Get => query(request.uri())?,
        Method::Post => {
            let body = axum::body::to_bytes(request.into_body(), REQUEST_CAP_BYTES).await;
            let body = body.map_err(|_| Failure::too_large())?;
            serde_json::from_slice(if body.is_empty() { b"{}" } else { &body }).map_err(malformed)?
        }
    };
    daemon.collect_from(&actor, R::PATH != grid_api::PassHook::PATH).await?;
    daemon.merge_copy(&actor).await?;
    let reply = request.handle(&daemon, &actor).await;
    if R::METHOD == Method::Post {
        // The command may have rewritten the card, and its own answer matters more than a failure here.
        let _ = daemon.merge_copy(&actor).await;
        if EVENTLESS.iter().any(|start| R::PATH.starts_with(start)) {
            daemon.changes.workspace.send_replace(());
        }
    }
    let _ = daemon.supply_to(&actor).await.inspect_err(|refusal| tracing::warn!("{refusal}"));
    reply
}

fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, Refusal> {
    serde_urlencoded::from_str(uri.query().unwrap_or_default()).map_err(malformed)
}

fn malformed(cause: impl std::fmt::Display) -> Refusal {
    Refusal::usage(format!("the request is not valid: {cause}"), format!("see {OPENAPI_PATH}"))
}

fn refused(error: Refusal) -> Response {
    let status = StatusCode::from_u16(error.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, Json(Failure { error })).into_response()
}
