//! Grid's HTTP API. The router, the client and the OpenAPI document all come from the table in `routes`.

mod agents;
mod board;
mod cards;
mod client;
mod delivery;
mod execution;
mod files;
mod home;
mod network;
mod openapi;
mod plugins;
mod projects;
mod review;
mod routes;
mod runners;
pub mod signing;
mod skills;
mod socket;
mod system;
mod usage;
mod workflow;

pub use agents::*;
pub use board::*;
pub use cards::*;
pub use client::Client;
pub use delivery::*;
pub use execution::*;
pub use files::*;
pub use home::{ADDRESS_VARIABLE, DaemonFile, Home};
pub use network::*;
pub use openapi::openapi;
pub use plugins::*;
pub use projects::*;
pub use review::*;
pub use routes::{Method, Route};
pub use runners::*;
pub use skills::*;
pub use system::*;
pub use usage::*;
pub use workflow::*;

pub const REQUEST_CAP_BYTES: usize = 16 << 20;
/// Sent by a CLI that finds itself in the shell of the owner's own agent.
pub const ASSISTANT_HEADER: &str = "x-grid-assistant";
pub const HEALTH_PATH: &str = "/_health";
pub const EVENTS_PATH: &str = "/api/events";
pub const LISTEN_PATH: &str = "/api/agent/listen";
pub const OPENAPI_PATH: &str = "/api/openapi.json";

/// Declares the types that cross the wire. A request refuses fields it does not know; a reply may gain some.
macro_rules! wire {
    (requests: $($item:item)+) => {
        $(#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $item)+
    };
    (replies: $($item:item)+) => {
        $(#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $item)+
    };
}
pub(crate) use wire;
