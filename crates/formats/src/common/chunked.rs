//! Reads boxes from an array that is stored as a grid of compressed chunks, as in HDF5 and Zarr.
//!
//! A chunk is often deeper than the slab that is asked for. Its decoded values are then kept until a request reaches
//! its far corner: in memory while there is room, and else in a temporary file. So no pass decodes it more than twice.
//! One that is wanted in parts by a third pass stays in that file. A chunk larger than a slab is never held whole,
//! if its format can decode it as a stream.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use crate::array::Array;
use crate::bytes::{Bytes, Endian, require_length};
use crate::error::{Error, Result};
use crate::lock::lock;
use crate::panics::without_panic;
use crate::volume::SLAB_BYTES;

/// The most decoded bytes that are kept between requests.
const KEPT_BYTES: usize = 96 << 20;
/// Fewer threads work on large chunks, so that those in hand stay within this.
const WORKING_BYTES: usize = 256 << 20;
const SMALL_CHUNK: usize = 1 << 16;
/// HDF5's own limit.
const LARGEST_CHUNK: usize = u32::MAX as usize;
/// How much of a stream or of the temporary file is read at once.
const PIECE_BYTES: usize = 1 << 20;

pub trait Chunks: Send + Sync {
    /// The whole chunk at this place in the grid, in the machine's byte order, or `None` if it was never written.
    fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>>;

    /// The same chunk, decoded as it is read. `None` leaves it to `decode`.
    fn stream(&self, _place: &[usize]) -> Result<Option<Streamed>> {
        Ok(None)
    }

    /// As [`Array::finish`].
    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Streamed {
    pub bytes: Arc<dyn Bytes>,
    pub endian: Endian,
}

pub struct Chunked<C> {
    chunks: C,
    shape: Vec<usize>,
    chunk_shape: Vec<usize>,
    chunk_bytes: usize,
    /// The one value that fills an absent chunk.
    absent: Vec<u8>,
    kept: Mutex<Kept>,
}

impl<C: Chunks> Chunked<C> {
    pub fn new(chunks: C, shape: Vec<usize>, chunk_shape: Vec<usize>, absent: Vec<u8>) -> Result<Self> {
        let chunk_bytes = chunk_shape.iter().fold(absent.len(), |bytes, &length| bytes.saturating_mul(length));
        if chunk_shape.len() != shape.len() || chunk_bytes == 0 {
            return Err(Error::damaged(format!("an array of shape {shape:?} has chunks of shape {chunk_shape:?}")));
        }
        if chunk_bytes > LARGEST_CHUNK {
            let feature = format!("a chunk of shape {chunk_shape:?}");
            return Err(Error::unsupported(feature, "Write the array again with chunks below 4 GB"));
        }
        let kept = Mutex::new(Kept { room: KEPT_BYTES / chunk_bytes, ..Kept::default() });
        Ok(Self { chunks, shape, chunk_shape, chunk_bytes, absent, kept })
    }

    fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>> {
        match self.chunks.decode(place)? {
            Some(values) if values.len() != self.chunk_bytes => {
                Err(Error::damaged(format!("chunk {place:?} holds {} bytes, not {}", values.len(), self.chunk_bytes)))
            }
            values => Ok(values),
        }
    }

    /// Reading past the end also makes a decoder check its checksum.
    fn check_end(&self, stream: &dyn Bytes, place: &[usize]) -> Result<()> {
        match stream.read_at(self.chunk_bytes as u64, &mut [0]) {
            Err(Error::Truncated { found, .. }) => require_length(self.chunk_bytes as u64, found),
            Ok(()) => Err(Error::damaged(format!("chunk {place:?} holds more than {} bytes", self.chunk_bytes))),
            failure => failure,
        }
    }

