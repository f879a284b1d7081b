//! OME-XML, which says which page of which file holds each plane of each image.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use quick_xml::XmlVersion;
use quick_xml::events::Event;

use super::directory::{TiffFile, tag};
use super::page::Page;
use super::series::no_data;
use super::stack::{Plane, Series, plane_index};
use crate::array::{Layout, Role};
use crate::common::losses;
use crate::common::xml::escaped;
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::setting::DTYPE;
use crate::volume::{Axis, Channel, DataType, Header, Unit, World, millimetres_per};
use crate::{Hints, Input, choose_variable};

/// An element's attributes.
#[derive(Default)]
struct Attributes(HashMap<String, String>);

impl Attributes {
    fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.text(key)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn count(&self, key: &str) -> Option<usize> {
        self.number(key).map(|count| count as usize)
    }

    /// The unit of the attribute `key`.
    fn unit(&self, key: &str, default: &str) -> String {
        self.text(&format!("{key}Unit")).unwrap_or(default).replace(['\u{b5}', '\u{3bc}'], "u")
    }
}

#[derive(Default)]
struct Image {
    name: String,
    title: Option<String>,
    channels: Vec<Attributes>,
    pixels: Attributes,
    first_plane: Attributes,
    /// Each `TiffData`, with the `FileName` and the text of its `UUID` added.
    runs: Vec<Attributes>,
}

#[derive(Default)]
struct Document {
    uuid: Option<String>,
    images: Vec<Image>,
    /// The file that has the metadata, where this one has only pixels.
    companion: Option<String>,
}

impl Document {
    fn parse(xml: &str) -> Result<Self> {
        let damaged = |error: &dyn std::fmt::Display| Error::damaged(format!("its OME-XML is not valid: {error}"));
        let mut reader = quick_xml::Reader::from_str(xml);
        let mut document = Self::default();
        loop {
            let event = reader.read_event().map_err(|error| damaged(&error))?;
            let element = match &event {
                Event::Start(element) | Event::Empty(element) => element,
                Event::Eof => return Ok(document),
                _ => continue,
            };
            let mut attributes = Attributes::default();
            for attribute in element.attributes().flatten() {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value.clone());
                attributes.0.insert(attribute.key.local_name().into_inner().to_owned(), value.into_owned());
            }
            let is_first = || ["TheZ", "TheT", "TheC"].iter().all(|key| attributes.count(key) == Some(0));
            match (element.local_name().into_inner(), document.images.last_mut()) {
                ("OME", _) => document.uuid = attributes.0.remove("UUID"),
                ("BinaryOnly", _) => document.companion = attributes.0.remove("MetadataFile"),
                ("Image", _) => {
                    let name = attributes.text("Name").or(attributes.text("ID")).unwrap_or_default().to_owned();
                    // tifffile numbers the images that it is given no name for.
                    let title =
                        attributes.text("Name").filter(|name| name.trim_end_matches(char::is_numeric) != "Image");
                    document.images.push(Image { name, title: title.map(str::to_owned), ..Image::default() });
                }
                ("Pixels", Some(image)) => image.pixels = attributes,
                ("Channel", Some(image)) => image.channels.push(attributes),
                ("TiffData", Some(image)) => image.runs.push(attributes),
                ("Plane", Some(image)) if is_first() => image.first_plane = attributes,
                ("UUID", Some(Image { runs, .. })) => {
                    if matches!(event, Event::Start(_))
                        && let Ok(Event::Text(text)) = reader.read_event()
                    {
                        attributes.0.insert("UUID".into(), text.into_inner().into_owned());
                    }
                    runs.last_mut().into_iter().for_each(|run| run.0.extend(attributes.0.drain()));
                }
                _ => {}
            }
        }
    }
}

