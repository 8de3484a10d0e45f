//! Serves the browser board: its static shell to anyone, and its views to whoever has a token.

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    extract::{Path, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header},
    middleware::map_response,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use grid_core::{Actor, Refusal};
use grid_web::{Refused, Serves};
use serde::Serialize;

use super::{guard, pulse, refused};
use crate::{daemon::Daemon, handlers::Handle};

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", grid_web::POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

async fn hardened(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.extend(HEADERS.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub fn front_door() -> Router<Arc<Daemon>> {
    let shell = || async { Html(grid_web::shell()) };
    let pages = grid_web::PAGES.iter().fold(Router::new(), |router, path| router.route(path, get(shell)));
    pages
        .route("/assets/{version}/{*name}", get(asset))
        .route("/enter", post(enter))
        .route("/prove/{id}/{nonce}", get(prove))
        .layer(map_response(hardened))
}

pub fn views() -> Router<Arc<Daemon>> {
    let refusal = |Json(refused): Json<Refused>| async move { Html(refused.render()) };
    Router::new()
        .route("/view/", get(view))
        .route("/view/{*path}", get(view))
        .route("/view/refusal", post(refusal))
        .route("/view/pulse", get(pulse::follow))
        .layer(map_response(hardened))
}

async fn asset(Path((version, name)): Path<(String, String)>) -> Response {
    match grid_web::asset(&version, &name) {
        Some((media_type, bytes)) => {
            ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=31536000, immutable")], bytes)
                .into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

#[derive(Serialize)]
struct Entered {
    token: String,
}

async fn enter(State(daemon): State<Arc<Daemon>>, headers: HeaderMap) -> Response {
    match tokio::task::block_in_place(|| daemon.browsers.admit(guard::bearer(&headers).unwrap_or_default())) {
        Ok(Some(token)) => Json(Entered { token }).into_response(),
        Ok(None) => guard::unknown(Refusal::failure("this link has been used, or has expired", "grid open")),
        Err(refusal) => refused(refusal),
    }
}

async fn prove(State(daemon): State<Arc<Daemon>>, Path((id, nonce)): Path<(String, String)>) -> Response {
    daemon.browsers.prove(&id, &nonce).ok_or(StatusCode::UNAUTHORIZED).into_response()
}

/// The API as one actor has it, without the trip through HTTP.
struct Viewer(Arc<Daemon>, Actor);

impl<R: Handle> Serves<R> for Viewer {
    fn serve(&self, request: R) -> impl Future<Output = Result<R::Reply, Refusal>> + Send {
        request.handle(&self.0, &self.1)
    }
}

async fn view(State(daemon): State<Arc<Daemon>>, Extension(actor): Extension<Actor>, uri: Uri) -> Html<String> {
    let path = uri.path().strip_prefix("/view").unwrap_or_default();
    Html(Box::pin(grid_web::view(&Viewer(daemon, actor), path, uri.query().unwrap_or_default())).await)
}
