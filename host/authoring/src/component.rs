//! Makes a component of what a compiler made.

use wit_component::ComponentEncoder;

use crate::Error;

/// For a module that says itself which world it implements, and imports no WASI.
pub(crate) fn from_described(module: &[u8]) -> Result<Vec<u8>, Error> {
    let encode = || ComponentEncoder::default().validate(true).module(module)?.encode();
    encode().map_err(|error| Error::NotAPlugin(format!("cannot make a component: {error:#}")))
}
