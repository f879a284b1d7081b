//! Every writer and its reader, under random headers.

mod allocator;
mod damage;
mod meaning;
mod orders;
mod promises;

use std::collections::BTreeSet;
use std::path::PathBuf;

use fastrand::Rng;
use glam::{DMat3, DVec3};

use super::common::times::{set_time_line, time_line};
use super::testing::files_under;
use super::*;
use crate::volume::{Axis, Geometry, PerAxis, Size, Space, World, millimetres_per};
use crate::volume::{DataType, Header, Source};

fn names() -> impl Iterator<Item = (&'static Writer, String)> {
    let writers = WRITERS.iter().filter(|writer| cfg!(feature = "zarr") || !writer.extensions.contains(&"zarr"));
    writers.flat_map(|writer| writer.extensions.iter().map(move |extension| (writer, format!("a é.{extension}"))))
}

fn random_geometry(random: &mut Rng, size: Size) -> Geometry {
    let kind = random.u8(..5);
    let turn = DMat3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), if kind == 1 { random.f64() } else { 0.0 });
    let steps = PerAxis::from_fn(|axis| {
        let sign = if kind == 2 && random.bool() { -1.0 } else { 1.0 };
        World::from_vector(turn.col(axis as usize) * sign * (0.5 + random.f64()))
    });
    let origin = World::from_fn(|_| random.f64() * 20.0 - 10.0);
    let space = random.choice([None, None, Some(Space::Ras), Some(Space::Lps)]).unwrap();
    let mut geometry = Geometry::from_steps(Some(origin), steps, space);
    if kind == 3 {
        geometry.set_coordinates(Axis::Z, (0..size.z).map(|z| (z * z) as f64).collect());
    }
    if let Some(unit) = random.choice([None, Some("mm"), Some("um"), Some("angstrom")]).unwrap() {
        geometry.set_unit(unit);
    }
    if kind == 0 { Geometry::default() } else { geometry }
}

/// A header that the writer accepts, with what it says will be lost.
fn random_header(random: &mut Rng, writer: &Writer) -> (Header, String) {
    loop {
        let size = Size::from_fn(|_| random.usize(1..7));
        let mut header = Header::new(size, *random.choice(DataType::ALL).unwrap());
        [header.channels, header.frames] = [6, 4].map(|end| if random.bool() { random.usize(2..end) } else { 1 });
        header.dtype = (writer.storage)(&header).dtype;
        header.geometry = random_geometry(random, size);
        let storage = (writer.storage)(&header);
        if storage.scale && random.bool() {
            (header.scale, header.offset) = (0.25, -3.0);
        }
        header.fill = (storage.fill && random.bool()).then_some(7.0);
        if let Ok(losses) = (writer.losses)(&header) {
            return (header, losses.join("; "));
        }
    }
}

fn assert_same_places(written: &Header, found: &Geometry, context: &str) {
    let expected = found.space.map_or(written.geometry.clone(), |space| written.geometry.in_space(space));
    let length = |geometry: &Geometry| millimetres_per(geometry.axes.x.unit.as_deref()?);
    let factor = length(found).zip(length(&expected)).map_or(1.0, |(found, written)| found / written);
    for corner in 0..8 {
        let index = PerAxis::from_fn(|axis| ((corner >> axis as usize & 1) * (written.size[axis] - 1)) as f64);
        let (here, there) = (found.world_at(index).to_vector() * factor, expected.world_at(index).to_vector());
        assert!(here.abs_diff_eq(there, 1e-4), "{here} is not {there}: {context}\n{found:?}");
    }
}

