//! Judges a whole run. What a correct program can do on purpose is a note, and only the rest is a mistake.

mod alignment;
mod calls;
mod copies;
mod edges;
mod evidence;
mod filling;
mod pairing;
mod results;
mod units;

use std::collections::HashMap;

use evidence::Evidence;
pub(crate) use evidence::counted;
use texelscope_capture::{Ending, Place};

use super::{Capture, Mending};
use crate::inspect::{Finding, Severity};

/// A finding, and where it is.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub finding: Finding,
    /// The line, and then each that it was inlined at. It is empty without line information.
    pub places: Vec<Place>,
    /// The kernel or the call. It is empty for the run as a whole.
    pub subject: String,
    /// Those that it bears on. The message has the numbers of the first.
    pub sites: Vec<usize>,
    /// For the first of them.
    pub mending: Option<Mending>,
}

impl Verdict {
    fn of(finding: Finding) -> Self {
        Self { finding, places: Vec::new(), subject: String::new(), sites: Vec::new(), mending: None }
    }

    fn mistake(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::of(Finding::mistake(id, message, fix))
    }

    fn note(id: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::of(Finding::note(id, message, fix))
    }

    fn mistake_if(mut self, is_mistake: bool) -> Self {
        self.finding.severity = if is_mistake { Severity::Mistake } else { Severity::Note };
        self
    }

    fn mended(self, mending: impl Into<Option<Mending>>) -> Self {
        Self { mending: mending.into(), ..self }
    }

    fn is_mistake(&self) -> bool {
        self.finding.severity == Severity::Mistake
    }

    /// For a call on the host. Without its own line, it takes that of the first fetch that it bears on.
    fn at_call(self, capture: &Capture, call: &str, place: &Option<Place>, array: Option<usize>) -> Self {
        let array_of = |texture: usize| capture.recording.textures[texture].memory.array();
        let reads = |&site: &usize| array.is_some() && capture.sites[site].texture.and_then(array_of) == array;
        let sites: Vec<usize> = (0..capture.sites.len()).filter(reads).collect();
        match (place, sites.first().map(|&site| &capture.sites[site]).filter(|site| !site.places.is_empty())) {
            (None, Some(site)) => {
                Self { places: site.places.clone(), subject: format!("{}, after {call}", site.kernel), sites, ..self }
            }
            _ => Self { places: place.iter().cloned().collect(), subject: call.into(), sites, ..self },
        }
    }
}

/// The ids of what a recorder can leave out. A later one's are `not-recorded`.
pub(super) const GAPS: [&str; 14] = [
    "cupti-missing",
    "cupti-failed",
    "no-cuda",
    "capture-unfinished",
    "fetches-not-recorded",
    "fetch-not-understood",
    "ptx-unreadable",
    "ptx-too-new",
    "launches-lost",
    "launches-left-out",
    "content-left-out",
    "capture-full",
    "too-many-records",
    "not-recorded",
];

/// Notes that nearly every program has, the least telling last.
const USUAL: [&str; 10] = [
    "normalized-float-read",
    "outside-texture",
    "copy-skips-bytes",
    "copy-repeats-source",
    "lod-clamped",
    "gradient-lod",
    "gather-order",
    "srgb-table",
    "block-rounding",
    "eight-bit-weights",
];

impl Verdict {
    /// Whether it says what the capture lacks, and not what the program did.
    pub fn is_gap(&self) -> bool {
        GAPS.contains(&self.finding.id)
    }
}

fn gaps(capture: &Capture) -> Vec<Verdict> {
    let recording = &capture.recording;
    let id = |name: &str| GAPS.into_iter().find(|id| *id == name).unwrap_or("not-recorded");
    let mut gaps: Vec<_> =
        recording.gaps.iter().map(|gap| Verdict::note(id(&gap.id), &gap.message, &gap.fix)).collect();
    if recording.devices.is_empty() && gaps.is_empty() {
        let fix = "If it does use CUDA, check that a driver is installed, that the program passes its environment on, and \
                   that libraries can be loaded from TMPDIR.";
        gaps.push(Verdict::note("no-cuda", "No process was seen to start CUDA.", fix));
    }
    if !recording.textures.is_empty() && capture.sites.is_empty() && gaps.is_empty() {
        let message = "The program made textures, but no recorded launch was seen to fetch from them.";
        let fix = "If a kernel should have, check that its launch succeeds, and that it is built with PTX.";
        gaps.push(Verdict::note("not-recorded", message, fix));
    }
    if recording.ending.is_none() {
        let message = "The recorder was killed, or is still at work, so the last launches may be missing.";
        gaps.push(Verdict::note("capture-unfinished", message, ""));
    }
    gaps
}

