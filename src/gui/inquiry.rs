//! A diagnosis and a comparison as they were asked for, and their part of the workspace file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::document::{DocumentOrigin, Holder};
use super::panels::inspector::Tab;
use super::settings::{Layout, Settings};
use super::stored::Text;
use super::workspace::StoredPath;
use crate::error::Result;
use crate::options::Words;
use crate::present::picture::View;
use crate::{Column, GotAs, LineOptions, Plane, ReadAs};

/// The settings that a diagnosis took as stated. A preview changes the window's, and not these.
#[derive(Clone)]
pub(super) struct Premise {
    pub origin: DocumentOrigin,
    pub settings: Settings,
}

#[derive(Clone, Default)]
pub(super) struct PrintedInquiry {
    pub printed: String,
    pub got_as: Option<GotAs>,
    pub lines: LineOptions,
    /// Once the cause has been asked for.
    pub premise: Option<Premise>,
}

#[derive(Clone)]
pub(super) struct ComparisonInquiry {
    /// B. An example stands for its own second volume.
    pub second: DocumentOrigin,
    pub is_resampled: bool,
    pub view: Option<ComparisonView>,
    /// If B has been diagnosed as an output.
    pub premise: Option<Premise>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ComparisonView {
    layout: Text<Layout>,
    view: Text<View>,
    plane: Text<Plane>,
    at: [Text<f32>; 3],
    pinned: bool,
}

impl ComparisonView {
    pub fn of(settings: &Settings) -> Self {
        let Settings { layout, view, plane, at, is_pinned, .. } = *settings;
        Self {
            layout: Text(layout),
            view: Text(view),
            plane: Text(plane),
            at: at.to_array().map(Text),
            pinned: is_pinned,
        }
    }

    pub fn over(self, settings: Settings) -> Settings {
        let (at, is_pinned) = (self.at.map(|text| text.0).into(), self.pinned);
        Settings { layout: self.layout.0, view: self.view.0, plane: self.plane.0, at, is_pinned, ..settings }
    }
}

/// Answers are not kept: they are worked out again, from the files as they then are.
#[derive(Clone, Default)]
pub(super) struct Inquiry {
    pub tab: Tab,
    pub diagnosis: PrintedInquiry,
    pub comparison: Option<ComparisonInquiry>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredInquiry {
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<StoredDiagnosis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<StoredComparison>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredDiagnosis {
    shown: bool,
    printed: String,
    got_as: Option<Text<GotAs>>,
    read_as: Option<Text<ReadAs>>,
    columns: Vec<Text<Column>>,
    block_at: Option<[usize; 3]>,
    leave_out: Vec<usize>,
    /// Input and texture options, if the cause was asked for.
    stated: Option<Vec<String>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredComparison {
    shown: bool,
    /// With none, B is the example's own.
    file: Option<StoredPath>,
    /// B's input options.
    options: Vec<String>,
    resampled: bool,
    view: Option<ComparisonView>,
    stated: Option<Vec<String>>,
}

impl Premise {
    fn words(&self) -> Vec<String> {
        let (mut words, options) = (Words::default(), &self.settings.options);
        words.input(&self.origin.options, self.origin.given_frame()).texture(&options.texture, &Default::default());
        words.kind(options);
        words.0
    }

    /// `self` is the workspace's own, which gives the source, the levels and the call.
    fn under(&self, words: Vec<String>) -> Result<Self> {
        let (input, texture, kind) = Words(words).parse()?;
        Ok(Self {
            origin: DocumentOrigin { options: input.options(), frame: input.frame.unwrap_or(0), ..self.origin.clone() },
            settings: Settings { options: kind.options(texture.over(None)), ..self.settings.clone() },
        })
    }
}

impl StoredInquiry {
    pub fn new(Inquiry { tab, diagnosis, comparison }: &Inquiry, folder: &Path) -> Result<Self> {
        let PrintedInquiry { printed, got_as, lines, premise } = diagnosis;
        let diagnosis = (!printed.trim().is_empty()).then(|| StoredDiagnosis {
            shown: *tab == Tab::Diagnose,
            printed: printed.clone(),
            got_as: got_as.map(Text),
            read_as: lines.read_as.map(Text),
            columns: lines.columns.iter().copied().map(Text).collect(),
            block_at: lines.block_at.map(|index| index.to_array()),
            leave_out: lines.leave_out.clone(),
            stated: premise.as_ref().map(Premise::words),
        });
        let store = |ComparisonInquiry { second, is_resampled, view, premise }: &ComparisonInquiry| -> Result<_> {
            Ok(StoredComparison {
                shown: *tab == Tab::Compare,
                file: second.path().map(|path| StoredPath::new(path, folder)).transpose()?,
                options: Words::default().input(&second.options, second.given_frame()).0.clone(),
                resampled: *is_resampled,
                view: *view,
                stated: premise.as_ref().map(Premise::words),
            })
        };
        Ok(Self { diagnosis, comparison: comparison.as_ref().map(store).transpose()? })
    }

    pub fn restore(self, own: &Premise, folder: &Path) -> Result<Inquiry> {
        let (mut inquiry, premise) = (Inquiry::default(), |words: Option<_>| words.map(|it| own.under(it)).transpose());
        if let Some(stored) = self.diagnosis {
            let lines = LineOptions {
                read_as: stored.read_as.map(|text| text.0),
                columns: stored.columns.into_iter().map(|text| text.0).collect(),
                block_at: stored.block_at.map(Into::into),
                leave_out: stored.leave_out,
            };
            let (printed, got_as) = (stored.printed, stored.got_as.map(|text| text.0));
            inquiry.diagnosis = PrintedInquiry { printed, got_as, lines, premise: premise(stored.stated)? };
            inquiry.tab = if stored.shown { Tab::Diagnose } else { inquiry.tab };
        }
        if let Some(stored) = self.comparison {
            // A missing B is the comparison's trouble, and does not keep the rest from opening.
            let place = stored.file.map_or(own.origin.place.clone(), |file| Holder::File(file.likeliest(folder)));
            let (input, ..) = Words(stored.options).parse()?;
            let second = DocumentOrigin {
                place,
                options: input.options(),
                frame: input.frame.unwrap_or(0),
                ..Default::default()
            };
            let (is_resampled, view) = (stored.resampled, stored.view);
            inquiry.comparison =
                Some(ComparisonInquiry { second, is_resampled, view, premise: premise(stored.stated)? });
            inquiry.tab = if stored.shown { Tab::Compare } else { inquiry.tab };
        }
        Ok(inquiry)
    }
}
