//! Words the settings in an error or a note as the window's own controls.

use crate::options::flags::spelled;
use crate::setting::{Setting, reword};

pub(super) fn worded(message: &str) -> String {
    reword(message, control)
}

fn control(setting: Setting, value: Option<&str>) -> String {
    let name = match setting {
        Setting::VARIABLE => "“Variable”",
        Setting::RAW => "“Open as raw…”",
        Setting::SKIP => "“Skip”",
        Setting::SELECT => "“Take”",
        Setting::EXTENT => "“Extent”",
        Setting::PITCH => "“Pitch”",
        Setting::SLICE_HEIGHT => "“Slice height”",
        Setting::REINTERPRET => "“Texel type”",
        Setting::FORMAT => "“Format”",
        Setting::KIND => "“Kind”",
        Setting::STORAGE => "“Storage”",
        Setting::API => "“API”",
        Setting::ON_CPU => "the “CPU” back end",
        Setting::SIZE => "“Size”",
        Setting::SCALE => "“Scale”",
        Setting::SPACING => "“Spacing”",
        Setting::STRAIGHTEN => "“Straighten”",
        Setting::ROTATE => "“Rotate”",
        Setting::MATRIX => "“Matrix”",
        Setting::LIKE => "“Like”",
        Setting::AXIS => "“Axes”",
        Setting::METHOD => "“Method”",
        Setting::DTYPE => "“Type”",
        Setting::FRAME => "“Frame”",
        Setting::NAN_OUTSIDE => "“NaN outside”",
        Setting::FILL => "“Fill”",
        Setting::VARIABLES => "“All variables”",
        Setting::REPLACE => "“Replace”",
        Setting::INFO => "the “Data” panel",
        Setting::RESAMPLE => "“Export…”",
        Setting::SAVE_ONE => "open it, and use “Export…”",
        Setting::RESIZE_B => "“Export…” and its “Size”",
        Setting::LIKE_A => "“Like”",
        // The window has no control for these, but takes them from its command line.
        Setting::AXES
        | Setting::ENDIAN
        | Setting::PERMUTE
        | Setting::SOURCE_SPACING
        | Setting::SOURCE_AXIS
        | Setting::ALLOW_OVERRUN => return format!("{} (at start-up)", spelled(setting, value)),
        // Only a command does these.
        Setting::DEVICES | Setting::PERMUTE_B | Setting::HEADER => return spelled(setting, value),
    };
    value.map_or(name.to_owned(), |value| format!("{name} = {value}"))
}
