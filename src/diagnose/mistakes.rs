//! The mistakes that are tried, how likely each is, and what each does to a program.

use super::grid_slips::{self, GridSlip};
use super::kind_mistakes::KindMistake;
use super::stated::{Program, Stated};
use crate::inspect::findings::addressed_axes;
use crate::texture::{AddressMode, CopyLayout, Filter, HostOrder, ReadMode, Setup, TextureKind, TextureStorage};
use crate::volume::{Axis, DataType, Header, PerAxis, Size};

/// The cost from which a mistake is one of a long run of guesses, such as every pitch. Two such are never paired.
pub(super) const RARE: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mistake {
    /// The other filter. The read mode stays, or else follows the filter's default.
    Filter {
        keeps_read: bool,
    },
    Read,
    Normalized,
    Address(PerAxis<AddressMode>),
    /// The axes from this one on are left at a zeroed descriptor's wrap.
    AddressUnset(Axis),
    BorderUnset,
    /// The values are converted to another type.
    Format(DataType),
    /// The arguments of the fetch are in this order.
    CoordinateOrder(PerAxis<Axis>),
    /// The same for an output whose own axes are in that order, so that each coordinate spans its axis.
    OutputOrder(PerAxis<Axis>),
    Shift(Shift, PerAxis<bool>),
    /// The host array is in another order, and the extent follows it.
    Transposed(HostOrder),
    /// The host array is in another order, and the extent does not follow it.
    Scrambled(HostOrder),
    Extent(Size),
    Pitch(usize),
    SliceHeight(usize),
    /// The bytes are taken as another type or channel count.
    Texel(DataType, usize, Rows),
    NothingCopied,
    NullHandle,
    OfKind(KindMistake),
}

/// A slip in a coordinate t, counted in texels on an axis of n.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shift {
    By(f64),
    /// i / (n - 1) for a centre that was given as i + 0.5.
    CornersFromCentre,
    /// t / (n - 1).
    Stretched,
    /// 0 and n are taken as the end texels' centres.
    Shrunk,
    Flipped,
    /// t / n, with a sampler that counts in texels.
    Divided,
    /// t * n.
    Multiplied,
    OfGrid(GridSlip),
}

/// What becomes of the rows when a texel has another size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rows {
    /// The pitch is worked out from the wrong size.
    Tight,
    /// The pitch stays.
    Kept,
    /// The pitch stays, and the width is what fills a row.
    Refitted,
}

impl Shift {
    /// The factor, and the offset in texels.
    fn line(self, stated: &Stated, axis: Axis, n: f64) -> (f64, f64) {
        let stretch = if n > 1.0 { n / (n - 1.0) } else { 1.0 };
        match self {
            Self::By(texels) => (1.0, texels),
            Self::CornersFromCentre => (stretch, -0.5 * stretch),
            Self::Stretched => (stretch, 0.0),
            Self::Shrunk => ((n - 1.0) / n, 0.5),
            Self::Flipped => (-1.0, n),
            Self::Divided => (1.0 / n, 0.0),
            Self::Multiplied => (n, 0.0),
            Self::OfGrid(slip) => stated.output.as_ref().map_or((1.0, 0.0), |grid| slip.line(grid, axis, n)),
        }
    }
}

impl Mistake {
    /// Two mistakes in one part of a program would undo each other.
    pub fn goes_with(self, other: Self) -> bool {
        use Mistake::*;
        match (self, other) {
            (Address(_), AddressUnset(_)) | (AddressUnset(_), Address(_)) => false,
            (Transposed(_), Scrambled(_)) | (Scrambled(_), Transposed(_)) => false,
            (NothingCopied, _) | (_, NothingCopied) => false,
            (CoordinateOrder(_), OutputOrder(_)) | (OutputOrder(_), CoordinateOrder(_)) => false,
            (Shift(..), Shift(..)) => true,
            (OfKind(a), OfKind(b)) => std::mem::discriminant(&a) != std::mem::discriminant(&b),
            _ => std::mem::discriminant(&self) != std::mem::discriminant(&other),
        }
    }

