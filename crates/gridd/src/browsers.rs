//! The browsers that the owner has let in. Unlike other tokens theirs outlive the daemon, so a board can reconnect.

use std::{collections::HashMap, fs, path::PathBuf, sync::Mutex};

use grid_api::Home;
use grid_core::{Millis, Refusal};
use grid_system::locked;
use serde::{Deserialize, Serialize};

use crate::tokens::{digest, secret};

const CODE_LIFE: Millis = 15 * 60_000;
const TOKEN_LIFE: Millis = 30 * grid_core::DAY;
const VERSION: u32 = 1;

/// When each secret expires, by its digest.
type Expiries = HashMap<String, Millis>;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    tokens: Expiries,
}

pub struct Browsers {
    path: PathBuf,
    codes: Mutex<Expiries>,
    tokens: Mutex<Expiries>,
}

fn add_to(expiries: &mut Expiries, life: Millis) -> String {
    let (secret, now) = (secret(), grid_system::now());
    expiries.retain(|_, expiry| *expiry > now);
    expiries.insert(digest(&secret), now + life);
    secret
}

impl Browsers {
    /// A file that cannot be read lets nobody in, and costs the owner one `grid open`.
    pub fn load(home: &Home) -> Self {
        let path = home.root.join("browsers.json");
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        let tokens = stored.filter(|stored| stored.version == VERSION).map(|stored| stored.tokens);
        Self { path, codes: Mutex::default(), tokens: Mutex::new(tokens.unwrap_or_default()) }
    }

    /// A code that [`Self::admit`] takes once.
    pub fn invite(&self) -> String {
        add_to(&mut locked(&self.codes), CODE_LIFE)
    }

    /// A token, in exchange for a code.
    pub fn admit(&self, code: &str) -> Result<Option<String>, Refusal> {
        if locked(&self.codes).remove(&digest(code)).is_none_or(|expiry| expiry <= grid_system::now()) {
            return Ok(None);
        }
        let mut tokens = locked(&self.tokens);
        let token = add_to(&mut tokens, TOKEN_LIFE);
        self.store(&tokens).map(|()| Some(token))
    }

    pub fn knows(&self, token: &str) -> bool {
        locked(&self.tokens).get(&digest(token)).is_some_and(|expiry| *expiry > grid_system::now())
    }

    /// Shows a browser that this is the daemon that let it in, before it sends its token. `id` is the digest of the
    /// token's digest, which says nothing of either.
    pub fn prove(&self, id: &str, nonce: &str) -> Option<String> {
        locked(&self.tokens).keys().find(|own| digest(own) == id).map(|own| digest(&format!("{nonce} {own}")))
    }

    pub fn sign_out(&self) -> Result<(), Refusal> {
        locked(&self.codes).clear();
        let mut tokens = locked(&self.tokens);
        tokens.clear();
        self.store(&tokens)
    }

    fn store(&self, tokens: &Expiries) -> Result<(), Refusal> {
        let stored = serde_json::to_vec(&Stored { version: VERSION, tokens: tokens.clone() });
        grid_system::write_durably(&self.path, stored.expect("strings and numbers serialise"))
    }
}
