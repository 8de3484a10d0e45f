//! `attachments/`: the images that cards and messages name. Each is named by its content, so none is ever replaced.

use std::{fs, path::PathBuf};

use grid_core::{Card, ObjectId, Refusal, Slug, office::Proposal};
use grid_system::{digest, write_durably};

use crate::{Layout, txn::to_json};

const PROPOSALS_FILE: &str = "proposals.json";
pub const IMAGE_CAP_BYTES: usize = 10 << 20;
/// What both a browser and a model can read. SVG is left out, because it can hold a script.
const EXTENSIONS: [&str; 4] = ["png", "jpg", "gif", "webp"];

fn kind_of(image: &[u8]) -> Result<infer::Type, Refusal> {
    infer::get(image)
        .filter(|kind| EXTENSIONS.contains(&kind.extension()))
        .ok_or_else(|| Refusal::usage("that is not a PNG, JPEG, GIF or WebP image", "save it as one of those"))
}

impl Layout {
    pub fn attachments(&self) -> PathBuf {
        self.root.join("attachments")
    }

    pub fn attach(&self, image: &[u8]) -> Result<PathBuf, Refusal> {
        if image.len() > IMAGE_CAP_BYTES {
            return Err(Refusal::usage("an image is limited to 10 MiB", "crop it, or scale it down"));
        }
        let name = format!("{}.{}", &digest(image).0[..20], kind_of(image)?.extension());
        let path = self.attachments().join(name);
        write_durably(&path, image).map(|()| path)
    }

    /// Holds a card's office proposals.
    pub fn packet(&self, card: &Slug) -> PathBuf {
        self.attachments().join(card.to_string())
    }

    /// Keeps one version of a proposal's file, named by its digest.
    pub fn keep_version(&self, card: &Slug, bytes: &[u8]) -> Result<ObjectId, Refusal> {
        let (folder, digest) = (self.packet(card).join("versions"), digest(bytes));
        write_durably(&folder.join(&digest.0), bytes).map(|()| digest)
    }

    /// Agents can write this folder, so the content is checked against its name.
    pub fn kept_version(&self, card: &Slug, version: &ObjectId) -> Result<Vec<u8>, Refusal> {
        let path = self.packet(card).join("versions").join(&version.0);
        fs::read(&path).ok().filter(|bytes| digest(bytes) == *version).ok_or_else(|| {
            Refusal::contract(
                format!("{} is gone or has been changed", path.display()),
                format!("grid card move {card} doing, and propose it again"),
            )
        })
    }

    /// So that a database that is rebuilt has them.
    pub fn keep_proposals(&self, card: &Card) -> Result<(), Refusal> {
        write_durably(&self.packet(&card.slug).join(PROPOSALS_FILE), to_json(&card.proposals)?)
    }

    /// Less those whose source already has their content.
    pub(crate) fn kept_proposals(&self, card: &Slug) -> Vec<Proposal> {
        let text = grid_system::read_text(&self.packet(card).join(PROPOSALS_FILE)).unwrap_or_default();
        let is_applied =
            |one: &Proposal| one.is_applied || fs::read(&one.source).is_ok_and(|now| digest(&now) == one.after);
        serde_json::from_str::<Vec<Proposal>>(&text)
            .unwrap_or_default()
            .into_iter()
            .filter(|one| !is_applied(one))
            .collect()
    }

    /// An image's media type and bytes.
    pub fn attachment(&self, name: &str) -> Result<(&'static str, Vec<u8>), Refusal> {
        let path = self.attachments().join(name);
        let is_stored = !name.contains('/')
            && path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= IMAGE_CAP_BYTES as u64);
        if !is_stored {
            return Err(Refusal::not_found(format!("there is no attachment {name}"), "attach the image again"));
        }
        let image = fs::read(&path).map_err(|error| Refusal::file(&path, error))?;
        Ok((kind_of(&image)?.mime_type(), image))
    }
}
