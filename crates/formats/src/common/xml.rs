//! Text for XML that is written by hand.

/// Text from another file, as the value of an attribute.
pub fn escaped(text: &str) -> String {
    // XML has no way to write these.
    let is_barred = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_barred, " ").trim()).into_owned()
}
