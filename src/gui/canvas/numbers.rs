//! The table of the numbers around the probe.

use egui::{Align, Button, FontId, Layout, Rect, RichText, Sense, Ui, UiBuilder, vec2};

use crate::error::Result;
use crate::gui::app::{Action, Desk};
use crate::gui::commands::Command;
use crate::gui::identity::RequestKey;
use crate::gui::panels::values::scaling;
use crate::gui::theme::{bold, colours};
use crate::gui::widgets::{self, Choice, segmented};
use crate::gui::worker::{Question, SceneKey};
use crate::present::neighbours::{self, Neighbours};
use crate::present::numbers::rounded;

const ROW_HEIGHT: f32 = 19.0;
const HEADING_WIDTH: f32 = 50.0;
const LETTER_WIDTH: f32 = 6.4;

#[derive(Default)]
pub(super) struct Numbers {
    question: Question<(SceneKey, RequestKey, neighbours::Choice), Result<Neighbours>>,
    /// While the picture is in RGB.
    channel: usize,
    /// Whether fetches are written as they return, where that is not in the host's units.
    is_returned: bool,
}

impl Numbers {
    pub fn text(&self) -> Option<String> {
        Some(self.question.latest()?.1.as_ref().ok()?.tab_separated())
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, place: Rect) {
        ui.painter().rect_filled(place, 0, colours(ui).panel);
        let (bar, body) = place.shrink2(vec2(10.0, 2.0)).split_top_bottom_at_y(place.top() + 28.0);
        self.controls(
            &mut ui.new_child(UiBuilder::new().max_rect(bar).layout(Layout::left_to_right(Align::Center))),
            desk,
        );
        let (settings, side_width) = (&*desk.settings, body.width() / 2.0 - 6.0);
        let counts = [
            (side_width - HEADING_WIDTH) / if settings.is_hex { 70.0 } else { 60.0 },
            body.height() / ROW_HEIGHT - 1.0,
        ];
        let shown = settings.palette.shown.channels();
        let choice = neighbours::Choice {
            plane: settings.plane,
            reach: [0, 1].map(|side| {
                if side < desk.descriptor().kind.coordinates() {
                    ((counts[side] as i32 - 1) / 2).clamp(1, 5)
                } else {
                    0
                }
            }),
            channel: self.channel.clamp(shown.start, if shown.len() > 1 { 3 } else { shown.start }),
            is_hex: settings.is_hex,
            is_scaled: scaling(desk).is_some() && !self.is_returned && !settings.is_hex,
        };
        let (scene, request) = (desk.scene(), desk.request());
        let key = (scene.key(), request.into(), choice);
        let answer = self.question.ask(desk.worker, &key, move |workbench, _| {
            workbench.with_sampled(&scene, |texture| Neighbours::of(texture, &request, choice))
        });
        // The table names its own coordinates, so only other settings outdate it.
        let is_alike =
            |asked: &(SceneKey, RequestKey, _)| (&asked.0, asked.1.layer(), asked.2) == (&key.0, request.layer, choice);
        match answer.filter(|(asked, _)| is_alike(asked)).map(|(_, table)| table) {
            Some(Ok(table)) => {
                // Only what the call really returns stands under its name.
                let call = format!("TEX{}D", desk.descriptor().kind.coordinates());
                let call = if choice.is_scaled { "SCALED".into() } else { call };
                for side in 0..2 {
                    let corner = body.min + vec2(side as f32 * (side_width + 12.0), 0.0);
                    if let Some(cell) =
                        grid(ui, Rect::from_min_size(corner, vec2(side_width, body.height())), table, side, &call)
                    {
                        (desk.settings.at, desk.settings.is_pinned) = (table.points[cell], true);
                    }
                }
            }
            Some(Err(error)) => widgets::error(&mut ui.new_child(UiBuilder::new().max_rect(body)), error),
            None => {}
        }
    }