/// The wanted image, or `None` if the file is not OME-TIFF.
pub fn find(file: &TiffFile, path: &Path, hints: &Hints) -> Result<Option<Series>> {
    let xml = file.directory(0)?.text(tag::DESCRIPTION)?;
    if !(xml.starts_with('<') && (xml.contains("<OME") || xml.contains(":OME"))) {
        return Ok(None);
    }
    let mut document = Document::parse(&xml)?;
    let companion = document.companion.take().filter(|_| document.images.is_empty()).map(|name| beside(path, &name));
    if let Some(companion) = &companion {
        document.images = read_companion(companion).map_err(|error| error.in_file(companion))?.images;
    }
    if document.images.is_empty() {
        return Ok(None);
    }
    let names: Vec<&str> = document.images.iter().map(|image| image.name.as_str()).collect();
    let mut counts = HashMap::new();
    names.iter().for_each(|name| *counts.entry(name).or_insert(0) += 1);
    let unique = |(index, name): (usize, &&str)| match counts[name] {
        1 if !name.is_empty() => name.to_string(),
        _ => format!("{index}_{name}"),
    };
    let names: Vec<String> = names.iter().enumerate().map(unique).collect();
    let index = if names.len() == 1 { 0 } else { choose_variable(&names, hints.variable.as_deref())? };
    let mut series = document.images[index].locate(file, path, &document)?.chosen(names, index);
    document.images[index].calibrate(&mut series.header);
    document.images[index].name(&mut series);
    if let Some(first) = series.planes.first() {
        series.header.fill = no_data(file.directory(0)?, first.page.shape.dtype)?;
    }
    Ok(Some(Series { metadata_file: companion, ..series }))
}

/// The files of a set lie in one folder, whatever folder they were written to.
fn beside(path: &Path, name: &str) -> std::path::PathBuf {
    path.with_file_name(name.rsplit(['/', '\\']).next().unwrap_or(name))
}

fn read_companion(path: &Path) -> Result<Document> {
    let input = Input::open(path)?;
    match (super::READER.recognises)(&input) {
        true => Document::parse(&TiffFile::open(&input)?.directory(0)?.text(tag::DESCRIPTION)?),
        false => {
            let mut bytes = Vec::new();
            std::io::Read::read_to_end(&mut input.binary_reader()?, &mut bytes)?;
            Document::parse(&decode(&bytes))
        }
    }
}

impl Image {
    fn layout(&self, samples: usize) -> Result<Layout> {
        let order = self.pixels.text("DimensionOrder").unwrap_or("XYCZT").to_uppercase();
        if !(order.len() == 5 && order.starts_with("XY") && "CZT".chars().all(|letter| order.contains(letter))) {
            return Err(Error::damaged(format!("its OME DimensionOrder is {order:?}")));
        }
        let size = |key| self.pixels.count(key).unwrap_or(1).max(1);
        let dimension = |letter| match letter {
            'C' => (Role::Channel, size("SizeC").div_ceil(samples)),
            'Z' => (Role::Z, size("SizeZ")),
            _ => (Role::Frame, size("SizeT")),
        };
        Ok(Layout(order[2..].chars().rev().map(dimension).collect()))
    }

