//! The `.gridplugin` file: a zip whose signature covers every name and byte in it.

use std::{
    collections::BTreeMap,
    fmt,
    fs::File,
    io::{Cursor, Read, Write},
    path::{Path, PathBuf},
};

use ed25519_dalek::{Signature, Signer, VerifyingKey};
use grid_core::{Refusal, config::InsidePath};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{Fingerprint, Keypair, Manifest, Summary, keys::fingerprint, manifest, settings::Schema};

const COMPONENT: &str = "plugin.wasm";
const SIGNATURE: &str = "signature.json";
const MOST_ENTRIES: usize = 1000;
const UNPACKED_CAP_BYTES: u64 = 128 << 20;

/// A plugin's files. One that has a signer has been verified.
#[derive(Clone, Debug)]
pub struct Package {
    manifest: Manifest,
    schema: Schema,
    files: BTreeMap<String, Vec<u8>>,
    digest: String,
    seal: Option<(VerifyingKey, Signature)>,
}

#[derive(Serialize, Deserialize)]
struct SignatureFile {
    public_key: String,
    signature: String,
}

/// Opening anything but a plain file could wait for ever.
fn open_plain(path: &Path) -> std::io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(std::io::Error::other("it is not a plain file")) }
}

impl Package {
    /// The plugin in a folder, or in a `.gridplugin` file.
    pub fn at(path: &Path) -> Result<Self, Refusal> {
        if path.is_dir() {
            return Self::from_folder(path);
        }
        let named =
            |refusal: Refusal| Refusal { message: format!("{}: {}", path.display(), refusal.message), ..refusal };
        Self::open(&Self::read_file(path)?).map_err(named)
    }

    /// The bytes of a `.gridplugin` file.
    pub fn read_file(path: &Path) -> Result<Vec<u8>, Refusal> {
        let file = open_plain(path).map_err(|error| {
            Refusal::not_found(
                format!("cannot read {}: {error}", path.display()),
                "name a .gridplugin file or a plugin's folder",
            )
        })?;
        read_within(file, &mut { UNPACKED_CAP_BYTES })
    }

    /// Gathers the plugin in `folder`. A core module built with the SDK is turned into a component.
    pub fn from_folder(folder: &Path) -> Result<Self, Refusal> {
        let mut room = UNPACKED_CAP_BYTES;
        let mut read = |name: &Path| {
            let path = folder.join(name);
            let file = open_plain(&path).map_err(|error| {
                let fix = match name == Path::new(COMPONENT) {
                    true => "grid plugin build",
                    false => "a plugin's folder holds plugin.toml, plugin.wasm and the files that the manifest lists",
                };
                Refusal::not_found(format!("cannot read {}: {error}", path.display()), fix)
            })?;
            Ok::<_, Refusal>((name.to_string_lossy().into_owned(), read_within(file, &mut room)?))
        };
        let mut files = BTreeMap::from([read(manifest::FILE_NAME.as_ref())?]);
        for InsidePath(name) in Manifest::parse(&files[manifest::FILE_NAME])?.files {
            let real = folder.canonicalize().and_then(|folder| Ok((folder.join(&name).canonicalize()?, folder)));
            if real.is_ok_and(|(file, folder)| !file.starts_with(folder)) {
                let message = format!("{} is a link to a file outside {}", name.display(), folder.display());
                return Err(Refusal::contract(message, "copy the file in, if it is meant to be published"));
            }
            files.extend([read(&name)?]);
        }
        let (name, wasm) = read(COMPONENT.as_ref())?;
        files.insert(name, as_component(wasm)?);
        files.remove(SIGNATURE);
        Self::new(files)
    }

