//! A program as options of `texelscope sample`.

use super::Question;
use super::stated::{Program, Stated};
use super::trial::Trial;
use crate::dataset::permute_further;
use crate::texture::spelling::{commas, letters, one_or_all};
use crate::texture::{Api, TextureKind, TextureOptions};
use crate::volume::{Axis, PerAxis};

/// Names whatever the program or the question sets, so that the list works alone and after the user's own options.
pub(super) fn options(question: &Question, stated: &Stated, trial: &Trial) -> Vec<String> {
    let Program { permute, copy, options, coordinates, layer, component, is_null: _ } = trial.program;
    let (texture, descriptor, meant) = (options.texture, &trial.descriptor, stated.program.options);
    let (layout, setup, stated, usual) = (&trial.layout, &trial.setup, &question.texture, TextureOptions::default());
    let extent = copy.extent.unwrap_or(layout.size);
    let is_identity = |order: PerAxis<Axis>| order.to_array() == Axis::ALL;
    let valued = [
        (
            "--permute",
            !is_identity(permute) || question.permute.is_some(),
            letters(permute_further(question.permute, permute)),
        ),
        ("--extent", copy.extent.is_some(), commas(&extent.to_array())),
        ("--pitch", options.pitch.or(copy.pitch).is_some(), options.pitch.unwrap_or(layout.pitch).to_string()),
        ("--slice-height", copy.slice_height.is_some(), layout.slice_height.to_string()),
        ("--reinterpret", copy.reinterpret.is_some(), format!("{}x{}", layout.dtype, layout.channels)),
        ("--format", texture.format.or(stated.format).is_some(), setup.format.to_string()),
        ("--channels", texture.channels.or(stated.channels).is_some(), setup.channels.to_string()),
        ("--address", [texture.address, stated.address] != [usual.address; 2], one_or_all(&texture.address.to_array())),
        ("--filter", [texture.filter, stated.filter] != [usual.filter; 2], texture.filter.to_string()),
        ("--read", texture.read.or(stated.read).is_some(), setup.sampler.read.to_string()),
        ("--border", [texture.border, stated.border] != [usual.border; 2], one_or_all(&texture.border)),
        ("--kind", descriptor.kind != TextureKind::ThreeD, descriptor.kind.to_string()),
        ("--storage", options.storage.is_some(), descriptor.storage.to_string()),
        ("--mip-filter", options.mip_filter.is_some(), descriptor.mip_filter.to_string()),
        ("--lod-bias", [options.lod_bias, meant.lod_bias] != [0.0; 2], options.lod_bias.to_string()),
        ("--lod-range", options.lod_range.is_some(), commas(&descriptor.lod_range)),
        ("--api", options.api != Api::Runtime, options.api.to_string()),
        ("--layer", layer.is_some(), layer.unwrap_or(0).to_string()),
        ("--gather", component.is_some(), component.unwrap_or(0).to_string()),
        ("--index-offset", coordinates.index_offset != 0, coordinates.index_offset.to_string()),
        ("--at-order", !is_identity(coordinates.order), letters(coordinates.order)),
        ("--at-scale", coordinates.scale != PerAxis::splat(1.0), one_or_all(&coordinates.scale.to_array())),
        ("--at-offset", coordinates.offset != PerAxis::splat(0.0), one_or_all(&coordinates.offset.to_array())),
    ];
    let flags = [
        ("--allow-overrun", copy.allow_overrun),
        ("--normalized", texture.normalized),
        ("--no-normalized", stated.normalized && !texture.normalized),
        ("--srgb", options.srgb == Some(true)),
        ("--no-srgb", options.srgb == Some(false)),
        ("--seamless", options.seamless),
        ("--no-seamless", meant.seamless && !options.seamless),
        ("--gather-flag", options.gather_flag),
    ];
    let flags = flags.into_iter().filter(|&(_, is_set)| is_set).map(|(name, _)| name.to_owned());
    let valued =
        valued.into_iter().filter(|&(_, is_set, _)| is_set).flat_map(|(name, _, value)| [name.to_owned(), value]);
    flags.chain(valued).collect()
}
