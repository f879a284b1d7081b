//! Whatever order a source is read in, it gives the same values and is decoded only a few times.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::array::{Array, Layout};
use crate::array_source::ArraySource;
use crate::dense::crop;
use crate::error::Result;
use crate::testing::random_range;
use crate::volume::{Axis, Block, DataType, Header, PerAxis, Size, Source, Volume};
use crate::{for_any_order, permuted};

/// Counts the bytes of every outermost step that a read touches, as a decoder of whole slices would pay.
struct Counted {
    values: Vec<u8>,
    shape: Vec<usize>,
    paid: Arc<AtomicUsize>,
}

impl Array for Counted {
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        self.paid.fetch_add(ranges[0].len() * self.values.len() / self.shape[0], Relaxed);
        crop(&self.values, &self.shape, ranges, out);
        Ok(())
    }
}

fn block_of(source: &dyn Source, frame: usize, block: &Block) -> Vec<u8> {
    let mut values = vec![0; block.size().count() * source.header().texel_bytes()];
    source.read_block(frame, block, &mut values).unwrap();
    values
}

fn random_block(rng: &mut fastrand::Rng, size: Size) -> Block {
    size.to_array().map(|length| random_range(rng, length)).into()
}

#[test]
fn an_array_in_any_order_of_dimensions_is_passed_over_at_most_twice() {
    let length = |letter| [2, 7, 6, 5, 4]["cxyzt".find(letter).unwrap()];
    let mut rng = fastrand::Rng::with_seed(2);
    for (order, tile_bytes) in [("xyztc", 500), ("zyxtc", 400), ("yxzct", 1 << 20), ("xtczy", 240), ("yzxtc", 600)] {
        let shape: Vec<usize> = order.chars().map(length).collect();
        let layout = Layout::of_bare_array(&shape, Some(&order.parse().unwrap()), &mut Vec::new()).unwrap();
        let values: Vec<u8> = (0..1680).map(|_| rng.u8(..)).collect();
        let (header, paid) = (layout.header(DataType::U8), Arc::new(AtomicUsize::new(0)));
        let array = Counted { values: values.clone(), shape, paid: paid.clone() };
        let source = ArraySource::new(header.clone(), layout, array).unwrap().in_tiles_of(tile_bytes);
        let slices = (0..4).flat_map(|t| (0..5).map(move |z| (t, Block::new(0..7, 0..6, z..z + 1))));
        let boxes: Vec<_> = (0..50).map(|_| (rng.usize(..4), random_block(&mut rng, header.size))).collect();
        for (t, block) in slices.chain(boxes) {
            for (i, found) in block_of(&source, t, &block).into_iter().enumerate() {
                let at = block.size().texel_at(i / 2);
                let index = [i % 2, block.x.start + at.x, block.y.start + at.y, block.z.start + at.z, t];
                let place = order.chars().fold(0, |sum, own| sum * length(own) + index["cxyzt".find(own).unwrap()]);
                assert_eq!(found, values[place], "{order} {block:?}");
            }
        }
        assert!(paid.load(Relaxed) <= 2 * values.len(), "{order} paid {paid:?}");
    }
}

struct Slices(Volume, Arc<AtomicUsize>);

impl Source for Slices {
    fn header(&self) -> &Header {
        self.0.header()
    }

    fn read_slices(&self, frame: usize, slices: Range<usize>, out: &mut [u8]) -> Result<()> {
        self.1.fetch_add(slices.len(), Relaxed);
        self.0.read_slices(frame, slices, out)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn slices_that_are_read_in_boxes_are_decoded_a_few_times_under_every_permutation() {
    let (size, mut rng) = (Size::new(31, 17, 23), fastrand::Rng::with_seed(4));
    let volume = Volume::from_values(size, 3, &(0..size.count() * 3).map(|i| i as u16).collect::<Vec<_>>()).unwrap();
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (order, decoded) = (PerAxis::from(order.map(|i| Axis::ALL[i])), Arc::new(AtomicUsize::new(0)));
        let source = permuted(for_any_order(Box::new(Slices(volume.clone(), decoded.clone()))), order).unwrap();
        let expected = volume.permuted(order).unwrap();
        assert_eq!(
            expected.texel(Size::from_fn(|axis| order[axis] as usize).to_array().into()),
            volume.texel([0, 1, 2].into())
        );
        for _ in 0..200 {
            let block = random_block(&mut rng, expected.header().size);
            assert!(block_of(&*source, 0, &block) == block_of(&expected, 0, &block), "{order:?} {block:?}");
        }
        assert!(decoded.load(Relaxed) <= 4 * size.z, "{order:?} decoded {decoded:?}");
    }
}
