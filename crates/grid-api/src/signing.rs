//! How a standing agent signs a request. A signature covers the whole request, and holds once, on one run of one daemon.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use grid_core::Millis;
use sha2::{Digest, Sha256};

/// `<key> <time> <nonce> <signature>`: the time in milliseconds, and the rest in hex.
pub const SIGNATURE_HEADER: &str = "x-grid-signature";
/// On a refusal of a signature, it names the daemon's run, which the next must cover.
pub const RUN_HEADER: &str = "x-grid-run";

pub struct Identity(SigningKey);

/// What is signed, beside the time and the nonce.
pub struct Covered<'a> {
    pub run: &'a str,
    pub method: &'a str,
    /// The path with its query.
    pub target: &'a str,
    pub body: &'a [u8],
}

impl Covered<'_> {
    fn text(&self, at: Millis, nonce: &str) -> String {
        let Self { run, method, target, body } = self;
        format!("grid-agent-1\n{run}\n{method}\n{target}\n{at}\n{nonce}\n{}", hex::encode(Sha256::digest(body)))
    }
}

pub fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    bytes
}

fn bytes<const COUNT: usize>(text: &str) -> Option<[u8; COUNT]> {
    hex::decode(text).ok()?.try_into().ok()
}

impl Identity {
    /// The text of a new key's file.
    pub fn generate() -> String {
        hex::encode(random::<32>())
    }

    pub fn read(text: &str) -> Option<Self> {
        Some(Self(SigningKey::from_bytes(&bytes(grid_core::text::clean(text).trim())?)))
    }

    /// The value of [`SIGNATURE_HEADER`].
    pub fn sign(&self, covered: &Covered, at: Millis) -> String {
        let (key, nonce) = (hex::encode(self.0.verifying_key()), hex::encode(random::<16>()));
        format!("{key} {at} {nonce} {}", hex::encode(self.0.sign(covered.text(at, &nonce).as_bytes()).to_bytes()))
    }
}

pub struct Signed {
    pub key: String,
    pub at: Millis,
    pub nonce: [u8; 16],
}

impl Signed {
    /// None unless the header's signature holds.
    pub fn verify(header: &str, covered: &Covered) -> Option<Self> {
        let [key, at, nonce, signature] = Vec::from_iter(header.split(' ')).try_into().ok()?;
        let (key, at) = (VerifyingKey::from_bytes(&bytes(key)?).ok()?, at.parse().ok()?);
        key.verify_strict(covered.text(at, nonce).as_bytes(), &Signature::from_bytes(&bytes(signature)?)).ok()?;
        Some(Self { key: hex::encode(key), at, nonce: bytes(nonce)? })
    }
}