    fn copy_chunk(&self, place: Vec<usize>, ranges: &[Range<usize>], out: &Mutex<&mut [u8]>) -> Result<()> {
        let overlap = Overlap::new(&place, &self.chunk_shape, ranges, self.absent.len());
        // The entry leaves the map while it is in use, so another request cannot free its slot.
        let entry = lock(&self.kept).take(&place);
        let seen = entry.is_some();
        let reaches_end = (0..place.len())
            .all(|d| ranges[d].end >= self.shape[d].min((place[d] + 1).saturating_mul(self.chunk_shape[d])));
        let is_whole = (0..place.len()).all(|d| ranges[d].start <= place[d] * self.chunk_shape[d]);
        let is_last_use = reaches_end && (is_whole || lock(&self.kept).end_pass(&place, self.chunk_bytes));
        let entry = match entry {
            None if self.chunk_bytes > SLAB_BYTES => self.chunks.stream(&place)?.map(Entry::Streamed),
            entry => entry,
        };
        if let Some(Entry::Streamed(stream)) = entry {
            overlap.copy_in_pieces(out, |at, piece| {
                stream.bytes.read_at(at, piece)?;
                stream.endian.convert(piece, self.absent.len());
                Ok(())
            })?;
            if reaches_end {
                self.check_end(&*stream.bytes, &place)?;
            }
            if !is_last_use {
                lock(&self.kept).put(place, Entry::Streamed(stream));
            }
            return Ok(());
        }
        if let Some(Entry::Spooled(file, offset)) = entry {
            overlap.copy_in_pieces(out, |at, piece| file.read_at(offset + at, piece))?;
            match is_last_use {
                true => lock(&self.kept).free_slots.push(offset),
                false => lock(&self.kept).put(place, Entry::Spooled(file, offset)),
            }
            return Ok(());
        }
        let (values, decoded_again) = match entry {
            Some(Entry::Memory(values)) => (Some(values), false),
            _ => (self.decode(&place)?, seen),
        };
        let Some(values) = values else {
            let (piece, mut out) = (self.absent.repeat(overlap.run.min(PIECE_BYTES) / self.absent.len()), lock(out));
            overlap.for_each_run(|_, to| {
                out[to..][..overlap.run]
                    .chunks_mut(piece.len())
                    .for_each(|out| out.copy_from_slice(&piece[..out.len()]));
            });
            return Ok(());
        };
        let (shared, mut out) = (&values[overlap.span.clone()], lock(out));
        overlap.for_each_run(|from, to| out[to..][..overlap.run].copy_from_slice(&shared[from..][..overlap.run]));
        drop(out);
        if !is_last_use {
            lock(&self.kept).keep(place, values, decoded_again);
        }
        Ok(())
    }
}

impl<C: Chunks> Array for Chunked<C> {
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        let touched = ranges.iter().zip(&self.chunk_shape);
        let grid: Vec<_> = touched.map(|(range, &length)| range.start / length..range.end.div_ceil(length)).collect();
        lock(&self.kept).make_room_for(&grid);
        let count: usize = grid.iter().map(Range::len).product();
        let threads = (WORKING_BYTES / self.chunk_bytes).max(1);
        let out = Mutex::new(out);
        (0..count).into_par_iter().with_min_len(count.div_ceil(threads)).try_for_each(|mut number| {
            let mut place = vec![0; grid.len()];
            for (index, range) in place.iter_mut().zip(&grid).rev() {
                *index = range.start + number % range.len();
                number /= range.len();
            }
            without_panic(|| self.copy_chunk(place, ranges, &out))
        })
    }

    fn finish(&self) -> Result<()> {
        let is_streamed = |_: &Vec<usize>, entry: &mut Entry| matches!(entry, Entry::Streamed(_));
        let unfinished: Vec<_> = lock(&self.kept).entries.extract_if(is_streamed).collect();
        unfinished.par_iter().try_for_each(|(place, entry)| match entry {
            Entry::Streamed(stream) => without_panic(|| self.check_end(&*stream.bytes, place)),
            _ => Ok(()),
        })?;
        self.chunks.finish()
    }
}

/// The bytes that a chunk and a box share, as equal runs.
struct Overlap {
    /// The part of the chunk from the first shared byte to the last.
    span: Range<usize>,
    start_in_box: usize,
    run: usize,
    /// For each dimension outside a run: its length, and its strides in the chunk and in the box.
    loops: Vec<(usize, usize, usize)>,
}

