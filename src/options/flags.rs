//! How a command line spells each setting that a message can name.

use crate::setting::Setting;

pub(crate) fn spelled(setting: Setting, value: Option<&str>) -> String {
    let value = value.map_or(String::new(), |value| format!(" {value}"));
    let flag = match setting {
        Setting::VARIABLE => "--var",
        Setting::AXES => "--axes",
        Setting::RAW => "--raw",
        Setting::ENDIAN => "--endian",
        Setting::SKIP => "--skip",
        Setting::SELECT => "--select",
        Setting::PERMUTE => "--permute",
        Setting::SOURCE_SPACING => "--source-spacing",
        Setting::SOURCE_AXIS => "--source-axis",
        Setting::EXTENT => "--extent",
        Setting::PITCH => "--pitch",
        Setting::SLICE_HEIGHT => "--slice-height",
        Setting::REINTERPRET => "--reinterpret",
        Setting::ALLOW_OVERRUN => "--allow-overrun",
        Setting::FORMAT => "--format",
        Setting::KIND => "--kind",
        Setting::STORAGE => "--storage",
        Setting::API => "--api",
        Setting::ON_CPU => "--backend cpu",
        Setting::DEVICES => "`texelscope devices`",
        Setting::SIZE => "--size",
        Setting::SCALE => "--scale",
        Setting::SPACING => "--spacing",
        Setting::STRAIGHTEN => "--straighten",
        Setting::ROTATE => "--rotate",
        Setting::MATRIX => "--matrix",
        Setting::LIKE => "--like",
        Setting::AXIS => "--axis",
        Setting::METHOD => "--method",
        Setting::DTYPE => "--dtype",
        Setting::FRAME => "--frame",
        Setting::NAN_OUTSIDE => "--nan-outside",
        Setting::FILL => "--fill",
        Setting::VARIABLES => "--vars",
        Setting::REPLACE => "--force",
        Setting::INFO => "`texelscope info`",
        Setting::RESAMPLE => "`texelscope resample`",
        Setting::SAVE_ONE => "texelscope resample FILE --var NAME -o grid.nc",
        Setting::PERMUTE_B => "`texelscope resample B --permute`",
        Setting::RESIZE_B => return format!("`texelscope resample B --size{value}`"),
        Setting::LIKE_A => "`--like A`",
        Setting::HEADER => "texelscope code --for dump-header",
    };
    flag.to_owned() + &value
}
