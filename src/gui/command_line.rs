//! The commands that do what the window is doing.

use std::path::Path;

use super::app::{Action, Message};
use super::canvas::Picture;
use super::document::Document;
use super::levels::Levels;
use super::settings::{Layout, Settings};
use crate::options::Words;
use crate::present::colour::Shown;
use crate::present::picture::View;
use crate::texture::spelling::commas;
use crate::{Cut, Error, Lookup, OpenOptions, Result, TextureOptions};

/// Stands for a built-in volume, which has no file.
const PLACEHOLDER: &str = "FILE";

/// From the root, so that it works in any folder and cannot be taken for an option.
pub(super) fn path_word(path: &Path) -> Result<String> {
    let unspellable =
        |_| Error::invalid("its name is not Unicode, so a command cannot hold it", "Rename it").in_file(path);
    std::path::absolute(path)?.into_os_string().into_string().map_err(unspellable)
}

/// The command's name, the file and its input options.
pub(super) fn begin(command: &str, document: &Document, frame: Option<usize>) -> Result<Words> {
    begin_with(command, document, &document.origin.options, frame)
}

pub(super) fn begin_with(
    command: &str,
    document: &Document,
    open: &OpenOptions,
    frame: Option<usize>,
) -> Result<Words> {
    if let super::document::Holder::Capture(_) = document.origin.place {
        return Err(Error::invalid("no command reads a texture from a capture", "Export it, and open that file"));
    }
    let file = document.origin.path().map_or(Ok(PLACEHOLDER.to_owned()), path_word)?;
    let mut words = Words(vec!["texelscope".into(), command.into(), file]);
    words.input(open, frame);
    Ok(words)
}

/// A dump has settings of its own, so there "auto" must be spelled as what it has come to.
pub(super) fn add_texture(words: &mut Words, document: &Document, options: &TextureOptions) {
    let (dump, setup) = (document.dataset.texture_options(), options.with_defaults(document.header()));
    let spelled = TextureOptions {
        format: Some(setup.format),
        channels: Some(setup.channels),
        read: Some(setup.sampler.read),
        ..*options
    };
    words.texture(if dump.is_some() { &spelled } else { options }, &dump.unwrap_or_default());
}

/// The kind, the levels and the call's own arguments. The layer is in the place.
fn add_kind(words: &mut Words, document: &Document, settings: &Settings) -> Result<()> {
    let (options, levels) = (settings.options_for(document), &document.origin.levels);
    // A command takes a bare file as a volume.
    let is_implied = options.kind == Some(Default::default()) && document.dataset.texture_kind().is_none();
    words.kind(&crate::DescriptorOptions { kind: options.kind.filter(|_| !is_implied), ..options });
    if let Some(dumped) = document.dataset.descriptor_options() {
        // What is left unsaid would be the dump's, not the default.
        let every_level = commas(&settings.descriptor(document).lod_range);
        words
            .flag("no-seamless", dumped.seamless && !options.seamless)
            .optional("lod-range", options.lod_range.is_none().then_some(every_level))
            .optional("lod-bias", (dumped.lod_bias != 0.0 && options.lod_bias == 0.0).then_some(0))
            .optional("anisotropy", (dumped.anisotropy != 0 && options.anisotropy == 0).then_some(0))
            .optional("api", (dumped.api != options.api && options.api == Default::default()).then_some(options.api));
    }
    words.flag("make-mips", matches!(levels, Levels::Made(_)));
    for file in levels.files() {
        words.value("mip", path_word(file)?);
    }
    let parts =
        |gradient: crate::Coordinate| commas(&gradient.to_array()[..settings.descriptor(document).kind.coordinates()]);
    match settings.lookup {
        Lookup::Lod(lod) => words.value("lod", lod),
        Lookup::Grad(dx, dy) => words.value("dx", parts(dx)).value("dy", parts(dy)),
        Lookup::Gather(component) => words.value("gather", component),
        _ => words,
    };
    Ok(())
}

/// `slice`, for the very pixels of the leading view.
pub(super) fn of_view(document: &Document, settings: &Settings, pictures: &[Picture]) -> Result<Words> {
    let Some(Picture { viewport, stand_in, .. }) = pictures.first() else {
        return Err(Error::invalid("this view has no picture", "Wait for it, or mend what the view reports"));
    };
    if stand_in.is_some() {
        let cause = "this picture is from a coarse copy of the volume, which no command draws";
        return Err(Error::invalid(cause, "Show a slice, and zoom in or wait until it is exact"));
    }
    let (mut words, is_3d, palette) =
        (begin("slice", document, document.origin.given_frame())?, settings.layout == Layout::Volume, settings.palette);
    add_texture(&mut words, document, &settings.options.texture);
    add_kind(&mut words, document, settings)?;
    let view = settings.view_in_force();
    words.backend(&settings.backend).value("view", view);
    if view == View::Samplers {
        words.optional("second-filter", settings.second.filter).optional("second-address", settings.second.address);
    }
    if is_3d {
        words.value("project", settings.ray_mode).value("opacity", settings.opacity);
        words.optional("transfer", Some(&settings.transfer).filter(|_| settings.ray_mode == crate::RayMode::Shaded));
    }
    words
        .optional("plane", Some(viewport.plane).filter(|_| viewport.cut != Cut::Cross))
        .value("index", viewport.depth - 0.5);
    match viewport.cut {
        Cut::Oblique { degrees, .. } => {
            words.value("oblique", commas(&degrees)).flag("true-proportions", settings.true_proportions)
        }
        Cut::Mosaic { columns } => words.value("mosaic", columns),
        Cut::Cross => words.flag("cross", true),
        Cut::Straight => &mut words,
    };
    words
        .value("corner", commas(&viewport.corner))
        .value("step", commas(&viewport.step))
        .value("pixels", commas(&viewport.pixels));
    words.optional("show", Some(palette.shown).filter(|&shown| shown != Shown::usual(document.header().channels)));
    if view != View::Difference {
        let range = Some(palette.range).filter(|[low, high]| low != high).map(|range| commas(&range));
        words.value("map", palette.map).optional("range", range).flag("log", palette.is_log);
    }
    words.value("output", "view.png");
    Ok(words)
}

/// Puts a command on the clipboard, and says so or why not.
pub(super) fn copy(context: &egui::Context, words: Result<Words>) -> Action {
    Action::Tell(match words.and_then(|words| Ok((words.command_line()?, words.0[2] == PLACEHOLDER))) {
        Ok((line, is_built_in)) => {
            context.copy_text(line);
            let advice = if is_built_in { " This volume has no file, so put a file in the place of FILE." } else { "" };
            Message::done(format!("The command is on the clipboard.{advice}"))
        }
        Err(error) => Message::failed(error),
    })
}
