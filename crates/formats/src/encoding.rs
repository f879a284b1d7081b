//! The one way from bytes to text.

use std::borrow::Cow;

/// UTF-8, unless a byte-order mark says UTF-16. The mark is dropped, and a byte that fits no letter becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether some of it was in another encoding.
pub fn is_garbled(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}
