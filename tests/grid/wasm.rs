//! What needs a toolchain that builds WebAssembly.
