//! `grid agent room …`

use grid_api::{ListRooms, OpenRoom, PostToRoom, ShowRoom};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// List the rooms, with their members
    #[command(alias = "list")]
    Ls,
    /// Open a room
    New {
        /// The room's name
        room: String,
        /// The agents' names
        members: Vec<String>,
        /// Let any agent join
        #[arg(long)]
        public: bool,
    },
    /// Show a room's last messages
    Show {
        /// The room's name
        room: String,
    },
    /// Say something to a room's members
    Post {
        /// The room's name
        room: String,
        /// What to say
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
