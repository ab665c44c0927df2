//! Components as OCI artifacts, in the CNCF Wasm layout: one manifest, one config and one `application/wasm` layer.

mod auth;
mod registry;

use std::fmt::Display;

use oci_client::Reference;
use oci_client::manifest::{
    OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageIndex, OciImageManifest, WASM_LAYER_MEDIA_TYPE as OLDER_LAYER_TYPE,
};
use serde_json::json;
use wit_parser::decoding::{DecodedWasm, decode};

use self::registry::{Access, Registry};
use crate::cache::Cache;
use crate::error::quoted;
use crate::{Cause, Fetched, MAX_COMPONENT_BYTES, Pushed, Source};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

fn parse(text: &str) -> Result<Reference, Cause> {
    let refuse = |why: &dyn Display| Cause::Address(format!("is not a registry's reference: {why}"));
    let reference: Reference = text.parse().map_err(|error| refuse(&error))?;
    // Docker reads a host with no dot and no port as an account on Docker Hub, which may be anyone's.
    let host = text.split('/').next().unwrap_or_default();
    if host != reference.registry() && host != reference.resolve_registry() {
        return Err(refuse(&format!("give the registry's domain or port, as in {host}:443 or docker.io/{host}")));
    }
    Ok(reference)
}

fn hex_of(digest: &str) -> Result<&str, Cause> {
    let hex = digest.strip_prefix("sha256:").filter(|hex| hex.len() == 64 && hex::decode(hex).is_ok());
    hex.ok_or_else(|| Cause::Content(format!("{} is not a sha256 digest", quoted(digest))))
}

/// The caller checks and keeps what `sha256` pins. What only the reference pins is kept here, manifest and layer both.
pub(crate) fn pull(reference: &str, sha256: Option<&str>, cache: &Cache) -> Result<Fetched, Cause> {
    let reference = parse(reference)?;
    let pin = reference.digest().map(hex_of).transpose()?;
    let mut registry = Registry::new(&reference, Access::Pull);

    let manifest = cache.get_or(pin, || registry.manifest().map(Fetched::new))?;
    let layer = wasm_layer(&manifest.bytes)?;
    let digest = hex_of(&layer.digest)?;
    let mut download = || registry.blob(&layer.digest).map(Fetched::new);
    if pin.is_some() && sha256.is_none() {
        cache.get_or(Some(digest), download)
    } else {
        download()?.verified(Some(digest))
    }
}

fn wasm_layer(manifest: &[u8]) -> Result<OciDescriptor, Cause> {
    if let Ok(index) = serde_json::from_slice::<OciImageIndex>(manifest) {
        let example = index.manifests.first().map(|it| format!(", as in @{}", quoted(&it.digest))).unwrap_or_default();
        return Err(Cause::Content(format!("is an index of several manifests; name one by its digest{example}")));
    }
    let layers = serde_json::from_slice::<OciImageManifest>(manifest).map(|it| it.layers).unwrap_or_default();
    let mut wasm = layers.into_iter().filter(|layer| [LAYER_TYPE, OLDER_LAYER_TYPE].contains(&&*layer.media_type));
    match (wasm.next(), wasm.next()) {
        (Some(layer), None) if layer.size.unsigned_abs() > MAX_COMPONENT_BYTES => {
            Err(Cause::TooLarge { limit: MAX_COMPONENT_BYTES })
        }
        (Some(layer), None) => Ok(layer),
        _ => Err(Cause::Content(format!(
            "is not a Wasm artifact, which has one {LAYER_TYPE} layer; publish one with `wasched plugin push`"
        ))),
    }
}

pub(crate) fn push(bytes: &[u8], reference: &str) -> Result<Pushed, Cause> {
    let reference = parse(reference)?;
    if reference.digest().is_some() {
        return Err(Cause::Address("a push goes to a tag; leave out the digest".into()));
    }
    if bytes.len() as u64 > MAX_COMPONENT_BYTES {
        return Err(Cause::TooLarge { limit: MAX_COMPONENT_BYTES });
    }
    let layer = Fetched::new(bytes.into());
    let config = config_of(&layer)?;
    let describe = |media_type: &str, blob: &Fetched| json!({"mediaType": media_type, "digest": format!("sha256:{}", blob.sha256), "size": blob.bytes.len()});
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": describe(CONFIG_TYPE, &config),
        "layers": [describe(LAYER_TYPE, &layer)],
    });
    let manifest = Fetched::new(manifest.to_string().into());

    let mut registry = Registry::new(&reference, Access::Push);
    registry.put_blob(&config)?;
    registry.put_blob(&layer)?;
    registry.put_manifest(&manifest.bytes)?;
    let pinned = format!("{}/{}@sha256:{}", reference.registry(), reference.repository(), manifest.sha256);
    Ok(Pushed { source: Source::Oci(pinned), sha256: layer.sha256 })
}

fn config_of(component: &Fetched) -> Result<Fetched, Cause> {
    let refuse = |why: &str| Cause::Content(format!("only a Wasm component can be pushed: {}", quoted(why)));
    let decoded = decode(&component.bytes).map_err(|error| refuse(&error.to_string()))?;
    let DecodedWasm::Component(resolve, world) = decoded else { return Err(refuse("this is a WIT package")) };
    let world = &resolve.worlds[world];
    let [imports, exports] = [&world.imports, &world.exports]
        .map(|items| items.keys().map(|key| resolve.name_world_key(key)).collect::<Vec<_>>());
    let config = json!({
        // Other tools need a time. A fixed one keeps the manifest's digest a function of the component.
        "created": "1970-01-01T00:00:00Z",
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [format!("sha256:{}", component.sha256)],
        "component": {"imports": imports, "exports": exports},
    });
    Ok(Fetched::new(config.to_string().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_begins_with_its_registry() {
        for (text, registry) in [
            ("ghcr.io/acme/zone:1", Some("ghcr.io")),
            ("registry:5000/zone", Some("registry:5000")),
            ("localhost/zone", Some("localhost")),
            ("docker.io/acme/zone", Some("docker.io")),
            ("index.docker.io/acme/zone", Some("docker.io")),
            ("registry/zone", None),
        ] {
            assert_eq!(parse(text).ok().as_ref().map(Reference::registry), registry, "{text}");
        }
    }
}
