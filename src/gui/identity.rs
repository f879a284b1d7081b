//! Settings in a form that can be compared. Floats are taken by their bits, because a NaN must equal itself.

use crate::{Coordinate, DescriptorOptions, Lookup, Request};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct OptionsKey(DescriptorOptions, [u64; 4], u32, Option<[u32; 2]>);

impl From<DescriptorOptions> for OptionsKey {
    fn from(mut options: DescriptorOptions) -> Self {
        let border = std::mem::take(&mut options.texture.border).map(f64::to_bits);
        let (bias, range) = (std::mem::take(&mut options.lod_bias), options.lod_range.take());
        Self(options, border, bias.to_bits(), range.map(|range| range.map(f32::to_bits)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct LookupKey(Lookup, [[u32; 3]; 2]);

fn bits(vector: Coordinate) -> [u32; 3] {
    vector.to_array().map(f32::to_bits)
}

impl From<Lookup> for LookupKey {
    fn from(lookup: Lookup) -> Self {
        match lookup {
            Lookup::Lod(lod) => Self(Lookup::Lod(0.0), [[lod.to_bits(); 3]; 2]),
            Lookup::Grad(dx, dy) => Self(Lookup::Grad(Default::default(), Default::default()), [dx, dy].map(bits)),
            lookup => Self(lookup, Default::default()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct RequestKey([u32; 3], Option<i32>, LookupKey);

impl From<Request> for RequestKey {
    fn from(request: Request) -> Self {
        Self(bits(request.at), request.layer, request.lookup.into())
    }
}

impl RequestKey {
    pub fn layer(&self) -> Option<i32> {
        self.1
    }
}
