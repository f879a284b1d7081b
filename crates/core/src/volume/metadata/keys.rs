//! The free key-value pairs of NRRD and MetaImage, and what the well-known ones depend on.

use std::collections::HashMap;

use super::listing;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keys {
    /// In the file's order. They have no line breaks.
    pub pairs: Vec<(String, String)>,
    /// The channels and frames that they were written for.
    steps: [usize; 2],
}

/// Each is followed by the number of its channel or frame.
const GRADIENTS: [&str; 2] = ["DWMRI_gradient_", "DWMRI_B-matrix_"];

/// Slicer's extents, and the copies of NIfTI's and DICOM's geometry that ITK makes.
fn describes_grid(key: &str) -> bool {
    const STARTS: [&str; 7] = ["dim[", "pixdim[", "srow_", "quatern_", "qoffset_", "qto_xyz", "slice_"];
    const WHOLE: [&str; 11] = [
        "dim_info",
        "qfac",
        "0018|0050",
        "0018|0088",
        "0020|0032",
        "0020|0037",
        "0020|1041",
        "0028|0010",
        "0028|0011",
        "0028|0030",
        "Segmentation_ReferenceImageExtentOffset",
    ];
    (key.starts_with("Segment") && key.ends_with("_Extent"))
        || STARTS.iter().any(|start| key.starts_with(start))
        || WHOLE.contains(&key)
}

fn describes_diffusion(key: &str, value: &str) -> bool {
    key.starts_with("DWMRI_") || (key, value) == ("modality", "DWMRI")
}

/// Slicer's layers of segments, and its sequences.
fn describes_steps(key: &str) -> bool {
    key.starts_with("Segment")
        || key.starts_with("MultiVolume.")
        || (key.starts_with("axis ") && key.contains(" index "))
}

impl Keys {
    pub fn new(pairs: Vec<(String, String)>, channels: usize, frames: usize) -> Self {
        if pairs.is_empty() { Self::default() } else { Self { pairs, steps: [channels, frames] } }
    }

    pub fn has_gradients(&self) -> bool {
        self.pairs.iter().any(|(key, _)| GRADIENTS.iter().any(|start| key.starts_with(start)))
    }

    /// Removes some, and gives a phrase for them.
    fn remove(&mut self, subject: &str, is_void: impl Fn(&str, &str) -> bool) -> Option<String> {
        let removed: Vec<_> = self.pairs.extract_if(.., |(key, value)| is_void(key, value)).collect();
        listing(removed.iter().map(|(key, _)| key.as_str())).map(|names| format!("keys for {subject} ({names})"))
    }

    pub(super) fn forget_grid(&mut self) -> Option<String> {
        self.remove("its own grid", |key, _| describes_grid(key))
    }

    pub(super) fn forget_directions(&mut self) -> Option<String> {
        self.remove("the directions before the turn", describes_diffusion)
    }

    pub(super) fn fit(&mut self, channels: usize, frames: usize) -> Option<String> {
        let is_changed = self.steps != [channels, frames];
        self.remove("its own channels or frames", |key, value| {
            is_changed && (describes_steps(key) || describes_diffusion(key, value))
        })
    }

    /// Gradients follow their channels, unless some are given only as repeats of others.
    pub(super) fn select(&mut self, chosen: &[usize]) -> Option<String> {
        let are_channels = self.steps[1] == 1;
        let has_repeats = self.pairs.iter().any(|(key, _)| key.starts_with("DWMRI_NEX_"));
        let follows = !are_channels || (!has_repeats && chosen.len() > 1);
        for start in GRADIENTS.into_iter().filter(|_| are_channels && follows) {
            let old: HashMap<_, _> = self.pairs.extract_if(.., |(key, _)| key.starts_with(start)).collect();
            let key = |number: usize| format!("{start}{number:04}");
            let moved = |(new, &channel)| Some((key(new), old.get(&key(channel))?.clone()));
            self.pairs.extend(chosen.iter().enumerate().filter_map(moved));
        }
        self.steps[0] = chosen.len();
        self.remove("all the channels", |key, value| {
            describes_steps(key) || (!follows && describes_diffusion(key, value))
        })
    }
}
