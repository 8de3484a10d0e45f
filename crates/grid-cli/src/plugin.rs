//! `grid plugin …`. Only `ls` needs the daemon, so that an author's CI can sign and pack.

use std::path::{Path, PathBuf};

use grid_api::{ListPlugins, PluginView, Trust};
use grid_core::Refusal;
use grid_plugin_host::{Keypair, Package};
use gridd::Places;
use serde::Serialize;

use crate::{
    context::{Context, read_named},
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// List the loaded gates
    Ls {
        /// Also show why each is trusted, its signer, and whether the signature holds
        #[arg(long)]
        trust: bool,
    },
    /// Build a .gridplugin file from a plugin's folder
    Pack {
        dir: PathBuf,
        /// Sign it with the Ed25519 private key in this file
        #[arg(long, value_name = "PEM")]
        key: Option<PathBuf>,
        /// Where to write it [default: <name>-<version>.gridplugin]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print a fresh Ed25519 keypair, and store it nowhere
    Keygen,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Ls { trust } => list(cx, trust),
            Verb::Pack { dir, key, out } => pack(cx, &dir, key.as_deref(), out),
            Verb::Keygen => keygen(cx),
        }
    }
}

fn list(cx: &Context, with_trust: bool) -> Done {
    let list = cx.call(&ListPlugins {})?;
    let row = |plugin: &PluginView| {
        let arrows: Vec<_> = plugin.arrows.iter().map(|(from, to)| format!("{from} → {to}")).collect();
        let trust = match plugin.trust {
            Trust::Bundled => "bundled",
        };
        let last = match &plugin.signer {
            _ if !with_trust => plugin.description.clone(),
            Some(signer) if plugin.signature_holds => format!("{trust} · signed by {signer} · signature holds"),
            _ => format!("{trust} · no valid signature"),
        };
        [(BOLD, plugin.name.clone()), (PLAIN, plugin.version.clone()), (PLAIN, arrows.join(", ")), (PLAIN, last)]
    };
    cx.answer(&list, |text| _ = text.table(&list.plugins.iter().map(row).collect::<Vec<_>>()))
}

#[derive(Serialize)]
struct Packed<'a> {
    path: PathBuf,
    digest: &'a str,
    fingerprint: Option<String>,
}

fn pack(cx: &Context, folder: &Path, key: Option<&Path>, out: Option<PathBuf>) -> Done {
    let mut package = Package::from_folder(folder)?;
    if let Some(key) = key {
        package = package.signed_by(&Keypair::from_pem(&read_named(key)?)?);
    }
    let manifest = package.manifest();
    let path =
        Places::real(&out.unwrap_or_else(|| format!("{}-{}.gridplugin", manifest.name, manifest.version).into()))?;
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

fn keygen(cx: &Context) -> Done {
    let pair = Keypair::generate()?;
    let keys =
        Keys { private_key: pair.private_pem(), public_key: pair.public_pem(), fingerprint: pair.fingerprint().0 };
    cx.answer(&keys, |text| {
        text.add(PLAIN, &keys.private_key).add(PLAIN, &keys.public_key).labelled("fingerprint", &keys.fingerprint);
    })
}
