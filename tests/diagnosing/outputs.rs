//! Whole outputs, from kernels that work out their coordinates in f32.

use texelscope::{
    AddressMode, Backend, Coordinate, CopyOptions, Diagnosis, Evidence, Filter, Grid, PerAxis, Question, Size, Status,
    Texture, TextureKind, TextureOptions, Volume, diagnose_output,
};

use crate::{ids, noise, run};

/// From a sample's index, the output's length and the texture's.
type Formula = fn(f32, f32, f32) -> f32;

const RIGHT: Formula = |i, m, n| (i + 0.5) * (1.0 / m) * n;

fn kernel(host: &Volume, options: &TextureOptions, size: [usize; 3], at: impl Fn([f32; 3]) -> [f32; 3]) -> Vec<f32> {
    let index = |i: usize| [i % size[0], i / size[0] % size[1], i / size[0] / size[1]].map(|part| part as f32);
    let points: Vec<_> = (0..size.iter().product()).map(|i| Coordinate::from(at(index(i)))).collect();
    Texture::new(&Backend::cpu(), host, options)
        .unwrap()
        .fetch(&points)
        .unwrap()
        .into_iter()
        .map(f32::from_bits)
        .collect()
}

fn resampled(host: &Volume, options: &TextureOptions, size: [usize; 3], formula: Formula) -> Vec<f32> {
    let lengths = host.header().size.to_array().map(|n| n as f32);
    kernel(host, options, size, |index| {
        let unit = |axis: usize| if options.normalized { lengths[axis] } else { 1.0 };
        [0, 1, 2].map(|axis| formula(index[axis], size[axis] as f32, lengths[axis]) / unit(axis))
    })
}

fn ask<T: texelscope::Scalar>(host: &Volume, stated: TextureOptions, size: [usize; 3], values: &[T]) -> Diagnosis {
    let mut question = Question::default();
    question.texture = stated;
    diagnose_output(&host.clone().into(), &question, &Volume::from_values(size.into(), 1, values).unwrap()).unwrap()
}

fn options(change: impl FnOnce(&mut TextureOptions)) -> TextureOptions {
    let mut options = TextureOptions::default();
    change(&mut options);
    options
}

#[track_caller]
fn assert_cause(diagnosis: &Diagnosis, id: &str) {
    assert_eq!(
        (diagnosis.evidence, ids(diagnosis).first()),
        (Some(Evidence::Strong), Some(&id)),
        "{:?}",
        ids(diagnosis)
    );
}

#[test]
fn a_slip_in_the_coordinate_is_named_and_its_rounding_is_not() {
    let host = noise([14, 12, 10]);
    let formulas: [(&str, Formula); 4] = [
        ("half-texel", |i, m, n| i / m * n),
        ("half-texel", |i, m, n| i * (n / m) + 0.5),
        ("divided-by-n-minus-1", |i, m, n| i / (m - 1.0) * n),
        ("divided-by-n-minus-1", |i, m, n| i / (m - 1.0) * (n - 1.0) + 0.5),
    ];
    // Halving puts every sample on a texel's edge.
    for size in [[23, 17, 13], [7, 6, 5]] {
        for (filter, normalized) in
            [(Filter::Linear, false), (Filter::Linear, true), (Filter::Point, false), (Filter::Point, true)]
        {
            let stated = options(|it| (it.filter, it.normalized) = (filter, normalized));
            let right = ask(&host, stated, size, &resampled(&host, &stated, size, RIGHT));
            assert_eq!(right.status, Status::AsStated, "{size:?} {stated:?} {:?}", ids(&right));
            for (id, formula) in formulas.iter().filter(|_| filter == Filter::Linear || size[0] > 7) {
                assert_cause(&ask(&host, stated, size, &resampled(&host, &stated, size, *formula)), id);
            }
        }
    }
    let point = options(|it| it.filter = Filter::Point);
    assert_cause(&ask(&host, point, [7, 6, 5], &resampled(&host, &point, [7, 6, 5], |i, _, _| 2.0 * i)), "half-texel");
}

#[test]
fn the_filter_the_address_mode_and_the_pitch_are_named() {
    let (host, size, stated) = (noise([14, 12, 10]), [28, 24, 20], options(|it| it.normalized = true));
    let under = |change: fn(&mut TextureOptions)| {
        let mut real = stated;
        change(&mut real);
        ask(&host, stated, size, &resampled(&host, &real, size, RIGHT))
    };
    assert_cause(&under(|it| it.filter = Filter::Point), "filter");
    assert_cause(&under(|it| it.address = PerAxis::splat(AddressMode::Border)), "address-mode");
    assert_cause(&under(|it| it.address.z = AddressMode::Wrap), "address-unset");
    // Whatever follows the host array is copied too.
    let mut copy = CopyOptions::default();
    (copy.extent, copy.pitch) = (Some(host.header().size), Some(64));
    let sheared = copy.apply(&noise([14, 12, 12])).unwrap();
    assert_cause(&ask(&host, stated, size, &resampled(&sheared, &stated, size, RIGHT)), "pitch");
}

