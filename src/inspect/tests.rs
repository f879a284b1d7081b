use super::*;
use crate::{
    AddressMode, Backend, Coordinate, CopyOptions, DataType, Dataset, Filter, Header, PerAxis, ReadMode, Size,
    TexelIndex, TextureOptions, Volume,
};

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
fn a_remedy_removes_its_finding() {
    let typed = |dtype| {
        Volume::from_bytes(
            Header::new(Size::new(3, 1, 1), dtype),
            &[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0][..3 * dtype.bytes()],
        )
        .unwrap()
    };
    let with_nan = Volume::from_values(Size::new(2, 1, 1), 1, &[1.0, f32::NAN]).unwrap();
    let plain = TextureOptions::default();
    let (normalized, point) =
        (TextureOptions { normalized: true, ..plain }, TextureOptions { filter: Filter::Point, ..plain });
    let [wrap, border] = [AddressMode::Wrap, AddressMode::Border].map(PerAxis::splat);
    let unset = PerAxis::new(AddressMode::Clamp, AddressMode::Clamp, AddressMode::Wrap);
    let cases = [
        ("half-texel", ramp(), plain, [2.0, 1.0, 1.0]),
        ("divided-by-n-minus-1", ramp(), normalized, [0.25, 1.0 / 3.0, 0.0]),
        ("point-on-texel-edge", ramp(), TextureOptions { normalized: true, ..point }, [0.2, 0.3, 0.3]),
        ("wrap-needs-normalized", ramp(), TextureOptions { address: wrap, ..plain }, [5.5, 0.5, 0.5]),
        ("address-unset", ramp(), TextureOptions { address: unset, ..normalized }, [0.5; 3]),
        ("edge-blends-with-opposite", ramp(), TextureOptions { address: wrap, ..normalized }, [0.02, 0.5, 0.5]),
        ("edge-fades-to-border", ramp(), TextureOptions { address: border, ..plain }, [0.2, 1.5, 0.5]),
        ("texel-coordinates-when-normalized", ramp(), normalized, [3.5, 2.5, 0.5]),
        ("normalized-coordinates-when-texel", ramp(), plain, [0.7, 0.3, 0.25]),
        ("coordinates-reversed", ramp(), plain, [0.5, 1.5, 4.5]),
        ("coordinates-not-normalized", ramp(), normalized, [1.25, 88.75, 1.0]),
        ("nan-spreads", with_nan, plain, [0.6, 0.5, 0.5]),
        ("normalized-float-read", typed(DataType::U8), plain, [0.5; 3]),
        ("sixteen-bit-steps", typed(DataType::U16), plain, [0.75, 0.5, 0.5]),
        ("integer-result", typed(DataType::I32), point, [0.5; 3]),
        (
            "border-is-bit-pattern",
            typed(DataType::U8),
            TextureOptions { address: border, border: [7.0; 4], ..point },
            [0.5; 3],
        ),
        (
            "border-is-limited",
            typed(DataType::U8),
            TextureOptions { address: border, border: [7.0; 4], ..plain },
            [0.5; 3],
        ),
    ];
    for (id, volume, options, at) in cases {
        let find = |probe: Probe| probe.findings.into_iter().find(|finding| finding.id == id);
        let remedy = find(probe(&volume, options, at)).and_then(|finding| finding.remedy).expect(id);
        let mended = probe(&volume, remedy.texture.unwrap_or(options), remedy.at.map_or(at, Coordinate::to_array));
        assert_eq!(find(mended), None, "{id}");
    }
}

#[test]
fn a_remedy_mends_a_refusal_or_a_copy() {
    let header = |size: [usize; 3], dtype| Header::new(size.into(), dtype);
    let (field, plain, usual) = (header([5, 4, 2], DataType::F32), CopyOptions::default(), TextureOptions::default());
    let extent = |size: [usize; 3]| CopyOptions { extent: Some(size.into()), ..plain };
    let read = |mode| TextureOptions { read: Some(mode), ..usual };
    let as_float = CopyOptions { reinterpret: Some((DataType::F32, 1)), ..plain };
    let cases = [
        ("copy-pitch-too-small", field.clone(), CopyOptions { pitch: Some(5), ..plain }, usual),
        ("copy-width-in-bytes", field.clone(), CopyOptions { pitch: Some(20), ..extent([20, 4, 2]) }, usual),
        ("copy-slice-height-too-small", field.clone(), CopyOptions { slice_height: Some(2), ..plain }, usual),
        ("copy-overruns-host", field.clone(), CopyOptions { pitch: Some(32), ..plain }, usual),
        ("copy-is-empty", field.clone(), extent([5, 4, 0]), usual),
        ("copy-shears-rows", field.clone(), extent([4, 4, 2]), usual),
        ("copy-shears-slices", field.clone(), extent([5, 3, 2]), usual),
        ("copy-scrambles-axes", field.clone(), extent([4, 2, 5]), usual),
        ("integer-bits-as-float", header([5, 4, 2], DataType::I32), as_float, usual),
        ("copy-changes-type", header([5, 4, 2], DataType::F64), as_float, usual),
        ("cannot-normalize", field.clone(), plain, read(ReadMode::NormalizedFloat)),
        ("cannot-filter-integers", header([5, 4, 2], DataType::U8), plain, read(ReadMode::Element)),
        ("no-such-texel-type", field, plain, TextureOptions { format: Some(DataType::F64), ..usual }),
        ("size-above-limit", header([20000, 2, 2], DataType::U8), plain, usual),
    ];
    for (id, mut host, copy, options) in cases {
        let finding = Finding::of_settings(&host, &copy, &options).remove(0);
        assert_eq!((finding.id, finding.severity), (id, Severity::Mistake));
        let remedy = finding.remedy.expect(id);
        host.size = remedy.permute.map_or(host.size, |order| Size::from_fn(|axis| host.size[order[axis]]));
        assert_eq!(Finding::of_settings(&host, &remedy.copy.unwrap_or(copy), &remedy.texture.unwrap_or(options)), []);
    }
}

