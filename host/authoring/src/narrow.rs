//! Takes from a component the exports that its plugin does not serve.
//!
//! An interpreter's toolchain wants the world before it runs the plugin's code, and only running that code tells which
//! points it serves. So such a plugin is built for every point, reports its own on the way, and is narrowed afterwards.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use wasm_encoder::{Component, ComponentExportKind, ComponentInstanceSection, RawSection};
use wasmparser::{BinaryReader, ComponentExportSectionReader, Validator};

use crate::{Error, component};

const EXPORT_SECTION: u8 = wasm_encoder::ComponentSectionId::Export as u8;

/// The component in `file`, with `lifecycle` and the interfaces that `report` names, between spaces, as its only ones.
pub(crate) fn to_points(file: &Path, report: &str) -> Result<Vec<u8>, Error> {
    let interfaces: BTreeSet<String> = report.split_whitespace().chain(["lifecycle"]).map(String::from).collect();
    component::require_a_point(&interfaces, "give its class a method such as `score`")?;
    let serves = |export: &str| component::interface_of(export).is_some_and(|name| interfaces.contains(name));
    keep_exports(&fs::read(file).map_err(Error::at(file))?, serves).map_err(component::failed)
}

/// Both toolchains give each export a section of its own, and export nothing but instances.
fn keep_exports(component: &[u8], keep: impl Fn(&str) -> bool) -> wasmparser::Result<Vec<u8>> {
    let mut narrowed = Component::new();
    let mut sections = BinaryReader::new(component, 0);
    sections.read_bytes(Component::HEADER.len())?;
    while !sections.eof() {
        let (id, mut section) = (sections.read_u8()?, sections.read_reader()?);
        let exports = match id {
            EXPORT_SECTION => {
                ComponentExportSectionReader::new(section.clone())?.into_iter().collect::<Result<_, _>>()?
            }
            _ => Vec::new(),
        };
        if matches!(&exports[..], [only] if !keep(only.name.name)) {
            // An export also defines an instance, so an empty one takes its place and later ones keep their numbers.
            let nothing: [(&str, ComponentExportKind, u32); 0] = [];
            narrowed.section(ComponentInstanceSection::new().export_items(nothing));
        } else {
            narrowed.section(&RawSection { id, data: section.read_bytes(section.bytes_remaining())? });
        }
    }
    let narrowed = narrowed.finish();
    Validator::new().validate_all(&narrowed)?;
    Ok(narrowed)
}
