use std::sync::Arc;

use super::*;
use crate::array::Role;
use crate::array_source::ArraySource;
use crate::error::Result;
use crate::volume::{Attribute, Attributes, DataType, Header, Size, Volume};
use crate::{Endian, Hints, testing};

fn roles(dimensions: &[(&str, u64)]) -> Result<Vec<Role>> {
    let named = |&(name, length): &(&str, u64)| Dimension { name: Some(name.into()), ..Dimension::unnamed(length) };
    let named: Vec<_> = dimensions.iter().map(named).collect();
    let layout = dimensions::layout(&named.iter().map(|own| (own, None)).collect::<Vec<_>>(), None, &mut Vec::new())?;
    Ok(layout.0.iter().map(|&(role, _)| role).collect())
}

#[test]
fn dimensions_are_told_apart_by_name() {
    use Role::*;
    assert_eq!(roles(&[("time", 9), ("lat", 9), ("lon", 9)]).unwrap(), [Z, Y, X]);
    assert_eq!(roles(&[("lon", 9), ("lat", 9), ("level", 4), ("time", 2)]).unwrap(), [Z, Y, X, Frame]);
    assert_eq!(roles(&[("y", 9), ("x", 9), ("rgb", 3)]).unwrap(), [Y, X, Channel]);
    assert_eq!(roles(&[("run", 1), ("z", 1), ("y", 9), ("x", 3)]).unwrap(), [Unused, Z, Y, X]);
    assert_eq!(roles(&[("run", 5), ("t", 2), ("z", 9), ("y", 9), ("x", 9)]).unwrap(), [Channel, Frame, Z, Y, X]);
    assert!(roles(&["a", "b", "d", "e", "f", "g"].map(|name| (name, 5))).is_err());
}

/// The header, and the physical values with `None` for missing, of one variable in a file of this kind.
fn read(kind: Kind, dtype: DataType, stored: &[f64], listed: &[(&str, Attribute)]) -> (Header, Vec<Option<f64>>) {
    let Attribute::Numbers(_, bytes) = Attribute::numbers(dtype, stored) else { unreachable!() };
    let endian = if cfg!(target_endian = "big") { Endian::Big } else { Endian::Little };
    let open = move |header, layout| ArraySource::dense(header, layout, Arc::new(bytes.clone()), 0, endian);
    let attributes = Attributes(listed.iter().map(|(name, value)| (name.to_string(), value.clone())).collect());
    let dimensions = vec![Dimension::unnamed(stored.len() as u64)];
    let only = Variable::new("a".into(), dimensions, attributes, Content::Numbers(dtype, Arc::new(open)));
    let source = Catalogue::new(kind, vec![only], Vec::new()).open(&Hints::default()).unwrap().source;
    let physical = testing::values(&*source).unwrap().into_iter().map(|stored| source.header().physical(stored));
    (source.header().clone(), physical.map(|value| Some(value).filter(|value| !value.is_nan())).collect())
}

fn numbers(dtype: DataType, numbers: &[f64]) -> Attribute {
    Attribute::numbers(dtype, numbers)
}

#[test]
fn every_mark_of_a_float_is_missing() {
    use DataType::*;
    let stored = [1.0, -999.0, 1e20, 9.969_209_968_386_869e36, 400.0];
    let missing = |kind, listed: &[(&str, Attribute)]| {
        read(kind, F32, &stored, listed).1.iter().map(Option::is_none).collect::<Vec<_>>()
    };
    assert_eq!(missing(Kind::NetCdf3, &[]), [false, false, false, true, false]);
    assert_eq!(missing(Kind::Hdf5, &[]), [false; 5]);
    let several = [("_FillValue", numbers(F32, &[f64::NAN])), ("missing_value", numbers(F64, &[1e20, -999.0]))];
    assert_eq!(missing(Kind::NetCdf4, &several), [false, true, true, false, false]);
    assert_eq!(read(Kind::NetCdf4, F32, &stored, &several).0.fill, Some(1e20f32.into()));
    assert_eq!(
        missing(Kind::Zarr(3), &[("valid_range", numbers(F32, &[1.0, 350.0]))]),
        [false, true, true, true, true]
    );
    assert_eq!(missing(Kind::Hdf5, &[("valid_min", numbers(I32, &[0.0]))]), [false, true, false, false, false]);
    assert_eq!(missing(Kind::Hdf5, &[("valid_range", numbers(F32, &[5.0, 1.0]))]), [false; 5]);
}