#[test]
fn what_is_written_reads_back_unless_its_loss_is_announced() {
    let mut random = Rng::with_seed(1);
    for (writer, name) in names().flat_map(|both| std::iter::repeat_n(both, 20)) {
        let (folder, (header, losses)) = (tempfile::tempdir().unwrap(), random_header(&mut random, writer));
        let (source, path) = (testing::counting(header.clone()), folder.path().join(&name));
        let context = format!("{name}, which loses {losses:?} of {header:?}");
        assert_eq!(Writer::for_path(&path).unwrap().extensions, writer.extensions);
        let written = writer.write(&source, &path, false).expect(&context);
        let (found, values) = testing::read(written.last().unwrap(), &Hints::default()).expect(&context);
        let mentions = |words: &[&str]| words.iter().any(|word| losses.contains(word));
        let meaning = |header: &Header| (header.dtype, header.scale, header.offset, header.fill);
        assert_eq!(meaning(&found), meaning(&header), "{context}");
        if !mentions(&["a fourth"]) {
            assert_eq!(values, testing::values(&source).unwrap(), "{context}");
        }
        if !mentions(&["a fourth", "its dimensions", "one after another"]) {
            assert_eq!(
                (found.size, found.channels, found.frames),
                (header.size, header.channels, header.frames),
                "{context}"
            );
        }
        if header.geometry.is_known() && !mentions(&["geometry", "uneven", "oblique", "turned", "units of the axes"]) {
            assert_same_places(&header, &found.geometry, &context);
        }
    }
}

#[test]
fn times_read_back_unless_their_loss_is_announced() {
    for (start, step) in [(0.0, 1.5), (5.0, 2.0), (0.0, -2.0), (5.0, -2.0)] {
        let mut header = Header { frames: 3, ..Header::new(Size::new(2, 2, 2), DataType::U16) };
        set_time_line(&mut header, Some(start), Some(step));
        header.time.unit = Some("s".into());
        let mut kept = BTreeSet::new();
        for (writer, name) in names() {
            if (writer.losses)(&header)
                .is_ok_and(|losses| !losses.iter().any(|loss| loss.contains("the time") || loss.starts_with("times")))
            {
                let (first, found) = time_line(&testing::round_trip(header.clone(), &name).time);
                assert_eq!((first.unwrap_or(0.0), found), (start, Some(step)), "{name}");
                kept.insert(writer.title);
            }
        }
        assert!(kept.is_superset(&["MetaImage", "NIfTI", "NRRD", "NetCDF"].into()), "{kept:?}");
    }
}

#[test]
fn only_the_formats_that_say_so_compress() {
    let source = testing::counting(Header::new(Size::new(101, 100, 2), DataType::U16));
    for (writer, name) in names() {
        let folder = tempfile::tempdir().unwrap();
        writer.write(&source, &folder.path().join(&name), false).unwrap();
        let bytes: u64 = files_under(folder.path()).iter().map(|file| file.metadata().unwrap().len()).sum();
        assert_eq!(writer.compresses(Path::new(&name)), bytes < source.header().total_bytes(), "{name}");
    }
}

#[test]
fn an_option_either_has_an_effect_or_gets_a_note() {
    let folder = tempfile::tempdir().unwrap();
    let source = testing::counting(Header::new(Size::new(4, 3, 2), DataType::U16));
    let mut paths: Vec<PathBuf> = names()
        .map(|(writer, name)| {
            let own = tempfile::tempdir_in(&folder).unwrap().keep();
            writer.write(&source, &own.join(name), false).unwrap().pop().unwrap()
        })
        .collect();
    for (name, content) in [
        ("no order.nrrd", &b"NRRD0004\ntype: short\nsizes: 1 1 2\nencoding: raw\n\n\x01\x02\x03\x04"[..]),
        ("a_1x1x2_int16.raw", b"\x01\x02\x03\x04"),
    ] {
        paths.push(folder.path().join(name));
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let options = [
        (crate::setting::VARIABLE, Hints { variable: Some("absent".into()), ..Hints::default() }),
        (crate::setting::AXES, Hints { axes: Some("tyx".parse().unwrap()), ..Hints::default() }),
        (crate::setting::ENDIAN, Hints { endian: Some(Endian::Big), ..Hints::default() }),
        (crate::setting::SKIP, Hints { skip: Some(2), ..Hints::default() }),
    ];
    for path in paths {
        let plain = testing::read(&path, &Hints::default()).unwrap();
        for (option, hints) in &options {
            let has_effect = testing::read(&path, hints).ok().as_ref() != Some(&plain);
            let notes = open(&path, hints).map(|(_, opened)| opened.notes).unwrap_or_default();
            let has_note = notes.iter().any(|note| note.starts_with(&format!("{option} does not apply")));
            assert_ne!(has_effect, has_note, "{option} on {path:?}");
        }
    }
}
