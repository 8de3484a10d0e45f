//! `grid worktree …`

use grid_api::{CollectWorktrees, ListWorktrees, RemoveWorktree, WorktreeView};

use crate::{
    card::{OneCard, answer_move},
    context::Context,
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// List every card's worktree, and which are orphaned
    #[command(alias = "list")]
    Ls,
    /// Remove orphaned worktrees, keeping a snapshot of each
    Gc {
        /// Even those with uncommitted work
        #[arg(long)]
        force: bool,
    },
    /// Remove one card's worktree, and keep its branch
    #[command(alias = "remove")]
    Rm {
        #[command(flatten)]
        which: OneCard,
        /// Even with uncommitted work, which is committed to the branch first
        #[arg(long)]
        force: bool,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Rm { which, force } => answer_move(
                cx,
                &cx.call(&RemoveWorktree { card: which.card, force })?,
                "has no worktree now, and stays in",
            ),
            Verb::Ls => {
                let list = cx.call(&ListWorktrees {})?;
                let row = |view: &WorktreeView| {
                    let stage = view.stage.filter(|_| !view.orphaned).map_or("orphaned", |stage| stage.as_str());
                    let (branch, size) =
                        (view.branch.clone().unwrap_or("no branch".into()), grid_core::text::size(view.bytes));
                    let [repo, path] = [&view.repo, &view.path].map(|path| (PLAIN, path.display().to_string()));
                    [(BOLD, view.card.to_string()), repo, (PLAIN, branch), (PLAIN, stage.into()), (PLAIN, size), path]
                };
                cx.answer(&list, |text| match list.worktrees.as_slice() {
                    [] => _ = text.line("no card has a worktree"),
                    all => _ = text.table(&all.iter().map(row).collect::<Vec<_>>()),
                })
            }
            Verb::Gc { force } => {
                let list = cx.call(&CollectWorktrees { force })?;
                cx.answer(&list, |text| {
                    for WorktreeView { path, kept, .. } in &list.worktrees {
                        text.line(kept.as_ref().map_or(format!("removed {}", path.display()), |why| {
                            format!("kept {}: {why}", path.display())
                        }));
                    }
                    if list.worktrees.is_empty() {
                        text.line("no worktree is orphaned");
                    }
                })
            }
        }
    }
}
