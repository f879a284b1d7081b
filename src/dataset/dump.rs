//! The sampler that `texelscope_dump` saved beside a texture's texels. docs/code.md defines the keys.

use std::path::Path;

use super::Dataset;
use super::dump_descriptor::{self, SRGB};
use super::dump_keys::{Keys, hexadecimal};
use crate::setting::{HEADER, REINTERPRET};
use crate::texture::{AddressMode, Api, DescriptorOptions, Filter, Packing, ReadMode, TextureOptions};
use crate::volume::DataType;
use crate::{Error, Result, formats};

const NEWEST: u32 = 2;

/// Those that other keys stand for (integer reads, normalized coordinates), and those that only mipmaps and
/// cubemaps heed (no trilinear optimization, seamless edges).
const HARMLESS_FLAGS: u32 = 0x01 | 0x02 | 0x20 | 0x40;

#[derive(Clone, Debug)]
pub(crate) struct Dump {
    /// For a plain volume, so one that the runtime accepts.
    pub options: TextureOptions,
    /// From version 2 on.
    pub descriptor: Option<DescriptorOptions>,
    pub unmodelled: Vec<Unmodelled>,
}

/// A setting under which the user's own fetches may differ from ours.
#[derive(Clone, Debug)]
pub(crate) struct Unmodelled {
    pub message: String,
    pub fix: String,
}

impl Dataset {
    /// The settings that `texelscope_dump` saved in the file, or `None` if it is not a dump.
    pub fn texture_options(&self) -> Option<TextureOptions> {
        self.dump.as_ref().map(|dump| dump.options)
    }

    /// The same with the kind, the storage and every flag, for [`Self::read_texture`]. It is `None` also for a dump that
    /// holds only a sampler, as that of a plain 3D array does, and if the options rearrange the values.
    pub fn descriptor_options(&self) -> Option<DescriptorOptions> {
        self.dump.as_ref().filter(|_| self.texture.is_some())?.descriptor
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

    /// What is lost, beyond levels and blocks, when it is taken as one plain volume.
    pub fn volume_note(&self) -> Option<&'static str> {
        let loses = |it: &DescriptorOptions| it.srgb == Some(true) || it.api == Api::Driver || it.pitch.is_some();
        let note = "read as a volume, the dump has no sRGB flag, no pitch and no blending of integers";
        self.descriptor.filter(loses).map(|_| note)
    }

    fn from_keys(keys: &Keys) -> Result<Self> {
        let version: u32 = keys.one("dump_version")?;
        if !(1..=NEWEST).contains(&version) {
            let fix = format!("Use a newer Texelscope, or dump it with this one's header: {HEADER}");
            return Err(Error::unsupported(format!("version {version} of the texture dump"), fix));
        }
        let (is_first, is_packed) = (version == 1, version > 1 && keys.one::<Packing>("format").is_ok());
        // Like floats, packed texels have one read mode, and are never blended as integers.
        let format: DataType = if is_packed { DataType::F16 } else { keys.one("format")? };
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
        if is_first && keys.list("dimensions", |word| ["2", "3"].contains(&word).then_some(word == "2"))? == [true] {
            options.address.z = AddressMode::Clamp;
        }

        let mut unmodelled = Vec::new();
        let mut add = |applies: bool, setting: &str, instead: &str, fix: &str| {
            let message = format!("The dumped texture {setting}, which is not modelled. {instead}.");
            unmodelled.extend(applies.then_some(Unmodelled { message, fix: fix.into() }));
        };
        let blends_integers = options.filter == Filter::Linear && read == ReadMode::Element && !format.is_float();
        let descriptor = (!is_first).then(|| dump_descriptor::read(keys, options, blends_integers)).transpose()?;
        if let Some(descriptor) = descriptor {
            (options.address, options.border) = (descriptor.texture.address, descriptor.texture.border);
        }
        let again = "Dump it again with this release's header, which keeps that.";
        add(
            is_first && blends_integers,
            &format!("has the driver blend {format} texels as integers"),
            "It opens with the point filter",
            again,
        );
        if blends_integers {
            options.filter = Filter::Point;
        }
        let [flags] = keys.list("flags", hexadecimal)?;
        add(is_first && flags & SRGB != 0, "converts from sRGB", "Its texels are read as they are", again);
        let others = flags & !(SRGB | HARMLESS_FLAGS);
        add(others != 0, &format!("has the flag {others:#X}"), "It is ignored", "Clear the flag to compare values.");
        add(is_first && keys.one("mipmapped")?, "has mipmaps", "The dump holds level 0", again);
        let (setting, fix) = ("has a resource view of some levels or layers", "Count them from the array's first.");
        add(!is_first && keys.one("partial_view")?, setting, "The dump holds them all", fix);
        let anisotropy: u32 = keys.one("anisotropy")?;
        let fix = "Set maxAnisotropy to 0, or compare fetches that have no gradients.";
        add(is_first && anisotropy > 1, &format!("has an anisotropy of {anisotropy}"), "It is ignored", fix);
        let fix = &format!("Create the texture without the view, or name the view's type with {REINTERPRET}.");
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
        Ok(Self { options, descriptor, unmodelled })
    }
}
