//! Builds the plugins.
fn main() {}
