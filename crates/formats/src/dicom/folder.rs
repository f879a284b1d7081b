//! Finds the images below a folder.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::dataset;
use super::image::{self, Image};
use crate::Input;
use crate::common::members::is_node;
use crate::common::paths::{check_link, check_links, visible_entries};
use crate::error::Result;
use crate::panics::without_panic;
use crate::slices::is_slice;

/// The files of each folder from `root` down, nearest first.
fn walk(root: &Path) -> impl Iterator<Item = Result<Vec<PathBuf>>> {
    let mut waiting = VecDeque::from([root.to_owned()]);
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        // Links may lead in a circle.
        let folder =
            std::iter::from_fn(|| waiting.pop_front()).find(|folder| seen.insert(folder.canonicalize().ok()))?;
        Some(visible_entries(&folder).map(|mut entries| {
            waiting.extend(entries.extract_if(.., |path| path.is_dir()));
            // What cannot be looked at may be an image.
            entries.retain(|path| path.is_file() || !path.exists());
            entries
        }))
    })
}

/// Looks at a sample only, so that a large folder of something else is turned down at once.
pub fn holds_dicom(root: &Path) -> bool {
    if is_node(root) {
        return false;
    }
    for (index, files) in walk(root).take(256).flatten().enumerate() {
        let sample = files.iter().step_by(files.len() / 32 + 1).filter_map(|path| Input::open(path).ok());
        let sample: Vec<Input> = sample.collect();
        if sample.iter().any(|input| dataset::is_dicom(&input.head)) {
            return true;
        }
        if index == 0 && sample.iter().filter(|input| is_slice(input)).count() > 1 {
            return false;
        }
    }
    false
}

pub fn images(root: &Path, notes: &mut Vec<String>) -> Result<Vec<Image>> {
    let files = walk(root).collect::<Result<Vec<_>>>()?.concat();
    let read = |path: &PathBuf| {
        if check_link(path).is_err() {
            return Ok(Vec::new());
        }
        let input = Input::open(path)?;
        if dataset::is_dicom(&input.head) { image::read(&input, false) } else { Ok(Vec::new()) }
    };
    let found: Vec<_> =
        files.par_iter().map(|path| without_panic(|| read(path)).map_err(|error| error.in_file(path))).collect();
    let found = found.into_iter().collect::<Result<Vec<_>>>()?;
    let members = files.iter().zip(&found).filter(|(_, images)| !images.is_empty());
    check_links(&files, &members.map(|(path, _)| path.clone()).collect::<Vec<_>>())?;
    let others: Vec<_> = files.iter().zip(&found).filter(|(_, images)| images.is_empty()).collect();
    if let Some((first, _)) = others.first() {
        let (count, first) = (others.len(), first.strip_prefix(root).unwrap_or(first).display());
        notes.push(format!("files that hold no DICOM image are passed over: {count}, such as {first}"));
    }
    Ok(found.into_iter().flatten().collect())
}
