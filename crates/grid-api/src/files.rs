//! Requests for a card's files, logs and images, and their replies.

use std::path::PathBuf;

use grid_core::CardRef;

use crate::wire;

wire! { requests:
    /// A file or folder of the card's work as git sees it, so never an ignored file or what a link points to.
    pub struct ReadFile {
        pub card: CardRef,
        /// From the repository's root, after that repository's name, or absolute. The root unless given.
        #[serde(default)]
        pub path: String,
        /// Read it as this diff leaves it, and not as it is now.
        pub diff: Option<String>,
    }

    /// One page of the log of one of a card's checks, proofs, apps or delivery steps.
    pub struct ReadLog {
        pub card: CardRef,
        /// The file's name, with no folder.
        pub name: String,
        /// The byte to start at. The last page unless given.
        pub from: Option<u64>,
    }

    /// Stores a PNG, JPEG, GIF or WebP image of at most 10 MiB where agents can read it.
    pub struct Attach {
        pub base64: String,
    }

    /// A stored image.
    pub struct ShowAttachment {
        pub name: String,
    }
}

wire! { replies:
    pub struct FilePage {
        pub repo: PathBuf,
        /// From that repository's root.
        pub path: String,
        /// All of the card's repositories.
        pub repos: Vec<PathBuf>,
        #[serde(flatten)]
        pub content: Content,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Content {
        Text { text: String },
        /// Binary, or over 2 MiB.
        Opaque { bytes: u64 },
        /// A folder's name ends in `/`.
        Folder { names: Vec<String> },
    }

    #[derive(Default)]
    pub struct TextPage {
        pub text: String,
        pub from: u64,
        /// Where the next page starts.
        pub next: u64,
        pub size: u64,
    }

    pub struct Attached {
        pub path: PathBuf,
        /// What to write in a card or a message.
        pub markdown: String,
    }

    pub struct Image {
        pub media_type: String,
        pub base64: String,
    }
}

/// The most that a page of a transcript or a log holds.
pub const TEXT_PAGE_BYTES: u64 = 64 << 10;
