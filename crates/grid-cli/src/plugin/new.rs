//! `grid plugin new`: a project that builds by itself, with the SDK and the WIT copied in.

use std::{fs, path::PathBuf};

use grid_core::{Refusal, project_name};
use grid_plugin_host::{API_VERSION, WIT};
use gridd::Places;
use serde::Serialize;

use crate::{context::Context, output::Done};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Rust,
    Js,
    Python,
}

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder, whose name the plugin takes
    dir: PathBuf,
    /// The language to write it in
    #[arg(long, default_value = "rust")]
    lang: Language,
}

macro_rules! sdk {
    ($path:literal) => {
        include_str!(concat!("../../../../sdk/", $path))
    };
}

impl Language {
    /// Each file's path and text. The names in `sdk/templates` differ where cargo or git would act on them.
    fn files(self) -> Vec<(&'static str, &'static str)> {
        let shared = [
            ("plugin.toml", sdk!("templates/plugin.toml")),
            ("tests.toml", sdk!("templates/tests.toml")),
            ("README.md", sdk!("templates/README.md")),
            (".gitignore", sdk!("templates/gitignore")),
        ];
        let own: &[_] = match self {
            Language::Rust => &[
                ("Cargo.toml", sdk!("templates/rust/gate.toml")),
                ("src/lib.rs", sdk!("templates/rust/lib.rs")),
                ("grid-sdk/Cargo.toml", sdk!("templates/rust/sdk.toml")),
                ("grid-sdk/src/lib.rs", sdk!("rust/src/lib.rs")),
                ("grid-sdk/wit/gate.wit", WIT),
            ],
            Language::Js => &[
                ("package.json", sdk!("templates/js/package.json")),
                ("gate.js", sdk!("templates/js/gate.js")),
                ("build.js", sdk!("templates/js/build.js")),
                ("wit/gate.wit", WIT),
            ],
            Language::Python => &[("gate.py", sdk!("templates/python/gate.py")), ("wit/gate.wit", WIT)],
        };
        [&shared, own].concat()
    }
}

#[derive(Serialize)]
struct Made {
    name: String,
    path: PathBuf,
    language: Language,
}

pub fn run(cx: &Context, Args { dir, lang }: Args) -> Done {
    let path = Places::real(&dir)?;
    let (name, files) = (project_name(&path.file_name().unwrap_or_default().to_string_lossy())?, lang.files());
    if let Some((taken, _)) = files.iter().find(|(file, _)| path.join(file).symlink_metadata().is_ok()) {
        return Err(Refusal::decision(format!("{} already has {taken}", path.display()), "name a new or empty folder"));
    }
    for (file, text) in files {
        let (file, text) = (path.join(file), text.replace("{{name}}", &name).replace("{{api}}", API_VERSION));
        fs::create_dir_all(file.with_file_name(""))
            .and_then(|()| fs::write(&file, text))
            .map_err(|error| Refusal::file(&file, error))?;
    }
    let made = Made { name, path, language: lang };
    cx.answer(&made, |text| {
        text.line(format!("{} made in {}", made.name, made.path.display()));
        text.labelled("next", "in that folder, grid plugin build, then grid plugin test");
    })
}
