//! The small parts that panels and dialogs are made of.

use egui::{
    Align, Button, Color32, ColorImage, Id, Label, Layout, Margin, Rect, Response, RichText, TextEdit, TextStyle,
    TextureHandle, TextureOptions, Ui, vec2,
};

use super::theme::{bold, colours};
use super::wording::worded;
use crate::error::{Error, Result};
use crate::present::colour::ColourMap;
use crate::present::text::sentence;

pub(super) fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(text.to_uppercase()).font(bold(10.5)).extra_letter_spacing(0.8).color(colours(ui).faint));
}

/// Quiet text that wraps.
pub(super) fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(Label::new(RichText::new(worded(&text.into())).small().color(colours(ui).faint)).wrap())
}

/// A name in a column of fixed width, and its controls in the rest of the row.
pub(super) fn row<R>(ui: &mut Ui, name: impl Into<RichText>, width: f32, controls: impl FnOnce(&mut Ui) -> R) -> R {
    let add = |ui: &mut Ui| {
        ui.allocate_ui_with_layout(vec2(width, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(width);
            ui.label(name.into().size(12.5));
        });
        controls(ui)
    };
    ui.horizontal(add).inner
}

/// Controls that are out of sight until they are asked for, under a line that says how they stand. It also opens when
/// `is_needed` turns true.
pub(super) fn fold(ui: &mut Ui, title: &str, summary: &str, is_needed: bool, controls: impl FnOnce(&mut Ui)) {
    let id = Id::unique(("fold", title));
    let (was_open, was_needed) = ui.data(|data| data.get_temp(id)).unwrap_or((false, false));
    let (_, place) = ui.allocate_space(vec2(ui.available_width(), 20.0));
    let response = ui.interact(place, id, egui::Sense::click());
    let is_open = (was_open || (is_needed && !was_needed)) != response.clicked();
    let name = format!("{}: {title}", if is_open { "Fold" } else { "Unfold" });
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &name));
    ui.data_mut(|data| data.insert_temp(id, (is_open, is_needed)));

    let (colours, painter, font) = (colours(ui), ui.painter_at(place), egui::FontId::proportional(12.0));
    if response.hovered() || response.has_focus() {
        painter.rect_filled(place, 4, colours.hover);
    }
    let turn = |[along, across]: [f32; 2]| if is_open { vec2(across, along) } else { vec2(along, across) };
    let chevron =
        [[-2.0, -3.5], [2.0, 0.0], [-2.0, 3.5]].map(|point| place.left_center() + vec2(6.0, 0.0) + turn(point));
    painter.line(chevron.into(), egui::Stroke::new(1.3, colours.faint));
    let named = painter.text(
        place.left_center() + vec2(16.0, 0.0),
        egui::Align2::LEFT_CENTER,
        title,
        font.clone(),
        colours.text,
    );
    painter.text(named.right_center() + vec2(8.0, 0.0), egui::Align2::LEFT_CENTER, summary, font, colours.faint);
    if is_open {
        controls(ui);
        ui.add_space(3.0);
    }
}

/// Highlighted in the theme's own colours. `language` is a file's extension.
pub(super) fn code(ui: &Ui, text: &str, language: &str) -> egui::text::LayoutJob {
    use egui_extras::syntax_highlighting::{CodeTheme, highlight};
    let (theme, colours) = (CodeTheme::dark(11.5), colours(ui));
    let highlighted = |text: &str| highlight(ui.ctx(), ui.style(), &theme, text, language);
    // Its themes cannot be edited, and are too pale to read, so each kind of word is known by a sample's colour.
    let comment = if language == "py" { "#" } else { "//" };
    let inks = [("if", colours.host), ("f(", colours.texture), ("\"\"", colours.second), (comment, colours.faint)]
        .map(|(sample, ink)| (highlighted(sample).sections[0].format.color, ink));
    let mut job = highlighted(text);
    for format in job.sections.iter_mut().map(|section| &mut section.format) {
        format.color = inks.iter().find(|(theirs, _)| *theirs == format.color).map_or(colours.strong, |(_, ink)| *ink);
    }
    job
}