#[test]
fn integers_gain_a_fill_only_if_some_are_missing() {
    use DataType::*;
    assert_eq!(read(Kind::NetCdf3, I16, &[1.0, 2.0], &[]).0.fill, None);
    assert_eq!(read(Kind::NetCdf3, I16, &[1.0, -32767.0], &[]).1, [Some(1.0), None]);
    assert_eq!(read(Kind::NetCdf4, U8, &[1.0, 255.0], &[]).1, [Some(1.0), Some(255.0)]);
    assert_eq!(
        read(Kind::NetCdf4, U8, &[0.0, 100.0, 101.0], &[("valid_max", numbers(U8, &[100.0]))]).1,
        [Some(0.0), Some(100.0), None]
    );
    let unsigned = [("_Unsigned", Attribute::text("true")), ("valid_range", numbers(I8, &[1.0, -2.0]))];
    assert_eq!(read(Kind::NetCdf3, I8, &[0.0, -2.0, -1.0], &unsigned).1, [None, Some(254.0), None]);
}

#[test]
fn a_valid_range_is_packed_unless_it_is_a_float() {
    use DataType::*;
    let packed = |range| {
        let listed =
            [("scale_factor", numbers(F32, &[0.5])), ("add_offset", numbers(F32, &[100.0])), ("valid_range", range)];
        read(Kind::NetCdf3, I16, &[0.0, 10.0, 104.0], &listed).1
    };
    assert_eq!(packed(numbers(I16, &[102.0, 110.0])), [None, None, Some(152.0)]);
    assert_eq!(packed(numbers(F32, &[102.0, 110.0])), [None, Some(105.0), None]);
}

#[test]
fn a_value_that_is_netcdfs_default_fill_stays_a_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.nc");
    let volume = Volume::from_values(Size::new(3, 1, 1), 1, &[1u16, 65535, 65534]).unwrap();
    crate::Writer::for_path(&path).unwrap().write(&volume, &path, false).unwrap();
    let catalogue = crate::catalogue(&path).unwrap().unwrap();
    assert_eq!(catalogue.get("data").unwrap().attributes.numbers("_FillValue"), [65533.0]);
    let (header, values) = testing::read(&path, &Hints::default()).unwrap();
    assert_eq!((header.fill, values), (None, vec![1.0, 65535.0, 65534.0]));
}

#[test]
fn chunks_are_cut_from_pieces_of_any_length() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let shape: Vec<usize> = (0..random.usize(1..=4)).map(|_| random.usize(1..6)).collect();
        let chunk: Vec<usize> = shape.iter().map(|&length| random.usize(1..=length)).collect();
        let values: Vec<u16> = (1..=shape.iter().product::<usize>() as u16).collect();
        let mut found = std::collections::HashMap::new();
        let store = |(place, bytes): (Vec<usize>, Vec<u8>)| {
            assert!(found.insert(place, bytemuck::pod_collect_to_vec::<u8, u16>(&bytes)).is_none());
            Ok(())
        };
        let mut cutter = Cutter::new(&shape, &chunk, 2, |place, bytes| Ok((place, bytes)), store);
        for piece in values.chunks(random.usize(1..20)) {
            cutter.push(bytemuck::cast_slice(piece)).and_then(|()| cutter.flush()).unwrap();
        }
        for (mut rest, &value) in values.iter().enumerate() {
            let (mut place, mut offset, mut stride) = (vec![0; shape.len()], 0, 1);
            for d in (0..shape.len()).rev() {
                (place[d], offset) = (rest % shape[d] / chunk[d], offset + rest % shape[d] % chunk[d] * stride);
                (rest, stride) = (rest / shape[d], stride * chunk[d]);
            }
            assert_eq!(found[&place][offset], value, "{shape:?} in {chunk:?}");
        }
    }
    assert_eq!(fitted(Some(&[8760, 10, 10]), &[8760, 721, 1440], 4), [35, 10, 10]);
}
