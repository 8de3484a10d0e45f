//! Drives the built `grid`, with real git, SQLite and wasmtime. Only the model is scripted.

mod agents;
mod cards;
mod claude;
mod crashes;
mod daemon;
mod execution;
mod files;
mod gates;
mod guidance;
mod http;
mod landing;
mod permissions;
mod plans;
mod product;
mod support;
mod together;
mod unattended;
mod worktrees;
