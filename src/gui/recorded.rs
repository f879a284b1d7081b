//! A capture in the window: what is chosen in it, and the texture, the fetches and the source that follow from that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::capture::{Capture, EXAMPLE_SOURCE, Fetch, Mending, Place, Site, Verdict};
use crate::error::Result;
use crate::present::numbers::{bits, single};
use crate::{DescriptorOptions, Request, TextureData};

/// What is chosen, by its place in the capture's lists. It is part of a workspace's format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Focus {
    pub launch: Option<usize>,
    pub site: Option<usize>,
    /// It counts where there is no site.
    pub texture: Option<usize>,
    pub finding: Option<usize>,
    /// Whether the finding's fix is being tried.
    pub is_mended: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Recorded {
    /// `None` is the built-in one.
    pub file: Option<PathBuf>,
    pub focus: Focus,
}

/// A line of the list that drives the other panes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Event {
    Heading(&'static str),
    Launch(usize),
    /// A launch, and a site that it reached.
    Site(usize, usize),
    Texture(usize),
}

/// An open capture.
pub(super) struct Run {
    pub capture: Capture,
    pub events: Vec<Event>,
    file: Option<PathBuf>,
}

/// A sampled fetch.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub fetch: Fetch,
    /// As the fix has it, while one is being tried.
    pub request: Request,
}

/// The lines around one of a source file.
pub(super) struct Excerpt {
    /// With their numbers.
    pub lines: Vec<(usize, String)>,
    pub is_newer: bool,
}

/// What a focus comes to.
pub(super) struct Visit {
    pub run: Arc<Run>,
    pub focus: Focus,
    /// The texture and its content, or why there is nothing to draw.
    pub shown: Result<[usize; 2], String>,
    /// The site's in that launch, in the order of their threads.
    pub fetches: Vec<Kept>,
    /// How many it made there in all.
    pub count: u64,
    pub excerpt: Option<Excerpt>,
}

impl Run {
    pub fn open(file: Option<&Path>) -> Result<Self> {
        let capture = file.map_or_else(Capture::example, Capture::open)?;
        let mut reached = HashMap::<usize, Vec<usize>>::new();
        for (number, site) in capture.sites.iter().enumerate() {
            site.tallies.iter().for_each(|&[launch, _]| reached.entry(launch).or_default().push(number));
        }
        let mut events = vec![Event::Heading("LAUNCHES")];
        for launch in 0..capture.recording.launches.len() {
            let mut sites = reached.remove(&launch).unwrap_or_default();
            sites.dedup();
            events.push(Event::Launch(launch));
            events.extend(sites.into_iter().map(|site| Event::Site(launch, site)));
        }
        events.push(Event::Heading("TEXTURES"));
        events.extend((0..capture.recording.textures.len()).map(Event::Texture));
        Ok(Self { capture, events, file: file.map(Path::to_owned) })
    }

    pub fn of_finding(&self, finding: usize) -> Focus {
        let site = self.capture.findings[finding].sites.first().copied();
        self.completed(Focus { finding: Some(finding), site, ..Focus::default() })
    }

    pub fn of_event(&self, event: Event) -> Focus {
        self.completed(match event {
            Event::Heading(_) => Focus::default(),
            Event::Launch(launch) => {
                let reaches = |site: &Site| site.tallies.iter().any(|&[own, _]| own == launch);
                Focus { launch: Some(launch), site: self.capture.sites.iter().position(reaches), ..Focus::default() }
            }
            Event::Site(launch, site) => Focus { launch: Some(launch), site: Some(site), ..Focus::default() },
            Event::Texture(texture) => Focus { texture: Some(texture), ..Focus::default() },
        })
    }