    /// The same slip on the axes that the kind has, or `None` if it could not be made there.
    fn for_kind(self, stated: &Stated) -> Option<Self> {
        let (descriptor, axes, size) = (&stated.descriptor, stated.axes(), stated.layout.size);
        let (kind, is_copied) = (descriptor.kind, stated.uploaded.is_none());
        // The second mode of tex1D and a cube's wrap are mistakes of their own.
        let addressed = if kind == TextureKind::OneD { axes } else { addressed_axes(descriptor) };
        let keeps_others = |order: PerAxis<Axis>, count| Axis::ALL[count..].iter().all(|&axis| order[axis] == axis);
        let is_possible = match self {
            Self::Address(modes) => {
                let meant = stated.setup.sampler.address;
                let modes = PerAxis::from_fn(|axis| if addressed.contains(&axis) { modes[axis] } else { meant[axis] });
                let wraps = kind.is_cube() && [modes.x, modes.y] == [AddressMode::Wrap; 2];
                return (!wraps).then_some(Self::Address(modes));
            }
            Self::Shift(shift, on) => {
                let on = PerAxis::from_fn(|axis| on[axis] && axes.contains(&axis));
                return (!kind.is_cube() || shift == Shift::Flipped).then_some(Self::Shift(shift, on));
            }
            Self::AddressUnset(first) => addressed.contains(&first),
            Self::Filter { .. } | Self::BorderUnset => !axes.is_empty(),
            Self::Normalized => !axes.is_empty() && descriptor.levels == 1 && !kind.is_cube(),
            Self::CoordinateOrder(order) | Self::OutputOrder(order) => keeps_others(order, axes.len()),
            Self::Transposed(order) | Self::Scrambled(order) => {
                is_copied && (stated.is_volume() || size.z > 1 || keeps_others(order.permutation(), axes.len()))
            }
            Self::Pitch(_) => is_copied && (stated.is_volume() || size.y * size.z > 1),
            Self::SliceHeight(_) => is_copied && (stated.is_volume() || size.z > 1),
            Self::Format(_) | Self::Extent(_) | Self::Texel(..) | Self::NothingCopied => is_copied,
            Self::Read | Self::OfKind(_) | Self::NullHandle => true,
        };
        is_possible.then_some(self)
    }

    pub fn apply(self, stated: &Stated, program: &mut Program) {
        let (sampler, layout) = (&stated.setup.sampler, &stated.layout);
        let Program { permute, copy, options, coordinates, .. } = program;
        let texture = &mut options.texture;
        match self {
            Self::OfKind(mistake) => mistake.apply(stated, program),
            Self::Filter { keeps_read } => {
                texture.filter = if sampler.filter == Filter::Point { Filter::Linear } else { Filter::Point };
                texture.read = if keeps_read { texture.read.or(Some(sampler.read)) } else { texture.read };
            }
            Self::Read if sampler.read == ReadMode::Element => texture.read = Some(ReadMode::NormalizedFloat),
            Self::Read => texture.read = Some(ReadMode::Element),
            Self::Normalized => texture.normalized = !sampler.normalized,
            Self::Address(modes) => texture.address = modes,
            Self::AddressUnset(first) => {
                Axis::ALL[first as usize..].iter().for_each(|&axis| texture.address[axis] = AddressMode::Wrap);
            }
            Self::BorderUnset => texture.border = [0.0; 4],
            Self::Format(format) => texture.format = Some(format),
            Self::CoordinateOrder(order) => {
                let follow = |parts: PerAxis<f64>| PerAxis::from_fn(|axis| parts[order[axis]]);
                (coordinates.scale, coordinates.offset) = (follow(coordinates.scale), follow(coordinates.offset));
                coordinates.order = order;
            }
            Self::OutputOrder(order) => {
                Self::CoordinateOrder(order).apply(stated, program);
                for axis in Axis::ALL {
                    let factor = layout.size[axis] as f64 / layout.size[order[axis]] as f64;
                    program.coordinates.scale[axis] *= factor;
                    program.coordinates.offset[axis] *= factor;
                }
            }
            Self::Shift(shift, axes) => {
                for argument in Axis::ALL {
                    let axis = coordinates.order[argument];
                    // A direction is flipped about 0.
                    let n = if stated.descriptor.kind.is_cube() { 0.0 } else { layout.size[axis] as f64 };
                    let (scale, offset) = if axes[axis] { shift.line(stated, axis, n) } else { (1.0, 0.0) };
                    let offset = if stated.descriptor.is_normalized() && n > 0.0 { offset / n } else { offset };
                    coordinates.scale[argument] *= scale;
                    coordinates.offset[argument] = coordinates.offset[argument] * scale + offset;
                }
            }
            Self::Transposed(order) => *permute = order.permutation(),
            Self::Scrambled(order) => {
                *permute = order.permutation();
                copy.extent.get_or_insert(layout.size);
            }
            Self::Extent(extent) => copy.extent = Some(extent),
            Self::Pitch(pitch) => copy.pitch = Some(pitch),
            Self::SliceHeight(rows) => copy.slice_height = Some(rows),
            Self::Texel(dtype, channels, rows) => {
                copy.reinterpret = Some((dtype, channels));
                texture.format.take_if(|_| dtype != layout.dtype);
                texture.channels.take_if(|_| channels != layout.channels);
                if rows != Rows::Tight {
                    copy.pitch.get_or_insert(layout.pitch);
                }
                if rows == Rows::Refitted {
                    let width = (layout.row_bytes() / (dtype.bytes() * channels)).max(1);
                    copy.extent = Some(Size { x: width, ..layout.size });
                }
            }
            Self::NothingCopied => copy.extent = Some(Size { z: 0, ..layout.size }),
            Self::NullHandle => {
                (copy.extent, texture.border) = (Some(Size { z: 0, ..layout.size }), [0.0; 4]);
                program.is_null = true;
            }
        }
    }
}

