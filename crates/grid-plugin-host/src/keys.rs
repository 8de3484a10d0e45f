//! Publishers' Ed25519 keys, in the PEM forms that OpenSSL reads and writes.

use ed25519_dalek::{
    SigningKey, VerifyingKey,
    pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey, KeypairBytes, spki::der::pem::LineEnding},
};
use grid_core::{Refusal, plugin::Fingerprint};
use sha2::{Digest, Sha256};

/// A publisher's signing key.
pub struct Keypair(pub(crate) SigningKey);

pub(crate) fn fingerprint(key: &VerifyingKey) -> Fingerprint {
    Fingerprint(hex::encode(Sha256::digest(key.as_bytes())))
}

impl Keypair {
    pub fn generate() -> Result<Self, Refusal> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|error| Refusal::failure(format!("the system gave no random bytes: {error}"), "try again"))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    /// Reads the private key in `text`, which may also hold the rest of what `grid plugin keygen` printed.
    pub fn from_pem(text: &str) -> Result<Self, Refusal> {
        const END: &str = "-----END PRIVATE KEY-----";
        let text = &grid_core::text::clean(text);
        let block = text.find("-----BEGIN PRIVATE KEY-----").zip(text.find(END));
        let pem = block.and_then(|(start, end)| text.get(start..end + END.len())).unwrap_or(text);
        SigningKey::from_pkcs8_pem(pem).map(Self).map_err(|error| {
            Refusal::usage(
                format!("that is not an unencrypted Ed25519 private key in PEM: {error}"),
                "make one with `grid plugin keygen > key.pem`",
            )
        })
    }

    pub fn private_pem(&self) -> String {
        // OpenSSL 3.0 cannot read the longer form, which repeats the public key.
        let bytes = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        bytes.to_pkcs8_pem(LineEnding::LF).expect("an Ed25519 key always encodes").to_string()
    }

    pub fn public_pem(&self) -> String {
        self.0.verifying_key().to_public_key_pem(LineEnding::LF).expect("an Ed25519 key always encodes")
    }

    pub fn fingerprint(&self) -> Fingerprint {
        fingerprint(&self.0.verifying_key())
    }
}