fn of_site(capture: &Capture, number: usize, siblings: &[usize]) -> Vec<Verdict> {
    let site = &capture.sites[number];
    let evidence = match pairing::of_handle(capture, site).map_or_else(|| Evidence::new(capture, site, siblings), Err) {
        Ok(evidence) => evidence,
        Err(verdict) => return vec![*verdict],
    };
    if let Some(verdict) = pairing::kind(&evidence) {
        return vec![verdict];
    }
    let mut all: Vec<Verdict> =
        [pairing::result_type, pairing::channels, filling::array, filling::memory, units::not_finite, units::layers]
            .into_iter()
            .filter_map(|check| check(&evidence))
            .collect();
    // Under the wrong unit, where a fetch lands says nothing.
    let position = units::position(&evidence);
    if !position.as_ref().is_some_and(Verdict::is_mistake) {
        all.extend(alignment::judge(&evidence).into_iter().chain(edges::judge(&evidence)));
    }
    all.extend(position.into_iter().chain(results::of_settings(&evidence)));
    if !all.iter().any(Verdict::is_mistake) {
        all.extend(results::of_values(&evidence));
    }
    all
}

pub(super) fn verdicts(capture: &Capture) -> Vec<Verdict> {
    let mut all = [calls::verdicts(capture), copies::verdicts(capture), gaps(capture)].concat();
    let mut families = HashMap::<_, Vec<usize>>::new();
    for (number, site) in capture.sites.iter().enumerate() {
        families.entry((&site.kernel, site.texture)).or_default().push(number);
    }
    // Texture by texture, so that each is loaded once.
    let mut order: Vec<usize> = (0..capture.sites.len()).collect();
    order.sort_by_key(|&site| capture.sites[site].texture);
    let mut of_sites = Vec::new();
    for (number, site) in order.into_iter().map(|number| (number, &capture.sites[number])) {
        let placed = |it: Verdict| Verdict {
            places: site.places.clone(),
            subject: site.kernel.clone(),
            sites: vec![number],
            ..it
        };
        of_sites.extend(of_site(capture, number, &families[&(&site.kernel, site.texture)]).into_iter().map(placed));
    }
    of_sites.sort_by_key(|verdict| verdict.sites[0]);
    all.extend(of_sites);
    if let Some(Ending::Signal(signal)) = capture.recording.ending {
        all.push(Verdict::note("program-killed", format!("The program was ended by signal {signal}."), ""));
    }
    all.sort_by_key(|it| (!it.is_mistake(), it.is_gap(), USUAL.iter().position(|id| *id == it.finding.id)));

    // One line that does the same to many textures is told so once.
    let (mut merged, mut known) = (Vec::<Verdict>::new(), HashMap::new());
    for verdict in all {
        let is_placeless = verdict.places.is_empty() && verdict.sites.is_empty();
        // A usual note is told once for a whole kernel.
        let is_usual = USUAL.contains(&verdict.finding.id) && !verdict.sites.is_empty();
        let places = if is_usual { Vec::new() } else { verdict.places.clone() };
        let key = (verdict.finding.id, verdict.is_mistake(), verdict.subject.clone(), places);
        let at = *known.entry((key, is_placeless.then(|| verdict.finding.message.clone()))).or_insert(merged.len());
        match merged.get_mut(at) {
            Some(first) => {
                first.sites.extend(verdict.sites.iter().filter(|site| !first.sites.contains(site)).collect::<Vec<_>>())
            }
            None => merged.push(verdict),
        }
    }
    merged
}
