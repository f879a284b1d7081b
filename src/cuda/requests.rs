//! Launches the kernels of kernels/requests.cu, which make every kind of fetch.

use rayon::prelude::*;

use super::device::Module;
use super::queue::{Argument, Launch};
use super::resource::Resource;
use super::texture::TextureObject;
use crate::error::Result;
use crate::grid::Lattice;
use crate::texture::{Descriptor, Lookup, Request};
use crate::volume::{Coordinate, Size};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Arguments {
    at: [f32; 3],
    /// The layer, the index or the component.
    whole: i32,
    gradients: [[f32; 3]; 2],
}

impl Arguments {
    fn of(request: &Request) -> Self {
        let layer = request.layer.unwrap_or(0);
        let (whole, gradients) = match request.lookup {
            Lookup::Lod(lod) => (layer, [[lod; 3]; 2]),
            Lookup::Grad(dx, dy) => (layer, [dx.to_array(), dy.to_array()]),
            Lookup::Gather(component) => (component as i32, [[0.0; 3]; 2]),
            Lookup::Index(index) => (index, [[0.0; 3]; 2]),
            _ => (layer, [[0.0; 3]; 2]),
        };
        Self { at: request.at.to_array(), whole, gradients }
    }
}

/// The kernels' `Kind` and `Lookup`.
fn call(descriptor: &Descriptor, lookup: Lookup) -> [u32; 2] {
    let lookup = match lookup {
        Lookup::Lod(_) => 1,
        Lookup::Grad(..) => 2,
        Lookup::Gather(_) => 3,
        Lookup::Index(_) => 4,
        _ => 0,
    };
    [descriptor.kind as u32, lookup]
}

fn launch(kernel: &str, texture: &TextureObject, call: [u32; 2], count: usize) -> Launch {
    Launch::tiled(Module::Requests, kernel.into(), Size::new(count, 1, 1), [256, 1, 1])
        .with(texture.argument())
        .with(Argument::of(&call))
}

impl Resource {
    /// The descriptor has accepted every request.
    pub fn fetch_each(&self, descriptor: &Descriptor, requests: &[Request], out: &mut [[u32; 4]]) -> Result<()> {
        let (texture, mut done) = (TextureObject::new(self, descriptor)?, 0);
        let call = |request: &Request| call(descriptor, request.lookup);
        for run in requests.chunk_by(|a, b| call(a) == call(b)) {
            let arguments: Vec<_> = run.iter().map(Arguments::of).collect();
            let launch = launch("fetch_each", &texture, call(&run[0]), run.len())
                .with_table(self.queue.upload(&arguments)?)
                .with(Argument::of(&[run.len() as u64]));
            // SAFETY: those are the kernel's parameters, and it writes four words for each request.
            unsafe { self.queue.run(&launch, bytemuck::cast_slice_mut(&mut out[done..][..run.len()])) }?;
            done += run.len();
        }
        Ok(())
    }

    /// The fetch `like`, moved to each point. A sample has [`Descriptor::result_channels`].
    pub fn fetch_like(
        &self,
        descriptor: &Descriptor,
        like: &Request,
        lattice: &Lattice,
        out: &mut [u32],
    ) -> Result<()> {
        if descriptor.is_plain_volume() {
            return self.fetch(&descriptor.setup, lattice, out);
        }
        let (size, channels) = (lattice.size(), descriptor.result_channels(like.lookup));
        assert_eq!(out.len(), size.count() * channels);
        let point = |i| lattice.point(size.texel_at(i));
        let points: Vec<Coordinate> = (0..size.count()).into_par_iter().with_min_len(1 << 16).map(point).collect();
        let texture = TextureObject::new(self, descriptor)?;
        let launch = launch("fetch_like", &texture, call(descriptor, like.lookup), points.len())
            .with(Argument::of(&[Arguments::of(like)]))
            .with_table(self.queue.upload(&points)?)
            .with(Argument::of(&[points.len() as u64]))
            .with(Argument::of(&[channels as u32]));
        // SAFETY: those are the kernel's parameters, and the length of `out` was just checked.
        unsafe { self.queue.run(&launch, bytemuck::cast_slice_mut(out)) }
    }
}
