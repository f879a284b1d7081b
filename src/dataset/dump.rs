//! The sampler that `texelscope_dump` saved beside a texture's texels. docs/code.md defines the keys.

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;

use super::Dataset;
use crate::texture::{AddressMode, Filter, ReadMode, TextureOptions};
use crate::volume::DataType;
use crate::{Error, Result, formats};

const VERSION: u32 = 1;

/// `CU_TRSF_SRGB`.
const SRGB: u32 = 0x10;
/// Those that other keys stand for (integer reads, normalized coordinates), and those that only mipmaps and
/// cubemaps heed (no trilinear optimization, seamless edges).
const HARMLESS_FLAGS: u32 = 0x01 | 0x02 | 0x20 | 0x40;

#[derive(Clone, Debug)]
pub(crate) struct Dump {
    pub options: TextureOptions,
    pub unmodelled: Vec<Unmodelled>,
}

/// A setting under which the user's own fetches may differ from ours.
#[derive(Clone, Debug)]
pub(crate) struct Unmodelled {
    pub message: String,
    pub fix: &'static str,
}

impl Dataset {
    /// The settings that `texelscope_dump` saved in the file, or `None` if it is not a dump.
    pub fn texture_options(&self) -> Option<TextureOptions> {
        self.dump.as_ref().map(|dump| dump.options)
    }

    pub(crate) fn unmodelled(&self) -> &[Unmodelled] {
        self.dump.as_ref().map_or(&[], |dump| &dump.unmodelled)
    }
}

impl Dump {
    /// `None` for any other file. It reads only the start, so it is quick whatever the format.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        formats::dump_keys(path)?.map(|keys| Self::from_keys(&Keys(keys))).transpose()
    }

    fn from_keys(keys: &Keys) -> Result<Self> {
        let version: u32 = keys.one("dump_version")?;
        if version != VERSION {
            let fix = "Use a newer Texelscope, or dump it with this one's header: texelscope code --for dump-header";
            return Err(Error::unsupported(format!("version {version} of the texture dump"), fix));
        }
        let format: DataType = keys.one("format")?;
        let (read, border_bits) = (keys.one("read")?, keys.list::<_, 4>("border_bits", hexadecimal)?);
        let mut options = TextureOptions {
            normalized: keys.one("normalized")?,
            address: keys.list::<AddressMode, 3>("address", |word| word.parse().ok())?.into(),
            filter: keys.one("filter")?,
            // Other types have one read mode, and naming it would only stand in the way of another format.
            read: (!format.is_float() && format.bytes() <= 2).then_some(read),
            border: border_bits.map(|bits| f32::from_bits(bits).into()),
            ..Default::default()
        };
        // tex2D has no z, so whatever the descriptor says of it must not blend in a border or raise a finding.
        if keys.list("dimensions", |word| ["2", "3"].contains(&word).then_some(word == "2"))? == [true] {
            options.address.z = AddressMode::Clamp;
        }

        let mut unmodelled = Vec::new();
        let mut add = |applies: bool, setting: &str, instead: &str, fix| {
            let message = format!("The dumped texture {setting}, which is not modelled. {instead}.");
            unmodelled.extend(applies.then_some(Unmodelled { message, fix }));
        };
        let blends_integers = options.filter == Filter::Linear && read == ReadMode::Element && !format.is_float();
        let fix = "The runtime refuses this. Use the point filter, a normalized-float read, or float texels.";
        add(
            blends_integers,
            &format!("has the driver blend {format} texels as integers"),
            "It opens with the point filter",
            fix,
        );
        if blends_integers {
            options.filter = Filter::Point;
        }
        let [flags] = keys.list("flags", hexadecimal)?;
        add(
            flags & SRGB != 0,
            "converts from sRGB",
            "Its texels are read as they are",
            "Turn sRGB off to compare values.",
        );
        let others = flags & !(SRGB | HARMLESS_FLAGS);
        add(others != 0, &format!("has the flag {others:#X}"), "It is ignored", "Clear the flag to compare values.");
        add(keys.one("mipmapped")?, "has mipmaps", "The dump holds level 0", "Compare fetches from level 0 only.");
        let anisotropy: u32 = keys.one("anisotropy")?;
        let fix = "Set maxAnisotropy to 0, or compare fetches that have no gradients.";
        add(anisotropy > 1, &format!("has an anisotropy of {anisotropy}"), "It is ignored", fix);
        let fix = "Create the texture without the view, or name the view's type with --reinterpret.";
        add(
            keys.one("reinterpreted")?,
            "has a resource view of another format",
            "The dump has the array's format",
            fix,
        );
        let is_signalling = |&bits: &u32| f32::from_bits(bits).is_nan() && bits & 0x40_0000 == 0;
        let shows = format.bytes() == 4 && options.address.to_array().contains(&AddressMode::Border);
        let (setting, fix) = ("has a border colour whose bits are a signalling NaN", "Use another border colour.");
        add(shows && border_bits.iter().any(is_signalling), setting, "Bit 22 of the border reads as 1", fix);
        Ok(Self { options, unmodelled })
    }
}

fn hexadecimal(word: &str) -> Option<u32> {
    u32::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

struct Keys(HashMap<String, String>);

impl Keys {
    fn list<T, const N: usize>(&self, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<[T; N]> {
        let text = self.0.get(name).ok_or_else(|| Error::damaged(format!("the dump has no texelscope_{name} key")))?;
        let values: Option<Vec<T>> = text.split_whitespace().map(parse).collect();
        values
            .and_then(|values| values.try_into().ok())
            .ok_or_else(|| Error::damaged(format!("the dump's texelscope_{name} cannot be {text:?}")))
    }

    fn one<T: FromStr>(&self, name: &str) -> Result<T> {
        self.list(name, |word| word.parse().ok()).map(|[value]| value)
    }
}
