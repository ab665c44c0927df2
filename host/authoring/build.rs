//! `include_dir!` tells cargo of the files that it embedded, but not of the folders, in which new ones may appear.

fn main() {
    println!("cargo::rerun-if-changed=assets");
}
