//! What orders the images that lie at one position.

use dicom_core::Tag;
use dicom_dictionary_std::tags;

use super::image::Attributes;

/// Nuclear medicine lists these for each frame, the slowest first. Its slices have a vector of their own.
const VECTORS: [Tag; 8] = [
    tags::ENERGY_WINDOW_VECTOR,
    tags::DETECTOR_VECTOR,
    tags::PHASE_VECTOR,
    tags::ROTATION_VECTOR,
    tags::RR_INTERVAL_VECTOR,
    tags::TIME_SLOT_VECTOR,
    tags::ANGULAR_VIEW_VECTOR,
    tags::TIME_SLICE_VECTOR,
];

/// Compared field by field. Numbers are in thousandths, and nonsense in any of them counts as 0.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Order {
    time_point: i64,
    segment: i64,
    vectors: [u16; 8],
    echo: i64,
    trigger: i64,
    dimensions: Vec<u32>,
    acquisition: i64,
    /// Dates and times sort as text.
    acquired: String,
    pub instance: i64,
    /// The echo time, inversion time and b-value, for series that number nothing.
    contrast: [i64; 3],
    created: String,
    /// Magnitude comes before phase.
    image_type: String,
}

impl Order {
    pub fn of(frame: &Attributes) -> Self {
        let top = frame.top;
        let thousandths = |number: Option<f64>| (number.unwrap_or(0.0) * 1e3) as i64;
        let plain = |tag| top.number(tag).ok().flatten();
        let double = |group, tag| frame.sets(group).find_map(|set| set.double(tag));
        let content = || frame.sets(tags::FRAME_CONTENT_SEQUENCE);
        let moment = |date, time| top.text(date).replace('.', "") + &top.text(time).replace(':', "");
        let time_point = content().find_map(|set| set.binary(tags::TEMPORAL_POSITION_INDEX)).map(u32::from_ne_bytes);
        let trigger = double(tags::CARDIAC_SYNCHRONIZATION_SEQUENCE, tags::NOMINAL_CARDIAC_TRIGGER_DELAY_TIME);
        let dimensions = content().map(|set| set.binaries(tags::DIMENSION_INDEX_VALUES)).find(|all| !all.is_empty());
        let acquisition = content().find_map(|set| set.word(tags::FRAME_ACQUISITION_NUMBER)).map(f64::from);
        let mut moments = (content().map(|set| set.text(tags::FRAME_ACQUISITION_DATE_TIME)))
            .chain([top.text(tags::ACQUISITION_DATE_TIME), moment(tags::ACQUISITION_DATE, tags::ACQUISITION_TIME)]);
        let contrast = [
            double(tags::MR_ECHO_SEQUENCE, tags::EFFECTIVE_ECHO_TIME).or(plain(tags::ECHO_TIME)),
            plain(tags::INVERSION_TIME),
            double(tags::MR_DIFFUSION_SEQUENCE, tags::DIFFUSION_B_VALUE),
        ];
        // PET counts its images through slices, then times, and gives each time's offset from the series' start.
        let pet = plain(tags::FRAME_REFERENCE_TIME).filter(|_| top.word(tags::IMAGE_INDEX).is_some());
        Self {
            time_point: thousandths(time_point.map(f64::from).or(plain(tags::TEMPORAL_POSITION_IDENTIFIER)).or(pet)),
            segment: frame.segment().unwrap_or(0),
            vectors: VECTORS.map(|tag| top.word_at(tag, frame.index).unwrap_or(0)),
            echo: thousandths(plain(tags::ECHO_NUMBERS)),
            trigger: thousandths(trigger.or(plain(tags::TRIGGER_TIME))),
            dimensions: dimensions.into_iter().flatten().map(u32::from_ne_bytes).collect(),
            acquisition: thousandths(acquisition.or(plain(tags::ACQUISITION_NUMBER))),
            acquired: moments.find(|moment| !moment.is_empty()).unwrap_or_default(),
            instance: thousandths(plain(tags::INSTANCE_NUMBER).or(top.word(tags::IMAGE_INDEX).map(f64::from))),
            contrast: contrast.map(thousandths),
            created: moment(tags::CONTENT_DATE, tags::CONTENT_TIME),
            image_type: format!("{:.64}", top.text(tags::IMAGE_TYPE)),
        }
    }

    /// Whether one of nuclear medicine's vectors tells the two apart.
    pub fn differs_in_vectors(&self, other: &Self) -> bool {
        self.vectors != other.vectors
    }
}
