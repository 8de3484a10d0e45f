//! A project's skills, for the board to draw.

use std::path::PathBuf;

use crate::wire;

wire! { requests:
    /// The skills in a project's own checkouts, with their links.
    pub struct ListSkills {
        pub project: String,
    }
}

wire! { replies:
    pub struct SkillList {
        pub skills: Vec<SkillView>,
    }

    pub struct SkillView {
        pub name: String,
        /// Its folder, from its repository's root.
        pub path: PathBuf,
        pub description: String,
        pub links: Vec<SkillLink>,
    }

    pub struct SkillLink {
        pub skill: String,
        pub on: Option<String>,
        /// That skill's place in the list. Null for a broken link.
        pub to: Option<usize>,
    }
}
