//! The texels that a generated program carries.

use super::Language;
use super::resource::{has_blocks, is_chain};
use super::spelling::has_literal;
use crate::cpu::{Steps, blend};
use crate::present::numbers;
use crate::texture::Descriptor;
use crate::volume::{DataType, TexelIndex, Volume};

/// A texture of up to this many values is written out whole.
const MOST_VALUES: usize = 1024;
const LINE_WIDTH: usize = 100;

pub(super) struct Texels<'a> {
    /// Each level as it is copied to the card, so with a block in place of a texel.
    stored: &'a [Volume],
    /// For each level, in memory order, each once.
    indices: Vec<Vec<TexelIndex>>,
    is_whole: bool,
    is_chain: bool,
    is_packed: bool,
    /// The texel type, or an unsigned one of its width where literals cannot spell every value.
    pub written_as: DataType,
}

/// The raw bits of each channel.
fn raw(level: &Volume, index: TexelIndex) -> impl Iterator<Item = u32> {
    let dtype = level.header().dtype;
    level.texel(index).unwrap_or_default().chunks(dtype.bytes()).map(move |value| blend::raw_channels(value, dtype)[0])
}

impl<'a> Texels<'a> {
    pub fn new(descriptor: &Descriptor, stored: &'a [Volume], steps: &Steps) -> Self {
        let header = stored[0].header();
        let is_whole =
            stored.iter().map(|level| level.header().size.count()).sum::<usize>() * header.channels <= MOST_VALUES;
        let in_memory = |index: TexelIndex| match descriptor.pitch.map(|pitch| pitch / header.texel_bytes()) {
            Some(step) if step < header.size.x => header.size.texel_at(index.y * step + index.x),
            _ if has_blocks(descriptor) => TexelIndex::new(index.x / 4, index.y / 4, index.z),
            _ => index,
        };
        let of_level = |(number, level): (usize, &Volume)| {
            let size = level.header().size;
            let taps = steps.levels().filter(|read| read.level == number).flat_map(|read| &read.taps);
            let mut indices: Vec<_> = match is_whole {
                true => (0..size.count()).map(|i| size.texel_at(i)).collect(),
                false => taps.filter(|tap| tap.is_live).filter_map(|tap| tap.index).map(in_memory).collect(),
            };
            indices.sort_by_key(|index| (index.z, index.y, index.x));
            indices.dedup();
            indices
        };
        let indices: Vec<_> = stored.iter().enumerate().map(of_level).collect();
        let values = || stored.iter().zip(&indices).flat_map(|(level, all)| all.iter().flat_map(|&it| raw(level, it)));
        let written_as = match header.dtype {
            DataType::F16 => DataType::U16,
            DataType::F32 if !values().all(|bits| has_literal(f32::from_bits(bits))) => DataType::U32,
            format => format,
        };
        let (is_chain, is_packed) = (is_chain(descriptor), descriptor.packing.is_some());
        Self { stored, indices, is_whole, is_chain, is_packed, written_as }
    }

    /// The size of each level.
    pub fn sizes(&self, language: Language) -> String {
        let [open, close] = if language == Language::Cuda { ["{", "}"] } else { ["[", "]"] };
        let size = |level: &Volume| numbers::list(&level.header().size.to_array(), |length| length.to_string());
        self.stored.iter().map(|level| format!("{open}{}{close}", size(level))).collect::<Vec<_>>().join(", ")
    }

    /// The body of the program's `texels()`, indented.
    pub fn function_body(&self, language: Language) -> String {
        let mut lines = if self.is_whole { self.whole(language) } else { self.touched(language) };
        if self.is_chain && (!self.is_whole || language == Language::Cupy) {
            for name in ["WIDTH", "HEIGHT", "DEPTH"] {
                lines.iter_mut().for_each(|line| *line = line.replace(name, &name.to_lowercase()));
            }
            let sizes = match language {
                Language::Cuda => {
                    "const size_t width = STORED[level][0], height = STORED[level][1], depth = STORED[level][2];"
                }
                Language::Cupy => "width, height, depth = STORED[level]",
                Language::Rust => "let [width, height, depth] = STORED[level];",
            };
            lines.insert(0, sizes.into());
        }
        indented(lines).collect::<Vec<_>>().join("\n")
    }

