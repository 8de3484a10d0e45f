//! Blocks work that is too large to review well, and warns of work that is nearly so.

use grid_sdk::{Gate, Move, Verdict, fits};

struct DiffBudget;

impl Gate for DiffBudget {
    fn check(mv: &Move) -> Verdict {
        let (ignored, most_lines, most_files): (Vec<String>, u64, usize) =
            (mv.setting("ignore"), mv.setting("lines"), mv.setting("files"));
        let mut files = mv.changed_files();
        files.retain(|file| !ignored.iter().any(|pattern| fits(pattern, &file.path)));
        let lines: u64 = files.iter().map(|file| file.added + file.removed).sum();
        let reason = format!("it changes {lines} of {most_lines} lines, in {} of {most_files} files", files.len());
        let fix = "move a part of the work to a card of its own";
        if lines > most_lines || files.len() > most_files {
            Verdict::block(reason, fix)
        } else if lines > most_lines - most_lines / 4 {
            Verdict::warn(reason, fix)
        } else {
            Verdict::Allow
        }
    }
}

grid_sdk::export_gate!(DiffBudget);
