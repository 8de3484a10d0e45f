//! `grid service …`

use std::{env, ffi::OsStr, path::PathBuf};

use grid_core::Refusal;
use gridd::Places;

use crate::{context::Context, output::Done};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Write a systemd user unit that keeps the daemon running
    Install,
}

/// One word of a unit file, in which `%` would start a specifier.
fn quoted(word: impl AsRef<OsStr>) -> String {
    format!("{:?}", word.as_ref().to_string_lossy()).replace('%', "%%")
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let config = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let config = config.or_else(|| Some(env::home_dir()?.join(".config"))).filter(|_| cfg!(target_os = "linux"));
        let config =
            config.ok_or_else(|| Refusal::contract("a service needs Linux, and a home folder", "use grid start"))?;
        let program = env::current_exe().map_err(|error| Refusal::file("grid".as_ref(), error))?;
        let Places { home, workspace, .. } = &cx.places;
        let variables = [
            ("GRID_HOME", home.root.display().to_string()),
            ("GRID_WORKSPACE", workspace.root.display().to_string()),
            ("GRID_PORT", Places::port()?.to_string()),
            ("PATH", env::var("PATH").unwrap_or_default()),
        ];
        let lines = [
            "[Unit]\nDescription=Grid's daemon\n\n[Service]".into(),
            format!("ExecStart={} {}", quoted(format!("@{}", program.display())), gridd::NAME),
            variables.map(|(name, value)| format!("Environment={}", quoted(format!("{name}={value}")))).join("\n"),
            format!("StandardOutput=append:{}", home.log().display()).replace('%', "%%"),
            "# The daemon ends its own processes, and leaves agents' windows open.\nKillMode=process".into(),
            "Restart=on-failure\nRestartSec=2\n\n[Install]\nWantedBy=default.target\n".into(),
        ];
        let unit = config.join("systemd/user/gridd.service");
        home.create().map_err(|error| Refusal::file(&home.root, error))?;
        grid_system::write_shared(&unit, lines.join("\n"))?;
        cx.answer(&serde_json::json!({ "unit": unit }), |text| {
            text.line(format!("wrote {}", unit.display()));
            text.labelled("next", "grid stop; systemctl --user daemon-reload && systemctl --user enable --now gridd && loginctl enable-linger");
        })
    }
}
