//! Times the diagnosis of a whole output, from two volumes in memory to the answer.

use super::{Question, diagnose_output};
use crate::cpu::{self, Model};
use crate::error::{Error, Result};
use crate::grid::Lattice;
use crate::inspect::bench::{Report, median_seconds, random_cube, samples};
use crate::texture::{DescriptorOptions, Request, TextureData};
use crate::volume::{Axis, PerAxis, Size, Volume};

/// A kernel that fills a cube from one of the same size, and gets it right or wrong.
pub(crate) fn on_cpu(side: usize, report: Report) -> Result<()> {
    let size = Size::new(side, side, side);
    let host = TextureData::from(random_cube(size, |_| false)?);
    let kernel = |offset: f32| {
        let options = DescriptorOptions::default();
        let lattice = Lattice::Separable(PerAxis::splat((0..side).map(|i| i as f32 + offset).collect()));
        let mut bits = vec![0; size.count()];
        cpu::fetch_like(&Model::new(&options.resolve(&host)?, host.levels()), &Request::default(), &lattice, &mut bits);
        Volume::from_bytes(host.header().clone(), bytemuck::cast_slice(&bits))
    };
    let transposed = host.levels()[0].permuted(PerAxis::new(Axis::Z, Axis::Y, Axis::X))?;
    let jobs = [
        ("as-stated", "a whole output that is right", kernel(0.5)?, None),
        ("half-texel", "one that lacks the half texel", kernel(0.0)?, Some("half-texel")),
        ("axis-order", "one whose axes are in another order", transposed, Some("axis-order")),
        ("unexplained", "one that nothing explains", kernel(0.3)?, None),
    ];
    for (id, what, output, cause) in jobs {
        let seconds = median_seconds(|| {
            let diagnosis = diagnose_output(&host, &Question::default(), &output)?;
            let is_right = diagnosis.causes.first().map(|found| &*found.id) == cause;
            is_right.then_some(()).ok_or_else(|| Error::Internal { cause: format!("the diagnosis of {what} is wrong") })
        })?;
        report(samples(format!("cpu/diagnose/{id}"), what, size, seconds));
    }
    Ok(())
}