    fn literals(&self, level: usize, index: TexelIndex, language: Language) -> String {
        let format = self.stored[0].header().dtype;
        let literal = |raw: u32| match () {
            () if self.is_packed || self.written_as != format => format!("0x{raw:00$X}", 2 * format.bytes()),
            () if format.is_float() => language.float(f32::from_bits(raw)),
            () => blend::texel_value(format, raw).to_string(),
        };
        raw(&self.stored[level], index).map(literal).collect::<Vec<_>>().join(", ")
    }

    fn rows(&self, level: usize, language: Language) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for &index in &self.indices[level] {
            if (index.x, index.y) == (0, 0) && self.stored[level].header().size.z > 1 {
                lines.push(comment(language, &format!("z = {}", index.z)));
            }
            let texel = format!("{},", self.literals(level, index, language));
            match lines.last_mut() {
                Some(line) if index.x > 0 && line.len() + texel.len() + 5 <= LINE_WIDTH => line.extend([" ", &texel]),
                _ => lines.push(texel),
            }
        }
        lines
    }

    fn whole(&self, language: Language) -> Vec<String> {
        let reshaped = "return np.array(values, VALUE).reshape(DEPTH, HEIGHT, WIDTH, CHANNELS)";
        let (open, close): (_, &[&str]) = match (language, self.is_chain) {
            (Language::Cuda, false) => ("return {", &["};"]),
            (Language::Cuda, true) => ("const std::vector<Value> levels[LEVELS] = {", &["};", "return levels[level];"]),
            (Language::Cupy, false) => ("values = [", &["]", reshaped]),
            (Language::Cupy, true) => ("values = [", &["][level]", reshaped]),
            (Language::Rust, false) => ("vec![", &["]"]),
            (Language::Rust, true) => ("let levels: [&[Value]; LEVELS] = [", &["];", "levels[level].to_vec()"]),
        };
        let [before, after] = match language {
            Language::Cuda => ["{", "},"],
            Language::Cupy => ["[", "],"],
            Language::Rust => ["&[", "],"],
        };
        let level = |level| match self.is_chain {
            true => {
                [before.into()].into_iter().chain(indented(self.rows(level, language))).chain([after.into()]).collect()
            }
            false => self.rows(level, language),
        };
        let mut lines = vec![comment(language, "Your own data goes here."), open.to_owned()];
        lines.extend(indented((0..self.stored.len()).flat_map(level)));
        lines.extend(close.iter().map(|&line| line.to_owned()));
        lines
    }

    fn touched(&self, language: Language) -> Vec<String> {
        let (allocate, setter, result): (_, &[&str], _) = match language {
            Language::Cuda => (
                "std::vector<Value> host(WIDTH * HEIGHT * DEPTH * CHANNELS);",
                &[
                    "const auto set = [&](size_t x, size_t y, size_t z, std::initializer_list<Value> texel) {",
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
        let sets = |level: usize| {
            let set = |&index: &TexelIndex| {
                let (TexelIndex { x, y, z }, texel) = (index, self.literals(level, index, language));
                match language {
                    Language::Cuda => format!("set({x}, {y}, {z}, {{{texel}}});"),
                    Language::Cupy => format!("host[{z}, {y}, {x}] = [{texel}]"),
                    Language::Rust => format!("set({x}, {y}, {z}, [{texel}]);"),
                }
            };
            let sets: Vec<_> = self.indices[level].iter().map(set).collect();
            let (open, close) = match language {
                _ if !self.is_chain || sets.is_empty() => return sets,
                Language::Cuda => (format!("if (level == {level}) {{"), Some("}".into())),
                Language::Cupy => (format!("if level == {level}:"), None),
                Language::Rust => (format!("if level == {level} {{"), Some("}".into())),
            };
            [open].into_iter().chain(indented(sets)).chain(close).collect()
        };
        let advice = "Your own data goes here. The texture is large, so only the texels that the fetch reads are set.";
        let mut lines = vec![comment(language, advice)];
        if self.indices.iter().all(Vec::is_empty) {
            lines.push(comment(language, "This fetch reads only the border."));
            lines.push(allocate.replace("mut ", ""));
        } else {
            lines.extend([allocate].iter().chain(setter).map(|&line| line.to_owned()));
            lines.extend((0..self.stored.len()).flat_map(sets));
        }
        lines.push(result.to_owned());
        lines
    }
}

fn indented(lines: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}

fn comment(language: Language, text: &str) -> String {
    format!("{} {text}", if language == Language::Cupy { "#" } else { "//" })
}
