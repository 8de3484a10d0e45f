//! The crates as an embedder uses them.
