//! A row of small pictures, one for each layer or face, or for each level. They are the host's, so no sampler redraws them.

use std::ops::Range;

use egui::{Align2, FontId, Rect, Sense, Stroke, StrokeKind, TextureHandle, Ui, UiBuilder, vec2};

use super::captions;
use crate::cpu::{FacePoint, LevelChoice};
use crate::error::Result;
use crate::gui::app::Desk;
use crate::gui::document::Document;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets;
use crate::gui::worker::Question;
use crate::present::colour::Palette;
use crate::present::picture::Pane;
use crate::{Axis, Descriptor, Lookup, Plane, Size, Slice, TextureKind, Viewport};

/// The least that a row takes.
pub(super) const HEIGHT: f32 = 72.0;
const NAME_WIDTH: f32 = 62.0;
const LABEL_HEIGHT: f32 = 16.0;
const GAP: f32 = 6.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Series {
    Layers,
    Levels,
}

impl Series {
    /// Those that a texture has.
    pub fn of(descriptor: &Descriptor) -> Vec<Self> {
        let has_layers = descriptor.kind.is_layered() || descriptor.kind.is_cube();
        [has_layers.then_some(Self::Layers), (descriptor.levels > 1).then_some(Self::Levels)]
            .into_iter()
            .flatten()
            .collect()
    }
}

#[derive(Clone, PartialEq)]
struct Order {
    document: u64,
    series: Series,
    items: Range<usize>,
    /// Where the levels are cut, in the texels of level 0.
    depth: f64,
    pixels: [usize; 2],
    palette: Palette,
}

#[derive(Default)]
pub(super) struct Thumbnails {
    question: Question<Order, Result<Vec<TextureHandle>>>,
    /// The last one that was scrolled into view.
    followed: Option<usize>,
}

fn draw(context: &egui::Context, document: &Document, order: &Order) -> Result<Vec<TextureHandle>> {
    let (size, pixels) = (document.header().size, order.pixels);
    let step = [size.x as f64 / pixels[0] as f64, size.y as f64 / pixels[1] as f64];
    let one = |item: usize| {
        let (level, depth) = if order.series == Series::Levels { (item, order.depth) } else { (0, item as f64 + 0.5) };
        let viewport = Viewport { depth, step, pixels, ..Viewport::whole(size, Plane::Xy, 0.0) };
        let slice =
            Slice::empty(size, viewport)?.with_level(&document.whole("a thumbnail")?.data.levels()[level], size);
        Ok(widgets::load_picture(context, &Pane::Host.paint(&slice, order.palette)))
    };
    order.items.clone().map(one).collect()
}

/// The texture's own shape, within what can be seen. A row is drawn as a band.
fn shape(size: Size, side: f32) -> egui::Vec2 {
    let aspect = (size.x as f32 / size.y as f32).clamp(0.5, 2.0);
    (vec2(aspect, 1.0) * side / aspect.max(1.0).sqrt()).round()
}

/// What is written under one, and what a screen reader hears.
fn names(descriptor: &Descriptor, series: Series, item: usize) -> [String; 2] {
    let face = FacePoint { face: item % 6, uv: [0.5; 2] }.face_name();
    match (series, descriptor.kind) {
        (Series::Levels, _) => [item.to_string(), format!("Level {item}")],
        (_, TextureKind::Cube) => [face.into(), format!("Face {face}")],
        (_, TextureKind::CubeLayered) => [format!("{} {face}", item / 6), format!("Layer {}, face {face}", item / 6)],
        _ => [item.to_string(), format!("Layer {item}")],
    }
}

