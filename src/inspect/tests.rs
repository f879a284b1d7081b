use super::*;
use crate::{AddressMode, Backend, Coordinate, Dataset, Filter, PerAxis, Size, TexelIndex, TextureOptions, Volume};

/// 100 times the sum of the indices.
fn ramp() -> Volume {
    let values: Vec<f32> = (0..40).map(|i| (100 * (i % 5 + i / 5 % 4 + i / 20)) as f32).collect();
    Volume::from_values(Size::new(5, 4, 2), 1, &values).unwrap()
}

fn probe(volume: &Volume, options: TextureOptions, at: [f32; 3]) -> Probe {
    Texture::new(&Backend::cpu(), volume, &options).unwrap().probe(at.into()).unwrap()
}

fn mistakes(probe: &Probe) -> Vec<&'static str> {
    probe.findings.iter().filter(|finding| finding.severity == Severity::Mistake).map(|finding| finding.id).collect()
}

#[test]
fn a_probe_has_the_host_the_texture_and_the_ideal() {
    let probe = probe(&ramp(), Default::default(), [2.3, 1.75, 0.5]);
    let host = probe.host.as_ref().unwrap();
    assert_eq!((host.index, host.stored[0]), (TexelIndex::new(2, 1, 0), 300.0));
    assert_eq!((probe.value[0], probe.landings.x.fraction()), (305.078125, 205));
    assert!((probe.ideal[0] - 305.0).abs() < 1e-4);
    assert_eq!(probe.taps.iter().filter(|tap| tap.is_live).map(|tap| tap.weight).sum::<i32>(), 256);
    assert!(mistakes(&probe).is_empty() && probe.model_bits.is_none());
}

#[test]
fn there_is_no_host_texel_outside() {
    for x in [-0.01, 5.0, f32::NAN, f32::INFINITY] {
        assert!(probe(&ramp(), Default::default(), [x, 0.5, 0.5]).host.is_none(), "{x}");
    }
}

#[test]
fn a_byte_is_compared_through_its_physical_value() {
    let probe = probe(&Volume::from_values(Size::new(1, 1, 1), 1, &[200u8]).unwrap(), Default::default(), [0.5; 3]);
    assert_eq!((probe.value[0] as f32, probe.physical[0], probe.ideal[0]), (200.0 / 255.0, 200.0, 200.0));
}

#[test]
fn silent_changes_are_mistakes() {
    let wrap = TextureOptions { address: PerAxis::splat(AddressMode::Wrap), ..Default::default() };
    let clamped = probe(&ramp(), wrap, [5.5, 0.5, 0.5]);
    assert_eq!((clamped.value[0], mistakes(&clamped)), (400.0, vec!["wrap-needs-normalized"]));
    assert!(mistakes(&probe(&ramp(), TextureOptions { normalized: true, ..wrap }, [1.1, 0.5, 0.5])).is_empty());

    let border = TextureOptions {
        address: PerAxis::splat(AddressMode::Border),
        filter: Filter::Point,
        border: [7.0; 4],
        ..Default::default()
    };
    let garbled = probe(&Volume::from_values(Size::new(1, 1, 1), 1, &[1u8]).unwrap(), border, [-1.0; 3]);
    assert_eq!((garbled.value[0], mistakes(&garbled)), (0.0, vec!["border-is-bit-pattern"]));
}

#[test]
fn a_slice_is_the_same_from_a_file_as_from_a_texture() {
    let (volume, options) = (
        ramp(),
        TextureOptions { normalized: true, address: PerAxis::splat(AddressMode::Mirror), ..Default::default() },
    );
    let texture = Texture::new(&Backend::cpu(), &volume, &options).unwrap();
    for &plane in Plane::ALL {
        let viewport = Viewport { plane, depth: 1.3, corner: [-2.0, -1.0], step: [0.25, 0.5], pixels: [40, 14] };
        let held = Slice::of(&volume, Some(&texture), viewport).unwrap();
        let (read, _) = Slice::read(&Backend::cpu(), &Dataset::from(volume.clone()), 0, &options, viewport).unwrap();
        assert_eq!(held.texture, read.texture);
        // Pixel (12, 2) is in the second column and first row of texels, on the second slice.
        assert_eq!([held.host.values[2 * 40 + 12], read.host.values[2 * 40 + 12]], [200.0; 2]);
        assert!(held.is_inside(12, 2) && !held.is_inside(7, 2));
    }
    assert!(texture.fetch(&[] as &[Coordinate]).unwrap().is_empty());
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn the_gpu_equals_the_model() {
    let found = verify(&Backend::new(&"cuda".parse().unwrap()).unwrap(), 2_000_000, 5, &Default::default()).unwrap();
    assert!(found.samples >= 2_000_000 && found.differences == 0, "{found:?}");
}
