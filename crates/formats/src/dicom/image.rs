//! What a file says about each of its 2D images.

use std::sync::Arc;

use dicom_core::Tag;
use dicom_dictionary_std::tags;
use glam::DVec3;

use super::dataset::{DataSet, DicomFile};
use super::order::Order;
use super::pixels::Pixels;
use super::values::{Mapping, Padding};
use crate::Input;
use crate::error::{Error, Result};

/// What the images of one file share.
pub struct Instance {
    pub pixels: Pixels,
    pub uid: String,
    pub series_uid: String,
    pub series_number: Option<i64>,
    pub description: String,
    pub padding: Option<Padding>,
    /// Whether its frames are a film.
    pub is_cine: bool,
    pub notes: Vec<&'static str>,
}

pub struct Image {
    pub instance: Arc<Instance>,
    /// Its number among its file's frames.
    pub index: usize,
    pub position: Option<DVec3>,
    /// The directions in which x and y grow.
    pub orientation: Option<[DVec3; 2]>,
    /// Along x and y.
    pub spacing: Option<[f64; 2]>,
    /// The stated distance to the next slice, for when positions cannot tell.
    pub slice_step: Option<f64>,
    pub scale: f64,
    pub offset: f64,
    pub value_unit: Option<String>,
    pub mapping: Option<Arc<Mapping>>,
    /// Which of its file's slices it is, where nuclear medicine counts them.
    pub slice: Option<u16>,
    pub order: Order,
    /// The segment or the acquisition that it belongs to.
    pub part: i64,
}

/// One frame's attributes, which lie in its own functional groups, in the shared ones, or at the top.
pub struct Attributes<'a> {
    pub top: &'a DataSet,
    pub index: usize,
}

impl Attributes<'_> {
    pub fn sets(&self, group: Tag) -> impl Iterator<Item = &DataSet> {
        let own = self.top.items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).get(self.index);
        let shared = self.top.items(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE).first();
        let grouped = own.into_iter().chain(shared).filter_map(move |groups| groups.items(group).first());
        // Nuclear medicine keeps its geometry with the detector.
        grouped.chain([self.top]).chain(self.top.items(tags::DETECTOR_INFORMATION_SEQUENCE).first())
    }

    fn numbers<const N: usize>(&self, group: Tag, tag: Tag) -> Result<Option<[f64; N]>> {
        for set in self.sets(group) {
            if let Some(numbers) = set.numbers(tag)?.first_chunk() {
                return Ok(Some(*numbers));
            }
        }
        Ok(None)
    }

    fn number(&self, group: Tag, tag: Tag) -> Result<Option<f64>> {
        Ok(self.numbers(group, tag)?.map(|[number]| number))
    }

    fn orientation(&self) -> Result<Option<[DVec3; 2]>> {
        let cosines = self.numbers::<6>(tags::PLANE_ORIENTATION_SEQUENCE, tags::IMAGE_ORIENTATION_PATIENT)?;
        let directions =
            cosines.map(|all| [&all[..3], &all[3..]].map(|part| DVec3::from_slice(part).normalize_or_zero()));
        Ok(directions.filter(|[x, y]| x.cross(*y).length() > 0.1))
    }

    fn spacing(&self) -> Result<Option<[f64; 2]>> {
        for tag in [tags::PIXEL_SPACING, tags::IMAGER_PIXEL_SPACING, tags::NOMINAL_SCANNED_PIXEL_SPACING] {
            // The distance between rows comes first.
            if let Some([y, x]) = self.numbers(tags::PIXEL_MEASURES_SEQUENCE, tag)?.filter(|[y, x]| y.min(*x) > 0.0) {
                return Ok(Some([x, y]));
            }
        }
        Ok(None)
    }

    pub fn segment(&self) -> Option<i64> {
        let mut sets = self.sets(tags::SEGMENT_IDENTIFICATION_SEQUENCE);
        sets.find_map(|set| set.word(tags::REFERENCED_SEGMENT_NUMBER)).map(i64::from)
    }

    /// A number that only orders images, so that nonsense in it does no harm.
    fn count(&self, tag: Tag) -> i64 {
        self.top.number(tag).ok().flatten().unwrap_or(0.0) as i64
    }

    /// `dose_offsets` are the distances of an RT dose's frames along the normal. `shared` is the file's mapping.
    fn image(&self, instance: Arc<Instance>, dose_offsets: &[f64], shared: Option<Arc<Mapping>>) -> Result<Image> {
        let measure =
            |tag| Ok::<_, Error>(self.number(tags::PIXEL_MEASURES_SEQUENCE, tag)?.filter(|&step| step != 0.0));
        let slice_step = measure(tags::SPACING_BETWEEN_SLICES)?.or(measure(tags::SLICE_THICKNESS)?);
        let orientation = self.orientation()?;
        let mut position = self.numbers(tags::PLANE_POSITION_SEQUENCE, tags::IMAGE_POSITION_PATIENT)?.map(DVec3::from);
        let groups = self.top.items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).get(self.index);
        let slice = self.top.word_at(tags::SLICE_VECTOR, self.index);
        if let Some(slice) = slice {
            // The position is that of the first slice, wherever that lies among the frames.
            let along = slice_step.map(|step| step * (f64::from(slice) - 1.0));
            position = position.zip(along).map(|(first, along)| first + along * normal(orientation));
        } else if self.index > 0 && groups.is_none_or(|own| own.items(tags::PLANE_POSITION_SEQUENCE).is_empty()) {
            let is_cine = groups.is_some() || instance.is_cine;
            let along = match dose_offsets.get(self.index) {
                Some(offset) => Some(offset - dose_offsets[0]),
                None if is_cine => Some(0.0),
                None => slice_step.map(|step| step * self.index as f64),
            };
            position = position.zip(along).map(|(first, along)| first + along * normal(orientation));
        }
        let transform = tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE;
        let slope = self.top.number(tags::DOSE_GRID_SCALING)?.or(self.number(transform, tags::RESCALE_SLOPE)?);
        let units = [tags::DOSE_UNITS, tags::UNITS, tags::RESCALE_TYPE].into_iter();
        let mut units = units.flat_map(|tag| self.sets(transform).map(move |set| set.text(tag)));
        Ok(Image {
            mapping: groups.and_then(|own| Mapping::read(own, &instance.pixels)).or(shared),
            slice,
            instance,
            index: self.index,
            position,
            orientation,
            spacing: self.spacing()?,
            slice_step: slice_step.map(f64::abs),
            scale: slope.filter(|&slope| slope != 0.0).unwrap_or(1.0),
            offset: self.number(transform, tags::RESCALE_INTERCEPT)?.unwrap_or(0.0),
            // US is the code for "unspecified".
            value_unit: units.find(|unit| !unit.is_empty() && unit != "US").map(|unit| unit.replace("GY", "Gy")),
            order: Order::of(self),
            part: self.segment().unwrap_or(self.count(tags::ACQUISITION_NUMBER)),
        })
    }
}