/// Every mistake worth trying, with its cost: the lower, the more often people make it.
pub(super) fn candidates(stated: &Stated, host: &Header) -> Vec<(u32, Mistake)> {
    let mut all = Vec::new();
    in_sampler(stated, &mut all);
    in_coordinates(&mut all);
    all.extend(grid_slips::candidates(stated));
    in_layout(&stated.layout, host, &mut all);
    in_texel_type(stated, &mut all);
    if stated.descriptor.storage == TextureStorage::Pitched {
        let (width, row) = (stated.layout.size.x, stated.layout.row_bytes());
        let others = (0..=row / 32 + 32).take(256).map(|i| (RARE, 32 * i));
        all.extend(
            [(14, width), (14, row), (15, 0)].into_iter().chain(others).map(|(cost, it)| (cost, Mistake::Pitch(it))),
        );
    }
    let mut all: Vec<_> = all.into_iter().filter_map(|(cost, it)| Some((cost, it.for_kind(stated)?))).collect();
    all.extend(KindMistake::candidates(stated).into_iter().map(|(cost, it)| (cost, Mistake::OfKind(it))));
    all.sort_by_key(|&(cost, _)| cost);
    let mut distinct: Vec<(u32, Mistake)> = Vec::new();
    for (cost, mistake) in all {
        let mut program = stated.program;
        mistake.apply(stated, &mut program);
        if program != stated.program && distinct.iter().all(|&(_, known)| known != mistake) {
            distinct.push((cost, mistake));
        }
    }
    distinct
}

fn in_sampler(stated: &Stated, all: &mut Vec<(u32, Mistake)>) {
    use AddressMode::*;
    all.extend([(10, Mistake::Filter { keeps_read: false }), (10, Mistake::Read), (11, Mistake::Normalized)]);
    if !stated.setup.format.is_float() {
        all.push((11, Mistake::Filter { keeps_read: true }));
    }
    all.extend([Clamp, Wrap, Border, Mirror].map(|mode| (12, Mistake::Address(PerAxis::splat(mode)))));
    all.extend([
        (13, Mistake::AddressUnset(Axis::Z)),
        (13, Mistake::AddressUnset(Axis::Y)),
        (13, Mistake::BorderUnset),
    ]);
    for number in 0..64 {
        let modes = PerAxis::from_fn(|axis| AddressMode::ALL[number >> (2 * axis as usize) & 3]);
        let changed = Axis::ALL.iter().filter(|&&axis| modes[axis] != stated.setup.sampler.address[axis]).count();
        all.push((if changed == 1 { 20 } else { RARE + changed as u32 }, Mistake::Address(modes)));
    }
}

