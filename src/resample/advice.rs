//! What the user should know about a grid before trusting the result.

use super::outside::Outside;
use super::{Method, ResampleOptions};
use crate::grid::{Grid, Mapping, Target};
use crate::setting::{INFO, METHOD, NAN_OUTSIDE};
use crate::texture::AddressMode;
use crate::volume::{Axis, Header};
use crate::{Error, Result};

/// Notes, or an error for a grid that misses the source altogether. `source` is as the target sees it.
pub(super) fn on(
    source: &Header,
    target: &Target,
    outside: &Outside,
    options: &ResampleOptions,
) -> Result<Vec<String>> {
    let notes =
        [beyond(source, target, outside, options)?, series(source, target, options), aliasing(source, target, options)];
    Ok(notes.into_iter().flatten().collect())
}

fn beyond(source: &Header, target: &Target, outside: &Outside, options: &ResampleOptions) -> Result<Option<String>> {
    let inside = outside.share_inside(target.size);
    let is_clamped =
        Axis::ALL.iter().all(|&axis| matches!(outside.address[axis], AddressMode::Clamp | AddressMode::Wrap));
    // Fetching far outside a texture is an experiment, but a grid in world coordinates is meant to meet the source.
    let must_meet = match options.grid {
        Grid::Like(_) => true,
        Grid::Axes(_) => options.method != Method::Texture && is_clamped,
        _ => false,
    };
    if inside == 0.0 && must_meet {
        let astray = Axis::ALL.into_iter().find(|&axis| outside.share_inside_along(axis) == Some(0.0));
        let detail = astray.map(|axis| {
            format!(": {} here, but {} in the new grid", extent(source, axis), {
                extent(&Header { size: target.size, geometry: target.geometry.clone(), ..source.clone() }, axis)
            })
        });
        let cause = format!("the grids do not overlap{}", detail.unwrap_or_default());
        return Err(Error::invalid(cause, format!("Check their coordinates and units with {INFO}")));
    }
    let share = match 100.0 * (1.0 - inside) {
        0.0 => return Ok(None),
        ..0.1 => "under 0.1".to_owned(),
        share if share > 99.9 && inside > 0.0 => "over 99.9".to_owned(),
        share => format!("{share:.1}"),
    };
    let fate = match (options.missing_outside, is_clamped) {
        (true, _) => "are missing".into(),
        (false, true) => format!("repeat its edge; {NAN_OUTSIDE} makes them missing"),
        (false, false) => "follow the address mode".into(),
    };
    Ok(Some(format!("{share}% of the samples lie outside the source, and {fate}")))
}

/// Such as "lat is 55 to 70 degrees_north".
fn extent(header: &Header, axis: Axis) -> String {
    let info = &header.geometry.axes[axis];
    let centres = header.geometry.line(axis, header.size[axis]).map(|(_, centres)| centres).unwrap_or_default();
    let [first, last] = [centres.first(), centres.last()].map(|end| end.copied().unwrap_or_default() as f32);
    format!("{} is {first} to {last} {}", info.label(axis), info.unit.as_deref().unwrap_or_default()).trim_end().into()
}

fn series(source: &Header, target: &Target, options: &ResampleOptions) -> Option<String> {
    let is_blended = |axis: Axis| match &target.mapping {
        Mapping::Separable(axes) => {
            target.size[axis] != source.size[axis] || !super::weights::is_on_centres(&axes[axis])
        }
        Mapping::Affine(map) | Mapping::Warped(map, _) => {
            map.matrix3.row(axis as usize) != glam::DVec3::AXES[axis as usize]
                || map.translation[axis as usize].fract() != 0.0
        }
    };
    let axes = &source.geometry.axes;
    let is_series = |axis: Axis| axes[axis].is_series() && source.size[axis] > 1 && !target.kept[axis];
    let axis = Axis::ALL.into_iter().find(|&axis| is_series(axis) && is_blended(axis))?;
    let (from, to) = (source.size[axis], target.size[axis]);
    (!matches!(options.grid, Grid::Axes(_))).then(|| {
        format!("{} is resampled too, from {from} steps to {to}, though it is not space", axes[axis].phrase(axis))
    })
}

fn aliasing(source: &Header, target: &Target, options: &ResampleOptions) -> Option<String> {
    let skips = |axis: Axis| {
        let info = &source.geometry.axes[axis];
        let (step, is_on_edges) = match &target.mapping {
            // A choice of levels or times is meant to leave the others out.
            _ if info.is_series() || (info.is_uneven() && info.bearing() == Some(Axis::Z)) => return None,
            Mapping::Separable(axes) => {
                let mut widths: Vec<f64> = axes[axis].cells.iter().map(|[a, b]| (b - a).abs()).collect();
                let middle = widths.len() / 2;
                let is_on_edges = axes[axis].texels.iter().all(|at| (at - at.round()).abs() < 1e-3);
                (*widths.select_nth_unstable_by(middle, f64::total_cmp).1, is_on_edges)
            }
            Mapping::Affine(map) | Mapping::Warped(map, _) => {
                (if target.size[axis] > 1 { map.matrix3.col(axis as usize).length() } else { 0.0 }, false)
            }
        };
        // Halfway between two texels, a step of two takes their mean.
        (source.size[axis] > 2 && step > if is_on_edges { 2.001 } else { 1.999 }).then_some(step)
    };
    let step = Axis::ALL.into_iter().filter_map(skips).reduce(f64::max)?;
    let advice = match target.mapping {
        Mapping::Separable(_) => format!("{METHOD} = area averages them"),
        _ => format!("reduce it with {METHOD} = area first"),
    };
    matches!(options.method, Method::Linear | Method::Cubic).then(|| {
        format!("the samples are up to {step:.1} texels apart, so some texels are skipped and detail aliases; {advice}")
    })
}
