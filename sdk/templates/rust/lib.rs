use grid_sdk::{Gate, Move, Verdict, log};

struct NeedsSection;

impl Gate for NeedsSection {
    fn check(mv: &Move) -> Verdict {
        let heading: String = mv.setting("heading");
        log(&format!("changed files: {}", mv.changed_files().len()));
        match mv.card.section(&heading) {
            Some(section) if !section.text.trim().is_empty() => Verdict::Allow,
            _ => Verdict::block(format!("the card has no {heading} section"), format!("add ## {heading} to the card")),
        }
    }
}

grid_sdk::export_gate!(NeedsSection);
