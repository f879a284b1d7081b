//! An n-dimensional array, and what each of its dimensions is.

use std::ops::Range;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::setting::AXES;
use crate::volume::{Access, Axis, DataType, Header, Size};

/// A row-major array that can be read in boxes.
pub trait Array: Send + Sync {
    /// Fills `out` with the box that has one range for each dimension, row-major, in the machine's byte order.
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()>;

    fn access(&self) -> Access {
        Access::Decoded
    }

    /// As [`crate::volume::Source::finish`].
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// What one dimension of an array is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Frame,
    Z,
    Y,
    X,
    Channel,
    /// A dimension of length 1 that means nothing.
    Unused,
}

impl Role {
    pub fn axis(self) -> Option<Axis> {
        Axis::ALL.into_iter().find(|&axis| [Self::X, Self::Y, Self::Z][axis as usize] == self)
    }
}

const LETTERS: [(char, Role); 5] =
    [('t', Role::Frame), ('z', Role::Z), ('y', Role::Y), ('x', Role::X), ('c', Role::Channel)];

/// What a bare array's dimensions are, slowest in the file first. Parse it from letters such as `tzyxc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AxisOrder(pub(crate) Vec<Role>);

impl FromStr for AxisOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut roles = Vec::new();
        for letter in text.trim().to_lowercase().chars() {
            match LETTERS.iter().find(|(known, role)| *known == letter && !roles.contains(role)) {
                Some(&(_, role)) => roles.push(role),
                None => {
                    let fix = "Use each of t, z, y, x and c at most once, slowest first, as in zyxc";
                    return Err(Error::invalid(format!("{text:?} is not an order of axes"), fix));
                }
            }
        }
        Ok(Self(roles))
    }
}

impl std::fmt::Display for AxisOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let letter = |role: &Role| LETTERS.iter().find(|(_, own)| own == role).map(|(letter, _)| letter);
        f.pad(&self.0.iter().filter_map(letter).collect::<String>())
    }
}

/// An array's dimensions, slowest first. Several may be frames, or channels, which then count in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout(pub Vec<(Role, usize)>);

impl Layout {
    /// The usual order: frame, z, y, x, channel.
    pub fn interleaved(header: &Header) -> Self {
        let Size { x, y, z } = header.size;
        Self(LETTERS.iter().map(|&(_, role)| role).zip([header.frames, z, y, x, header.channels]).collect())
    }

    /// The roles under which the values come in the array's own order.
    pub fn in_order(shape: &[usize]) -> Self {
        let roles = [Role::X, Role::Y, Role::Z].into_iter().chain(std::iter::repeat(Role::Frame));
        let mut dimensions: Vec<_> = roles.zip(shape.iter().rev().copied()).collect();
        dimensions.reverse();
        Self(dimensions)
    }

    /// Names the dimensions of an array that does not name its own. A guess is added to `notes`.
    pub fn of_bare_array(shape: &[usize], order: Option<&AxisOrder>, notes: &mut Vec<String>) -> Result<Self> {
        use Role::*;
        let padding = shape.iter().take(shape.len().saturating_sub(5)).take_while(|&&length| length == 1).count();
        let roles = match (order, &shape[padding..]) {
            (Some(AxisOrder(roles)), _) if roles.len() == shape.len() => {
                return Ok(Self(roles.iter().copied().zip(shape.iter().copied()).collect()));
            }
            (Some(AxisOrder(roles)), _) => {
                let cause = format!("{AXES} names {} dimensions, but the array's shape is {shape:?}", roles.len());
                return Err(Error::invalid(cause, "Give one letter for each dimension, slowest first"));
            }
            (None, [] | [_] | [_, _] | [_, _, _]) => &[Z, Y, X][3 - shape.len()..],
            (None, [_, _, _, ..=4]) => &[Z, Y, X, Channel],
            (None, [_, _, _, _]) => &[Frame, Z, Y, X],
            (None, [_, _, _, _, _]) => &[Frame, Z, Y, X, Channel],
            (None, _) => {
                return Err(Error::unsupported(format!("an array of shape {shape:?}"), "Save at most 5 dimensions"));
            }
        };
        if roles.len() > 3 {
            let letters = AxisOrder(roles.to_vec());
            notes.push(format!("the shape {shape:?} is taken as {letters}; {AXES} says otherwise"));
        }
        let roles = std::iter::repeat_n(Unused, padding).chain(roles.iter().copied());
        Ok(Self(roles.zip(shape.iter().copied()).collect()))
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0.iter().map(|&(_, length)| length).collect()
    }

    /// The number of steps in the dimensions with this role, from the `first` dimension on.
    pub(super) fn length(&self, wanted: Role, first: usize) -> usize {
        self.0[first..]
            .iter()
            .filter(|(role, _)| *role == wanted)
            .fold(1, |all, &(_, length)| all.saturating_mul(length))
    }

    /// A header with this size, and with nothing else known.
    pub fn header(&self, dtype: DataType) -> Header {
        let length = |wanted| self.length(wanted, 0);
        let size = Size::new(length(Role::X), length(Role::Y), length(Role::Z));
        Header { channels: length(Role::Channel), frames: length(Role::Frame), ..Header::new(size, dtype) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_last_dimension_of_four_is_the_channel() {
        let header =
            |shape: &[usize]| Layout::of_bare_array(shape, None, &mut Vec::new()).unwrap().header(DataType::U8);
        assert_eq!((header(&[7, 6, 5, 4]).size, header(&[7, 6, 5, 4]).channels), (Size::new(5, 6, 7), 4));
        assert_eq!((header(&[8, 7, 6, 5]).size, header(&[8, 7, 6, 5]).frames), (Size::new(5, 6, 7), 8));
        assert_eq!(header(&[6, 5]).size, Size::new(5, 6, 1));
    }
}
