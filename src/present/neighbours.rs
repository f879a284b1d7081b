//! The numbers around a probe: the host's texels, beside fetches whole texels away from it.

use std::ops::RangeInclusive;

use super::numbers::{self, computed, single};
use crate::cpu::Model;
use crate::error::Result;
use crate::grid::Lattice;
use crate::inspect::{HostTexel, Plane, Sampled, finer_level};
use crate::texture::{Request, TextureKind, coordinate_units};
use crate::volume::{Axis, Coordinate, PerAxis, Volume};

/// One side of the table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Side {
    /// What the columns, and the rows, are headed with.
    pub headings: [Vec<String>; 2],
    /// Row by row. A cell beyond the host's volume is empty.
    pub cells: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Neighbours {
    pub plane: Plane,
    /// The host's, then the texture's.
    pub sides: [Side; 2],
    /// The coordinate of each cell.
    pub points: Vec<Coordinate>,
}

/// Which numbers, and how they are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Choice {
    pub plane: Plane,
    /// The texels to each side of the probe, across and down.
    pub reach: [i32; 2],
    pub channel: usize,
    /// Stored bytes and fetched bits, rather than physical values.
    pub is_hex: bool,
    /// In decimal, whether a fetch is brought to the host's units, rather than written as it returns.
    pub is_scaled: bool,
}

impl Neighbours {
    /// The texels are those of the finer level that `request` reads. It is not for a cube or for linear memory.
    pub fn of(texture: &dyn Sampled, request: &Request, choice: Choice) -> Result<Self> {
        let (descriptor, at, axes) = (texture.descriptor(), request.at, choice.plane.axes());
        let (level, setup) = (finer_level(descriptor, request.lookup), &descriptor.setup);
        let header = texture.host_header(level);
        let units = coordinate_units(descriptor.is_normalized(), header.size);
        let layer = Model::<[Volume]>::new(descriptor, &[]).layer(request) as f64;
        let layer = (descriptor.kind != TextureKind::ThreeD).then_some(layer);
        let steps = |side: usize| -> RangeInclusive<i32> { -choice.reach[side]..=choice.reach[side] };
        let moved = |axis: Axis, by: i32| {
            if by == 0 { at[axis] } else { (f64::from(at[axis]) + f64::from(by) / units[axis]) as f32 }
        };
        let index = |axis: Axis, by: i32| (f64::from(at[axis]) * units[axis]).floor() + f64::from(by);
        let offsets = steps(1).flat_map(|down| steps(0).map(move |across| (across, down))).map(|(across, down)| {
            let mut offset = PerAxis::splat(0);
            (offset[axes[0]], offset[axes[1]]) = (across, down);
            offset
        });
        let points: Vec<_> =
            offsets.clone().map(|offset| Coordinate::from_fn(|axis| moved(axis, offset[axis]))).collect();
        let bits = texture.fetch_lattice(request, &Lattice::Points(&points))?;
        let texels = offsets.map(|offset| {
            let place = PerAxis::from_fn(|axis| index(axis, offset[axis]));
            texture.host_texel(level, PerAxis { z: layer.unwrap_or(place.z), ..place })
        });
        let texels = texels.collect::<Result<Vec<_>>>()?;

        let host = |texel: Option<HostTexel>| {
            let texel = texel.filter(|texel| choice.channel < texel.stored.len())?;
            Some(match choice.is_hex {
                true => in_hex(texel.bytes.chunks_exact(texel.dtype.bytes()).nth(choice.channel)?),
                false if header.stores_physical() => numbers::stored(&texel).swap_remove(choice.channel),
                false => computed(texel.physical[choice.channel]),
            })
        };
        let fetched = |bits: &[u32]| {
            let bits = *bits.get(choice.channel)?;
            Some(if choice.is_hex {
                in_hex(&bits.to_ne_bytes())
            } else if choice.is_scaled {
                computed(texture.units().physical_of(request.lookup, bits))
            } else {
                numbers::exact(setup.fetched_value(bits), setup.fetched_type())
            })
        };
        let headings = |text: &dyn Fn(Axis, i32) -> String| {
            [0, 1].map(|side| steps(side).map(|by| text(axes[side], by)).collect())
        };
        let sides = [
            Side {
                headings: headings(&|axis, by| computed(index(axis, by))),
                cells: texels.into_iter().map(host).map(Option::unwrap_or_default).collect(),
            },
            Side {
                headings: headings(&|axis, by| single(moved(axis, by))),
                cells: bits
                    .chunks_exact(descriptor.result_channels(request.lookup))
                    .map(fetched)
                    .map(Option::unwrap_or_default)
                    .collect(),
            },
        ];
        Ok(Self { plane: choice.plane, sides, points })
    }

    /// Both sides next to each other, each with its headings, and with tabs between the cells.
    pub fn tab_separated(&self) -> String {
        let [across, down, _] = self.plane.axes();
        let line = |row: usize| {
            let side = |(name, half): (&str, &Side)| {
                let (columns, rows) = (&half.headings[0], &half.headings[1]);
                match row.checked_sub(1) {
                    None => format!("{name} {down}\\{across}\t{}", columns.join("\t")),
                    Some(row) => {
                        format!("{}\t{}", rows[row], half.cells[row * columns.len()..][..columns.len()].join("\t"))
                    }
                }
            };
            ["host", "texture"].into_iter().zip(&self.sides).map(side).collect::<Vec<_>>().join("\t\t") + "\n"
        };
        (0..=self.sides[0].headings[1].len()).map(line).collect()
    }
}

/// A value in the machine's byte order, most significant byte first.
fn in_hex(bytes: &[u8]) -> String {
    let mut bytes = bytes.to_vec();
    if cfg!(target_endian = "little") {
        bytes.reverse();
    }
    bytes.iter().fold("0x".to_owned(), |text, byte| format!("{text}{byte:02X}"))
}
