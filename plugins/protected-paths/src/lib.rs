//! Blocks work that adds, changes, deletes or renames a protected path.

use grid_sdk::{Gate, Move, Verdict, fits};

struct ProtectedPaths;

impl Gate for ProtectedPaths {
    fn check(mv: &Move) -> Verdict {
        let patterns: Vec<String> = mv.setting("paths");
        let touched = mv.changed_files().into_iter().flat_map(|file| file.old_path.into_iter().chain([file.path]));
        let protected: Vec<_> = touched.filter(|path| patterns.iter().any(|pattern| fits(pattern, path))).collect();
        if protected.is_empty() {
            return Verdict::Allow;
        }
        let reason = format!("it changes protected paths: {}", protected.join(", "));
        let fix = "take those changes back, or ask the owner to override this gate";
        match mv.setting::<String>("verdict").as_str() {
            "warn" => Verdict::warn(reason, fix),
            _ => Verdict::block(reason, fix),
        }
    }
}

grid_sdk::export_gate!(ProtectedPaths);
