//! Drives the built `grid`, with real git, SQLite and wasmtime. Only the model is scripted.

mod agents;
mod cards;
mod claude;
mod crashes;
mod daemon;
mod diffs;
mod execution;
mod files;
mod gates;
mod guidance;
mod http;
mod landing;
mod permissions;
mod plans;
mod product;
mod review;
mod rounds;
mod slips;
mod support;
mod together;
mod unattended;
mod undo;
mod worktrees;
