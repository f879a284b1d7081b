use super::*;
use crate::formats::Writer;
use crate::formats::testing::counting;
use crate::volume::{DataType, Geometry, Size, TexelIndex, World};

fn opened(header: Header, options: &OpenOptions) -> Result<(Volume, Volume)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("counting.nrrd");
    Writer::for_path(&path)?.write(&counting(header), &path, false)?;
    Ok((Dataset::open(&path, &Default::default())?.read_frame(0)?, Dataset::open(&path, options)?.read_frame(0)?))
}

fn sample_header() -> Header {
    let steps = PerAxis::new(World::new(1.0, 0.0, 0.0), World::new(0.0, 2.0, 0.0), World::new(0.0, 0.0, 3.0));
    let geometry = Geometry::from_steps(Some(World::new(5.0, 6.0, 7.0)), steps, None);
    Header { channels: 3, geometry, ..Header::new(Size::new(4, 3, 2), DataType::I16) }
}

#[test]
fn permuting_and_selecting_move_values_but_not_places() {
    let options = OpenOptions {
        permute: Some(PerAxis::new(Axis::Y, Axis::Z, Axis::X)),
        select: Some(vec![2, 0]),
        ..Default::default()
    };
    let (old, new) = opened(sample_header(), &options).unwrap();
    assert_eq!(new.header().size, Size::new(3, 2, 4));
    let texel = old.stored(TexelIndex::new(3, 2, 1)).unwrap();
    assert_eq!(new.stored(TexelIndex::new(2, 1, 3)).unwrap(), [texel[2], texel[0]]);
    assert_eq!(new.header().geometry.world_at(PerAxis::new(2.0, 1.0, 3.0)), World::new(8.0, 10.0, 10.0));
}

#[test]
fn geometry_can_be_given() {
    let coordinates = vec![("lat".to_owned(), vec![10.0, 0.0, -30.0])];
    let options = OpenOptions { spacing: Some(PerAxis::splat(0.5)), coordinates, ..Default::default() };
    let axes = opened(sample_header(), &options).unwrap().1.header().geometry.axes.clone();
    assert_eq!((axes.x.spacing, axes.y.is_uneven(), axes.y.is_latitude()), (Some(0.5), true, true));
}

#[test]
fn options_that_do_not_fit_name_the_file() {
    let wrong = [
        OpenOptions { select: Some(vec![3]), ..Default::default() },
        OpenOptions { permute: Some(PerAxis::splat(Axis::X)), ..Default::default() },
        OpenOptions { spacing: Some(PerAxis::splat(-1.0)), ..Default::default() },
        OpenOptions { coordinates: vec![("x".into(), vec![1.0])], ..Default::default() },
    ];
    for options in wrong {
        assert!(opened(sample_header(), &options).unwrap_err().to_string().contains("counting.nrrd: "), "{options:?}");
    }
}

#[test]
fn statistics_count_the_fill_as_stored_but_not_as_physical() {
    let header = Header { scale: -2.0, fill: Some(-9.0), ..Header::new(Size::new(5, 1, 1), DataType::F32) };
    let volume = Volume::from_bytes(header, bytemuck::cast_slice(&[1.0, 3.0, -9.0, f32::NAN, f32::INFINITY])).unwrap();
    let Statistics { stored, sum, physical, missing, .. } = Dataset::from(volume).statistics(0).unwrap();
    assert_eq!((stored, sum, physical, missing), (Some([-9.0, 3.0]), -5.0, Some([-6.0, -2.0]), 3));
}

#[test]
fn a_panic_in_a_decoder_is_an_error() {
    let error = crate::panics::without_panic::<()>(|| panic!("index out of range")).unwrap_err();
    assert!(matches!(&error, Error::Damaged { cause } if cause.contains("index out of range")));
}

#[test]
fn permuting_an_uneven_series_keeps_its_space_and_every_place() {
    let mut header = Header { size: Size::new(2, 2, 3), ..sample_header() };
    header.geometry.space = Some(crate::volume::Space::Lps);
    header.geometry.set_coordinates(Axis::Z, vec![33.0, 31.0, 30.0]);
    for order in [[Axis::Y, Axis::X, Axis::Z], [Axis::Z, Axis::X, Axis::Y]].map(PerAxis::from) {
        let moved = formats::permuted(Box::new(counting(header.clone())), order).unwrap();
        let (geometry, index) = (&moved.header().geometry, PerAxis::new(1.0, 0.0, 1.0));
        let place = geometry.world_at(PerAxis::from_fn(|axis| index[order[axis]])).to_vector();
        assert!(place.abs_diff_eq([6.0, 6.0, 31.0].into(), 1e-9), "{place}");
        assert_eq!(geometry.space, header.geometry.space);
    }
}
