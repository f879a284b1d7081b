//! The command palette and the list of keys.

use egui::{Button, Key, Modifiers, RichText, Ui};

use super::Dialog;
use crate::gui::app::Action;
use crate::gui::commands::TABLE;
use crate::gui::widgets;

#[derive(Default)]
struct Palette {
    query: String,
    selected: usize,
}

pub(in crate::gui) fn palette() -> Box<dyn Dialog> {
    Box::<Palette>::default()
}

impl Dialog for Palette {
    fn title(&self) -> &str {
        "Commands"
    }

    fn width(&self) -> f32 {
        420.0
    }

    fn show(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> bool {
        const ROWS: usize = 12;
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        widgets::text_field(ui, "Find a command", &mut self.query, "Type to search", ui.available_width())
            .request_focus();
        let query = self.query.to_lowercase();
        let found: Vec<_> = TABLE
            .iter()
            .filter(|entry| query.split_whitespace().all(|word| entry.label.to_lowercase().contains(word)))
            .collect();
        self.selected =
            (self.selected + usize::from(down)).saturating_sub(usize::from(up)).min(found.len().saturating_sub(1));
        for (i, entry) in found.iter().enumerate().skip((self.selected + 1).saturating_sub(ROWS)).take(ROWS) {
            let button = Button::selectable(i == self.selected, entry.label).right_text(entry.shortcut_text(ui.ctx()));
            if ui.add_sized([ui.available_width(), 24.0], button).clicked() || (enter && i == self.selected) {
                actions.push(Action::Run(entry.command));
                return true;
            }
        }
        false
    }
}

struct Keys;

pub(in crate::gui) fn keys() -> Box<dyn Dialog> {
    Box::new(Keys)
}

const GESTURES: [(&str, &str); 5] = [
    ("Wheel", "Zoom at the pointer"),
    ("Drag", "Pan"),
    ("Click", "Pin the probe"),
    ("Right drag", "Move the probe"),
    ("Hold Space", "Swap host and texture"),
];

impl Dialog for Keys {
    fn title(&self) -> &str {
        "Keys"
    }

    fn width(&self) -> f32 {
        680.0
    }

    fn show(&mut self, ui: &mut Ui, _: &mut Vec<Action>) -> bool {
        let keyed = TABLE
            .iter()
            .filter(|entry| entry.shortcut.is_some())
            .map(|entry| (entry.shortcut_text(ui.ctx()), entry.label));
        let all: Vec<_> =
            GESTURES.into_iter().map(|(gesture, label)| (gesture.to_owned(), label)).chain(keyed).collect();
        ui.columns(2, |columns| {
            for (ui, part) in columns.iter_mut().zip(all.chunks(all.len().div_ceil(2))) {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (key, label) in part {
                    widgets::row(ui, RichText::new(key).monospace().weak(), 120.0, |ui| ui.label(*label));
                }
            }
        });
        ui.add_space(8.0);
        ui.button("Close").clicked()
    }
}
