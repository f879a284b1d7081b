//! Reads an array against its grain, as when z or time varies faster than x. Each slab would then take a pass over all
//! of it. So it is read once, in tiles, and each tile is put aside in the order that is wanted.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::array::{Layout, Role};
use super::shelf::Shelf;
use super::spool::UNPACKING;
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::volume::{Axis, Block, Buffer, Header, Progress, SLAB_BYTES, Size};

pub(super) struct Restack {
    /// The axis that varies most slowly in the array.
    grain: Axis,
    /// How many frames are interleaved, and so are put aside together.
    together: usize,
    size: Size,
    texel_bytes: usize,
    tile: Size,
    /// The axes, slowest in the array first.
    order: [Axis; 3],
    /// The group of frames that was last read.
    state: Mutex<Option<(usize, State)>>,
}

#[derive(Clone)]
enum State {
    /// How many steps along the grain have been read for a small part of them.
    Passing(usize),
    /// Another thread is making the copy, or there was no room for it.
    Uncopied,
    Copied(Arc<Shelf>),
}

/// Fills its last argument with a block of consecutive frames.
pub(super) type ReadFrames<'a> = &'a dyn Fn(Range<usize>, &Block, &mut [u8]) -> Result<()>;

impl Restack {
    /// `None` for an array whose slices lie together.
    pub fn of(layout: &Layout, header: &Header) -> Option<Self> {
        Self::in_tiles_of(SLAB_BYTES, layout, header)
    }

    pub fn in_tiles_of(tile_bytes: usize, layout: &Layout, header: &Header) -> Option<Self> {
        let long: Vec<_> = layout.0.iter().filter(|(_, length)| *length > 1).collect();
        let mut from_rows = long.iter().skip_while(|(role, _)| !matches!(role, Role::X | Role::Y));
        from_rows.find(|(role, _)| matches!(role, Role::Z | Role::Frame))?;
        let inner = long.iter().skip_while(|(role, _)| role.axis().is_none());
        let together = inner.filter(|(role, _)| *role == Role::Frame).map(|(_, length)| length).product::<usize>();
        let mut order = Axis::ALL;
        order.sort_by_key(|&axis| long.iter().position(|(role, _)| role.axis() == Some(axis)).unwrap_or(usize::MAX));
        let (mut tile, mut room) = (header.size, tile_bytes / (together * header.texel_bytes()));
        for axis in order.into_iter().rev() {
            tile[axis] = room.clamp(1, tile[axis]);
            room /= header.size[axis];
        }
        let (size, texel_bytes) = (header.size, header.texel_bytes());
        Some(Self { grain: order[0], together, size, texel_bytes, tile, order, state: Mutex::default() })
    }

    /// Reads from the copy, which is made for the second pass, or for the first if `has_sequel`.
    /// Returns false, having written nothing, if the caller should read the array itself.
    pub fn try_read(
        &self,
        read: ReadFrames,
        frame: usize,
        block: &Block,
        has_sequel: bool,
        out: &mut [u8],
    ) -> Result<bool> {
        let group = frame / self.together;
        let (steps, length, wanted) = (block[self.grain].len(), self.size[self.grain], block.size().count());
        let in_steps = self.size.count() / length * steps;
        // A small box is cheap in any order.
        let is_wasteful = (2 * steps > length || 2 * wanted > in_steps) && 2 * wanted <= in_steps * self.together;
        let mut state = lock(&self.state);
        let tiles = match state.clone().filter(|(own, _)| *own == group).map_or(State::Passing(0), |(_, state)| state) {
            State::Copied(tiles) => {
                drop(state);
                tiles
            }
            State::Uncopied => return Ok(false),
            _ if !is_wasteful => return Ok(false),
            State::Passing(passed) if !has_sequel && passed + steps <= length => {
                *state = Some((group, State::Passing(passed + steps)));
                return Ok(false);
            }
            _ => {
                // Reading may run other work of the thread pool, so the lock cannot be held.
                *state = Some((group, State::Uncopied));
                drop(state);
                let tiles = match self.copy(read, group) {
                    // A full disk only costs time.
                    Err(Error::NoRoom { .. }) => return Ok(false),
                    made => Arc::new(made.inspect_err(|_| *lock(&self.state) = None)?),
                };
                *lock(&self.state) = Some((group, State::Copied(tiles.clone())));
                tiles
            }
        };
        tiles.read(frame % self.together, block, out).map(|()| true)
    }

    /// In the array's own order.
    fn blocks(&self) -> impl Iterator<Item = Block> {
        let counts = Size::from_fn(|axis| self.size[axis].div_ceil(self.tile[axis]));
        (0..counts.count()).map(move |mut number| {
            let mut block = Block::whole(self.size);
            for axis in self.order.into_iter().rev() {
                let start = number % counts[axis] * self.tile[axis];
                block[axis] = start..self.size[axis].min(start + self.tile[axis]);
                number /= counts[axis];
            }
            block
        })
    }

    fn copy(&self, read: ReadFrames, group: usize) -> Result<Shelf> {
        let frames = group * self.together..(group + 1) * self.together;
        let bytes_of = |size: Size| size.count() * self.together * self.texel_bytes;
        let mut values = Buffer::zeroed(bytes_of(self.tile))?;
        let mut shelf = Shelf::new(UNPACKING, self.texel_bytes)?;
        for block in self.blocks() {
            Progress::check_all()?;
            let values = &mut values[..bytes_of(block.size())];
            read(frames.clone(), &block, values)?;
            shelf.add(block, values)?;
        }
        Ok(shelf)
    }
}
