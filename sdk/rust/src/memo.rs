use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::status::decode;
use crate::{Map, Pod, Result};

/// How much JSON a memo remembers before it starts over.
const CAPACITY_BYTES: usize = 4 << 20;

/// Decodes a field of pods once for each distinct text. Pods of one template share theirs, so a hit costs one call to
/// the host and one look-up, and is cheaper than passing the value through the cycle state.
pub struct Memo<T> {
    decoded: Map<String, Rc<T>>,
    bytes: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { decoded: Map::default(), bytes: 0 }
    }
}

impl<T: DeserializeOwned> Memo<T> {
    /// As [`Pod::field`].
    pub fn field(&mut self, pod: Pod, pointer: &str) -> Result<Option<Rc<T>>> {
        let Some(json) = pod.json(pointer) else { return Ok(None) };
        if let Some(value) = self.decoded.get(&json) {
            return Ok(Some(Rc::clone(value)));
        }
        let Some(value) = decode(Some(json.clone()), pointer)?.map(Rc::new) else { return Ok(None) };
        if self.bytes > CAPACITY_BYTES {
            *self = Self::default();
        }
        self.bytes += json.len();
        self.decoded.insert(json, Rc::clone(&value));
        Ok(Some(value))
    }
}