impl Overlap {
    fn new(place: &[usize], chunk_shape: &[usize], ranges: &[Range<usize>], width: usize) -> Self {
        let mut overlap = Self { span: 0..width, start_in_box: 0, run: width, loops: Vec::new() };
        let (mut chunk_stride, mut box_stride) = (width, width);
        for ((&index, &length), range) in place.iter().zip(chunk_shape).zip(ranges).rev() {
            let corner = index * length;
            let shared = range.start.max(corner)..range.end.min(corner + length);
            overlap.span.start += (shared.start - corner) * chunk_stride;
            overlap.span.end += (shared.end - 1 - corner) * chunk_stride;
            overlap.start_in_box += (shared.start - range.start) * box_stride;
            if overlap.run == chunk_stride && overlap.run == box_stride {
                overlap.run *= shared.len();
            } else if shared.len() > 1 {
                overlap.loops.insert(0, (shared.len(), chunk_stride, box_stride));
            }
            chunk_stride *= length;
            box_stride *= range.len();
        }
        overlap
    }

    /// Copies the runs from pieces of the chunk, which `read` is asked for in order, each at its offset.
    fn copy_in_pieces(&self, out: &Mutex<&mut [u8]>, read: impl Fn(u64, &mut [u8]) -> Result<()>) -> Result<()> {
        let (mut piece, mut held, mut result) = (vec![0; PIECE_BYTES.min(self.span.len())], 0..0, Ok(()));
        self.for_each_run(|mut from, mut to| {
            let end = from + self.run;
            while from < end && result.is_ok() {
                if !held.contains(&from) {
                    held = from..self.span.len().min(from + PIECE_BYTES);
                    result = read((self.span.start + from) as u64, &mut piece[..held.len()]);
                }
                let shared = &piece[from - held.start..end.min(held.end) - held.start];
                lock(out)[to..][..shared.len()].copy_from_slice(shared);
                (from, to) = (from + shared.len(), to + shared.len());
            }
        });
        result
    }

    /// Gives each run's offset in the span and in the box.
    fn for_each_run(&self, mut visit: impl FnMut(usize, usize)) {
        fn walk(loops: &[(usize, usize, usize)], from: usize, to: usize, visit: &mut impl FnMut(usize, usize)) {
            let Some((&(length, from_step, to_step), inner)) = loops.split_first() else { return visit(from, to) };
            (0..length).for_each(|i| walk(inner, from + i * from_step, to + i * to_step, visit));
        }
        walk(&self.loops, 0, self.start_in_box, &mut visit);
    }
}

enum Entry {
    Memory(Vec<u8>),
    Spooled(Arc<File>, u64),
    Streamed(Streamed),
    /// Decoded once and let go. Most such chunks are never wanted again, so they are not yet worth the disk.
    Dropped,
}

/// Chunks that were only partly used.
#[derive(Default)]
struct Kept {
    entries: HashMap<Vec<usize>, Entry>,
    in_memory: usize,
    /// How many chunks may be in memory.
    room: usize,
    spool: Option<Arc<File>>,
    free_slots: Vec<u64>,
    /// How often a part of each chunk has been read up to its far corner.
    passes: HashMap<Vec<usize>, u8>,
}

impl Kept {
    /// Returns whether to let go of the chunk.
    fn end_pass(&mut self, place: &[usize], chunk_bytes: usize) -> bool {
        // Small chunks cost little more than the part that is wanted, and there may be millions to count.
        if chunk_bytes < SMALL_CHUNK {
            return true;
        }
        let passes = self.passes.entry(place.to_vec()).or_default();
        *passes = passes.saturating_add(1);
        *passes <= 2
    }

    fn take(&mut self, place: &[usize]) -> Option<Entry> {
        let entry = self.entries.remove(place);
        self.in_memory -= usize::from(matches!(entry, Some(Entry::Memory(_))));
        entry
    }

    fn put(&mut self, place: Vec<usize>, entry: Entry) {
        if let Some(Entry::Spooled(_, offset)) = self.take(&place) {
            self.free_slots.push(offset);
        }
        self.in_memory += usize::from(matches!(entry, Entry::Memory(_)));
        self.entries.insert(place, entry);
    }

    fn keep(&mut self, place: Vec<usize>, values: Vec<u8>, decoded_again: bool) {
        let entry = match decoded_again {
            // A full disk only costs time, for the chunk can be decoded again.
            true => self.spool(&values).unwrap_or(Entry::Dropped),
            false if self.in_memory < self.room => Entry::Memory(values),
            false => Entry::Dropped,
        };
        self.put(place, entry);
    }