impl Thumbnails {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, place: Rect, series: Series) {
        let (descriptor, colours, depth) = (desk.descriptor(), colours(ui), desk.position().z);
        // Those that are read, each with its share of 256.
        let (title, count, read) = match series {
            Series::Levels => ("LEVELS", descriptor.levels, LevelChoice::new(&descriptor, &desk.request()).shares()),
            Series::Layers => (
                if descriptor.kind.is_cube() { "FACES" } else { "LAYERS" },
                descriptor.size.z,
                [(depth as usize, 256), (0, 0)],
            ),
        };
        let (left, row) = place.shrink2(vec2(0.0, 3.0)).split_left_right_at_x(place.left() + NAME_WIDTH);
        ui.painter().text(
            left.left_center() + vec2(10.0, -LABEL_HEIGHT / 2.0),
            Align2::LEFT_CENTER,
            title,
            bold(10.5),
            colours.faint,
        );
        // They shrink to fit, down to a size below which the row scrolls.
        let fitting = (row.width() / count as f32 - GAP - 1.0) / shape(descriptor.size, 100.0).x * 100.0;
        let picture = shape(descriptor.size, fitting.clamp(44.0, 72.0).min(row.height() - LABEL_HEIGHT - 4.0).max(8.0));
        let (stride, mut ui) = (picture.x.max(30.0) + GAP, ui.new_child(UiBuilder::new().max_rect(row).id_salt(title)));
        ui.style_mut().always_scroll_the_only_direction = true;
        egui::ScrollArea::horizontal().auto_shrink(false).show_viewport(&mut ui, |ui, visible| {
            let (all, _) = ui.allocate_exact_size(vec2(stride * count as f32, row.height()), Sense::hover());
            let cell = |item: usize| {
                Rect::from_min_size(all.min + vec2(stride * item as f32, 0.0), vec2(stride, all.height()))
            };
            if self.followed.replace(read[0].0) != Some(read[0].0) {
                ui.scroll_to_rect_animation(cell(read[0].0), None, egui::style::ScrollAnimation::none());
            }
            let order = Order {
                document: desk.document.id,
                series,
                items: ((visible.left() / stride) as usize).min(count)
                    ..((visible.right() / stride).ceil() as usize).min(count),
                depth: if series == Series::Levels { depth.clamp(0.5, descriptor.size.z as f64 - 0.5) } else { 0.0 },
                pixels: [picture.x, picture.y].map(|points| ((points * ui.pixels_per_point()) as usize).max(1)),
                palette: desk.settings.palette,
            };
            let (context, document) = (ui.ctx().clone(), desk.document.clone());
            let answer = self.question.ask(desk.worker, &order, move |_, order| draw(&context, &document, order));
            for item in order.items.clone() {
                let frame = Rect::from_center_size(cell(item).center() - vec2(0.0, LABEL_HEIGHT / 2.0 - 1.0), picture);
                let drawn =
                    answer.and_then(|(asked, all)| all.as_ref().ok()?.get(item.checked_sub(asked.items.start)?));
                drawn.iter().for_each(|drawn| widgets::paint_picture(ui.painter(), drawn, frame));
                let ([label, name], share) = (
                    names(&descriptor, series, item),
                    read.iter().filter(|it| it.0 == item).map(|it| it.1).sum::<i32>(),
                );
                let response = ui.interact(cell(item), ui.scope_id().with(item), Sense::CLICK);
                response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &name));
                let stroke = match share {
                    1.. => Stroke::new(2.0, colours.texture.gamma_multiply(0.4 + 0.6 * share as f32 / 256.0)),
                    _ => Stroke::new(1.0, if response.hovered() { colours.strong } else { colours.line }),
                };
                ui.painter().rect_stroke(frame, 0, stroke, StrokeKind::Outside);
                let ink = if share > 0 { colours.texture } else { colours.faint };
                ui.painter().text(
                    frame.center_bottom() + vec2(0.0, 3.0),
                    Align2::CENTER_TOP,
                    label,
                    FontId::monospace(10.0),
                    ink,
                );
                let size = captions::level_size(&descriptor, if series == Series::Levels { item } else { 0 });
                if response.on_hover_text(format!("{name}, {size}")).clicked() {
                    match series {
                        Series::Levels => desk.settings.lookup = Lookup::Lod(item as f32),
                        Series::Layers => desk.settings.move_to(desk.document, Axis::Z, item as f64 + 0.5),
                    }
                }
            }
        });
    }
}