    /// Drops what this capture lacks, since its file may have been recorded again, and fills in what is left open.
    fn completed(&self, focus: Focus) -> Focus {
        let Capture { sites, findings, recording, .. } = &self.capture;
        let within = |number: Option<usize>, count: usize| number.filter(|&number| number < count);
        let mut focus = Focus {
            launch: within(focus.launch, recording.launches.len()),
            site: within(focus.site, sites.len()),
            texture: within(focus.texture, recording.textures.len()),
            finding: within(focus.finding, findings.len()),
            ..focus
        };
        if (Focus { is_mended: false, ..focus }) == Focus::default() {
            // The most serious finding that has something to show.
            let first = findings.iter().position(|verdict| !verdict.sites.is_empty());
            focus.site = first.map(|first| findings[first].sites[0]).or(within(Some(0), sites.len()));
            focus.texture = within(Some(0), recording.textures.len());
        }
        let sights = |launch: usize| recording.launches[launch].sights.iter();
        match focus.site {
            Some(number) => {
                let (site, mut launches) = (&sites[number], sites[number].tallies.iter().map(|&[launch, _]| launch));
                focus.launch =
                    focus.launch.filter(|&own| launches.clone().any(|launch| launch == own)).or(launches.next());
                focus.finding =
                    focus.finding.filter(|own| site.findings.contains(own)).or(site.findings.first().copied());
                focus.texture = site.texture;
            }
            None => {
                focus.texture = focus.texture.or(focus.launch.and_then(|launch| Some(sights(launch).next()?.texture)));
                let holds = |&launch: &usize| {
                    sights(launch).any(|it| Some(it.texture) == focus.texture && it.content.is_some())
                };
                focus.launch = focus.launch.or((0..recording.launches.len()).find(holds));
                // A finding about a call has no texture, but the window still has one to show.
                if focus.finding.is_some() && focus.texture.is_none() && !recording.textures.is_empty() {
                    return self.completed(Focus { texture: Some(0), ..focus });
                }
            }
        }
        let verdict = focus.finding.map(|finding| &findings[finding]);
        focus.is_mended &= verdict.is_some_and(|it| it.mending.is_some() && it.sites.first() == focus.site.as_ref());
        focus
    }

    fn shown(&self, focus: Focus) -> Result<[usize; 2], String> {
        let capture = &self.capture;
        let texture = focus.texture.ok_or(match focus.site {
            Some(site) if capture.sites[site].handle.is_none() => "These fetches were only counted.",
            Some(_) => "These fetches have a handle that is no texture's.",
            None if focus.launch.is_some() => "No texture of this launch was recorded.",
            None => "No texture was recorded.",
        })?;
        let unknown =
            |error| format!("This texture cannot be drawn. {}", crate::present::text::sentence(&format!("{error}")));
        capture.descriptor(texture).map_err(unknown)?;
        let launch =
            &capture.recording.launches[focus.launch.ok_or("No recorded launch has this texture's content.")?];
        let content = launch.sights.iter().filter(|sight| sight.texture == texture).find_map(|sight| sight.content);
        Ok([texture, content.ok_or("The texture's content at this launch was not kept.")?])
    }

    /// Where it was when the program was built, or else beside the capture.
    fn excerpt(&self, place: &Place) -> Option<Excerpt> {
        const LONGEST: u64 = 16 << 20;
        let (text, is_newer) = match &self.file {
            None => (EXAMPLE_SOURCE.to_owned(), false),
            Some(file) => {
                let beside = file.with_file_name(place.file.rsplit(['/', '\\']).next()?);
                let is_usable = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST);
                let path = [PathBuf::from(&place.file), beside].into_iter().find(is_usable)?;
                let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
                (crate::encoding::decode(&std::fs::read(&path).ok()?).into(), changed(&path) > changed(file))
            }
        };
        let (line, shorten) =
            (place.line as usize, |text: &str| text.replace('\t', "    ").chars().take(400).collect());
        let lines: Vec<_> = (1..)
            .zip(text.lines())
            .skip(line.saturating_sub(3))
            .take(4)
            .map(|(at, text)| (at, shorten(text)))
            .collect();
        lines.iter().any(|(at, _)| *at == line).then_some(Excerpt { lines, is_newer })
    }
}

