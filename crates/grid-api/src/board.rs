//! Requests that the browser board makes, and those that let a browser in.

use grid_core::{CardType, Rung, Stage};

use crate::{CardView, FileProblem, wire};

wire! { requests:
    /// Makes a link that signs one browser in. Only the owner can.
    pub struct LinkToBoard {}

    /// Signs every browser out, and cancels the links that have not been used.
    pub struct SignOutBrowsers {}

    /// The first cards of each stage, and how many it has.
    #[derive(Default)]
    pub struct ShowBoard {
        pub project: Option<String>,
        /// Only cards that have every one of these words.
        pub text: Option<String>,
        #[serde(rename = "type")]
        pub kind: Option<CardType>,
        pub difficulty: Option<Rung>,
        /// Only cards with something in the Queue.
        #[serde(default)]
        pub needs_me: bool,
        /// Only this stage.
        pub stage: Option<Stage>,
        /// For each stage: 50 unless given.
        pub limit: Option<u32>,
    }
}

wire! { replies:
    pub struct BoardLink {
        /// It follows the daemon's URL. It works once, for 15 minutes.
        pub path: String,
    }

    pub struct Columns {
        pub columns: Vec<Column>,
        /// How many items the whole Queue has.
        pub waiting: u32,
        pub projects: Vec<String>,
        pub problems: Vec<FileProblem>,
    }

    pub struct Column {
        pub stage: Stage,
        pub total: u32,
        /// The most recently written first.
        pub cards: Vec<CardView>,
    }
}
