//! `attachments/`: the images that cards and messages name. Each is named by its content, so none is ever replaced.

use std::{fs, path::PathBuf};

use grid_core::{ObjectId, Refusal, Slug};
use sha2::{Digest, Sha256};

use crate::{Layout, write_durably};

pub const IMAGE_CAP_BYTES: usize = 10 << 20;
/// What both a browser and a model can read. SVG is left out, because it can hold a script.
const EXTENSIONS: [&str; 4] = ["png", "jpg", "gif", "webp"];

fn kind_of(image: &[u8]) -> Result<infer::Type, Refusal> {
    infer::get(image)
        .filter(|kind| EXTENSIONS.contains(&kind.extension()))
        .ok_or_else(|| Refusal::usage("that is not a PNG, JPEG, GIF or WebP image", "save it as one of those"))
}

pub fn digest(bytes: &[u8]) -> ObjectId {
    ObjectId(hex::encode(Sha256::digest(bytes)))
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
        fs::create_dir_all(self.attachments()).map_err(|error| Refusal::file(&path, error))?;
        write_durably(&path, image).map(|()| path)
    }

    /// Holds a card's office proposals.
    pub fn packet(&self, card: &Slug) -> PathBuf {
        self.attachments().join(card.to_string())
    }

    /// Keeps one version of a proposal's file, named by its digest.
    pub fn keep_version(&self, card: &Slug, bytes: &[u8]) -> Result<ObjectId, Refusal> {
        let (folder, digest) = (self.packet(card).join("versions"), digest(bytes));
        fs::create_dir_all(&folder).map_err(|error| Refusal::file(&folder, error))?;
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