    fn controls(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let tip = Command::ToggleHex.tip(ui.ctx());
        let bases = [
            Choice::new(false, "Decimal", "Values"),
            Choice::new(true, "Hex", format!("Stored bytes and fetched bits\n{tip}")),
        ];
        ui.allocate_ui(vec2(116.0, 22.0), |ui| segmented(ui, "Numbers", &mut desk.settings.is_hex, bases));
        if let Some(scaling) = scaling(desk).filter(|_| !desk.settings.is_hex) {
            let call = desk.descriptor().call(desk.settings.lookup);
            let ways = [
                Choice::new(false, "Scaled", format!("{call} {scaling}, which is in the host's units")),
                Choice::new(true, "Returned", format!("What {call} returns")),
            ];
            ui.allocate_ui(vec2(120.0, 22.0), |ui| segmented(ui, "Fetches", &mut self.is_returned, ways));
            if !self.is_returned && ui.available_width() > 380.0 {
                ui.label(RichText::new(format!("{call} {scaling}")).small().color(colours(ui).texture));
            }
        }
        if desk.settings.palette.shown.channels().len() > 1 {
            let channels = (0..desk.document.header().channels.min(4))
                .map(|channel| Choice::new(channel, channel, "The table's channel"));
            ui.allocate_ui(vec2(80.0, 22.0), |ui| segmented(ui, "Table's channel", &mut self.channel, channels));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui
                .add(Button::new("Copy"))
                .accessible_name("Copy the table")
                .on_hover_text(Command::CopyNumbers.tip(ui.ctx()))
                .clicked()
            {
                desk.actions.push(Action::Run(Command::CopyNumbers));
            }
        });
    }
}

/// Returns the cell that was clicked.
fn grid(ui: &mut Ui, place: Rect, table: &Neighbours, side: usize, call: &str) -> Option<usize> {
    let (colours, numbers, axes) = (colours(ui), &table.sides[side], table.plane.axes());
    let (name, colour) = [("HOST", colours.host), (call, colours.texture)][side];
    let (columns, painter) = (numbers.headings[0].len(), ui.painter_at(place));
    let width = (place.width() - HEADING_WIDTH) / columns as f32;
    let cell = |column: f32, row: f32| {
        Rect::from_min_size(
            place.min + vec2(HEADING_WIDTH + column * width, (row + 1.0) * ROW_HEIGHT),
            vec2(width, ROW_HEIGHT),
        )
    };
    let write = |place: Rect, text: &str, room: f32, colour| {
        let text = shortened(text, ((room - 10.0) / LETTER_WIDTH) as usize);
        let size = (10.5 * (room - 4.0) / (LETTER_WIDTH * text.len() as f32)).min(10.5);
        painter.text(
            place.right_center() - vec2(3.0, 0.0),
            egui::Align2::RIGHT_CENTER,
            text,
            FontId::monospace(size),
            colour,
        );
    };
    painter.text(place.min + vec2(0.0, ROW_HEIGHT / 2.0), egui::Align2::LEFT_CENTER, name, bold(10.5), colour);
    for (column, heading) in numbers.headings[0].iter().enumerate() {
        write(cell(column as f32, -1.0), heading, width, colours.axis(axes[0]).gamma_multiply(0.85));
    }
    for (row, heading) in numbers.headings[1].iter().enumerate() {
        write(cell(-1.0, row as f32), heading, HEADING_WIDTH, colours.axis(axes[1]).gamma_multiply(0.85));
    }
    let mut clicked = None;
    for (i, text) in numbers.cells.iter().enumerate() {
        let (column, row, is_probe) = (i % columns, i / columns, i == numbers.cells.len() / 2);
        let place = cell(column as f32, row as f32);
        let label = format!(
            "{name} {} {}, {} {}: {text}",
            axes[0], numbers.headings[0][column], axes[1], numbers.headings[1][row]
        );
        let response = ui.interact(place, ui.scope_id().with(("number", side, i)), Sense::CLICK);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Cell, true, &label));
        let fill = if is_probe {
            colours.panel.lerp_to_gamma(colour, 0.25)
        } else if response.hovered() {
            colours.hover
        } else {
            colours.canvas
        };
        painter.rect_filled(place.shrink(0.5), 2, fill);
        write(place, text, width, if is_probe { colours.strong } else { colours.text });
        clicked = clicked.or(response.on_hover_text(label).clicked().then_some(i));
    }
    clicked
}

/// A fraction loses digits to fit. Whole numbers and bits never do.
fn shortened(text: &str, letters: usize) -> String {
    let fraction = text.parse::<f64>().ok().filter(|_| text.len() > letters && text.contains('.'));
    let fitting =
        |value| (3..=letters.max(3)).rev().map(|digits| rounded(value, digits)).find(|short| short.len() <= letters);
    fraction.map_or(text.to_owned(), |value| fitting(value).unwrap_or(rounded(value, 3)))
}
