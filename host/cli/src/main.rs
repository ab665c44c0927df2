//! A Kubernetes scheduler whose plugins are all sandboxed WebAssembly components.
fn main() {}