    fn locate(&self, own: &TiffFile, path: &Path, document: &Document) -> Result<Series> {
        let whole_file = [Attributes::default()];
        let runs = if self.runs.is_empty() { &whole_file } else { self.runs.as_slice() };
        let all_runs = document.images.iter().flat_map(|image| &image.runs);
        let mut file_names = all_runs.filter_map(|run| run.text("FileName"));
        let first_name = file_names.next();
        // A lone file is often renamed, and need not carry its own UUID.
        let is_alone = file_names.all(|name| Some(name) == first_name);
        let mut others: HashMap<&str, (Arc<Path>, Vec<Arc<Page>>)> = HashMap::new();
        let mut layout = None;
        let mut planes = HashMap::new();
        for run in runs {
            let is_own = is_alone || (run.text("UUID").is_some() && run.text("UUID") == document.uuid.as_deref());
            let other = match run.text("FileName").filter(|name| !is_own && beside(path, name) != path) {
                Some(name) => Some(match others.entry(name) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        let path = beside(path, name);
                        let pages = pages_of(&path).map_err(|error| error.in_file(&path))?;
                        new.insert((path.into(), pages))
                    }
                }),
                None => None,
            };
            let plane = |page: usize| match &other {
                None => Ok(Plane::new(Page::parse(own.directory(page)?)?)),
                Some((path, pages)) => match pages.get(page) {
                    Some(page) => Ok(Plane { page: page.clone(), shift: 0, file: Some(path.clone()) }),
                    None => Err(Error::damaged(format!("page {page} is missing")).in_file(path)),
                },
            };
            let pages = other.as_ref().map_or(own.directories().len(), |(_, pages)| pages.len());
            let start = run.count("IFD");
            let layout = match &layout {
                Some(layout) => layout,
                None => layout.insert(self.layout(plane(start.unwrap_or(0))?.page.shape.samples)?),
            };
            let sizes = layout.header(DataType::U8);
            sizes.check_read()?;
            let [frame, z, channel] = ["FirstT", "FirstZ", "FirstC"].map(|key| run.count(key).unwrap_or(0));
            if frame >= sizes.frames || z >= sizes.size.z || channel >= sizes.channels {
                return Err(Error::damaged("its OME-XML places a page outside the image"));
            }
            let count = run.count("PlaneCount").or(run.count("NumPlanes")).filter(|&count| count > 0);
            let count = count.unwrap_or(if start.is_some() { 1 } else { pages });
            let places = plane_index(layout, frame, z, channel)..sizes.total_bytes() as usize;
            for (step, place) in places.take(count).enumerate() {
                planes.insert(place, plane(start.unwrap_or(0).saturating_add(step))?);
            }
        }
        let layout = layout.unwrap_or(Layout(Vec::new()));
        let (needed, found) = (layout.shape().iter().product(), planes.len());
        let Some(planes) = (0..needed).map(|place| planes.remove(&place)).collect() else {
            let feature = format!("an OME-TIFF with only {found} of its {needed} planes");
            return Err(Error::unsupported(feature, "Export the planes that were acquired from Fiji or bfconvert"));
        };
        Ok(Series { layout, ..Series::new(planes) })
    }

    fn name(&self, series: &mut Series) {
        let channel = |about: &Attributes| {
            // Red, green, blue and alpha, as one signed number.
            let colour = about.number("Color").map(|colour| (colour as i64 as u32).to_be_bytes());
            let name = about.text("Name").map(str::to_owned);
            Channel { name, colour: colour.map(|[red, green, blue, _]| [red, green, blue]), window: None }
        };
        let metadata = &mut series.header.metadata;
        metadata.title = self.title.clone();
        let has_one_sample = series.planes.first().is_some_and(|plane| plane.page.shape.samples == 1);
        if has_one_sample && self.channels.len() == series.layout.header(DataType::U8).channels {
            metadata.set_channels(self.channels.iter().map(channel).collect());
        } else if self.channels.iter().any(|about| about.text("Name").is_some()) {
            metadata.dropped.push("channel names, which are not one for each channel".into());
        }
    }

    fn calibrate(&self, header: &mut Header) {
        let mut origin = [None; 3];
        for axis in Axis::ALL {
            let letter = axis.name().to_uppercase();
            let (size, position) = (format!("PhysicalSize{letter}"), format!("Position{letter}"));
            let info = &mut header.geometry.axes[axis];
            info.spacing = self.pixels.number(&size).filter(|&spacing| spacing > 0.0);
            let (unit, position_unit) = (self.pixels.unit(&size, "um"), self.first_plane.unit(&position, "stage"));
            let factor = millimetres_per(&position_unit).zip(millimetres_per(&unit)).map(|(from, to)| from / to);
            let factor = factor.or((position_unit == unit).then_some(1.0));
            origin[axis as usize] = self.first_plane.number(&position).zip(factor).map(|(at, factor)| at * factor);
            info.unit = Some(unit).filter(|unit| info.spacing.is_some() && unit != NO_UNIT);
        }
        if let [Some(x), Some(y), z] = origin {
            header.geometry.origin = Some(World::new(x, y, z.unwrap_or(0.0)));
        }
        header.time.spacing = self.pixels.number("TimeIncrement").filter(|&step| step > 0.0);
        header.time.unit = header.time.spacing.map(|_| self.pixels.unit("TimeIncrement", "s"));
    }
}

fn pages_of(path: &Path) -> Result<Vec<Arc<Page>>> {
    TiffFile::open(&Input::open(path)?)?.directories().map(|directory| Page::parse(directory).map(Arc::new)).collect()
}

