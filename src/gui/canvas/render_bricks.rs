//! The pictures of a volume that is read in bricks. One that takes a while is preceded by a coarse one.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::render::{DrawnPane, Order, StandIn, draw_panes};
use crate::error::{Error, Result};
use crate::gui::bricked::Bricked;
use crate::gui::worker::{Errand, TextureScene};
use crate::inspect::{BrickedTexture, Bricks, Heed};
use crate::present::picture::Pane;
use crate::{Slice, Viewport};

/// Before this, a picture is neither given up for a newer one nor stood in for, so quick scrolling does not flicker.
const PATIENCE: Duration = Duration::from_millis(150);

/// `None` if it is no longer wanted.
pub(super) fn render(
    context: &egui::Context,
    (scene, bricked): (&TextureScene, &Bricked),
    order: &Order,
    errand: &Errand<Result<Vec<DrawnPane>>>,
) -> Option<Result<Vec<DrawnPane>>> {
    let (started, previewed) = (Instant::now(), Cell::new(None));
    let heed = || {
        if started.elapsed() < PATIENCE {
            return Ok(());
        }
        let coarse = bricked.survey.latest().coarse.clone();
        if previewed.replace(Some(coarse.fraction)) != Some(coarse.fraction) {
            errand.tell(draw(context, scene, order, (&coarse.bricks, Some(StandIn::Preview)), &|| Ok(())));
            context.request_repaint();
        }
        if errand.is_outdated() { Err(Error::Cancelled) } else { Ok(()) }
    };
    let level = bricked.level_for(&order.viewport);
    let bricks = &*bricked.levels[level];
    match draw(context, scene, order, (bricks, (level > 0).then(|| StandIn::Level(level, bricks.header().size))), &heed)
    {
        Err(Error::Cancelled) => None,
        drawn => Some(drawn),
    }
}

fn draw(
    context: &egui::Context,
    scene: &TextureScene,
    order: &Order,
    (bricks, stand_in): (&Bricks, Option<StandIn>),
    heed: Heed,
) -> Result<Vec<DrawnPane>> {
    let (size, second) = (scene.document.header().size, scene.under(order.second));
    let slice = |pane: Pane, viewport: Viewport, failure: &mut Option<Error>| {
        let empty = Slice::empty(size, viewport)?;
        let read = || {
            let slice =
                if pane.is_fetched() { empty.clone() } else { empty.clone().with_bricks(bricks, size, heed)? };
            if pane == Pane::Host {
                return Ok(slice);
            }
            let options = if pane == Pane::Second { &second.options } else { &scene.options };
            slice.with_fetches(&BrickedTexture::new(bricks, size, options, heed)?, scene.lookup)
        };
        read().or_else(|error| match error {
            Error::Cancelled => Err(error),
            error => {
                *failure = Some(error);
                Ok(empty)
            }
        })
    };
    // Numbers are written only if they are the volume's own.
    let order = Order { centres: order.centres.filter(|_| stand_in.is_none()), ..order.clone() };
    let mut panes = draw_panes(context, &order, slice)?;
    panes.iter_mut().for_each(|pane| pane.picture.stand_in = stand_in);
    Ok(panes)
}
