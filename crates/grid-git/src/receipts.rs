//! Receipts: in-toto statements in DSSE envelopes, signed with the home's key and kept as git notes.

use std::{fs, io::ErrorKind, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::{
    Signature, Signer, SigningKey, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes, spki::der::pem::LineEnding,
    },
};
use grid_core::{
    Event, ObjectId, Refusal, State,
    delivery::{
        Part,
        receipt::{NOTES_REF, PAYLOAD_TYPE, Statement},
    },
    text::clean,
};
use grid_system::write_durably;
use serde::{Deserialize, Serialize};

use crate::{Repositories, program::Git};

pub const KEY_FILE: &str = "receipt-key.pem";

/// What a receipt is made from.
pub struct Witness {
    pub state: State,
    pub history: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signed>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    sig: String,
}

/// What DSSE signs, so that a payload cannot be passed off as one of another type.
fn encoded(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

/// The key in this file, which is made if there is none.
fn signing_key(path: &Path) -> Result<SigningKey, Refusal> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let mut secret_key = [0; 32];
            getrandom::fill(&mut secret_key).map_err(|error| Refusal::file(path, error))?;
            let pem = KeypairBytes { secret_key, public_key: None }
                .to_pkcs8_pem(LineEnding::LF)
                .map_err(|error| Refusal::file(path, error))?;
            write_durably(path, pem.as_bytes()).map(|()| SigningKey::from_bytes(&secret_key))
        }
        read => SigningKey::from_pkcs8_pem(&read.map_err(|error| Refusal::file(path, error))?)
            .map_err(|error| Refusal::file(path, error)),
    }
}

/// The public half of the key in this file, as PEM.
pub fn public_key(path: &Path) -> Result<String, Refusal> {
    signing_key(path)?.verifying_key().to_public_key_pem(LineEnding::LF).map_err(|error| Refusal::file(path, error))
}

impl Repositories {
    pub(crate) async fn leave_receipt(
        &self,
        witness: &Witness,
        part: &Part,
        commits: &[ObjectId],
        merged_tree: Option<&ObjectId>,
    ) -> Result<(), Refusal> {
        let _turn = self.notes.take(Path::new(NOTES_REF)).await;
        let statement = Statement::new(&witness.state, witness.history.iter(), part, commits, merged_tree);
        let payload = serde_json::to_vec(&statement).unwrap_or_default();
        let sig =
            BASE64_STANDARD.encode(signing_key(&self.receipt_key)?.sign(&encoded(PAYLOAD_TYPE, &payload)).to_bytes());
        let envelope = Envelope {
            payload_type: PAYLOAD_TYPE.into(),
            payload: BASE64_STANDARD.encode(payload),
            signatures: vec![Signed { sig }],
        };
        let file = self.log(&witness.state.card.slug, "receipt").with_extension("json");
        write_durably(&file, serde_json::to_vec(&envelope).unwrap_or_default())?;
        let git = Git::at(part.repo()).by_grid();
        for commit in commits {
            git.read(["notes", "--ref", NOTES_REF, "add", "--force", "--file", &file.to_string_lossy(), &commit.0])
                .await?;
        }
        Ok(())
    }
}

/// One commit's receipt, or why it has none that holds.
pub struct Verified {
    pub commit: ObjectId,
    pub statement: Result<Statement, &'static str>,
}

/// Checks a commit, or each first parent in a range, oldest first. `keys` are PEM, public or private.
pub async fn verify(folder: &Path, revisions: &str, keys: &[String]) -> Result<Vec<Verified>, Refusal> {
    let read_key = |pem: &String| {
        let pem = clean(pem);
        let key = VerifyingKey::from_public_key_pem(pem.trim())
            .ok()
            .or_else(|| Some(SigningKey::from_pkcs8_pem(pem.trim()).ok()?.verifying_key()));
        key.ok_or_else(|| {
            Refusal::usage("a key is not an Ed25519 key in PEM", "get one from its owner's grid receipt key")
        })
    };
    let (git, keys) = (Git::at(folder), keys.iter().map(read_key).collect::<Result<Vec<_>, _>>()?);
    let depth = if revisions.contains("..") { "--reverse" } else { "--max-count=1" };
    let listed = git.read(["rev-list", "--first-parent", depth, "--end-of-options", revisions, "--"]).await;
    let listed = listed.map_err(|_| {
        Refusal::not_found(
            format!("{revisions} names no commit here"),
            "run it in the repository, with a commit or a range such as a..b",
        )
    })?;
    let mut all = Vec::new();
    for commit in listed.lines().map(|id| ObjectId(id.into())) {
        let note = git.ask(["notes", "--ref", NOTES_REF, "show", &commit.0]).await?;
        let statement = if note.status == 0 { open(&note.stdout, &commit, &keys) } else { Err("it has no receipt") };
        all.push(Verified { commit, statement });
    }
    Ok(all)
}

fn open(note: &str, commit: &ObjectId, keys: &[VerifyingKey]) -> Result<Statement, &'static str> {
    const DAMAGED: &str = "its note is not a receipt";
    let envelope: Envelope =
        serde_json::from_str(note).ok().filter(|read: &Envelope| read.payload_type == PAYLOAD_TYPE).ok_or(DAMAGED)?;
    let payload = BASE64_STANDARD.decode(&envelope.payload).map_err(|_| DAMAGED)?;
    let mut signatures = envelope
        .signatures
        .iter()
        .filter_map(|signed| Signature::from_slice(&BASE64_STANDARD.decode(&signed.sig).ok()?).ok());
    let message = encoded(PAYLOAD_TYPE, &payload);
    if !signatures.any(|signature| keys.iter().any(|key| key.verify_strict(&message, &signature).is_ok())) {
        return Err("its receipt was altered, or signed by an unknown key");
    }
    let statement: Statement = serde_json::from_slice(&payload).map_err(|_| DAMAGED)?;
    if statement.is_for(commit) { Ok(statement) } else { Err("its receipt is another commit's") }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signed_bytes_match_the_vector_in_the_dsse_protocol() {
        let encoded = super::encoded("http://example.com/HelloWorld", b"hello world");
        assert_eq!(encoded, b"DSSEv1 29 http://example.com/HelloWorld 11 hello world");
    }
}