/// OME's name for a length in no particular unit.
const NO_UNIT: &str = "reference frame";

fn time_unit(header: &Header) -> Option<&str> {
    let unit = header.time.known_unit()?;
    ["d", "h", "min", "s", "ms", "\u{b5}s"].into_iter().find(|name| Unit::parse(name) == Some(unit))
}

/// OME knows only units of length and of time, and takes a step without one for seconds.
pub fn lost_units(header: &Header) -> Vec<String> {
    let is_other =
        |&axis: &Axis| header.geometry.axes[axis].unit.as_deref().is_some_and(|unit| millimetres_per(unit).is_none());
    let lengths = losses::other_units(header).filter(|_| Axis::ALL.iter().any(is_other));
    lengths.into_iter().chain(losses::times(header).filter(|_| time_unit(header).is_none())).collect()
}

/// Describes pages in the order channel, slice, frame, each with `samples` samples.
pub fn describe(header: &Header, samples: usize, origin: Option<World>) -> Result<String> {
    let kind = match header.dtype {
        DataType::F32 => "float".into(),
        DataType::F64 => "double".into(),
        dtype @ (DataType::F16 | DataType::U64 | DataType::I64) => {
            return Err(Error::invalid(
                format!("OME-TIFF has no {dtype}"),
                format!("Give {DTYPE}, or a name without .ome"),
            ));
        }
        dtype => dtype.name().replace('i', "int").replace('u', "uint"),
    };
    let (mut sizes, mut position) = (String::new(), String::new());
    for axis in Axis::ALL {
        let (info, letter) = (&header.geometry.axes[axis], axis.name().to_uppercase());
        sizes += &format!(" Size{letter}=\"{}\"", header.size[axis]);
        let millimetres = info.unit.as_deref().and_then(millimetres_per);
        let listed = ["Mm", "km", "m", "cm", "mm", "\u{b5}m", "nm", "\u{c5}", "pm"];
        let (unit, factor) = match listed.into_iter().find(|unit| millimetres_per(unit) == millimetres) {
            Some(unit) => (unit, 1.0),
            None => millimetres.map_or((NO_UNIT, 1.0), |millimetres| ("\u{b5}m", millimetres * 1e3)),
        };
        let length =
            |key: &str, value: f64| format!(" {key}{letter}=\"{}\" {key}{letter}Unit=\"{unit}\"", value * factor);
        if info.spacing.is_some() || info.is_uneven() {
            sizes += &length("PhysicalSize", info.mean_spacing());
            position.extend(origin.map(|origin| length("Position", origin[axis])));
        }
    }
    if let Some(unit) = time_unit(header).filter(|_| header.time.spacing.is_some() || header.time.is_uneven()) {
        sizes += &format!(" TimeIncrement=\"{}\" TimeIncrementUnit=\"{unit}\"", header.time.mean_spacing());
    }
    let Header { channels, frames, size, .. } = *header;
    let named =
        |name: &Option<String>| name.as_deref().map_or(String::new(), |name| format!(" Name=\"{}\"", escaped(name)));
    let channel = |index: usize| {
        let Channel { name, colour, .. } = header.metadata.channels.get(index).cloned().unwrap_or_default();
        let colour = colour.map(|[red, green, blue]| i32::from_be_bytes([red, green, blue, 255]));
        let colour = colour.map_or(String::new(), |colour| format!(" Color=\"{colour}\""));
        format!("<Channel ID=\"Channel:0:{index}\"{}{colour} SamplesPerPixel=\"{samples}\"/>", named(&name))
    };
    let title = named(&header.metadata.title);
    Ok(format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\">\
         <Image ID=\"Image:0\"{title}><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" Type=\"{kind}\" \
         BigEndian=\"false\"{sizes} SizeC=\"{channels}\" SizeT=\"{frames}\">{}<TiffData IFD=\"0\" PlaneCount=\"{}\"/>\
         <Plane TheZ=\"0\" TheT=\"0\" TheC=\"0\"{position}/></Pixels></Image></OME>",
        (0..channels / samples).map(channel).collect::<String>(),
        channels / samples * size.z * frames,
    ))
}
