//! Triples with named x, y and z. Each space has its own type, so that they cannot be mixed up.

use std::fmt;
use std::ops::{Index, IndexMut};

/// One of a volume's three axes. x varies fastest in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// x, y and z, in that order.
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

    /// "x", "y" or "z".
    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }

    #[doc(hidden)]
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|axis| axis.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

macro_rules! triple {
    ($(#[$meta:meta])* $name:ident $(<$generic:ident>)? of $element:ty) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        #[allow(missing_docs)]
        pub struct $name $(<$generic>)? {
            pub x: $element,
            pub y: $element,
            pub z: $element,
        }

        impl $(<$generic>)? $name $(<$generic>)? {
            /// From its parts.
            pub const fn new(x: $element, y: $element, z: $element) -> Self {
                Self { x, y, z }
            }

            /// From a function of the axis.
            pub fn from_fn(mut part: impl FnMut(Axis) -> $element) -> Self {
                Self { x: part(Axis::X), y: part(Axis::Y), z: part(Axis::Z) }
            }

            /// As `[x, y, z]`.
            #[allow(clippy::wrong_self_convention, reason = "it is Copy whenever its parts are")]
            pub fn to_array(self) -> [$element; 3] {
                [self.x, self.y, self.z]
            }
        }

        impl $(<$generic>)? From<[$element; 3]> for $name $(<$generic>)? {
            fn from([x, y, z]: [$element; 3]) -> Self {
                Self { x, y, z }
            }
        }

        impl $(<$generic>)? Index<Axis> for $name $(<$generic>)? {
            type Output = $element;

            fn index(&self, axis: Axis) -> &$element {
                match axis {
                    Axis::X => &self.x,
                    Axis::Y => &self.y,
                    Axis::Z => &self.z,
                }
            }
        }

        impl $(<$generic>)? IndexMut<Axis> for $name $(<$generic>)? {
            fn index_mut(&mut self, axis: Axis) -> &mut $element {
                match axis {
                    Axis::X => &mut self.x,
                    Axis::Y => &mut self.y,
                    Axis::Z => &mut self.z,
                }
            }
        }
    };
}

triple! {
    /// One value for each axis.
    PerAxis<T> of T
}
triple! {
    /// How many texels lie along each axis.
    #[derive(Eq)]
    Size of usize
}
triple! {
    /// Which texel, counted from 0. In C it is `a[z][y][x]`.
    #[derive(Eq)]
    TexelIndex of usize
}
triple! {
    /// The arguments of `tex3D`: in texels, with centres at i + 0.5, or normalized.
    #[derive(bytemuck::Pod, bytemuck::Zeroable)]
    Coordinate of f32
}
triple! {
    /// A position or a direction in the file's physical space.
    World of f64
}

impl<T: Clone> PerAxis<T> {
    /// The same value for every axis.
    pub fn splat(value: T) -> Self {
        Self::from_fn(|_| value.clone())
    }
}

/// A box of texels or of output samples.
pub type Block = PerAxis<std::ops::Range<usize>>;

impl Block {
    pub fn whole(size: Size) -> Self {
        Self::from_fn(|axis| 0..size[axis])
    }

    pub fn size(&self) -> Size {
        Size::from_fn(|axis| self[axis].len())
    }
}

impl Size {
    /// The number of texels. It saturates, so that an absurd size fails the limit that it is compared with.
    pub fn count(self) -> usize {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }

    /// The texel at a place in memory order.
    #[doc(hidden)]
    pub fn texel_at(self, place: usize) -> TexelIndex {
        TexelIndex::new(place % self.x, place / self.x % self.y, place / self.x / self.y)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {} x {}", self.x, self.y, self.z)
    }
}

impl World {
    #[doc(hidden)]
    pub fn to_vector(self) -> glam::DVec3 {
        self.to_array().into()
    }

    #[doc(hidden)]
    pub fn from_vector(vector: glam::DVec3) -> Self {
        vector.to_array().into()
    }
}
