//! Times the window on sparse volumes that it reads in bricks, against its targets.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Event, pos2, vec2};
use serde_json::json;

use super::bench::Unseen;
use super::document::{DocumentOrigin, Holding};
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::inspect::bench::{Measure, random_cube};
use crate::{AddressMode, Axis, BackendChoice, DataType, Filter, PerAxis, RawLayout, Size};

const SIDE: usize = 2048;
const CHUNK: usize = 64;
const FIRST_SLICE_MS: f64 = 1000.0;
const RESIDENT_MB: f64 = 2000.0;
/// What "as fast" allows for noise.
const SLOWDOWN: f64 = 1.25;

/// The volumes are of f32, and hold so many GiB. Bricks are sampled on the CPU, so the small volume is too.
pub(crate) fn bench(gibibytes: usize, report: &mut dyn FnMut(Measure)) -> Result<()> {
    let (folder, size) = (tempfile::tempdir()?, Size::new(SIDE, SIDE, 64 * gibibytes));
    let mut small = window();
    small.open(random_cube(Size::new(256, 256, 256), |_| false)?)?;
    let usual = toggles(&mut small);
    drop(small);
    let mut tell = |id: String, what, value, unit, limit| report(Measure { id, what, value, unit, limit });
    for (change, value) in usual {
        tell(format!("small/{change}"), "a toggle on 256 x 256 x 256, until every view is drawn", value, "ms", None);
    }
    for (name, mut origin) in [("raw", sparse_raw(folder.path(), size)?), ("zarr", sparse_zarr(folder.path(), size)?)] {
        if gibibytes <= 4 {
            origin.holding = Holding::Bricks;
        }
        let (mut window, started) = (window(), Instant::now());
        window.app.open(&window.context, origin, &Default::default(), &Default::default());
        until_exact(&mut window, Vec::new())?;
        let first = milliseconds(started.elapsed());
        tell(format!("{name}/first"), "from opening to the exact first slice", first, "ms", Some(FIRST_SLICE_MS));
        window.settle();
        tell(format!("{name}/all"), "the same to all three planes", milliseconds(started.elapsed()), "ms", None);
        for ((change, value), (_, usual)) in toggles(&mut window).into_iter().zip(usual) {
            tell(format!("{name}/{change}"), "the same toggle", value, "ms", Some(SLOWDOWN * usual));
        }
        let scroll = scroll_and_probe(&mut window, size)?;
        tell(format!("{name}/scroll"), "another exact slice, and a probe in it", scroll, "ms", None);
        tell(format!("{name}/resident"), "the most so far", peak_resident()? / 1e6, "MB", Some(RESIDENT_MB));
    }
    Ok(())
}

fn window() -> Unseen {
    Unseen::new(&BackendChoice::Cpu, vec2(1440.0, 900.0))
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The median of each, so after the texels that each sampler needs have been read once.
fn toggles(window: &mut Unseen) -> [(&'static str, f64); 2] {
    let Some(document) = window.app.document.clone() else { return Default::default() };
    // Only then do wrap and mirror apply.
    let mut options = window.app.settings.options;
    options.texture.normalized = true;
    window.app.settings.set_options(&document, options);
    window.settle();
    let filter = |settings: &mut Settings, number: usize| settings.options.texture.filter = Filter::ALL[number % 2];
    let address = |settings: &mut Settings, number: usize| {
        settings.options.texture.address = PerAxis::splat(AddressMode::ALL[number % 4]);
    };
    [("filter", 1e3 * window.time(42, false, filter)[1]), ("address", 1e3 * window.time(41, false, address)[1])]
}

/// Lays the window out until the leading view has its own picture, whatever the other two are still reading.
fn until_exact(window: &mut Unseen, events: Vec<Event>) -> Result<()> {
    window.lay_out(events);
    loop {
        if let Some(message) = window.app.message.as_ref().filter(|message| message.is_error) {
            return Err(Error::Internal { cause: format!("the window failed: {}", message.text) });
        }
        window.app.worker.reader(0).wait_alone();
        window.app.worker.wait_alone();
        window.lay_out(Vec::new());
        let app = &window.app;
        let depth = app.document.as_ref().map(|document| app.settings.position(document).z);
        if app.pictures().first().is_some_and(|it| it.stand_in.is_none() && Some(it.viewport.depth) == depth) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Goes through more slices than the cache holds. Returns the median step.
fn scroll_and_probe(window: &mut Unseen, size: Size) -> Result<f64> {
    const STEPS: usize = 256;
    let (mut rng, mut times) = (fastrand::Rng::with_seed(2), Vec::new());
    for step in 0..STEPS {
        let (started, app) = (Instant::now(), &mut window.app);
        let Some(document) = &app.document else { break };
        app.settings.move_to(document, Axis::Z, (step * size.z / STEPS) as f64 + 0.5);
        // As a click does, which moves the other two planes.
        for axis in [Axis::X, Axis::Y].into_iter().filter(|_| step % 64 == 32) {
            app.settings.move_to(document, axis, rng.f64() * SIDE as f64);
        }
        until_exact(window, vec![Event::PointerMoved(pos2(400.0 + 600.0 * rng.f32(), 200.0 + 300.0 * rng.f32()))])?;
        times.push(milliseconds(started.elapsed()));
    }
    window.settle();
    // The statistics then have the machine to themselves.
    std::thread::sleep(Duration::from_secs(3));
    Ok(*times.select_nth_unstable_by(STEPS / 2, f64::total_cmp).1)
}

/// In bytes.
fn peak_resident() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
    kibibytes.map(|it| it * 1024.0).ok_or_else(|| Error::unsupported("on this system, measuring memory", "Use Linux"))
}

/// The eight slices in the middle are noise, and the rest is a hole.
fn sparse_raw(folder: &Path, size: Size) -> Result<DocumentOrigin> {
    let (path, noise) = (folder.join("sparse.raw"), random_cube(Size::new(SIDE, SIDE, 1), |_| false)?);
    let (mut file, slice) = (File::create(&path)?, noise.bytes());
    file.set_len((size.z * slice.len()) as u64)?;
    file.seek(SeekFrom::Start(((size.z / 2 - 4) * slice.len()) as u64))?;
    (0..8).try_for_each(|_| file.write_all(slice))?;
    let mut origin = DocumentOrigin::file(path);
    origin.options.raw = Some(RawLayout::new(size, DataType::F32, 1));
    Ok(origin)
}

/// With no pyramid. The 8 x 8 chunks in the middle are noise, and the rest are absent.
fn sparse_zarr(folder: &Path, size: Size) -> Result<DocumentOrigin> {
    let (path, noise) = (folder.join("sparse.zarr"), random_cube(Size::new(CHUNK, CHUNK, CHUNK), |_| false)?);
    let array = json!({
        "zarr_format": 2, "shape": [size.z, size.y, size.x], "chunks": [CHUNK, CHUNK, CHUNK], "dtype": "<f4",
        "compressor": null, "fill_value": 0, "order": "C", "filters": null,
    });
    fs::create_dir(&path)?;
    fs::write(path.join(".zarray"), array.to_string())?;
    let (z, first) = (size.z / 2 / CHUNK, SIDE / CHUNK / 2 - 4);
    (0..64)
        .try_for_each(|i| fs::write(path.join(format!("{z}.{}.{}", first + i / 8, first + i % 8)), noise.bytes()))?;
    Ok(DocumentOrigin::file(path))
}
