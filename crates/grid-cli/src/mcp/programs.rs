//! A standing agent's executables, as tools.

use std::{
    io::{self, Seek},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use grid_core::{Refusal, text::cut};
use grid_standing::Executable;
use rmcp::model::JsonObject;

use super::server::Tool;

const OUTPUT_CAP_BYTES: usize = 64 << 10;

pub fn tools(paths: &[PathBuf]) -> Result<Vec<Tool>, Refusal> {
    let tool = |Executable { name, path, mut declared }| {
        declared.input_schema.entry("type").or_insert("object".into());
        Tool {
            about: rmcp::model::Tool::new(name, declared.description, declared.input_schema),
            call: Arc::new(move |input| run(&path, &input)),
        }
    };
    paths.iter().filter_map(|path| Executable::at(path).transpose()).map(|found| found.map(tool)).collect()
}

fn run(program: &Path, input: &JsonObject) -> Result<String, Refusal> {
    let output = || {
        // A file, so that a program which never reads its input cannot block this one.
        let mut stdin = tempfile::tempfile()?;
        serde_json::to_writer(&mut stdin, input)?;
        stdin.rewind()?;
        Command::new(program).stdin(stdin).output()
    };
    let output = output().map_err(|error: io::Error| Refusal::file(program, error))?;
    let text = |bytes: &[u8]| cut(String::from_utf8_lossy(bytes).trim(), OUTPUT_CAP_BYTES);
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(Refusal::failure(
            format!("it ended with {}\n{}", output.status, text(&output.stderr)),
            "change its input, or do without",
        )),
    }
}
