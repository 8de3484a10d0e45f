//! A conversation as plain text. Claude Code keeps the whole of it; this is for a person to follow.

use std::{
    fs::File,
    io::{self, Write},
};

use grid_core::text::cut;

use super::wire::{Block, Content, Message};

const TOOL_TEXT_BYTES: usize = 600;

pub struct Transcript(pub File);

impl Transcript {
    fn write(&mut self, mark: &str, text: &str) -> io::Result<()> {
        // A space keeps the agent's own words from reading as the owner's, or as a call.
        let poses = |line: &str| mark.is_empty() && ["> ", "$ ", "  | "].iter().any(|other| line.starts_with(other));
        let lines: String =
            text.trim().lines().map(|line| format!("{}{line}\n", if poses(line) { " " } else { mark })).collect();
        self.0.write_all(lines.as_bytes())
    }

    pub fn told(&mut self, text: &str) -> io::Result<()> {
        self.write("> ", text)
    }

    pub fn add(&mut self, message: &Message) -> io::Result<()> {
        let Content::Blocks(blocks) = &message.content else { return Ok(()) };
        blocks.iter().try_for_each(|block| match block {
            Block::Text { text } => self.write("", text),
            Block::ToolUse { name, input } => {
                let main = ["command", "file_path", "pattern", "url"].iter().find_map(|key| input[key].as_str());
                self.write("$ ", &format!("{name} {}", cut(main.unwrap_or(&input.to_string()), TOOL_TEXT_BYTES)))
            }
            Block::ToolResult { content } => self.write("  | ", &cut(&content.text(), TOOL_TEXT_BYTES)),
            Block::Other => Ok(()),
        })
    }
}