/// One of a row of modes.
pub(super) struct Choice<T> {
    value: T,
    label: String,
    tip: String,
    /// Whether it is what "auto" has come to.
    is_implied: bool,
    outcome: Option<String>,
}

impl<T> Choice<T> {
    pub fn new(value: T, label: impl ToString, tip: impl ToString) -> Self {
        Self { value, label: label.to_string(), tip: tip.to_string(), is_implied: false, outcome: None }
    }

    /// Says, while it is chosen, what "auto" has come to.
    pub fn come_to(self, outcome: impl ToString) -> Self {
        Self { outcome: Some(outcome.to_string()), ..self }
    }

    pub fn implied(self, is_implied: bool) -> Self {
        Self { is_implied, ..self }
    }
}

/// Buttons that share the row's width. A screen reader hears "`name`: label". Returns whether one was chosen.
pub(super) fn segmented<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    current: &mut T,
    choices: impl IntoIterator<Item = Choice<T>>,
) -> bool {
    let choices: Vec<_> = choices.into_iter().collect();
    let font = TextStyle::Button.resolve(ui.style());
    let text = |choice: &Choice<T>| match choice.outcome.as_ref().filter(|_| *current == choice.value) {
        Some(outcome) => format!("{}: {outcome}", choice.label),
        None => choice.label.clone(),
    };
    let texts: Vec<String> = choices.iter().map(text).collect();
    let text_width = |text: &String| ui.painter().layout_no_wrap(text.clone(), font.clone(), Color32::WHITE).size().x;
    let widths: Vec<f32> = texts.iter().map(text_width).collect();
    let padding = (ui.available_width() + 2.0 - widths.iter().sum::<f32>()) / choices.len() as f32 - 2.0;
    let mut was_chosen = false;
    ui.horizontal(|ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 0.0);
        for ((choice, text), width) in choices.into_iter().zip(texts).zip(widths) {
            let (is_current, mut text) = (*current == choice.value, RichText::new(text));
            if choice.is_implied && !is_current {
                text = text.color(colours(ui).strong).underline();
            }
            let button = ui.add_sized([(width + padding).floor(), 22.0], Button::new(text).selected(is_current));
            let button = button.accessible_name(format!("{name}: {}", choice.label));
            let tip = if choice.is_implied && !is_current {
                format!("{}\nThis is what auto has come to.", choice.tip)
            } else {
                choice.tip
            };
            let button = if tip.is_empty() { button } else { button.on_hover_text(tip) };
            if button.clicked() {
                (*current, was_chosen) = (choice.value, true);
            }
        }
    });
    was_chosen
}

pub(super) fn text_field(ui: &mut Ui, name: &str, text: &mut String, example: &str, width: f32) -> Response {
    let field = TextEdit::singleline(text).id(Id::unique(name)).font(TextStyle::Monospace).hint_text(example);
    ui.add_sized([width, 22.0], field.align(egui::Align2::LEFT_CENTER)).accessible_name(name)
}

pub(super) fn was_entered(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// A field that shows `shown`, and gives a value each time what is typed in it makes one.
pub(super) fn value_field<T>(
    ui: &mut Ui,
    name: &str,
    shown: String,
    width: f32,
    parse: impl Fn(&str) -> Result<T>,
) -> Option<T> {
    let id = Id::unique((name, "typed"));
    let mut text = ui.data(|data| data.get_temp(id)).unwrap_or(shown);
    let field = text_field(ui, name, &mut text, "", width);
    if !field.has_focus() {
        ui.data_mut(|data| data.remove::<String>(id));
        return None;
    }
    if field.gained_focus() {
        select_all(ui, &field, &text);
    }
    let value = parse(&text);
    if let Err(error) = &value {
        field.show_tooltip_text(RichText::new(worded(&sentence(&error.to_string()))).color(colours(ui).warning));
    }
    ui.data_mut(|data| data.insert_temp(id, text));
    value.ok().filter(|_| field.changed())
}

/// So that typing replaces what a field holds.
pub(super) fn select_all(ui: &Ui, field: &Response, text: &str) {
    use egui::text::{CCursor, CCursorRange};
    let mut state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
    state.store(ui.ctx(), field.id);
}

/// A tinted box for something that needs attention.
pub(super) fn card<R>(ui: &mut Ui, tint: Color32, content: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = egui::Frame::new()
        .fill(colours(ui).panel.lerp_to_gamma(tint, 0.13))
        .corner_radius(5)
        .inner_margin(Margin::symmetric(9, 7));
    let fill_width = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        ui.vertical(content).inner
    };
    frame.show(ui, fill_width).inner
}

