//! Writes NetCDF-4, which is HDF5 with a dimension scale for each dimension. The `rust-hdf5` crate lays out the file.

use std::collections::HashMap;

use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, H5Group, Hdf5Error};

use crate::Output;
use crate::cf::{Collection, Cutter, Extent, Feed, Member, Values, fitted, split};
use crate::common::compression;
use crate::error::{Error, Result};
use crate::hdf5::{BARE_DIMENSION, RENAMED};
use crate::setting::VARIABLES;
use crate::volume::{Attribute, Attributes, DataType};

/// Like `with_type`, for the types that NetCDF has.
macro_rules! with_netcdf_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        crate::volume::with_type!(@ $dtype, $T, $body, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
            F16 u16, F32 f32, F64 f64)
    };
}

fn explain(fault: Hdf5Error) -> Error {
    match fault {
        Hdf5Error::Io(error) => error.into(),
        fault => Error::invalid(
            format!("NetCDF-4 cannot hold this ({fault})"),
            format!("Write .zarr, or fewer variables with {VARIABLES}"),
        ),
    }
}

fn wide(lengths: &[usize]) -> Vec<u64> {
    lengths.iter().map(|&length| length as u64).collect()
}

enum Owner<'a> {
    Group(&'a H5Group),
    Dataset(&'a H5Dataset),
}

impl Owner<'_> {
    fn set_all(&self, attributes: &Attributes) -> rust_hdf5::Result<()> {
        for (name, value) in &attributes.0 {
            match value {
                Attribute::Numbers(DataType::F16, _) => {
                    self.set_numbers(name, &attributes.numbers(name))?;
                }
                Attribute::Numbers(dtype, bytes) => {
                    with_netcdf_type!(dtype, T => self.set_numbers::<T>(name, &bytemuck::pod_collect_to_vec(bytes)))?
                }
                _ => self.set_texts(name, &value.texts())?,
            }
        }
        Ok(())
    }

    fn set_numbers<T: rust_hdf5::H5Type>(&self, name: &str, numbers: &[T]) -> rust_hdf5::Result<()> {
        match self {
            Self::Group(group) => group.set_attr_array_numeric(name, numbers),
            Self::Dataset(own) => own.new_attr::<T>().shape([numbers.len() as u64]).create(name)?.write_array(numbers),
        }
    }

    /// One plain text is NetCDF's `char`, which every reader knows. Others are its `string`, which says that it is UTF-8.
    fn set_texts(&self, name: &str, texts: &[String]) -> rust_hdf5::Result<()> {
        let all: Vec<&str> = texts.iter().map(String::as_str).collect();
        let letters = |text: &str| if text.is_empty() { vec![0] } else { text.as_bytes().to_vec() };
        let kind = |text: &str| DatatypeMessage::fixed_string(text.len().max(1) as u32);
        match (self, &all[..]) {
            (Self::Group(group), [only]) if only.is_ascii() => group.set_attr_typed(name, kind(only), letters(only)),
            (Self::Dataset(own), [only]) if only.is_ascii() => own.set_attr_typed(name, kind(only), letters(only)),
            (Self::Group(group), _) => group.set_attr_string_array(name, &all),
            (Self::Dataset(own), _) => own
                .new_attr::<rust_hdf5::VarLenUnicode>()
                .shape([all.len() as u64])
                .create(name)?
                .write_string_array(&all),
        }
    }
}

/// How a member's values lie in the file.
struct Arrangement {
    shape: Vec<usize>,
    /// `None` for values in one piece.
    chunk: Option<Vec<usize>>,
    level: Option<u32>,
    is_shuffled: bool,
}

impl Arrangement {
    fn of(collection: &Collection, member: &Member) -> Self {
        let (shape, chunking) = (collection.shape(member), member.chunking.as_ref());
        let can_grow = member.extents.iter().any(|&extent| collection.extents[extent].is_unlimited);
        let chunk = (!shape.is_empty() && (can_grow || chunking.is_some()))
            .then(|| fitted(chunking.map(|own| &own.shape[..]), &shape, member.dtype().bytes()));
        let level = chunking.and_then(|own| own.level).filter(|_| chunk.is_some());
        Self { shape, chunk, level, is_shuffled: level.is_some() && chunking.is_some_and(|own| own.is_shuffled) }
    }
}