fn in_coordinates(all: &mut Vec<(u32, Mistake)>) {
    let everywhere = [
        (11, Shift::By(-0.5)),
        (12, Shift::By(0.5)),
        (13, Shift::CornersFromCentre),
        (14, Shift::Stretched),
        (19, Shift::Shrunk),
        (19, Shift::Divided),
        (19, Shift::Multiplied),
        (20, Shift::By(1.0)),
        (20, Shift::By(-1.0)),
    ];
    all.extend(everywhere.map(|(cost, shift)| (cost, Mistake::Shift(shift, PerAxis::splat(true)))));
    for set in 1..8u32 {
        let axes = PerAxis::from_fn(|axis| set >> axis as u32 & 1 == 1);
        all.push((if set.is_power_of_two() { 19 } else { RARE }, Mistake::Shift(Shift::Flipped, axes)));
        all.extend(everywhere.map(|(cost, shift)| (RARE + cost - 11 + set.count_ones(), Mistake::Shift(shift, axes))));
    }
    for &order in HostOrder::ALL {
        let cost = if order == HostOrder::Xyz { 12 } else { 14 };
        all.push((cost, Mistake::CoordinateOrder(order.permutation())));
    }
}

fn in_layout(layout: &CopyLayout, host: &Header, all: &mut Vec<(u32, Mistake)>) {
    let (size, texel, row) = (layout.size, layout.texel_bytes(), layout.row_bytes());
    for &order in HostOrder::ALL.iter().filter(|&&order| order != HostOrder::Zyx) {
        let (cost, extent) =
            (if order == HostOrder::Xyz { 13 } else { 15 }, Size::from_fn(|axis| size[order.permutation()[axis]]));
        all.push((cost, Mistake::Transposed(order)));
        if extent != size {
            all.extend([(cost + 2, Mistake::Scrambled(order)), (cost + 2, Mistake::Extent(extent))]);
        }
    }
    all.extend([(18, Mistake::Extent(host.size)), (24, Mistake::NothingCopied)]);
    for axis in Axis::ALL {
        for length in [size[axis] - 1, size[axis] + 1, 1].into_iter().filter(|&length| length > 0) {
            all.push((RARE, Mistake::Extent(Size::from_fn(|other| if other == axis { length } else { size[other] }))));
        }
    }

    let usual_pitches = [row, host.row_bytes(), 2 * row, 4 * row, size.y * texel, size.z * texel].into_iter();
    let usual_pitches = usual_pitches.chain((2..=10).map(|power| row.next_multiple_of(1 << power)));
    let pitches = usual_pitches.map(|pitch| (16, pitch)).chain((1..=8).map(|texels| (18, row + texels * texel)));
    let pitches = pitches.chain((1..=128).flat_map(|i| [(RARE, row + i * texel), (RARE + 2, row + i)]));
    all.extend(pitches.filter(|&(_, pitch)| pitch != layout.pitch).map(|(cost, pitch)| (cost, Mistake::Pitch(pitch))));

    let usual_heights = [size.y, host.size.y, size.x, size.z, 2 * size.y, size.y.next_power_of_two()];
    let heights = usual_heights.map(|rows| (16, rows)).into_iter();
    let heights = heights.chain((1..=64).map(|more| (if more <= 4 { 18 } else { RARE }, size.y + more)));
    all.extend(
        heights.filter(|&(_, rows)| rows != layout.slice_height).map(|(cost, rows)| (cost, Mistake::SliceHeight(rows))),
    );
}

fn in_texel_type(stated: &Stated, all: &mut Vec<(u32, Mistake)>) {
    let layout = &stated.layout;
    for dtype in Setup::FORMATS {
        if dtype != stated.setup.format {
            all.push((21, Mistake::Format(dtype)));
        }
        for channels in [1, 2, 4] {
            let cost = match (dtype == layout.dtype, channels == layout.channels) {
                (true, true) => continue,
                (false, false) => RARE,
                _ => 17,
            };
            all.push((cost, Mistake::Texel(dtype, channels, Rows::Tight)));
            if dtype.bytes() * channels != layout.texel_bytes() {
                all.push((cost + 1, Mistake::Texel(dtype, channels, Rows::Kept)));
                all.push((cost + 5, Mistake::Texel(dtype, channels, Rows::Refitted)));
            }
        }
    }
}
