//! The options that make a texture something other than one plain 3D array.

use std::path::PathBuf;

use clap::Args;

use crate::error::{Error, Result};
use crate::present::parse;
use crate::texture::{Api, DescriptorOptions, Filter, TextureKind, TextureOptions, TextureStorage};

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Texture kind")]
pub(crate) struct KindArguments {
    /// 1d, 2d, 3d, 1d-layered, 2d-layered, cube or cube-layered [default: the file's, else from --at, else 3d]
    #[arg(long)]
    pub kind: Option<TextureKind>,
    /// array, mipmapped, pitched, or linear for tex1Dfetch [default: mipmapped with levels, else array]
    #[arg(long)]
    pub storage: Option<TextureStorage>,
    /// The next mipmap level, read with the same input options; repeat it [default: the file's own levels]
    #[arg(long, value_name = "FILE")]
    pub mip: Vec<PathBuf>,
    /// Make the whole chain of levels with a box filter
    #[arg(long, conflicts_with = "mip")]
    pub make_mips: bool,
    /// point or linear [default: point]
    #[arg(long, value_name = "FILTER")]
    mip_filter: Option<Filter>,
    /// mipmapLevelBias [default: 0]
    #[arg(long, value_name = "B", value_parser = parse::number::<f32>, allow_hyphen_values = true)]
    lod_bias: Option<f32>,
    /// minMipmapLevelClamp and maxMipmapLevelClamp; a zeroed descriptor has 0,0 [default: every level]
    #[arg(long, value_name = "MIN,MAX", value_parser = lod_range, allow_hyphen_values = true)]
    lod_range: Option<[f32; 2]>,
    /// Decode texels from sRGB [default: as the file declares]
    #[arg(long)]
    srgb: bool,
    /// Do not, whatever the file declares
    #[arg(long, overrides_with = "srgb")]
    no_srgb: bool,
    /// Blend across a cube's edges
    #[arg(long)]
    seamless: bool,
    /// Do not, whatever an earlier option or a dump says
    #[arg(long, overrides_with = "seamless")]
    no_seamless: bool,
    /// The array was made with cudaArrayTextureGather
    #[arg(long)]
    gather_flag: bool,
    /// maxAnisotropy; above 1 only a GPU can answer [default: 0]
    #[arg(long, value_name = "N")]
    anisotropy: Option<u32>,
    /// runtime or driver: whose rules accept the set-up [default: runtime]
    #[arg(long)]
    api: Option<Api>,
}

fn lod_range(text: &str) -> Result<[f32; 2]> {
    parse::numbers(text)?.try_into().map_err(|_| Error::invalid("the range has two ends", "Write it as in 0,4"))
}

impl KindArguments {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Takes from `base`, a dump's settings, whatever the command line does not say.
    pub fn over(&self, texture: TextureOptions, base: Option<DescriptorOptions>) -> DescriptorOptions {
        let (mut options, Some(base)) = (self.options(texture), base) else { return self.options(texture) };
        // Another kind, or new levels, may need other memory.
        let has_new_levels = self.make_mips || !self.mip.is_empty();
        let keeps_memory = !has_new_levels && self.kind.is_none_or(|kind| Some(kind) == base.kind);
        options.storage = self.storage.or(base.storage.filter(|_| keeps_memory));
        options.kind = self.kind.or(self.storage.and_then(TextureStorage::only_kind)).or(base.kind);
        options.pitch = base.pitch.filter(|_| options.storage == base.storage);
        options.gather_flag |= base.gather_flag && keeps_memory && options.storage == base.storage;
        options.seamless |= base.seamless && !self.no_seamless && options.kind.is_some_and(TextureKind::is_cube);
        options.mip_filter = self.mip_filter.or(base.mip_filter);
        options.lod_bias = self.lod_bias.unwrap_or(base.lod_bias);
        options.lod_range = self.lod_range.or(base.lod_range.filter(|_| !has_new_levels));
        options.srgb = options.srgb.or(base.srgb);
        options.anisotropy = self.anisotropy.unwrap_or(base.anisotropy);
        options.api = self.api.unwrap_or(base.api);
        options
    }

    pub fn options(&self, texture: TextureOptions) -> DescriptorOptions {
        DescriptorOptions {
            texture,
            kind: self.kind,
            storage: self.storage,
            pitch: None,
            mip_filter: self.mip_filter,
            lod_bias: self.lod_bias.unwrap_or(0.0),
            lod_range: self.lod_range,
            srgb: (self.srgb || self.no_srgb).then_some(self.srgb),
            seamless: self.seamless,
            gather_flag: self.gather_flag,
            anisotropy: self.anisotropy.unwrap_or(0),
            api: self.api.unwrap_or_default(),
            non_exhaustive: (),
        }
    }
}
