//! `texelscope slice`.

use super::arguments;
use super::{open, terminal, with_backend};
use crate::inspect::findings;
use crate::present::colour::{Palette, Shown};
use crate::present::numbers::computed;
use crate::present::picture::{self, Pane};
use crate::{Error, Slice, Viewport};

pub(super) fn run(arguments: arguments::Slice) -> anyhow::Result<()> {
    let dataset = open(&arguments.file, &arguments.input)?;
    let (header, options) = (dataset.header(), arguments.texture.over(dataset.texture_options()));
    let setup = options.resolve(header).map_err(|error| dataset.blame(error))?;
    let shown = arguments.show.map_or(Shown::usual(header.channels), Shown::Channel);
    if arguments.show.is_some_and(|channel| channel >= header.channels.max(setup.channels)) {
        let fix = format!("Channels count from 0, and the last is {}", header.channels - 1);
        return Err(dataset.blame(Error::invalid("there is no such channel to show", fix)).into());
    }

    let through = arguments.plane.axes()[2];
    let (length, panes) = (header.size[through], arguments.view.panes());
    let index = arguments.index.unwrap_or((length / 2) as f64);
    if !(0.0..length as f64).contains(&(index + 0.5)) {
        let cause = format!("slice {index} is beyond the volume, whose {through} runs from 0 to {}", length - 1);
        if !panes.contains(&Pane::Texture) {
            return Err(dataset.blame(Error::invalid(cause, "Choose one within it, or use --view texture")).into());
        }
        terminal::tell("note", format!("{cause}, so only the texture has values there"));
    }
    let (zoom, margin) = (arguments.zoom as usize, arguments.margin as usize);
    let mut viewport = Viewport::whole(header.size, arguments.plane, index);
    viewport.pixels = viewport.pixels.map(|texels| (texels + 2 * margin).saturating_mul(zoom));
    (viewport.corner, viewport.step) = ([-(margin as f64); 2], [1.0 / zoom as f64; 2]);

    let (backend, ()) = with_backend(&arguments.texture.backend, || Ok(()))?;
    let (slice, notes) = Slice::read(&backend, &dataset, arguments.input.frame.unwrap_or(0), &options, viewport)?;
    terminal::note_all(notes.into_iter().chain(findings::of_setup(&setup).into_iter().map(|finding| finding.message)));
    let range =
        [Pane::Host, Pane::Texture].iter().find_map(|pane| pane.range(&slice, shown.channels())).unwrap_or([0.0, 1.0]);
    let usual = panes[0].palette(&slice, Palette { map: Default::default(), shown, range });
    let palette =
        Palette { map: arguments.map.unwrap_or(usual.map), range: arguments.range.unwrap_or(usual.range), shown };
    let pictures: Vec<_> = panes.iter().map(|pane| pane.paint(&slice, palette)).collect();
    picture::save_png(&picture::side_by_side(&pictures), &arguments.output, arguments.force)?;
    let range = palette.range.map(computed).join(" to ");
    Ok(terminal::print(format!(
        "wrote {}: {} at {through} index {index}, from {range}",
        arguments.output.display(),
        arguments.view
    ))?)
}
