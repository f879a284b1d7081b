//! Sorts images into stacks, and a stack's images into slices and frames.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use glam::DVec3;

use super::image::{Image, normal};
use crate::error::{Error, Result};
use crate::setting::STRAIGHTEN;
use crate::volume::{Geometry, PerAxis, Quantity, Space, World};

/// Images nearer than this along the normal, in millimetres, lie at one position.
const SAME_POSITION: f64 = 1e-4;

fn is_parallel(a: &Image, b: &Image) -> bool {
    match (a.orientation, b.orientation) {
        (Some(a), Some(b)) => a[0].abs_diff_eq(b[0], 1e-3) && a[1].abs_diff_eq(b[1], 1e-3),
        (a, b) => a == b,
    }
}

fn belong_together(a: &Image, b: &Image) -> bool {
    let (one, other) = (&a.instance, &b.instance);
    let same_spacing = match (a.spacing, b.spacing) {
        (Some(a), Some(b)) => a.iter().zip(b).all(|(a, b)| (a / b - 1.0).abs() < 1e-3),
        (a, b) => a == b,
    };
    let same_series = (&one.series_uid, one.series_number) == (&other.series_uid, other.series_number);
    same_series && one.pixels.format == other.pixels.format && is_parallel(a, b) && same_spacing
}

/// The volumes that the images make, each with a name. A series is split where it holds a localizer or the like.
pub fn stacks(images: Vec<Image>) -> Vec<(String, Vec<Image>)> {
    let mut stacks: Vec<Vec<Image>> = Vec::new();
    let mut seen = HashSet::new();
    for image in images {
        // A copy of a file is not another time point. Careless anonymizers repeat UIDs, so more than that must agree.
        let place = image.position.map(|position| position.to_array().map(f64::to_bits));
        let identity =
            (image.instance.uid.clone(), image.instance.series_uid.clone(), image.index, image.order.clone(), place);
        if !image.instance.uid.is_empty() && place.is_some() && !seen.insert(identity) {
            continue;
        }
        match stacks.iter_mut().rev().find(|stack| belong_together(&stack[0], &image)) {
            Some(stack) => stack.push(image),
            None => stacks.push(vec![image]),
        }
    }
    let mut stacks: Vec<Vec<Image>> = stacks.into_iter().flat_map(split_overlapping_parts).collect();
    stacks.sort_by_key(|stack| (stack[0].instance.series_number, std::cmp::Reverse(stack.len())));
    let mut taken = HashSet::new();
    let name = |stack: Vec<Image>| {
        let instance = &stack[0].instance;
        let title =
            format!("{} {}", instance.series_number.map(|n| n.to_string()).unwrap_or_default(), instance.description);
        let words: Vec<&str> =
            title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let base = if words.is_empty() { "series".into() } else { words.join("_") };
        let mut names = [base.clone()].into_iter().chain((2..).map(|copy| format!("{base}.{copy}")));
        (names.find(|name| taken.insert(name.clone())).unwrap_or_default(), stack)
    };
    stacks.into_iter().map(name).collect()
}

/// Where some positions repeat and others do not, each segment or acquisition is a volume of its own.
fn split_overlapping_parts(stack: Vec<Image>) -> Vec<Vec<Image>> {
    let is_ragged = by_position(&stack).is_some_and(|slices| slices.iter().any(|slice| slice.len() != slices[0].len()));
    let mut parts: BTreeMap<i64, Vec<Image>> = BTreeMap::new();
    for image in stack {
        parts.entry(if is_ragged { image.part } else { 0 }).or_default().push(image);
    }
    parts.into_values().collect()
}

/// The indices of the images at each position, ascending along the normal. `None` if some image has no position.
fn by_position(images: &[Image]) -> Option<Vec<Vec<usize>>> {
    let normal = normal(images[0].orientation);
    let heights: Option<Vec<f64>> = images.iter().map(|image| Some(image.position?.dot(normal))).collect();
    let heights = heights.or_else(|| images.iter().map(|image| image.slice.map(f64::from)).collect())?;
    let mut order: Vec<usize> = (0..images.len()).collect();
    order.sort_by(|&a, &b| heights[a].total_cmp(&heights[b]));
    // The positions of one slice's repeats often differ in their last digits.
    let tolerance = images[0].spacing.map_or(0.0, |[x, y]| x.min(y) / 100.0).clamp(SAME_POSITION, 0.01);
    Some(order.chunk_by(|&a, &b| heights[b] - heights[a] < tolerance).map(<[_]>::to_vec).collect())
}