#[test]
fn a_correct_set_up_has_no_mistake() {
    let (volume, size) = (ramp(), [5.0, 4.0, 2.0]);
    let places = [-0.7, -0.1, 0.0, 0.3, 0.5, 1.0, 1.4, 2.0];
    for (&mode, &filter) in
        AddressMode::ALL.iter().flat_map(|mode| Filter::ALL.iter().map(move |filter| (mode, filter)))
    {
        for normalized in [true, mode.is_periodic()] {
            let options = TextureOptions { normalized, filter, address: PerAxis::splat(mode), ..Default::default() };
            for n in 0..512 {
                let at = [0, 1, 2].map(|axis| places[n >> (3 * axis) & 7] * if normalized { 1.0 } else { size[axis] });
                assert_eq!(mistakes(&probe(&volume, options, at)), [""; 0], "{options:?} at {at:?}");
            }
        }
    }
    let padded = CopyOptions { pitch: Some(32), slice_height: Some(6), ..Default::default() };
    for (host, copy) in [([8, 6, 2], padded), ([40, 1, 1], CopyOptions::default()), ([5, 8, 1], CopyOptions::default())]
    {
        let copy = CopyOptions { extent: Some(Size::new(5, 4, 2)), ..copy };
        assert_eq!(Finding::of_settings(&Header::new(host.into(), DataType::F32), &copy, &Default::default()), []);
    }
}

#[test]
fn a_slice_is_the_same_from_a_file_as_from_a_texture() {
    let (volume, options) = (
        ramp(),
        TextureOptions { normalized: true, address: PerAxis::splat(AddressMode::Mirror), ..Default::default() },
    );
    let texture = Texture::new(&Backend::cpu(), &volume, &options).unwrap();
    for &plane in Plane::ALL {
        let viewport = Viewport {
            plane,
            cut: Default::default(),
            depth: 1.3,
            corner: [-2.0, -1.0],
            step: [0.25, 0.5],
            pixels: [40, 14],
        };
        let held =
            Slice::empty(volume.header().size, viewport).unwrap().with_host(&volume).with_texture(&texture).unwrap();
        let (read, _) = Slice::read(&Backend::cpu(), &Dataset::from(volume.clone()), 0, &options, viewport).unwrap();
        assert_eq!(held.texture, read.texture);
        // Pixel (12, 2) is in the second column and first row of texels, on the second slice.
        assert_eq!([held.host.values[2 * 40 + 12], read.host.values[2 * 40 + 12]], [200.0; 2]);
        assert!(held.is_inside(12, 2) && !held.is_inside(7, 2));
    }
    assert!(texture.fetch(&[] as &[Coordinate]).unwrap().is_empty());
}

#[test]
fn either_layer_alone_finds_the_pixels_within_a_turned_plane_or_a_mosaic() {
    let (volume, size) = (ramp(), ramp().header().size);
    let texture = Texture::new(&Backend::cpu(), &volume, &Default::default()).unwrap();
    let half_turn = Cut::Oblique { degrees: [0.0, 0.0, 180.0], proportions: PerAxis::splat(1.0) };
    for (cut, slices) in [(half_turn, 1), (Cut::Mosaic { columns: 2 }, size.z)] {
        let viewport = Viewport::of_cut(size, Plane::Xy, cut, 0.0);
        let (empty, [width, height]) = (Slice::empty(size, viewport).unwrap(), viewport.pixels);
        let (held, fetched) = (empty.clone().with_host(&volume), empty.with_texture(&texture).unwrap());
        let within = |slice: &Slice, values: &[f64]| -> Vec<_> {
            (0..width * height).filter(|i| slice.is_inside(i % width, i / width)).map(|i| (i, values[i])).collect()
        };
        let texels = within(&held, &held.host.values);
        assert_eq!(texels.len(), size.x * size.y * slices);
        assert_eq!(texels, within(&fetched, &fetched.texture.values));
    }
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn the_gpu_equals_the_model() {
    let found = verify(&Backend::new(&"cuda".parse().unwrap()).unwrap(), 2_000_000, 5, &Default::default()).unwrap();
    assert!(found.samples >= 2_000_000 && found.differences == 0, "{found:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_picture_is_refused_with_its_size_only_if_the_memory_would_not_hold_it() {
    crate::formats::memory::guard_buffers();
    let size = ramp().header().size;
    let viewport = Viewport { pixels: [2048, 1024], ..Viewport::whole(size, Plane::Xy, 0.0) };
    viewport.check_room(size, 36).unwrap();
    let message = viewport.check_room(size, 1 << 24).unwrap_err().to_string();
    assert!(message.contains("2048 x 1024 pixels needs 33554432 MiB"), "{message}");
}