    fn spool(&mut self, values: &[u8]) -> std::io::Result<Entry> {
        let file = match &self.spool {
            Some(file) => file,
            None => self.spool.insert(Arc::new(tempfile::tempfile()?)),
        };
        let offset = (&**file).seek(self.free_slots.pop().map_or(SeekFrom::End(0), SeekFrom::Start))?;
        (&**file).write_all(values)?;
        Ok(Entry::Spooled(file.clone(), offset))
    }

    /// Once memory is full, lets go of the chunks that the coming request does not touch.
    fn make_room_for(&mut self, grid: &[Range<usize>]) {
        if self.in_memory < self.room {
            return;
        }
        for (place, entry) in &mut self.entries {
            if matches!(entry, Entry::Memory(_)) && !place.iter().zip(grid).all(|(i, range)| range.contains(i)) {
                *entry = Entry::Dropped;
                self.in_memory -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::testing;

    /// Chunks of 4 x 2 x 3 in which each value is `z * 25 + y * 5 + x`. The second along x is absent.
    struct Counted(AtomicUsize);

    impl Chunks for Counted {
        fn decode(&self, place: &[usize]) -> Result<Option<Vec<u8>>> {
            self.0.fetch_add(usize::from(place[2] == 0), Ordering::Relaxed);
            let value = |i: usize| ((place[0] * 4 + i / 6) * 25 + (place[1] * 2 + i / 3 % 2) * 5 + i % 3) as u8;
            Ok((place[2] == 0).then(|| (0..24).map(value).collect()))
        }
    }

    #[test]
    fn slice_by_slice_decodes_no_chunk_more_than_twice() {
        for (room, decodes) in [(100, 6), (1, 10), (0, 12)] {
            let array = Chunked::new(Counted(AtomicUsize::new(0)), vec![7, 5, 5], vec![4, 2, 3], vec![255]).unwrap();
            lock(&array.kept).room = room;
            for z in 0..7 {
                let mut slice = [0; 25];
                array.read_box(&[z..z + 1, 0..5, 0..5], &mut slice).unwrap();
                assert_eq!(slice, std::array::from_fn(|i| if i % 5 < 3 { (z * 25 + i) as u8 } else { 255 }));
            }
            assert!(array.chunks.0.load(Ordering::Relaxed) <= decodes, "room for {room}");
            assert!(lock(&array.kept).entries.is_empty());
        }
    }

    struct Large(AtomicUsize);

    impl Chunks for Large {
        fn decode(&self, _: &[usize]) -> Result<Option<Vec<u8>>> {
            self.0.fetch_add(1, Ordering::Relaxed);
            Ok(Some((0..SMALL_CHUNK).map(|i| i as u8).collect()))
        }
    }

    #[test]
    fn a_chunk_that_many_bricks_cut_is_decoded_a_few_times() {
        let array = Chunked::new(Large(AtomicUsize::new(0)), vec![256, 256], vec![256, 256], vec![0]).unwrap();
        lock(&array.kept).room = 0;
        for end in [100, 256, 256].into_iter().cycle().take(60) {
            let mut found = [0; 2];
            array.read_box(&[255..256, end - 2..end], &mut found).unwrap();
            assert_eq!(found, [end - 2, end - 1].map(|x| x as u8));
        }
        assert!(array.chunks.0.load(Ordering::Relaxed) <= 6);
    }

    #[test]
    fn every_box_is_read_whatever_is_kept() {
        let mut random = fastrand::Rng::with_seed(1);
        for room in [100, 1, 0] {
            let array = Chunked::new(Counted(AtomicUsize::new(0)), vec![7, 5, 5], vec![4, 2, 3], vec![255]).unwrap();
            lock(&array.kept).room = room;
            for _ in 0..300 {
                let ranges = [7, 5, 5].map(|length| testing::random_range(&mut random, length));
                let [z, y, x] = &ranges;
                let rows = z.clone().flat_map(|z| y.clone().map(move |y| z * 25 + y * 5));
                let value = |row: usize| x.clone().map(move |x| if x < 3 { (row + x) as u8 } else { 255 });
                let expected: Vec<u8> = rows.flat_map(value).collect();
                let mut found = vec![0; expected.len()];
                array.read_box(&ranges, &mut found).unwrap();
                assert_eq!(found, expected, "{ranges:?} with room for {room}");
            }
        }
    }
}