impl Visit {
    pub fn new(run: Arc<Run>, focus: Focus) -> Self {
        let focus = run.completed(focus);
        let mut visit = Self { shown: run.shown(focus), run, focus, fetches: Vec::new(), count: 0, excerpt: None };
        let capture = &visit.run.capture;
        if let Some(site) = focus.site.map(|site| &capture.sites[site]) {
            let mended = |request: Request| visit.mending().map_or(request, |mending| mending.request(&request));
            let own = capture.sample(site).filter(|it| Some(it.launch) == focus.launch);
            let mut fetches: Vec<_> = own.map(|it| Kept { fetch: *it.fetch, request: mended(it.request) }).collect();
            fetches.sort_by_key(|it| [it.fetch.block(), it.fetch.thread()].map(|[x, y, z]| [z, y, x]));
            let tallies = capture.tallies(site).filter(|(launch, _)| Some(*launch) == focus.launch);
            (visit.count, visit.fetches) =
                (tallies.fold(0, |sum, (_, tally)| tally.count.saturating_add(sum)), fetches);
        }
        visit.excerpt = visit.places().first().and_then(|place| visit.run.excerpt(place));
        visit
    }

    pub fn capture(&self) -> &Capture {
        &self.run.capture
    }

    pub fn site(&self) -> Option<&Site> {
        Some(&self.capture().sites[self.focus.site?])
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        Some(&self.capture().findings[self.focus.finding?])
    }

    /// The line that is in question, and each that it was inlined at.
    pub fn places(&self) -> &[Place] {
        let of_finding = self.verdict().map(|verdict| &verdict.places[..]).filter(|places| !places.is_empty());
        of_finding.or(self.site().map(|site| &site.places[..])).unwrap_or_default()
    }

    /// The fix that is being tried.
    pub fn mending(&self) -> Option<&Mending> {
        self.verdict()?.mending.as_ref().filter(|_| self.focus.is_mended)
    }

    /// What decides the texels.
    pub fn content(&self) -> Option<([usize; 2], Option<[usize; 3]>)> {
        Some((*self.shown.as_ref().ok()?, self.mending().and_then(|mending| mending.host_order)))
    }

    pub fn data(&self) -> Result<Option<TextureData>> {
        let Ok(&[texture, content]) = self.shown.as_ref() else { return Ok(None) };
        Ok(Some(match self.mending().filter(|mending| mending.host_order.is_some()) {
            Some(mending) => mending.texture(&self.capture().texture(texture, content)?)?.data().clone(),
            None => self.capture().data(texture, content)?,
        }))
    }

    /// The program's, or the fix's.
    pub fn options(&self) -> Option<DescriptorOptions> {
        let [texture, _] = *self.shown.as_ref().ok()?;
        Some(self.mending().and_then(|mending| mending.options).unwrap_or(self.capture().options(texture)))
    }

    /// How many components of a result the kernel uses.
    pub fn components(&self) -> usize {
        self.site().map_or(1, |site| (u8::BITS - site.form.used.leading_zeros()).clamp(1, 4) as usize)
    }

    /// One component of a result, as the kernel takes it. Halves are left as bits.
    pub fn value(&self, word: u32) -> Option<f64> {
        match self.site().map(|site| &*site.form.result) {
            Some("f32") => Some(f32::from_bits(word).into()),
            Some("u32") => Some(word.into()),
            Some("s32") => Some(word.cast_signed().into()),
            _ => None,
        }
    }

    pub fn spell(&self, result: [u32; 4]) -> String {
        let is_float = self.site().is_some_and(|site| site.form.result == "f32");
        crate::present::numbers::list(&result[..self.components()], |word| match self.value(word) {
            Some(value) if is_float => single(value as f32),
            Some(value) => value.to_string(),
            None => bits(word),
        })
    }
}
