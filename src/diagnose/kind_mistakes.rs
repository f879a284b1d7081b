//! The mistakes that only some kinds allow: in levels, flags, layers and components.

use super::stated::{Program, Stated};
use crate::texture::{AddressMode, Filter, Lookup, TextureKind, TextureStorage};
use crate::volume::{DataType, PerAxis};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum KindMistake {
    /// The level clamps are 0 and this.
    LastLevel(usize),
    MipFilter,
    Bias(f32),
    Srgb,
    Seamless,
    /// Neither the seamless flag nor the address modes were set.
    CubeWraps,
    /// Under `tex1D`, the second address mode is border.
    SecondAxisBorder,
    /// Every fetch is from layer 0.
    FirstLayer,
    /// This is added to the layer or the index.
    Offset(i32),
    Component(usize),
}

impl KindMistake {
    /// Each with its cost.
    pub fn candidates(stated: &Stated) -> Vec<(u32, Self)> {
        let (descriptor, mut all) = (&stated.descriptor, Vec::new());
        let (kind, is_indexed) = (descriptor.kind, descriptor.storage == TextureStorage::Linear);
        if descriptor.levels > 1 {
            all.extend([(9, Self::LastLevel(0)), (11, Self::MipFilter), (14, Self::Bias(0.0))]);
            all.extend((1..descriptor.levels - 1).map(|last| (20, Self::LastLevel(last))));
            all.extend([1.0, -1.0, 0.5, -0.5, 2.0, -2.0].map(|more| (21, Self::Bias(descriptor.lod_bias + more))));
        }
        all.extend((stated.setup.format == DataType::U8).then_some((15, Self::Srgb)));
        if kind.is_cube() {
            all.extend([(9, Self::CubeWraps), (11, Self::Seamless)]);
        }
        all.extend((kind == TextureKind::OneD && !is_indexed).then_some((9, Self::SecondAxisBorder)));
        all.extend(kind.is_layered().then_some((15, Self::FirstLayer)));
        if kind.is_layered() || is_indexed {
            all.extend([(16, Self::Offset(-1)), (16, Self::Offset(1))]);
        }
        if stated.lookups.iter().all(|lookup| matches!(lookup, Lookup::Gather(_))) {
            all.extend((0..stated.setup.channels).map(|component| (14, Self::Component(component))));
        }
        all
    }

    pub fn apply(self, stated: &Stated, program: &mut Program) {
        let (meant, options) = (&stated.descriptor, &mut program.options);
        match self {
            Self::LastLevel(last) => options.lod_range = Some([0.0, last as f32]),
            Self::MipFilter if meant.mip_filter == Filter::Point => options.mip_filter = Some(Filter::Linear),
            Self::MipFilter => options.mip_filter = Some(Filter::Point),
            Self::Bias(bias) => options.lod_bias = bias,
            Self::Srgb => options.srgb = Some(!meant.srgb),
            Self::Seamless => options.seamless = !meant.seamless,
            Self::CubeWraps => (options.seamless, options.texture.address) = (false, PerAxis::splat(AddressMode::Wrap)),
            Self::SecondAxisBorder => options.texture.address.y = AddressMode::Border,
            Self::FirstLayer => program.layer = Some(0),
            Self::Offset(offset) => program.coordinates.index_offset = offset,
            Self::Component(component) => program.component = Some(component),
        }
    }

    /// Its id, what it does, and how to mend it.
    pub fn words(self, stated: &Stated) -> (&'static str, String, String) {
        let meant = &stated.descriptor;
        let say = |id, message: &str, remedy: &str| (id, message.to_owned(), remedy.to_owned());
        let [least, largest] = meant.lod_range;
        let set_clamps = format!("Set minMipmapLevelClamp to {least} and maxMipmapLevelClamp to {largest}.");
        let flag = |id, name: &str, is_meant: bool, effect: [&str; 2]| {
            let message = format!("{name} is {}, so {}.", u8::from(!is_meant), effect[usize::from(!is_meant)]);
            (id, message, format!("Set {name} to {}.", u8::from(is_meant)))
        };
        match self {
            Self::LastLevel(0) => say(
                "only-level-0",
                "Only level 0 is read: maxMipmapLevelClamp is 0, as in a zeroed descriptor, or the call takes no LOD.",
                &set_clamps,
            ),
            Self::LastLevel(last) => ("lod-clamp", format!("No level beyond {last} is read."), set_clamps),
            Self::MipFilter => {
                let (real, name) =
                    if meant.mip_filter == Filter::Point { ("linear", "Point") } else { ("point", "Linear") };
                let message = format!("The mipmap filter is {real}, not {}.", meant.mip_filter);
                ("mip-filter", message, format!("Set mipmapFilterMode to cudaFilterMode{name}."))
            }
            Self::Bias(bias) => (
                "lod-bias",
                format!("The LOD is off by {:+}, as under a bias of {bias}.", bias - meant.lod_bias),
                format!("Set mipmapLevelBias to {}, and count levels from 0.", meant.lod_bias),
            ),
            Self::Srgb => flag("srgb", "sRGB", meant.srgb, ["the texels are not decoded", "the texels are decoded"]),
            Self::Seamless => flag(
                "seamless",
                "seamlessCubemap",
                meant.seamless,
                ["the address modes apply within each face", "an edge blends with the face next door"],
            ),
            Self::CubeWraps => say(
                "cube-edge-wraps",
                "The cube is not seamless and its address mode is wrap, as in a zeroed descriptor. So an edge blends \
                 with the opposite edge of the same face.",
                "Set seamlessCubemap to 1, or set addressMode[0] and [1] to clamp.",
            ),
            Self::SecondAxisBorder => say(
                "tex1d-blends-with-border",
                "addressMode[1] is border. tex1D is tex2D at y = 0, so it blends the row half and half with the border.",
                "Set addressMode[1] to clamp.",
            ),
            Self::FirstLayer => say(
                "layer-ignored",
                "Every fetch reads layer 0.",
                "Pass the layer as an int, after the coordinates: it is never normalized.",
            ),
            Self::Offset(offset) => {
                let (id, what) =
                    if meant.kind.is_layered() { ("layer-off-by-one", "layer") } else { ("off-by-one", "index") };
                let wraps = if offset < 0 && meant.kind.is_layered() { " Layer -1 reads the last layer." } else { "" };
                let message = format!("The {what} is one {}.{wraps}", if offset < 0 { "lower" } else { "higher" });
                (id, message, "Count from 0.".into())
            }
            Self::Component(component) => (
                "gather-component",
                format!("The gather takes component {component}."),
                "Pass the component as the last argument, counted from 0. It is 0 if left out.".into(),
            ),
        }
    }
}
