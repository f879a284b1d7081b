//! Results do not depend on how little of the source is held at once.

use super::*;
use crate::resample::recipe::Unread;
use crate::volume::{Access, SLAB_BYTES, Source};

#[test]
fn cells_too_large_for_a_brick_have_the_same_bits() {
    let size = Size::new(150, 140, 130);
    let cases = [
        (1, DataType::F32, true, [1, 1, 1]),
        (2, DataType::U16, false, [2, 1, 2]),
        (1, DataType::F64, false, [1, 3, 2]),
    ];
    for (channels, dtype, has_holes, [x, y, z]) in cases {
        let volume = noise(size, channels, dtype, has_holes);
        let whole = ResampleOptions { skip_missing: has_holes, ..options(Method::Area, sized(x, y, z)) };
        let expected = resample(&Backend::cpu(), &volume, &whole).unwrap();
        for memory in [100_000, 3_000_000] {
            let small = ResampleOptions { memory: Some(memory), ..whole.clone() };
            let plan = Plan::new(&Backend::cpu(), Arc::new(volume.clone()), &small, None, Purpose::Memory).unwrap();
            assert!(plan.memory() < 1000, "it holds {} bytes", plan.memory());
            assert!(resample(&Backend::cpu(), &volume, &small).unwrap().bytes() == expected.bytes(), "{small:?}");
        }
    }
}

#[test]
fn a_layer_too_deep_for_the_memory_waits_in_a_file() {
    let volume = noise(Size::new(90, 70, 60), 2, DataType::U16, false);
    let turn = Grid::Rotate { about: [0.0, 1.0, 0.0].into(), degrees: 40.0, size: None };
    let whole = options(Method::Linear, turn);
    let (expected, small) =
        (resample(&Backend::cpu(), &volume, &whole).unwrap(), ResampleOptions { memory: Some(300_000), ..whole });
    let plan = Plan::new(&Backend::cpu(), Arc::new(volume), &small, None, Purpose::Memory).unwrap();
    // Two slices fit the memory, and tiles so thin take hundreds of bricks.
    assert!((2..100).contains(&plan.bricks()), "{} bricks", plan.bricks());
    let mut found = vec![0; expected.bytes().len()];
    let in_slabs = |samples: &dyn Source| {
        let slabs = found.chunks_mut(7 * samples.header().slice_bytes()).zip((0..60).step_by(7));
        slabs.into_iter().try_for_each(|(out, z)| samples.read_slices(0, z..60.min(z + 7), out))
    };
    plan.run(&Progress::default(), in_slabs).unwrap();
    assert!(found == expected.bytes());
}

#[test]
fn a_plain_file_is_read_in_thin_bricks_that_give_the_same_bits() {
    let volume = noise(Size::new(1024, 512, 30), 1, DataType::F32, true);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a_1024x512x30_f32.raw");
    std::fs::write(&path, volume.bytes()).unwrap();
    let source = Dataset::open(&path, &Default::default()).unwrap().source();
    assert_eq!(source.access(), Access::Plain);
    let options = options(Method::Linear, sized(100, 50, 30));
    assert_eq!(Plan::new(&Backend::cpu(), source.clone(), &options, None, Purpose::Memory).unwrap().bricks(), 2);
    let found = resample_frame(&Backend::cpu(), source, &options, None).unwrap().0;
    assert_eq!(format!("{:?}", numbers(&found)), shown(&volume, &options));
}

#[test]
fn slices_that_outgrow_the_limit_are_said_and_an_impossible_size_is_refused() {
    let volume = noise(Size::new(4, 4, 1), 1, DataType::F32, false);
    let wide = ResampleOptions { memory: Some(64 << 20), ..options(Method::Linear, sized(8000, 8000, 1)) };
    let plan = Plan::new(&Backend::cpu(), Arc::new(volume.clone()), &wide, None, Purpose::Memory).unwrap();
    assert!(plan.notes.iter().any(|note| note.contains("733 MiB")), "{:?}", plan.notes);
    let error = resample(&Backend::cpu(), &volume, &options(Method::Linear, sized(40_000, 40_000, 40_000)));
    assert!(matches!(error, Err(Error::OutOfMemory { bytes: 256_000_000_000_000 })), "{error:?}");
}

#[test]
fn cubic_bricks_fill_their_room_and_keep_none_for_a_mask_that_cannot_be_needed() {
    let plan = |dtype, memory| {
        let header = Header::new(Size::new(1100, 1100, 216), dtype);
        let options = ResampleOptions { memory: Some(memory), ..options(Method::Cubic, sized(880, 880, 173)) };
        Plan::new(&Backend::cpu(), Arc::new(Unread(header)), &options, None, Purpose::Memory).unwrap()
    };
    for memory in [48 << 20, 64 << 20, 100 << 20] {
        let (whole_numbers, floats) = (plan(DataType::U16, memory), plan(DataType::F32, memory));
        assert!(2 * whole_numbers.bricks() < floats.bricks(), "{} and {}", whole_numbers.bricks(), floats.bricks());
        for plan in [whole_numbers, floats] {
            let beside_buffers = plan.memory() - 3 * SLAB_BYTES as u64;
            assert!((memory / 2..=memory).contains(&beside_buffers), "{beside_buffers} of {memory}");
        }
    }
}
