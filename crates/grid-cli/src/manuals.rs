//! `grid completions` and `grid man`, both made from the table of verbs.

use std::{fs, path::Path};

use clap::CommandFactory;
use clap_complete::Shell;
use grid_core::Refusal;

use crate::{
    output::{Done, Text},
    verbs::Cli,
};

pub fn completions(shell: Shell) -> Done {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "grid", &mut script);
    Text::from(String::from_utf8_lossy(&script).trim_end()).print();
    Ok(())
}

pub fn man(folder: &Path) -> Done {
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|error| Refusal::file(folder, error))?;
    Text::from(format!("the man pages are in {}", folder.display())).print();
    Ok(())
}