/// For each slice, the indices of its images in frame order.
pub fn slices(images: &[Image], notes: &mut Vec<String>) -> Result<Vec<Vec<usize>>> {
    let Some(mut slices) = by_position(images) else {
        let mut order: Vec<usize> = (0..images.len()).collect();
        if !is_one_file(images) {
            // A file's frames stay together, behind its first.
            order.sort_by_key(|&index| {
                let first = &images[index.saturating_sub(images[index].index)];
                (first.order.instance, &first.order, uid_rank(first))
            });
            notes.push("the images have no positions, so they are in the order of their instance numbers".into());
            notes.extend(review_ties(images, &order));
        }
        return Ok(order.into_iter().map(|index| vec![index]).collect());
    };
    let counts = slices.iter().map(Vec::len);
    if let (Some(fewest), Some(most)) = (counts.clone().min(), counts.max())
        && fewest != most
    {
        let cause = format!("some positions of the series have {most} images and others only {fewest}");
        return Err(Error::incomplete(
            cause,
            "Restore the missing files, or put one volume's files in a folder of their own",
        ));
    }
    for slice in &mut slices {
        slice.sort_by_key(|&index| (&images[index].order, uid_rank(&images[index]), images[index].index));
    }
    notes.extend(slices.iter().find_map(|slice| review_ties(images, slice)));
    if slices[0].len() > 1 {
        notes.push(format!("each position has {} images, which are taken as frames", slices[0].len()));
    }
    // A multi-frame file keeps its own order, unless that jumps about.
    if is_one_file(images) && slices.is_sorted_by(|a, b| a[0] > b[0]) {
        slices.reverse();
    } else if is_one_file(images) && !slices.is_sorted_by_key(|slice| slice[0]) {
        notes.push("the file's images are out of order, and have been sorted by position".into());
    }
    Ok(slices)
}

/// UIDs mostly end in a counter or a time, so a shorter one comes first.
fn uid_rank(image: &Image) -> (usize, &str) {
    (image.instance.uid.len(), &image.instance.uid)
}

fn review_ties(images: &[Image], sorted: &[usize]) -> Option<String> {
    let is_tied = |a: &Image, b: &Image| a.order == b.order && !Arc::ptr_eq(&a.instance, &b.instance);
    let has_tie = sorted.windows(2).any(|pair| is_tied(&images[pair[0]], &images[pair[1]]));
    has_tie.then(|| "no number or time gives the order of some images, so it may be wrong; their UIDs are used".into())
}

fn is_one_file(images: &[Image]) -> bool {
    images.iter().all(|image| Arc::ptr_eq(&image.instance, &images[0].instance))
}

/// The geometry of one image for each slice.
pub fn geometry(slices: &[&Image], notes: &mut Vec<String>) -> Geometry {
    let first = slices[0];
    let positions: Vec<DVec3> = slices.iter().map(|image| image.position).collect::<Option<_>>().unwrap_or_default();
    let mut geometry = Geometry { origin: first.position.map(World::from_vector), ..Geometry::default() };
    [geometry.axes.x.spacing, geometry.axes.y.spacing] = first.spacing.map_or([None; 2], |both| both.map(Some));
    geometry.axes.z.spacing = first.slice_step.filter(|_| first.spacing.is_some());
    let [x, y] = first.orientation.unwrap_or([DVec3::X, DVec3::Y]);
    let mut z = normal(first.orientation);
    if let [start, .., end] = positions[..] {
        let step = (end - start) / (positions.len() - 1) as f64;
        let tilt = step.normalize().cross(z).length().min(1.0).asin().to_degrees();
        (z, geometry.axes.z.spacing) = (step.normalize(), Some(step.length()));
        if tilt > 0.1 {
            notes.push(format!(
                "the slices are sheared by {tilt:.1} degrees, as by a gantry tilt; \
                 the geometry keeps that, and {STRAIGHTEN} removes it"
            ));
        }
        let distances: Vec<f64> = positions.iter().map(|at| (*at - start).dot(z)).collect();
        let along = distances.iter().enumerate().map(|(index, at)| (at - index as f64 * step.length()).abs());
        let across = positions.iter().map(|at| (*at - start).cross(z).length()).fold(0.0, f64::max);
        // Positions are decimals, often with only two places.
        let tolerance = (0.01 * step.length()).max(0.011).min(0.1 * step.length());
        if along.fold(0.0, f64::max) > tolerance {
            let gaps = positions.windows(2).map(|pair| pair[0].distance(pair[1]));
            let (least, most) = (gaps.clone().fold(f64::MAX, f64::min), gaps.fold(0.0, f64::max));
            notes.push(format!("the gaps between slices run from {least:.3} to {most:.3} mm, so some may be missing"));
            // Listed coordinates are world z, which only tells axial slices apart.
            let is_axial = x.z.abs().max(y.z.abs()) < 1e-6;
            if is_axial && positions.iter().all(|at| (*at - start).truncate().length() < 0.011) {
                geometry.axes.z.spacing = None;
                geometry.axes.z.coordinates = Some(positions.iter().map(|at| at.z).collect());
            } else if distances.is_sorted_by(|a, b| a < b) {
                (geometry.axes.z.spacing, geometry.axes.z.distances) = (None, Some(distances));
            }
        }
        if across > tolerance.max(0.015) {
            notes.push(format!("the slices do not lie along one line, and some are misplaced by up to {across:.3} mm"));
        }
    }
    // A film's frames and a gamma camera's views are no slices, though they have nothing but z to lie along.
    if let [_, second, ..] = slices
        && first.slice.is_none()
        && Arc::ptr_eq(&first.instance, &second.instance)
    {
        let is_film = first.instance.is_cine && positions.is_empty();
        let are_views = first.order.differs_in_vectors(&second.order);
        geometry.axes.z.declared = is_film.then_some(Quantity::Time).or(are_views.then_some(Quantity::Index));
    }
    if first.orientation.is_some() || first.position.is_some() {
        geometry.directions = Some(PerAxis::from([x, y, z].map(|direction| World::from_vector(direction + 0.0))));
        geometry.space = Some(Space::Lps);
    }
    if geometry.is_known() {
        geometry.set_unit("mm");
    }
    geometry
}
