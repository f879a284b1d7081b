//! DICOM: one file, or the series in a folder and the folders below it.

mod arrange;
mod codec;
mod dataset;
mod folder;
mod image;
mod jpeg_ls;
mod order;
mod pixels;
mod source;
#[cfg(test)]
pub(super) mod tests;
mod values;

use super::{Hints, Input, Opened, Reader, choose_variable};
use crate::error::{Error, Result};

pub(super) const READER: Reader = Reader {
    name: "dicom",
    recognises: |input| {
        if input.is_folder() { folder::holds_dicom(&input.path) } else { dataset::is_dicom(&input.head) }
    },
    open,
};

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let mut notes = Vec::new();
    let is_index = input.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("DICOMDIR"));
    let images = match (input.is_folder(), is_index) {
        (true, _) => folder::images(&input.path, &mut notes)?,
        (false, true) => folder::images(&input.path.with_file_name("."), &mut notes)?,
        (false, false) => {
            let images = image::read(input, true)?;
            if images.len() == 1 {
                notes.push("this file holds one slice; open its folder to get the whole series".into());
            }
            images
        }
    };
    if images.is_empty() {
        return Err(Error::no_volume("it holds DICOM data, but no image", "Open an image, or a folder of them"));
    }
    let mut companions: Vec<_> = images.iter().map(|image| image.instance.pixels.path.clone()).collect();
    companions.dedup();
    let (names, mut stacks): (Vec<_>, Vec<_>) = arrange::stacks(images).into_iter().unzip();
    let index = choose_variable(&names, hints.variable.as_deref())?;
    let source = source::SeriesSource::new(stacks.swap_remove(index), &mut notes)?;
    let mut opened = Opened { notes, companions, ..Opened::new(source) };
    if input.is_folder() || names.len() > 1 {
        (opened.variable, opened.variables) = (Some(names[index].clone()), names);
    }
    Ok(opened)
}
