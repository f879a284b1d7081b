//! How an error or a note refers to an option, so that each front end can word it for its own user.
//!
//! A message is a `String` in the public API, so it must read well as it is. It names a [`Setting`] as the library
//! does, as in `format!("Use {DTYPE} = f32")`, and [`reword`] hands each one back to a front end.

use std::fmt;

pub use Setting::*;

macro_rules! settings {
    ($($variant:ident = $name:literal,)+) => {
        /// An option, or a way of doing something. The names are in capitals to stand out inside a format string.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Setting {
            $($variant,)+
        }

        impl Setting {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            fn in_library(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("`", $name, "`"),)+
                }
            }
        }
    };
}

settings! {
    VARIABLE = "OpenOptions::variable",
    AXES = "OpenOptions::axes",
    RAW = "OpenOptions::raw",
    ENDIAN = "OpenOptions::endian",
    SKIP = "OpenOptions::skip",
    SELECT = "OpenOptions::select",
    PERMUTE = "OpenOptions::permute",
    SOURCE_SPACING = "OpenOptions::spacing",
    SOURCE_AXIS = "OpenOptions::coordinates",
    EXTENT = "CopyOptions::extent",
    PITCH = "CopyOptions::pitch",
    SLICE_HEIGHT = "CopyOptions::slice_height",
    REINTERPRET = "CopyOptions::reinterpret",
    ALLOW_OVERRUN = "CopyOptions::allow_overrun",
    FORMAT = "TextureOptions::format",
    KIND = "DescriptorOptions::kind",
    STORAGE = "DescriptorOptions::storage",
    API = "DescriptorOptions::api",
    ON_CPU = "Backend::cpu",
    DEVICES = "Backend::devices",
    SIZE = "Grid::Size",
    SCALE = "Grid::Scale",
    SPACING = "Grid::Spacing",
    STRAIGHTEN = "Grid::Straight",
    ROTATE = "Grid::Rotate",
    MATRIX = "Grid::Matrix",
    LIKE = "Grid::Like",
    AXIS = "Grid::Axes",
    METHOD = "ResampleOptions::method",
    DTYPE = "ResampleOptions::dtype",
    FRAME = "frame",
    NAN_OUTSIDE = "ResampleOptions::missing_outside",
    FILL = "ResampleOptions::fill",
    VARIABLES = "Export::plan_variables",
    REPLACE = "replace: true",
    INFO = "Dataset::header",
    RESAMPLE = "texelscope::resample",
    SAVE_ONE = "Export::plan",
    PERMUTE_B = "Volume::permuted",
    RESIZE_B = "ResampleOptions::grid",
    LIKE_A = "Grid::Like(A)",
    HEADER = "texelscope::DUMP_HEADER",
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.in_library())
    }
}

/// Replaces each setting in a message, along with any one word that ` = ` gives it as its value.
pub fn reword(message: &str, word: impl Fn(Setting, Option<&str>) -> String) -> String {
    let (mut worded, mut rest) = (String::new(), message);
    while let Some(tick) = rest.find('`') {
        worded += &rest[..tick];
        let found = Setting::ALL.iter().find_map(|&it| Some((it, rest[tick..].strip_prefix(it.in_library())?)));
        let Some((setting, after)) = found else {
            worded.push('`');
            rest = &rest[tick + 1..];
            continue;
        };
        let (value, after) = after.strip_prefix(" = ").map_or((None, after), |text| {
            let value = text.split(char::is_whitespace).next().unwrap_or_default().trim_end_matches([',', ';', '.']);
            (Some(value), &text[value.len()..])
        });
        worded += &word(setting, value);
        rest = after;
    }
    worded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(message: &str) -> String {
        reword(message, |setting, value| format!("<{setting:?}{}>", value.map_or(String::new(), |it| format!(" {it}"))))
    }

    #[test]
    fn every_setting_comes_back_as_itself() {
        for setting in Setting::ALL {
            assert_eq!(shown(&format!("é {setting}.")), format!("é <{setting:?}>."));
        }
    }

    #[test]
    fn a_value_ends_before_the_punctuation_and_other_text_is_left_alone() {
        let message = format!("Use {SCALE} = 2,2,0.5, `ls` or `{FILL} = é. {FILL} = ");
        assert_eq!(shown(&message), "Use <SCALE 2,2,0.5>, `ls` or `<FILL é>. <FILL >");
    }
}