#[test]
fn another_axis_order_is_named_whatever_shape_the_output_is_given() {
    let (host, stated) = (noise([14, 12, 10]), TextureOptions::default());
    let larger = kernel(&host, &stated, [20, 24, 28], |[x, y, z]| [z, y, x].map(|i| (i + 0.5) / 2.0));
    let reshaped = ask(&host, stated, [28, 24, 20], &larger);
    assert!(ids(&reshaped)[0] == "axis-order" && reshaped.output_size == Some(Size::new(20, 24, 28)));
    let reversed = |size| kernel(&host, &stated, size, |[x, y, z]| [z + 0.5, y + 0.5, x + 0.5]);
    for (written, opened) in [([14, 12, 10], [14, 12, 10]), ([10, 12, 14], [10, 12, 14]), ([10, 12, 14], [14, 12, 10])]
    {
        // Bytes in another order than they are opened with look the same at either end.
        let id = if written == opened { "axis-order" } else { "axis-order-scrambled" };
        assert_cause(&ask(&host, stated, opened, &reversed(written)), id);
    }
}

#[test]
fn one_wrong_sample_in_a_large_output_is_neither_missed_nor_explained() {
    let (host, size, stated) = (noise([20, 20, 20]), [40, 40, 40], TextureOptions::default());
    for formula in [RIGHT, |i, m, n| i * n / m] {
        let mut values = resampled(&host, &stated, size, formula);
        values[33_333] += 1.0;
        let diagnosis = ask(&host, stated, size, &values);
        assert_eq!(
            (diagnosis.status, diagnosis.observations[0].index),
            (Status::Unexplained, Some([13, 33, 20].into()))
        );
    }
}

#[test]
fn an_output_of_bytes_may_be_rounded_or_cast_and_zeros_are_an_empty_array() {
    let bytes: Vec<u8> = noise([9, 8, 7]).values::<f32>().unwrap().iter().map(|value| (value * 2.5) as u8).collect();
    let (host, size, stated) =
        (Volume::from_values(Size::new(9, 8, 7), 1, &bytes).unwrap(), [13, 11, 9], TextureOptions::default());
    for bias in [0.0, 0.5] {
        let store = |formula| {
            resampled(&host, &stated, size, formula).iter().map(|it| (it * 255.0 + bias) as u8).collect::<Vec<_>>()
        };
        assert_eq!(ask(&host, stated, size, &store(RIGHT)).status, Status::AsStated);
        assert_cause(&ask(&host, stated, size, &store(|i, m, n| i * n / m)), "half-texel");
    }
    assert_eq!(ids(&ask(&host, stated, size, &[0u8; 13 * 11 * 9]))[..2], ["nothing-copied", "null-handle"]);
}

#[test]
fn a_turned_grid_and_a_layered_texture_are_diagnosed_too() {
    let (host, stated, mut question) = (noise([12, 12, 3]), TextureOptions::default(), Question::default());
    question.grid =
        Grid::Matrix { rows: [[0.8, -0.6, 0.0, 4.0], [0.6, 0.8, 0.0, -2.0], [0.0, 0.0, 1.0, 0.0]], size: None };
    let turned = |half: f32| {
        let at = |[x, y, z]: [f32; 3]| [0.8 * x - 0.6 * y + 4.0 + half, 0.6 * x + 0.8 * y - 2.0 + half, z + half];
        Volume::from_values(Size::new(12, 12, 3), 1, &kernel(&host, &stated, [12, 12, 3], at)).unwrap()
    };
    let ask = |question: &Question, output: Volume| diagnose_output(&host.clone().into(), question, &output).unwrap();
    assert_eq!(ask(&question, turned(0.5)).status, Status::AsStated);
    assert_cause(&ask(&question, turned(0.0)), "half-texel");

    (question.grid, question.descriptor.kind) = (Grid::Same, Some(TextureKind::TwoDLayered));
    let first_layer = kernel(&host, &stated, [12, 12, 3], |[x, y, _]| [x + 0.5, y + 0.5, 0.5]);
    assert_eq!(ask(&question, host.clone()).status, Status::AsStated);
    assert_cause(&ask(&question, Volume::from_values(Size::new(12, 12, 3), 1, &first_layer).unwrap()), "layer-ignored");
}

#[test]
fn the_command_takes_an_output_and_compare_offers_it() {
    let (folder, host, stated) = (tempfile::tempdir().unwrap(), noise([8, 6, 4]), TextureOptions::default());
    let mine: Vec<u8> =
        resampled(&host, &stated, [8, 6, 4], |i, _, _| i).iter().flat_map(|it| it.to_le_bytes()).collect();
    std::fs::write(folder.path().join("a.bin"), host.bytes()).unwrap();
    std::fs::write(folder.path().join("mine.bin"), mine).unwrap();
    let run = |line: &str| run(folder.path(), &format!("{line} --raw 8,6,4:f32"));
    assert!(run("compare a.bin mine.bin").1.contains("--output B"));
    let (status, text) = run("diagnose a.bin --output mine.bin");
    assert!(status == 0 && text.contains("all 192 samples") && text.contains("[half-texel]"), "{text}");
    for (grid, status) in [("--scale 2", "as-stated"), ("--scale 2 --align corners", "explained")] {
        assert_eq!(run(&format!("resample a.bin {grid} --method texture --backend cpu -o mine.nii --force")).0, 0);
        assert!(run("diagnose a.bin --output mine.nii --json").1.contains(&format!("\"{status}\"")), "{grid}");
    }
    assert!(run("diagnose a.bin --output mine.nii --align corners").1.contains("as stated gives all 1536"));
    assert!(run("diagnose a.bin --output mine.nii --scale 3").1.contains("the grid has"));
    assert!(run("diagnose a.bin --output mine.bin --scale 3").1.contains("--output-raw"));
}
