//! Complete programs that make one fetch, and the header that saves a user's own texture.

mod call;
mod resource;
mod spelling;
mod template;
mod texels;

use super::{numbers, summary};
use crate::backend::MEASURED_ON;
use crate::cpu::check_modelled;
use crate::error::Result;
use crate::inspect::Texture;
use crate::named::named_enum;
use crate::texture::{Lookup, Request};
use crate::volume::{Coordinate, Header};
use call::Call;
pub(crate) use spelling::channel_kind;
use texels::Texels;

/// A C++ header whose `texelscope_dump(texture, path)` saves a texture's texels and sampler for [`crate::Dataset`].
pub const DUMP_HEADER: &str = include_str!("../../../assets/texelscope_dump.h");

named_enum! {
    /// What a generated program is written in.
    #[non_exhaustive]
    Language, "a language" {
        /// CUDA C++, with the runtime API. The driver makes a texture that follows its rules.
        Cuda = "cuda",
        /// Python, with CuPy. What CuPy cannot make, the driver does through `ctypes`.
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
    /// Where [`Self::program_for`] refuses, the text is one line that says why, and does not compile.
    pub fn program(&self, at: Coordinate, language: Language, title: &str) -> String {
        self.program_for(&at.into(), language, title).unwrap_or_else(|error| format!("{error}\n"))
    }

    /// The same for any fetch. One that CUDA has no function for, or whose bits the model cannot predict, is refused.
    pub fn program_for(&self, request: &Request, language: Language, title: &str) -> Result<String> {
        let (descriptor, setup) = (self.descriptor(), self.setup());
        descriptor.check_request(request)?;
        check_modelled(descriptor, request.lookup)?;
        let (steps, stored) = (self.model().steps(request), self.stored()[0].header());
        let expected = &steps.result[..descriptor.result_channels(request.lookup)];
        let (texels, call) = (Texels::new(descriptor, self.stored(), &steps), Call::new(descriptor, request));
        let fetched = setup.fetched_type();
        let holds = |condition: &str| match condition {
            "gradients" => matches!(request.lookup, Lookup::Grad(..)),
            _ => resource::holds(descriptor, condition),
        };
        let field = |name: &str| match (name, descriptor.packing) {
            // Quoting escapes line breaks and invisible marks, and leaves no backslash at the end of the line.
            ("title", _) => format!("{title:?}"),
            ("shape", Some(packing)) => format!("{}, {packing}", descriptor.size),
            ("shape", _) => summary::shape(&Header {
                channels: setup.channels,
                ..Header::new(self.texels().header().size, setup.format)
            }),
            ("measured", _) => MEASURED_ON.into(),
            ("call", _) => descriptor.call(request.lookup),
            ("channels", _) => stored.channels.to_string(),
            ("results", _) => expected.len().to_string(),
            ("stored_sizes", _) => texels.sizes(language),
            ("texel_type", _) => language.type_name(stored.dtype),
            ("value_type", _) => language.type_name(texels.written_as),
            ("value_meaning", Some(packing)) => {
                format!("One byte of {packing}. CHANNELS of them make a block or a texel.")
            }
            ("value_meaning", _) if texels.written_as == setup.format => {
                format!("One channel of a texel: {}.", setup.format)
            }
            ("value_meaning", _) => format!("One channel of a texel: the bits of an {}.", setup.format),
            ("texels", _) => texels.function_body(language),
            ("fetched_type", _) => language.type_name(fetched),
            ("fetched_vector", _) => spelling::vector_type(fetched, expected.len()),
            ("expected_bits", _) => numbers::list(expected, numbers::bits),
            ("expected", _) => numbers::list(expected, |bits| numbers::exact(setup.fetched_value(bits), fetched)),
            _ => (call.field(name, language, fetched))
                .or_else(|| resource::field(descriptor, stored.row_bytes(), name, language))
                .unwrap_or_else(|| unreachable!("a template names the unknown field {name}")),
        };
        Ok(template::fill(language.template(), holds, field))
    }
}