pub(super) fn warning(ui: &mut Ui, text: &str) {
    let colour = colours(ui).warning;
    card(ui, colour, |ui| ui.add(Label::new(RichText::new(worded(text)).size(12.0).color(colour)).wrap()));
}

pub(super) fn error(ui: &mut Ui, error: &Error) {
    warning(ui, &sentence(&error.to_string()));
}

/// Lines whose columns are aligned with spaces.
pub(super) fn table(ui: &mut Ui, text: &str) {
    ui.add(Label::new(RichText::new(text).monospace().size(11.5)).extend());
}

pub(super) fn primary_button(ui: &mut Ui, is_enabled: bool, label: &str) -> Response {
    ui.add_enabled(is_enabled, Button::new(RichText::new(label).color(Color32::WHITE)).fill(colours(ui).accent))
}

/// Pictures reach the screen unfiltered.
pub(super) fn load_picture(context: &egui::Context, picture: &image::RgbaImage) -> TextureHandle {
    let size = [picture.width() as usize, picture.height() as usize];
    context.load_texture("picture", ColorImage::from_rgba_premultiplied(size, picture), TextureOptions::NEAREST)
}

pub(super) fn paint_picture(painter: &egui::Painter, picture: &TextureHandle, place: egui::Rect) {
    painter.image(
        picture.id(),
        place,
        egui::Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0)),
        Color32::WHITE,
    );
}

/// A picture as large as fits a box, on the canvas's colour.
pub(super) fn fitted_picture(ui: &mut Ui, picture: Option<&TextureHandle>, size: egui::Vec2) {
    let (place, _) = ui.allocate_exact_size(size, egui::Sense::hover());
    ui.painter().rect_filled(place, 4, colours(ui).canvas);
    if let Some(picture) = picture {
        let shown = picture.resolution_vec2() * ((size - vec2(12.0, 12.0)) / picture.resolution_vec2()).min_elem();
        paint_picture(ui.painter(), picture, egui::Rect::from_center_size(place.center(), shown));
    }
}

/// Paints a strip whose colour at each fraction of its width is the map's at `level(fraction)`.
pub(super) fn gradient(painter: &egui::Painter, place: Rect, map: ColourMap, level: impl Fn(f32) -> f32) {
    let (mut mesh, steps) = (egui::Mesh::default(), place.width().ceil().max(1.0));
    for step in 0..steps as usize {
        let [r, g, b, _] = map.table()[usize::from((level((step as f32 + 0.5) / steps) * 255.0) as u8)];
        let left = place.left() + step as f32 * place.width() / steps;
        mesh.add_colored_rect(
            Rect::from_x_y_ranges(left..=left + place.width() / steps, place.y_range()),
            Color32::from_rgb(r, g, b),
        );
    }
    painter.add(mesh);
}

/// A side panel's scrolled part. Its bar lies in the panel's margin, where it covers no control.
pub(super) fn scrolled(ui: &mut Ui, salt: u8, content: impl FnOnce(&mut Ui)) {
    let usual = std::mem::replace(&mut ui.spacing_mut().scroll.bar_outer_margin, -8.0);
    egui::ScrollArea::vertical().id_salt(salt).auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().scroll.bar_outer_margin = usual;
        content(ui);
    });
    ui.spacing_mut().scroll.bar_outer_margin = usual;
}
