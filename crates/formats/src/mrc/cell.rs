//! A crystal's unit cell, which is how a map gives its spacing and directions.

use glam::{DMat3, DVec3};

/// The unit vectors along the edges of a cell with the angles alpha, beta and gamma, in degrees.
/// By convention the first edge lies along x, and the second in the xy plane.
pub(super) fn edge_directions(angles: [f64; 3]) -> Option<[DVec3; 3]> {
    let [alpha, beta, gamma] = angles.map(|angle| if angle == 90.0 { 0.0 } else { angle.to_radians().cos() });
    let second = DVec3::new(gamma, (1.0 - gamma * gamma).sqrt(), 0.0);
    let y = (alpha - beta * gamma) / second.y;
    let third = DVec3::new(beta, y, (1.0 - beta * beta - y * y).sqrt());
    (third.z > 1e-6).then_some([DVec3::X, second, third])
}

/// A cell whose edges point along a volume's axes.
pub(super) struct Cell {
    /// For each of the volume's axes, its edge.
    pub edges: [usize; 3],
    pub angles: [f64; 3],
}

impl Cell {
    pub const UPRIGHT: Self = Self { edges: [0, 1, 2], angles: [90.0; 3] };

    /// `None` if the axes are turned or mirrored in a way that no cell is.
    pub fn along(axes: [DVec3; 3]) -> Option<Self> {
        [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].into_iter().find_map(|edges| {
            let [a, b, c] = by_edge(edges, axes);
            let angles = [(b, c), (a, c), (a, b)].map(|(u, v)| 90.0 - u.dot(v).asin().to_degrees());
            let [x, y, z] = edge_directions(angles)?;
            DMat3::from_cols(x, y, z).abs_diff_eq(DMat3::from_cols(a, b, c), 1e-6).then_some(Self { edges, angles })
        })
    }
}

/// Puts one value for each of the volume's axes into the order of the cell's edges.
pub(super) fn by_edge<T: Copy>(edges: [usize; 3], values: [T; 3]) -> [T; 3] {
    let mut ordered = values;
    for (edge, value) in edges.into_iter().zip(values) {
        ordered[edge] = value;
    }
    ordered
}
