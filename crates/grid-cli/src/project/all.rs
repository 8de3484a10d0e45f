//! `grid projects …`

use std::path::PathBuf;

use grid_api::{FoldProjects, FoldView, ListProjects, ProjectView, UnfoldProjects};
use grid_core::{DeliveryMode, text::counted};
use gridd::Places;

use super::places;
use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN},
};

fn described(fold: &FoldView) -> String {
    format!("fold {}: {} into {}", fold.id, fold.projects.join(", "), fold.into)
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum ProjectsVerb {
    /// List the projects, and the folders that hold more than one
    #[command(alias = "list")]
    Ls,
    /// Make one project of those in a folder
    Fold {
        /// One that holds several projects
        folder: PathBuf,
        /// Only say what would move
        #[arg(long)]
        dry_run: bool,
        /// Even with agents at work, or with safeguards that differ
        #[arg(long)]
        force: bool,
        /// Even with cards that have worktrees, which are removed. Their branches stay
        #[arg(long)]
        strand_branches: bool,
    },
    /// Reverse a fold
    Unfold {
        /// Its number, from grid projects ls
        id: u32,
        /// Even with cards that have worktrees, which are removed. Their branches stay
        #[arg(long)]
        strand_branches: bool,
    },
}

impl ProjectsVerb {
    pub fn run(self, cx: &Context) -> Done {
        let (folded, did) = match self {
            ProjectsVerb::Ls => return Self::list(cx),
            ProjectsVerb::Fold { folder, dry_run, force, strand_branches } => {
                let folded =
                    cx.call(&FoldProjects { folder: Places::real(&folder)?, dry_run, force, strand_branches })?;
                (folded, if dry_run { "would fold" } else { "folded" })
            }
            ProjectsVerb::Unfold { id, strand_branches } => {
                (cx.call(&UnfoldProjects { id, strand_branches })?, "undid")
            }
        };
        cx.answer(&folded, |text| {
            _ = text.line(format!("{did} · {} · {}", described(&folded.fold), counted(folded.cards.len(), "open card")))
        })
    }

    fn list(cx: &Context) -> Done {
        let list = cx.read(&ListProjects {})?;
        let row = |project: &ProjectView| {
            [
                (BOLD, project.name.clone()),
                (PLAIN, counted(project.cards as usize, "card")),
                (PLAIN, project.runtime.to_string()),
                (PLAIN, project.delivery.map_or("ask", DeliveryMode::as_str).into()),
                (PLAIN, places(project)),
            ]
        };
        cx.answer(&list, |text| {
            text.table(&list.reply.projects.iter().map(row).collect::<Vec<_>>());
            if list.reply.projects.is_empty() {
                text.line("no projects; run grid init in a git repository");
            }
            list.reply.folds.iter().for_each(|fold| _ = text.line(described(fold)));
            for folder in &list.reply.folders {
                text.line(format!("{} holds {}", folder.path.display(), folder.projects.join(", ")));
            }
        })
    }
}
