//! The layout of a headerless file: as the user writes it, as its name gives it, or as its length allows.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::Endian;
use crate::error::{Error, Result};
use crate::volume::{DataType, Header, Size};

/// The size and type of a headerless file. Parse it from text such as `32,32,32:u8` or `5,4,2:f32x4`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RawLayout {
    /// Texels along x, y and z.
    pub size: Size,
    /// The type of each value.
    pub dtype: DataType,
    /// Values in each texel.
    pub channels: usize,
}

impl RawLayout {
    /// From its parts.
    pub fn new(size: Size, dtype: DataType, channels: usize) -> Self {
        Self { size, dtype, channels }
    }

    #[doc(hidden)]
    pub fn header(self) -> Header {
        Header { channels: self.channels, ..Header::new(self.size, self.dtype) }
    }

    /// The length of a file with this layout.
    #[doc(hidden)]
    pub fn bytes(self) -> u64 {
        self.header().total_bytes()
    }
}

impl fmt::Display for RawLayout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { size: Size { x, y, z }, dtype, channels } = self;
        let channels = if *channels == 1 { String::new() } else { format!("x{channels}") };
        f.pad(&format!("{x},{y},{z}:{dtype}{channels}"))
    }
}

impl FromStr for RawLayout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once(':').and_then(|(size, texel)| Some((parse_size(size)?, texel)));
        let (size, texel) = parts.ok_or_else(|| {
            let fix = "Write NX,NY,NZ:TYPE[xC] with sizes of at least 1, as in 32,32,32:u8 or 5,4,2:f32x4";
            Error::invalid(format!("{text:?} is not a raw layout"), fix)
        })?;
        let (dtype, channels) = parse_texel_type(texel)?;
        Ok(Self { size, dtype, channels })
    }
}

fn parse_count(text: &str) -> Option<usize> {
    text.trim().parse().ok().filter(|&count| count > 0)
}

/// Three sizes, or the two of an image.
fn parse_size(text: &str) -> Option<Size> {
    let parts = text.split([',', 'x', 'X', '×']).map(|part| part.split_whitespace().map(parse_count).collect());
    let parts: Vec<Vec<usize>> = parts.collect::<Option<_>>()?;
    match parts.concat()[..] {
        _ if parts.iter().any(Vec::is_empty) => None,
        [x, y] => Some(Size::new(x, y, 1)),
        [x, y, z] => Some(Size::new(x, y, z)),
        _ => None,
    }
}

/// A type under its name here, in NumPy or in C. The name is in lower case, with no spaces.
fn type_named(name: &str) -> Option<DataType> {
    let name = name.strip_suffix("_t").unwrap_or(name).replace("unsigned", "u");
    Some(match &*name {
        "uchar" | "ubyte" | "byte" => DataType::U8,
        "char" | "schar" | "signedchar" => DataType::I8,
        "ushort" => DataType::U16,
        "short" => DataType::I16,
        "uint" => DataType::U32,
        "int" => DataType::I32,
        "half" => DataType::F16,
        "float" | "single" => DataType::F32,
        "double" => DataType::F64,
        _ => name.replace("uint", "u").replace("int", "i").replace("float", "f").parse().ok()?,
    })
}

/// Parses `TYPE[xC]`, or one of CUDA's vector types such as `float4`, into a type and a channel count.
pub fn parse_texel_type(text: &str) -> Result<(DataType, usize)> {
    let name: String = text.to_lowercase().split_whitespace().collect();
    let vector = || {
        // NumPy's `f4` and `i2` count bytes, so only a whole word may be followed by a channel count.
        let word = name.strip_suffix(['1', '2', '3', '4']).filter(|word| word.chars().all(char::is_alphabetic))?;
        Some((type_named(word)?, parse_count(&name[word.len()..])?))
    };
    let found = match name.split_once(['x', '×']) {
        Some((name, channels)) => type_named(name).zip(parse_count(channels)),
        None => type_named(&name).map(|dtype| (dtype, 1)).or_else(vector),
    };
    found.ok_or_else(|| {
        let names: Vec<_> = DataType::ALL.iter().map(|dtype| dtype.name()).collect();
        let fix = format!("Use one of {}, with any channel count after an x, as in f32x4", names.join(", "));
        Error::invalid(format!("{:?} is not a type", text.trim()), fix)
    })
}

