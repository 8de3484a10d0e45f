//! Drives the built `grid`, with real git, SQLite and wasmtime. Only the model is scripted.

mod agents;
mod cards;
mod claude;
mod crashes;
mod daemon;
mod files;
mod gates;
mod http;
mod landing;
mod product;
mod support;
mod worktrees;
