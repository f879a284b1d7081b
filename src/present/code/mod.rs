//! Complete programs that make one fetch, and the header that saves a user's own texture.

mod spelling;
mod texels;

use super::{numbers, summary};
use crate::backend::MEASURED_ON;
use crate::inspect::Texture;
use crate::named::named_enum;
use crate::texture::{ReadMode, Setup};
use crate::volume::{Coordinate, DataType, Header};
pub(crate) use spelling::channel_kind;
use texels::Texels;

/// A C++ header whose `texelscope_dump(texture, path)` saves a texture's texels and sampler for [`crate::Dataset`].
pub const DUMP_HEADER: &str = include_str!("../../../assets/texelscope_dump.h");

named_enum! {
    /// What a generated program is written in.
    #[non_exhaustive]
    Language, "a language" {
        /// CUDA C++, with the runtime API.
        Cuda = "cuda",
        /// Python, with CuPy.
        Cupy = "cupy",
        /// Rust, with the driver API through cudarc.
        Rust = "rust",
    }
}

impl Language {
    fn template(self) -> &'static str {
        match self {
            Self::Cuda => include_str!("../../../assets/code/cuda.template"),
            Self::Cupy => include_str!("../../../assets/code/cupy.template"),
            Self::Rust => include_str!("../../../assets/code/rust.template"),
        }
    }
}

impl Texture {
    /// A self-contained program that makes this texture, fetches at `at`, and checks the bits against the model's.
    ///
    /// Of a large volume it holds only the texels that the fetch reads. `title` is quoted in a comment, and may be any text.
    /// For any texture but a plain 3D array, the text is one line that says so, and does not compile.
    pub fn program(&self, at: Coordinate, language: Language, title: &str) -> String {
        if !self.descriptor().is_plain_volume() {
            return "Texelscope writes programs only for plain 3D arrays.\n".into();
        }
        let setup @ Setup { format, channels, sampler, .. } = self.setup();
        let size = self.texels().header().size;
        let model = self.model();
        let expected = model.steps(&at.into()).result[..*channels].to_vec();
        let (texels, fetched) = (Texels::new(&model, at), setup.fetched_type());
        let floats = |values: &[f32]| numbers::list(values, |value| language.float(value));
        let channel_bits = |channel| if channel < *channels { 8 * format.bytes() } else { 0 }.to_string();
        fill(language.template(), |name| match name {
            // Quoting escapes line breaks and invisible marks, and leaves no backslash at the end of the line.
            "title" => format!("{title:?}"),
            "shape" => summary::shape(&Header { channels: *channels, ..Header::new(size, *format) }),
            "measured" => MEASURED_ON.into(),
            "width" => size.x.to_string(),
            "height" => size.y.to_string(),
            "depth" => size.z.to_string(),
            "channels" => channels.to_string(),
            "channel_bits" => numbers::list(&[0, 1, 2, 3], channel_bits),
            "kind" => channel_kind(*format).into(),
            "driver_format" => spelling::driver_format(*format),
            "texel_type" => language.type_name(*format),
            "value_type" => language.type_name(texels.written_as),
            "value_meaning" if texels.written_as == *format => format!("One channel of a texel: {format}."),
            "value_meaning" => format!("One channel of a texel: the bits of an {format}."),
            "texels" => texels.function_body(language),
            "address_x" => language.constant(sampler.address.x.name()),
            "address_y" => language.constant(sampler.address.y.name()),
            "address_z" => language.constant(sampler.address.z.name()),
            "filter" => language.constant(sampler.filter.name()),
            "read" if sampler.read == ReadMode::Element => "ElementType".into(),
            "read" => "NormalizedFloat".into(),
            "normalized" => u8::from(sampler.normalized).to_string(),
            "driver_flags" => spelling::driver_flags(setup),
            "border" => floats(&sampler.border),
            "at" => floats(&at.to_array()),
            "fetched_type" => language.type_name(fetched),
            "fetched_vector" => spelling::vector_type(fetched, *channels),
            "ptx_type" => if fetched == DataType::I32 { "s32" } else { fetched.name() }.into(),
            "expected_bits" => numbers::list(&expected, numbers::bits),
            "expected" => numbers::list(&expected, |bits| numbers::exact(setup.fetched_value(bits), fetched)),
            _ => unreachable!("a template names the unknown field {name}"),
        })
    }
}

/// Replaces each `@name@`. It is one pass, so that nothing in a user's text is taken for a field.
fn fill(template: &str, field: impl Fn(&str) -> String) -> String {
    template.split('@').enumerate().map(|(i, part)| if i % 2 == 0 { part.to_owned() } else { field(part) }).collect()
}
