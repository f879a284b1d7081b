//! What the package in `fuzz/` needs beyond the public API. It may change in any release.

use std::path::Path;

pub use crate::formats::testing::NEXT_FILE;
use crate::present::parse;
use crate::{AxisOrder, BackendChoice, RawLayout};

/// The reader that claims a file, whether or not it can open it.
pub fn format_of(path: &Path) -> Option<&'static str> {
    crate::formats::format_of(path)
}

pub use texelscope_capture::fuzzing::{fat_binary, ptx};

/// A capture file, or its records without their checksums, through to the report.
pub fn capture(data: &[u8]) {
    if let Some(capture) = texelscope_capture::fuzzing::recording(data).map(crate::capture::Capture::new) {
        drop((capture.text(), capture.json(true)));
    }
}

/// One typed number.
pub fn number(word: &str) -> Option<f64> {
    parse::number(word).ok()
}

/// Tries text as every kind of option. `file` holds the same text.
pub fn parse_as_everything(text: &str, file: &Path) {
    drop((parse::coordinate(text), parse::size(text), parse::per_axis(text), parse::border(text)));
    drop((parse::range(text), parse::address(text), parse::permutation(text), parse::matrix(text)));
    drop((parse::rotation(text, None), parse::bytes(text), parse::axis(text)));
    drop(parse::axis_values(&format!("@{}", file.display())));
    drop((text.parse::<AxisOrder>(), text.parse::<BackendChoice>()));
    drop(text.parse::<RawLayout>().map(RawLayout::bytes));
    crate::formats::layout_from_name(&file.with_file_name(text.replace(['/', '\\'], "_")));
}
