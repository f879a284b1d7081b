//! The cell, space group, start indices and origin that put a volume where it is.

use glam::{DMat3, DVec3, IVec3};

use super::cell::{self, Cell};
use super::{Audience, STACKS, at};
use crate::common::fields::Fields;
use crate::common::losses;
use crate::volume::{Axis, Crystal, Header, Map};

pub(super) struct Placement<'a> {
    cell: Cell,
    lengths: [f64; 3],
    sampling: [i32; 3],
    space_group: i32,
    start: IVec3,
    origin: DVec3,
    pub symmetry: &'a [u8],
    pub losses: Vec<String>,
}

/// The steps along each edge of a crystal's cell, if this grid divides it.
fn sampling_of(crystal: &Crystal, cell: &Cell, spacing: [f64; 3]) -> Option<[i32; 3]> {
    let steps = DVec3::from(crystal.lengths) / DVec3::from(cell::by_edge(cell.edges, spacing));
    let is_whole = steps.abs_diff_eq(steps.round(), 1e-3) && steps.min_element() > 0.5 && steps.max_element() < 1e9;
    let is_parallel = DVec3::from(crystal.angles).abs_diff_eq(cell.angles.into(), 1e-3);
    (is_whole && is_parallel).then(|| steps.round().as_ivec3().to_array())
}

impl<'a> Placement<'a> {
    pub fn of(header: &'a Header, audience: Audience) -> Self {
        let (size, map, mut losses) = (header.size.to_array(), header.metadata.map.as_ref(), Vec::new());
        let cell = Cell::along(Axis::ALL.map(|axis| header.geometry.direction(axis).to_vector()));
        // A stack of volumes takes its depth from the third edge.
        let cell = cell.filter(|cell| header.frames == 1 || cell.edges[2] == 2);
        let is_turned = cell.is_none();
        if is_turned {
            let remedy = losses::shear_remedy(header);
            losses.push(format!("turned or mirrored axes; they are written along x, y and z{remedy}"));
        }
        let cell = cell.unwrap_or(Cell::UPRIGHT);
        let geometry = losses::in_length_unit(&header.geometry, "angstrom").unwrap_or(header.geometry.clone());
        let spacing = Axis::ALL.map(|axis| geometry.axes[axis].mean_spacing());

        let is_series = |axis: Axis| geometry.axes[axis].declared.is_some() && geometry.axes[axis].is_series();
        let is_image_stack = is_series(Axis::Z) && header.frames == 1 && cell.edges[2] == 2;
        let unmarked = Axis::ALL.into_iter().find(|&axis| is_series(axis) && !(axis == Axis::Z && is_image_stack));
        losses.extend(unmarked.map(|axis| format!("the mark that {axis} counts separate images")));
        let counts = [size[0], size[1], if is_image_stack { 1 } else { size[2] }];
        let mut placement = Self {
            lengths: cell::by_edge(cell.edges, [0, 1, 2].map(|axis| spacing[axis] * counts[axis] as f64)),
            sampling: cell::by_edge(cell.edges, counts).map(|count| count as i32),
            space_group: i32::from(!(is_image_stack || map.is_some_and(|map| map.lacks_group))),
            start: IVec3::ZERO,
            origin: DVec3::ZERO,
            symmetry: map.map_or(&[], |map| &map.symmetry),
            cell,
            losses,
        };
        if let Some(crystal) = &header.metadata.crystal {
            let sampling = sampling_of(crystal, &placement.cell, spacing).filter(|_| !is_turned && !is_image_stack);
            placement.keep(crystal, sampling.filter(|steps| header.frames == 1 || steps[2] as usize == size[2]));
        }
        if header.frames > 1 {
            placement.space_group = placement.space_group.max(1).saturating_add(STACKS.start() - 1);
        }
        placement.place(
            geometry.origin.unwrap_or_default().to_vector(),
            spacing,
            map,
            audience,
            !is_turned && !is_image_stack,
        );
        placement
    }

    fn keep(&mut self, crystal: &Crystal, sampling: Option<[i32; 3]>) {
        let Some(sampling) = sampling else {
            let (group, [a, b, c]) = (crystal.space_group, crystal.lengths.map(|length| length as f32));
            self.symmetry = &[];
            return self.losses.push(format!(
                "the crystal's cell ({a} x {b} x {c}) and space group ({group}) on a grid that does not divide the \
                 cell; the grid's own box is written, in P1"
            ));
        };
        (self.lengths, self.cell.angles) = (crystal.lengths, crystal.angles);
        (self.sampling, self.space_group) = (sampling, crystal.space_group);
    }

    /// Some programs add the start to the origin, so both are written only where neither would do alone.
    fn place(&mut self, origin: DVec3, spacing: [f64; 3], map: Option<&Map>, audience: Audience, is_map: bool) {
        let directions = cell::edge_directions(self.cell.angles).unwrap_or(DVec3::AXES);
        let [x, y, z] = [0, 1, 2].map(|axis| directions[self.cell.edges[axis]] * spacing[axis]);
        let steps = DMat3::from_cols(x, y, z);
        let exact = steps.inverse() * origin;
        let (had_start, had_origin) =
            map.map_or((false, false), |map| (map.start != [0; 3], map.origin != DVec3::ZERO));
        let is_unmoved = |map: &&Map| {
            (map.sampling, map.edges) == (self.sampling, self.cell.edges) && map.origin.abs_diff_eq(origin, 1e-4)
        };
        if let Some(map) =
            map.filter(is_unmoved).filter(|_| had_start && had_origin && audience == Audience::Microscopy)
        {
            return (self.start, self.origin) = (map.start.into(), origin);
        }
        let needs_start = audience == Audience::Crystallography || self.cell.angles != Cell::UPRIGHT.angles;
        if (needs_start || had_start) && exact.abs().max_element() < 1e6 {
            self.start = exact.round().as_ivec3();
        }
        let is_off = !exact.abs_diff_eq(self.start.as_dvec3(), 1e-4);
        if is_off || (had_origin && !needs_start) {
            self.origin = origin;
        }
        // A source that had only an origin was already lost on such programs, as are turned axes and image stacks.
        if is_off && is_map && (needs_start || had_start || !had_origin) {
            let error = losses::amount(origin.distance(steps * self.start.as_dvec3()), Some("angstrom"));
            let remedy = if self.start.as_dvec3() == exact.round() { "" } else { "; .ccp4 gives them the nearest" };
            self.losses.push(format!(
                "this origin for programs that read only start indices, such as gemmi, which are off by {error}{remedy}"
            ));
        }
    }

    pub fn put(&self, fields: &mut Fields) {
        fields.put(at::START, &self.start.to_array());
        fields.put(at::SAMPLING, &self.sampling);
        fields.put(at::CELL_LENGTHS, &self.lengths.map(|length| length as f32));
        fields.put(at::CELL_ANGLES, &self.cell.angles.map(|angle| angle as f32));
        fields.put(at::EDGES, &self.cell.edges.map(|edge| edge as i32 + 1));
        fields.put(at::SPACE_GROUP, &[self.space_group, self.symmetry.len() as i32]);
        fields.put(at::ORIGIN, &self.origin.as_vec3().to_array());
        if !self.symmetry.is_empty() {
            fields.put(at::EXTENSION_TYPE, b"CCP4");
        }
    }
}