    /// Unpacks a `.gridplugin` in memory, and verifies its signature if it has one.
    pub fn open(bytes: &[u8]) -> Result<Self, Refusal> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        if archive.has_duplicate_names() {
            return Err(damaged("it holds two entries with one name"));
        }
        if archive.len() > MOST_ENTRIES {
            return Err(Refusal::contract("a plugin is limited to 1,000 files", "pack fewer"));
        }
        let (mut files, mut room) = (BTreeMap::new(), UNPACKED_CAP_BYTES);
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?.into_owned();
            InsidePath::try_from(PathBuf::from(&name)).map_err(damaged)?;
            files.insert(name, read_within(entry, &mut room)?);
        }
        let seal = files.remove(SIGNATURE).map(|file| read_seal(&file)).transpose()?;
        let package = Self { seal, ..Self::new(files)? };
        match &package.seal {
            Some((key, signature)) if key.verify_strict(&package.signed_message(), signature).is_err() => {
                Err(damaged(format!("the signature of {} does not match its files", package.manifest.name)))
            }
            _ => Ok(package),
        }
    }

    fn new(files: BTreeMap<String, Vec<u8>>) -> Result<Self, Refusal> {
        let needed = |name| files.get(name).ok_or_else(|| damaged(format!("it has no {name}")));
        needed(COMPONENT)?;
        let manifest = Manifest::parse(needed(manifest::FILE_NAME)?)?;
        let schema = Schema::of(&manifest)?;
        let mut listing = Sha256::new();
        for (name, bytes) in &files {
            listing.update(Sha256::digest(name));
            listing.update(Sha256::digest(bytes));
        }
        Ok(Self { manifest, schema, files, digest: hex::encode(listing.finalize()), seal: None })
    }

    pub fn signed_by(mut self, key: &Keypair) -> Self {
        self.seal = Some((key.0.verifying_key(), key.0.sign(&self.signed_message())));
        self
    }

    fn signed_message(&self) -> Vec<u8> {
        format!("gridplugin-v1\n{}", self.digest).into_bytes()
    }

    /// The `.gridplugin`. The same files and key always give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let seal = self.seal.map(|(key, signature)| SignatureFile {
            public_key: hex::encode(key.as_bytes()),
            signature: hex::encode(signature.to_bytes()),
        });
        let seal = seal.map(|seal| serde_json::to_vec(&seal).expect("two strings serialise"));
        let files = self.files.iter().map(|(name, bytes)| (name.as_str(), bytes));
        let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default()).unix_permissions(0o644);
        let write = || -> zip::result::ZipResult<Vec<u8>> {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            for (name, bytes) in files.chain(seal.iter().map(|seal| (SIGNATURE, seal))) {
                zip.start_file(name, options)?;
                zip.write_all(bytes)?;
            }
            Ok(zip.finish()?.into_inner())
        };
        write().expect("distinct names, within the size cap, written to memory")
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Identifies the exact files, signed or not.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub fn signer(&self) -> Option<Fingerprint> {
        self.seal.as_ref().map(|(key, _)| fingerprint(key))
    }

    pub fn summary(&self) -> Summary {
        let Manifest { name, version, description, capabilities, settings: schema, .. } = self.manifest.clone();
        let (arrows, digest) = (self.manifest.guarded(), self.digest.clone());
        Summary { name, version, description, arrows, capabilities, schema, digest, signer: self.signer() }
    }

    /// The name and size of each file.
    pub fn entries(&self) -> impl Iterator<Item = (&str, usize)> {
        self.files.iter().map(|(name, bytes)| (name.as_str(), bytes.len()))
    }

    pub fn file(&self, name: &str) -> Option<&[u8]> {
        self.files.get(name).map(Vec::as_slice)
    }

    pub(crate) fn component(&self) -> &[u8] {
        &self.files[COMPONENT]
    }
}

fn damaged(cause: impl fmt::Display) -> Refusal {
    Refusal::contract(format!("the plugin package is not sound: {cause}"), "get a fresh copy from its publisher")
}

/// Counts the bytes that really arrive, because a zip can lie about its sizes.
fn read_within(source: impl Read, room: &mut u64) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    let length = source.take(*room + 1).read_to_end(&mut bytes).map_err(damaged)?;
    *room = room
        .checked_sub(length as u64)
        .ok_or_else(|| Refusal::contract("a plugin is limited to 128 MiB unpacked", "pack fewer or smaller files"))?;
    Ok(bytes)
}

fn read_seal(file: &[u8]) -> Result<(VerifyingKey, Signature), Refusal> {
    let written: SignatureFile = serde_json::from_slice(file).map_err(damaged)?;
    let key = VerifyingKey::try_from(hex::decode(written.public_key).map_err(damaged)?.as_slice()).map_err(damaged)?;
    Ok((key, Signature::from_slice(&hex::decode(written.signature).map_err(damaged)?).map_err(damaged)?))
}

fn as_component(wasm: Vec<u8>) -> Result<Vec<u8>, Refusal> {
    const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
    if wasm.starts_with(COMPONENT_HEADER) {
        return Ok(wasm);
    }
    let encoder = wit_component::ComponentEncoder::default().validate(true).module(&wasm);
    encoder.and_then(|mut encoder| encoder.encode()).map_err(|error| {
        Refusal::contract(
            format!("{COMPONENT} is not a gate: {error:#}"),
            "build it with the SDK, for wasm32-unknown-unknown",
        )
    })
}
