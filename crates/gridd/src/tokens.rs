//! Who each token stands for. Tokens live only as long as the daemon, and a session's until it is stopped.

use std::{collections::HashMap, sync::Mutex};

use grid_core::{Actor, SessionId};
use sha2::{Digest, Sha256};

use crate::daemon::locked;

/// Keyed by digest, so that the time a look-up takes says nothing about a token.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, Actor>>);

pub fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

pub fn secret() -> String {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).expect("the system gives random bytes");
    hex::encode(secret)
}

impl Tokens {
    pub fn issue(&self, actor: Actor) -> String {
        let token = secret();
        locked(&self.0).insert(digest(&token), actor);
        token
    }

    pub fn revoke(&self, session: &SessionId) {
        locked(&self.0).retain(|_, holder| !matches!(holder, Actor::Session { id, .. } if id == session));
    }

    pub fn holder(&self, token: &str) -> Option<Actor> {
        locked(&self.0).get(&digest(token)).cloned()
    }
}
