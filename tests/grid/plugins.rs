//! Installing, trusting and containing plugins.