fn create(group: &H5Group, name: &str, collection: &Collection, member: &Member) -> rust_hdf5::Result<H5Dataset> {
    let Arrangement { shape, chunk, level, is_shuffled } = Arrangement::of(collection, member);
    if let Values::Texts(texts) = &member.values {
        return group.write_vlen_strings_nd(name, &texts.iter().map(String::as_str).collect::<Vec<_>>(), &wide(&shape));
    }
    let most = |&extent: &usize| {
        Some(&collection.extents[extent]).filter(|own| !own.is_unlimited).map(|own| own.length as u64)
    };
    with_netcdf_type!(member.dtype(), T => {
        let mut builder = group.new_dataset::<T>();
        builder = if shape.is_empty() { builder.scalar() } else { builder.shape(wide(&shape)) };
        if let Some(chunk) = &chunk {
            builder = builder.chunk(&wide(chunk)).max_shape(&member.extents.iter().map(most).collect::<Vec<_>>());
        }
        if let Some(level) = level {
            builder = if is_shuffled { builder.shuffle_deflate(level) } else { builder.deflate(level) };
        }
        match (&member.values, member.netcdf_attributes().get("_FillValue")) {
            (Values::Letters(_), _) => builder.datatype(DatatypeMessage::fixed_string(1)),
            (_, Some(Attribute::Numbers(_, fill))) => builder.fill_value_bytes(fill),
            _ => builder,
        }
        .create(name)
    })
}

/// The dataset that stands for a dimension with no coordinates.
fn create_bare(group: &H5Group, extent: &Extent) -> rust_hdf5::Result<H5Dataset> {
    // Chunks that are never written take no room.
    let most = Some(extent.length as u64).filter(|_| !extent.is_unlimited);
    let builder = group.new_dataset::<f32>().shape([extent.length as u64]).max_shape(&[most]);
    let dataset = builder.chunk(&[extent.length.clamp(1, 1 << 20) as u64]).create(split(&extent.path).1)?;
    dataset.set_scale(Some(&format!("{BARE_DIMENSION}.{:10}", extent.length)))?;
    Ok(dataset)
}

/// Writes row-major values from the `first` on, as the boxes that they make up.
fn write_run<T: rust_hdf5::H5Type>(
    dataset: &H5Dataset,
    shape: &[usize],
    mut first: usize,
    mut values: &[T],
) -> rust_hdf5::Result<()> {
    let strides: Vec<usize> = (0..shape.len()).map(|d| shape[d + 1..].iter().product()).collect();
    while !values.is_empty() {
        let Some(d) = strides.iter().position(|&stride| first.is_multiple_of(stride) && stride <= values.len()) else {
            return dataset.write_raw(values);
        };
        let starts: Vec<usize> = strides.iter().zip(shape).map(|(stride, length)| first / stride % length).collect();
        let steps = (values.len() / strides[d]).min(shape[d] - starts[d]);
        let counts = [&vec![1; d][..], &[steps], &shape[d + 1..]].concat();
        let part;
        (part, values) = values.split_at(steps * strides[d]);
        dataset.write_slice(&wide(&starts), &wide(&counts), part)?;
        first += part.len();
    }
    Ok(())
}