pub fn normal(orientation: Option<[DVec3; 2]>) -> DVec3 {
    orientation.map_or(DVec3::Z, |[x, y]| x.cross(y).normalize())
}

/// The images in a file, which are none in a report or an index. A folder's files are too many to `keep_open`.
pub fn read(input: &Input, keep_open: bool) -> Result<Vec<Image>> {
    let file = DicomFile::read(input)?;
    let Some(element) = &file.pixels else { return Ok(Vec::new()) };
    let (top, pixels) = (&file.set, Pixels::locate(&input.path, &file, element, keep_open)?);
    let dose_offsets = top.numbers(tags::GRID_FRAME_OFFSET_VECTOR)?;
    if (1..pixels.frames).contains(&dose_offsets.len()) {
        return Err(Error::damaged(format!("it has {} frames, but places {}", pixels.frames, dose_offsets.len())));
    }
    let photometric = top.text(tags::PHOTOMETRIC_INTERPRETATION);
    let notes = [
        (photometric == "MONOCHROME1", "low values are white in these images; the values are kept as stored"),
        (photometric == "PALETTE COLOR", "the values are indices into a palette, which is not applied"),
        (!top.items(tags::MODALITY_LUT_SEQUENCE).is_empty(), "the modality lookup table is not applied"),
        (top.text(tags::IMAGE_TYPE).contains("MOSAIC"), "each image is a mosaic of slices; dcm2niix can unpack them"),
    ];
    let instance = Arc::new(Instance {
        uid: top.text(tags::SOP_INSTANCE_UID),
        series_uid: top.text(tags::SERIES_INSTANCE_UID),
        series_number: top.text(tags::SERIES_NUMBER).parse().ok(),
        description: Some(top.text(tags::SERIES_DESCRIPTION))
            .filter(|text| !text.is_empty())
            .unwrap_or(top.text(tags::MODALITY)),
        padding: Padding::read(top, &pixels),
        is_cine: [tags::FRAME_TIME, tags::FRAME_TIME_VECTOR].into_iter().any(|tag| !top.text(tag).is_empty()),
        notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note).collect(),
        pixels,
    });
    let mut sets = top.items(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE).iter().chain([top]);
    let mapping = sets.find_map(|set| Mapping::read(set, &instance.pixels));
    let image = |index| Attributes { top, index }.image(instance.clone(), &dose_offsets, mapping.clone());
    (0..instance.pixels.frames).map(image).collect()
}
