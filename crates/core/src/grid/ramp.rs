//! A rising function that is straight between its knots, and goes on straight past the end ones.

/// At least two knots, whose two coordinates both rise.
#[derive(Clone, Debug)]
pub struct Ramp(pub Vec<[f64; 2]>);

impl Ramp {
    /// From each index, plus `first`, to its value. A lone value gets a neighbour `lone_step` above it.
    pub fn over_indices(values: &[f64], first: f64, lone_step: f64) -> Self {
        let neighbour = values.first().filter(|_| values.len() == 1).map(|only| only + lone_step);
        Self(values.iter().copied().chain(neighbour).enumerate().map(|(i, value)| [i as f64 + first, value]).collect())
    }

    #[inline]
    pub fn at(&self, place: f64) -> f64 {
        self.read(0, 1, place)
    }

    #[inline]
    pub fn inverse_at(&self, value: f64) -> f64 {
        self.read(1, 0, value)
    }

    #[inline]
    fn read(&self, from: usize, to: usize, given: f64) -> f64 {
        let high = self.0.partition_point(|knot| knot[from] <= given).clamp(1, self.0.len() - 1);
        let (low, high) = (self.0[high - 1], self.0[high]);
        low[to] + (given - low[from]) / (high[from] - low[from]) * (high[to] - low[to])
    }
}
