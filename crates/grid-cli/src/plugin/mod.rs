//! `grid plugin …`. An author's verbs need no daemon, so that they run in CI.

mod build;
mod install;
mod new;
mod pack;
mod show;
mod trial;

use std::path::PathBuf;

use grid_api::{EnablePlugin, ListKeys, ReadPluginLog, RemovePlugin, SetPluginSetting, TrustKey};
use grid_core::plugin::Fingerprint;

use crate::{
    context::Context,
    output::{Done, PLAIN},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List the gates
    #[command(alias = "list")]
    Ls {
        /// Also show why each is trusted, its signer, and whether the signature holds
        #[arg(long)]
        trust: bool,
        #[command(flatten)]
        scope: Scope,
    },
    /// Show a .gridplugin file, a plugin's folder or an installed plugin, and run none of it
    Inspect {
        /// A file, a folder, or an installed plugin's name
        #[arg(value_name = "PATH|NAME")]
        plugin: PathBuf,
        #[command(flatten)]
        scope: Scope,
    },
    /// Install or upgrade a .gridplugin file, or a folder pinned by its digest
    Install(install::Args),
    /// The same as install
    Add(install::Args),
    /// Install a folder that you are editing, reloaded when it changes
    Dev {
        /// The plugin's folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        scope: Scope,
    },
    /// Uninstall a plugin
    #[command(alias = "remove")]
    Rm {
        /// The plugin's name
        name: String,
    },
    /// Turn a plugin on
    Enable(Named),
    /// Turn a plugin off
    Disable(Named),
    /// Change one of a plugin's settings, or with no value reset it
    Set {
        #[command(flatten)]
        which: Named,
        /// From grid plugin inspect
        key: String,
        /// Give a list as several values, or as JSON
        #[arg(allow_negative_numbers = true)]
        value: Vec<String>,
    },
    /// List the publishers' keys that this workspace believes, believe one, or stop
    Trust {
        /// The publisher's key to believe
        fingerprint: Option<Fingerprint>,
        /// Stop believing this key, which stops its plugins at once
        #[arg(long, value_name = "FINGERPRINT", conflicts_with = "fingerprint")]
        revoke: Option<Fingerprint>,
    },
    /// Show a plugin's latest calls, with what it logged
    Logs {
        /// The plugin's name
        name: String,
    },
    /// Say which past moves a plugin would have blocked, without installing it
    Replay(trial::Replay),
    /// Start a plugin of your own
    New(new::Args),
    /// Build a plugin's plugin.wasm from its source
    Build(Folder),
    /// Put the moves in a plugin's tests.toml to it
    Test(Folder),
    /// Build a .gridplugin file from a plugin's folder
    Pack {
        #[command(flatten)]
        folder: Folder,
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

#[derive(clap::Args)]
pub struct Folder {
    /// The plugin's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

#[derive(clap::Args)]
pub struct Scope {
    /// For this project alone
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

#[derive(clap::Args)]
pub struct Named {
    /// The plugin's name
    name: String,
    #[command(flatten)]
    scope: Scope,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Ls { trust, scope } => show::list(cx, trust, scope.project),
            Verb::Inspect { plugin, scope } => show::inspect(cx, &plugin, scope.project),
            Verb::Install(args) | Verb::Add(args) => install::run(cx, args, false),
            Verb::Dev { dir, scope } => install::run(cx, install::Args { path: dir, yes: false, scope }, true),
            Verb::Rm { name } => cx.answer(&cx.call(&RemovePlugin { name: name.clone() })?, |text| {
                _ = text.line(format!("{name} removed"))
            }),
            Verb::Enable(which) => enable(cx, which, true),
            Verb::Disable(which) => enable(cx, which, false),
            Verb::Set { which: Named { name, scope }, key, value } => {
                let value = (!value.is_empty()).then(|| value.join("\n"));
                let reply = cx.call(&SetPluginSetting { name, key: key.clone(), value, project: scope.project })?;
                cx.answer(&reply, |text| {
                    _ = text.line(format!("{} · {key} = {}", reply.plugin.package.name, reply.plugin.settings[&key]))
                })
            }
            Verb::Trust { fingerprint, revoke } => trust(cx, fingerprint, revoke),
            Verb::Logs { name } => {
                let page = cx.call(&ReadPluginLog { name: name.clone(), from: None })?;
                cx.answer(&page, |text| {
                    _ = if page.size == 0 {
                        text.line(format!("{name} has not been called"))
                    } else {
                        text.add(PLAIN, &page.text)
                    }
                })
            }
            Verb::Replay(args) => trial::replay(cx, args),
            Verb::New(args) => new::run(cx, args),
            Verb::Build(folder) => build::run(cx, &folder.dir),
            Verb::Test(folder) => trial::test(cx, &folder.dir),
            Verb::Pack { folder, key, out } => pack::pack(cx, &folder.dir, key.as_deref(), out),
            Verb::Keygen => pack::keygen(cx),
        }
    }
}

fn enable(cx: &Context, Named { name, scope: Scope { project } }: Named, enabled: bool) -> Done {
    let said = format!(
        "{name} {} for {}",
        if enabled { "enabled" } else { "disabled" },
        project.as_deref().unwrap_or("every project")
    );
    cx.answer(&cx.call(&EnablePlugin { name, enabled, project })?, |text| _ = text.line(said))
}

fn trust(cx: &Context, believed: Option<Fingerprint>, revoked: Option<Fingerprint>) -> Done {
    let revoke = revoked.is_some();
    if let Some(fingerprint) = believed.or(revoked) {
        let said = format!("{} {fingerprint}", if revoke { "revoked" } else { "trusted" });
        return cx.answer(&cx.call(&TrustKey { fingerprint, revoke })?, |text| _ = text.line(said));
    }
    let keys = cx.call(&ListKeys {})?;
    cx.answer(&keys, |text| {
        keys.trusted.iter().for_each(|key| _ = text.line(&key.0));
        if keys.trusted.is_empty() {
            text.line("no publisher's key is trusted");
        }
    })
}