/// The layout in a name such as `fuel_64x64x64_uint8.raw`. A name with no type is taken as bytes if the file has one
/// for each texel; otherwise the layout is not compared with the file.
pub fn layout_from_name(path: &Path) -> Option<(RawLayout, Endian)> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let (mut sizes, mut texels, mut endian) = (Vec::new(), Vec::new(), Endian::Little);
    let name = name.replace("unsigned_", "u").replace("unsigned ", "u").replace("unsigned-", "u");
    for word in name.split(|letter: char| !letter.is_alphanumeric() && letter != '×') {
        let texel = |word| parse_texel_type(word).ok();
        if let Some(found) = texel(word).or_else(|| texel(word.strip_suffix("le")?)) {
            texels.push(found);
        } else if let Some(found) = word.strip_suffix("be").and_then(texel) {
            texels.push(found);
            endian = Endian::Big;
        } else if matches!(word, "msb" | "be" | "bigendian") || word == "endian" && name.contains("big") {
            endian = Endian::Big;
        } else {
            sizes.extend(parse_size(word.trim_start_matches(char::is_alphabetic)));
        }
    }
    // Other triples, such as a spacing of 1x1x2, are smaller than the size.
    let size = sizes.into_iter().max_by_key(|size| size.count())?;
    let has_one_byte_each = || path.metadata().is_ok_and(|file| file.len() == size.count() as u64);
    let (dtype, channels) = texels.pop().or_else(|| has_one_byte_each().then_some((DataType::U8, 1)))?;
    Some((RawLayout { size, dtype, channels }, endian))
}

/// Common texels, each with a cost that grows with its rarity.
const COMMON_TEXELS: [(DataType, usize, f64); 8] = [
    (DataType::U8, 1, 0.0),
    (DataType::U16, 1, 0.1),
    (DataType::F32, 1, 0.2),
    (DataType::F64, 1, 1.2),
    (DataType::U8, 4, 1.3),
    (DataType::U8, 3, 1.3),
    (DataType::F32, 4, 1.4),
    (DataType::F32, 3, 1.5),
];

/// At most 12 layouts that take exactly `length` bytes, the most plausible first.
pub fn layouts_that_fit(length: u64) -> Vec<RawLayout> {
    const LONGEST_SIDE: u64 = 16384;
    let mut found = Vec::new();
    for (dtype, channels, rarity) in COMMON_TEXELS {
        let texel = (dtype.bytes() * channels) as u64;
        if length == 0 || !length.is_multiple_of(texel) {
            continue;
        }
        let count = length / texel;
        let sides: Vec<u64> = (1..=LONGEST_SIDE).filter(|&side| count.is_multiple_of(side)).collect();
        for (i, &x) in sides.iter().enumerate() {
            for &y in sides[..=i].iter().filter(|&&y| count.is_multiple_of(x * y) && count / (x * y) <= LONGEST_SIDE) {
                let size = Size::new(x as usize, y as usize, (count / (x * y)) as usize);
                found.push((rarity + oddness(size), RawLayout { size, dtype, channels }));
            }
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.into_iter().take(12).map(|(_, layout)| layout).collect()
}

/// Volumes tend to be cubes, or stacks of square slices whose side is a power of two.
fn oddness(Size { x, y, z }: Size) -> f64 {
    let cost = |is_odd: bool, cost: f64| if is_odd { cost } else { 0.0 };
    let stretch = (x.max(z) as f64 / y.min(z) as f64).log2();
    0.6 * stretch + cost(x != y, 2.0) + cost(z != y, 0.8) + cost(z > x, 0.5) + cost(!x.is_power_of_two(), 1.0)
}
