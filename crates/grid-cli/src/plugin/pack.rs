//! `grid plugin pack` and `grid plugin keygen`

use std::path::{Path, PathBuf};

use grid_core::Refusal;
use grid_plugin_host::{Keypair, Package};
use gridd::Places;
use serde::Serialize;

use crate::{
    context::{Context, read_named},
    output::{Done, PLAIN},
};

#[derive(Serialize)]
struct Packed<'a> {
    path: PathBuf,
    digest: &'a str,
    fingerprint: Option<String>,
}

pub fn pack(cx: &Context, folder: &Path, key: Option<&Path>, out: Option<PathBuf>) -> Done {
    let mut package = Package::from_folder(folder)?;
    let is_key = |name: &&PathBuf| read_named(&folder.join(name)).is_ok_and(|text| Keypair::from_pem(&text).is_ok());
    if let Some(name) = package.manifest().files.iter().map(|name| &name.0).find(is_key) {
        return Err(Refusal::usage(
            format!("{} is a private key", name.display()),
            "take it out of `files` in plugin.toml",
        ));
    }
    super::build::say_if_stale(folder);
    if let Some(key) = key {
        package = package.signed_by(&Keypair::from_pem(&read_named(key)?)?);
    }
    let manifest = package.manifest();
    let path =
        Places::real(&out.unwrap_or_else(|| format!("{}-{}.gridplugin", manifest.name, manifest.version).into()))?;
    if path.exists() && path.extension().is_none_or(|kind| kind != "gridplugin") {
        return Err(Refusal::usage(
            format!("{} exists, and is no .gridplugin", path.display()),
            "name another with --out",
        ));
    }
    std::fs::write(&path, package.to_bytes()).map_err(|error| Refusal::file(&path, error))?;
    let packed = Packed { path, digest: package.digest(), fingerprint: package.signer().map(|signer| signer.0) };
    let signature = packed.fingerprint.as_ref().map_or("unsigned".into(), |signer| format!("signed by {signer}"));
    cx.answer(&packed, |text| _ = text.line(format!("packed {} · {signature}", packed.path.display())))
}

#[derive(Serialize)]
struct Keys {
    private_key: String,
    public_key: String,
    fingerprint: String,
}

pub fn keygen(cx: &Context) -> Done {
    let pair = Keypair::generate()?;
    let keys =
        Keys { private_key: pair.private_pem(), public_key: pair.public_pem(), fingerprint: pair.fingerprint().0 };
    cx.answer(&keys, |text| {
        text.add(PLAIN, &keys.private_key).add(PLAIN, &keys.public_key).labelled("fingerprint", &keys.fingerprint);
    })
}