/// Returns the attributes that the values turn out to need.
fn write_values(
    dataset: &H5Dataset,
    collection: &Collection,
    index: usize,
    feed: &mut Feed,
    output: &Output,
) -> Result<Attributes> {
    let member = &collection.members[index];
    let (Arrangement { shape, chunk, level, is_shuffled }, width) =
        (Arrangement::of(collection, member), member.dtype().bytes());
    let (mut spare, mut done) = (member.spare_fill().filter(|_| width > 1), 0);
    let encode = |place: Vec<usize>, values: Vec<u8>| {
        let values = if is_shuffled { compression::shuffled(&values, width) } else { values };
        Ok((wide(&place), level.map(|level| compression::zlib_at(level, &values)).transpose()?.unwrap_or(values)))
    };
    let store = |(place, bytes): (Vec<u64>, Vec<u8>)| {
        if level.is_some() {
            dataset.write_chunk_raw_at(&place, &bytes, 0)
        } else {
            dataset.write_chunk_at(&place, &bytes)
        }
        .map_err(explain)
    };
    let mut cutter = chunk.map(|chunk| Cutter::new(&shape, &chunk, width, encode, store));
    collection.pour(index, feed, &mut |values| {
        spare.iter_mut().for_each(|spare| spare.observe(values));
        done += values.len() / width;
        match (&mut cutter, &member.values) {
            (Some(cutter), _) => cutter.push(values),
            (None, Values::Letters(_)) => dataset.write_raw_bytes(values).map_err(explain),
            (None, _) => with_netcdf_type!(member.dtype(), T => {
                write_run::<T>(dataset, &shape, done - values.len() / width, bytemuck::cast_slice(values)).map_err(explain)
            }),
        }
    })?;
    cutter.iter_mut().try_for_each(Cutter::flush)?;
    // The last chunk has lengthened an unlimited dimension to its own end.
    if dataset.shape().map_err(explain)? != wide(&shape) {
        dataset.set_extent(&wide(&shape)).map_err(explain)?;
    }
    let mut notes = Vec::new();
    let attributes = spare.map(|spare| spare.conclude(&member.path, &mut notes)).unwrap_or_default();
    output.note(notes);
    Ok(attributes)
}

/// Every group and dataset, with no values yet. The datasets are in the members' order.
fn lay_out(file: &H5File, collection: &Collection) -> rust_hdf5::Result<Vec<H5Dataset>> {
    let mut groups = HashMap::from([("", file.root_group())]);
    let made_by = format!("version=2,texelscope={}", env!("CARGO_PKG_VERSION"));
    Owner::Group(&groups[""]).set_texts("_NCProperties", &[made_by])?;
    let within = |groups: &HashMap<&str, H5Group>, path: &str| {
        groups.contains_key(split(path).0).then_some(()).ok_or_else(|| Hdf5Error::NotFound(path.to_owned()))
    };
    for (path, attributes) in &collection.groups {
        if !path.is_empty() {
            within(&groups, path)?;
            groups.insert(path, groups[split(path).0].create_group(split(path).1)?);
        }
        Owner::Group(&groups[path.as_str()]).set_all(attributes)?;
    }
    let is_scale =
        |member: &Member| matches!(member.extents[..], [only] if collection.extents[only].path == member.path);
    let mut datasets = Vec::new();
    for member in &collection.members {
        let (group, name) = within(&groups, &member.path).map(|()| split(&member.path))?;
        let clashes = !is_scale(member) && collection.extents.iter().any(|extent| extent.path == member.path);
        datasets.push(create(
            &groups[group],
            &format!("{}{name}", if clashes { RENAMED } else { "" }),
            collection,
            member,
        )?);
    }
    for (id, extent) in collection.extents.iter().enumerate() {
        let (group, name) = within(&groups, &extent.path).map(|()| split(&extent.path))?;
        let bare;
        let scale = match collection.members.iter().position(|member| member.path == extent.path && is_scale(member)) {
            Some(index) => datasets[index].set_scale(Some(name)).map(|()| &datasets[index])?,
            None => {
                bare = create_bare(&groups[group], extent)?;
                &bare
            }
        };
        scale.set_attr_typed("_Netcdf4Dimid", DatatypeMessage::i32_type(), (id as i32).to_le_bytes().into())?;
        for (member, dataset) in collection.members.iter().zip(&datasets).filter(|(member, _)| !is_scale(member)) {
            let mut axes = member.extents.iter().enumerate().filter(|(_, own)| **own == id);
            axes.try_for_each(|(axis, _)| dataset.attach_scale(axis, scale))?;
        }
    }
    Ok(datasets)
}

pub(super) fn write(collection: &Collection, feed: &mut Feed, output: &Output) -> Result<()> {
    let file =
        H5File::options().track_order(true).no_locking().create(output.stage(output.name())?).map_err(explain)?;
    for (index, dataset) in lay_out(&file, collection).map_err(explain)?.into_iter().enumerate() {
        let mut attributes = collection.members[index].netcdf_attributes();
        attributes.0.extend(write_values(&dataset, collection, index, feed, output)?.0);
        Owner::Dataset(&dataset).set_all(&attributes).map_err(explain)?;
    }
    file.close_no_sync().map_err(explain)
}
