//! Who each token stands for. A token lives only as long as the daemon, unless its session has a window.

use std::{collections::HashMap, sync::Mutex};

use grid_core::{Actor, SessionId};
use grid_system::locked;

/// Keyed by digest, so that the time a look-up takes says nothing about a token.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, Actor>>);

pub fn digest(token: &str) -> String {
    grid_system::digest(token.as_bytes()).0
}

pub fn secret() -> String {
    hex::encode(grid_api::signing::random::<32>())
}

impl Tokens {
    pub fn issue(&self, actor: Actor) -> String {
        let token = secret();
        self.admit(&token, actor);
        token
    }

    pub fn admit(&self, token: &str, actor: Actor) {
        locked(&self.0).insert(digest(token), actor);
    }

    pub fn revoke(&self, session: &SessionId) {
        locked(&self.0).retain(|_, holder| !matches!(holder, Actor::Session { id, .. } if id == session));
    }

    pub fn holder(&self, token: &str) -> Option<Actor> {
        locked(&self.0).get(&digest(token)).cloned()
    }
}
