//! The texels that a generated program carries.

use super::Language;
use super::spelling::has_literal;
use crate::cpu::{Model, blend};
use crate::texture::Filter;
use crate::volume::{Coordinate, DataType, TexelIndex};

/// A volume of up to this many values is written out whole.
const MOST_VALUES: usize = 1024;
const LINE_WIDTH: usize = 100;

pub(super) struct Texels<'a> {
    model: &'a Model<'a>,
    /// In memory order, each once.
    indices: Vec<TexelIndex>,
    is_whole: bool,
    /// The texel type, or an unsigned one of its width where literals cannot spell every value.
    pub written_as: DataType,
}

impl<'a> Texels<'a> {
    pub fn new(model: &'a Model<'a>, at: Coordinate) -> Self {
        let (size, setup) = (model.descriptor.size, model.descriptor.setup);
        let is_whole = size.count() * setup.channels <= MOST_VALUES;
        let mut indices: Vec<TexelIndex> = if is_whole {
            (0..size.count()).map(|i| size.texel_at(i)).collect()
        } else {
            let taps = if setup.sampler.filter == Filter::Linear { 8 } else { 1 };
            model.steps(&at.into()).finer.taps[..taps].iter().filter_map(|tap| tap.index).collect()
        };
        indices.sort_by_key(|index| (index.z, index.y, index.x));
        indices.dedup();
        let is_plain = |&index: &TexelIndex| {
            (0..setup.channels).all(|channel| has_literal(f32::from_bits(model.raw(0, Some(index))[channel])))
        };
        let written_as = match setup.format {
            DataType::F16 => DataType::U16,
            DataType::F32 if !indices.iter().all(is_plain) => DataType::U32,
            format => format,
        };
        Self { model, indices, is_whole, written_as }
    }

    /// The body of the program's `texels()`, indented.
    pub fn function_body(&self, language: Language) -> String {
        let lines = if self.is_whole { self.whole(language) } else { self.touched(language) };
        lines.iter().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
    }

    fn literals(&self, index: TexelIndex, language: Language) -> String {
        let format = self.model.descriptor.setup.format;
        let literal = |channel| match self.model.raw(0, Some(index))[channel] {
            raw if self.written_as != format => format!("0x{raw:00$X}", 2 * format.bytes()),
            raw if format.is_float() => language.float(f32::from_bits(raw)),
            raw => blend::texel_value(format, raw).to_string(),
        };
        (0..self.model.descriptor.setup.channels).map(literal).collect::<Vec<_>>().join(", ")
    }

    fn whole(&self, language: Language) -> Vec<String> {
        let (open, close) = match language {
            Language::Cuda => ("return {", "};"),
            Language::Cupy => {
                ("values = [", "]\n    return np.array(values, VALUE).reshape(DEPTH, HEIGHT, WIDTH, CHANNELS)")
            }
            Language::Rust => ("vec![", "]"),
        };
        let mut lines = vec![comment(language, "Your own data goes here."), open.to_owned()];
        for &index in &self.indices {
            if (index.x, index.y) == (0, 0) {
                lines.push(format!("    {}", comment(language, &format!("z = {}", index.z))));
            }
            let texel = format!(" {},", self.literals(index, language));
            match lines.last_mut() {
                Some(line) if index.x > 0 && line.len() + texel.len() <= LINE_WIDTH => line.push_str(&texel),
                _ => lines.push(format!("   {texel}")),
            }
        }
        lines.push(close.to_owned());
        lines
    }

    fn touched(&self, language: Language) -> Vec<String> {
        let (allocate, setter, result): (_, &[&str], _) = match language {
            Language::Cuda => (
                "std::vector<Value> host(WIDTH * HEIGHT * DEPTH * CHANNELS);",
                &[
                    "const auto set = [&host](size_t x, size_t y, size_t z, std::initializer_list<Value> texel) {",
                    "    std::memcpy(&host[((z * HEIGHT + y) * WIDTH + x) * CHANNELS], texel.begin(), CHANNELS * sizeof(Value));",
                    "};",
                ],
                "return host;",
            ),
            Language::Cupy => ("host = np.zeros((DEPTH, HEIGHT, WIDTH, CHANNELS), VALUE)", &[], "return host"),
            Language::Rust => (
                "let mut host = vec![Value::default(); WIDTH * HEIGHT * DEPTH * CHANNELS];",
                &[
                    "let mut set = |x: usize, y: usize, z: usize, texel: [Value; CHANNELS]| {",
                    "    host[((z * HEIGHT + y) * WIDTH + x) * CHANNELS..][..CHANNELS].copy_from_slice(&texel);",
                    "};",
                ],
                "host",
            ),
        };
        let set = |&index: &TexelIndex| {
            let (TexelIndex { x, y, z }, texel) = (index, self.literals(index, language));
            match language {
                Language::Cuda => format!("set({x}, {y}, {z}, {{{texel}}});"),
                Language::Cupy => format!("host[{z}, {y}, {x}] = [{texel}]"),
                Language::Rust => format!("set({x}, {y}, {z}, [{texel}]);"),
            }
        };
        let advice = "Your own data goes here. The volume is large, so only the texels that the fetch reads are set.";
        let mut lines = vec![comment(language, advice)];
        if self.indices.is_empty() {
            lines.push(comment(language, "This fetch reads only the border."));
            lines.push(allocate.replace("mut ", ""));
        } else {
            lines.extend([allocate].iter().chain(setter).map(|&line| line.to_owned()));
            lines.extend(self.indices.iter().map(set));
        }
        lines.push(result.to_owned());
        lines
    }
}

fn comment(language: Language, text: &str) -> String {
    format!("{} {text}", if language == Language::Cupy { "#" } else { "//" })
}
