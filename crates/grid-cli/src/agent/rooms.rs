//! `grid agent room …`

use grid_api::{ListRooms, OpenRoom, PostToRoom, ShowRoom};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// List the rooms, with their members
    Ls,
    /// Open a room
    New {
        room: String,
        members: Vec<String>,
        /// Let any agent join
        #[arg(long)]
        public: bool,
    },
    /// Show a room's last messages
    Show { room: String },
    /// Say something to a room's members
    Post {
        room: String,
        #[arg(required = true)]
        text: Vec<String>,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let list = match self {
            Verb::Ls => cx.call(&ListRooms {})?,
            Verb::New { room, members, public } => cx.call(&OpenRoom { room, members, public })?,
            Verb::Post { room, text } => cx.call(&PostToRoom { room, text: text.join(" "), cause: None })?,
            Verb::Show { room } => {
                let page = cx.call(&ShowRoom { room, before: None })?;
                return cx.answer(&page, |text| super::tasks::add_messages(text, &page.messages));
            }
        };
        cx.answer(&list, |text| {
            text.table(&Vec::from_iter(
                list.rooms.iter().map(|room| [(BOLD, room.name.clone()), (PLAIN, room.members.join(", "))]),
            ));
            if list.rooms.is_empty() {
                text.line("no rooms");
            }
        })
    }
}
