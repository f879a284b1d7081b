//! The command palette and the list of keys.

use egui::{Button, Key, Modifiers, RichText, Ui};

use super::Dialog;
use crate::gui::app::Action;
use crate::gui::commands::TABLE;
use crate::gui::document::DocumentOrigin;
use crate::gui::widgets;

struct Palette {
    query: String,
    selected: usize,
    recent: Vec<DocumentOrigin>,
}

pub(in crate::gui) fn palette(recent: Vec<DocumentOrigin>) -> Box<dyn Dialog> {
    Box::new(Palette { query: String::new(), selected: 0, recent })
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
        let commands = TABLE
            .iter()
            .map(|entry| (entry.label.to_owned(), entry.shortcut_text(ui.ctx()), Action::Run(entry.command)));
        let files = self
            .recent
            .iter()
            .map(|origin| (format!("Reopen {}", origin.title()), String::new(), Action::Open(origin.clone())));
        let found: Vec<_> = commands
            .chain(files)
            .filter(|(label, ..)| query.split_whitespace().all(|word| label.to_lowercase().contains(word)))
            .collect();
        self.selected =
            (self.selected + usize::from(down)).saturating_sub(usize::from(up)).min(found.len().saturating_sub(1));
        for (i, (label, keys, action)) in
            found.into_iter().enumerate().skip((self.selected + 1).saturating_sub(ROWS)).take(ROWS)
        {
            let button = Button::selectable(i == self.selected, label).right_text(keys).truncate();
            if ui.add_sized([ui.available_width(), 24.0], button).clicked() || (enter && i == self.selected) {
                actions.push(action);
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

const GESTURES: [(&str, &str); 7] = [
    ("Wheel", "Zoom at the pointer"),
    ("Drag", "Pan, or turn the view"),
    ("Shift+drag", "Pan"),
    ("Click", "Pin the probe"),
    ("Right drag", "Move the probe"),
    ("Hold Space", "Swap the two pictures"),
    ("Tab, Escape", "Next control, leave it"),
];

impl Dialog for Keys {
    fn title(&self) -> &str {
        "Keys"
    }

    fn width(&self) -> f32 {
        940.0
    }

    fn show(&mut self, ui: &mut Ui, _: &mut Vec<Action>) -> bool {
        let keyed = TABLE
            .iter()
            .filter(|entry| entry.shortcut.is_some())
            .map(|entry| (entry.shortcut_text(ui.ctx()), entry.label));
        let all: Vec<_> =
            GESTURES.into_iter().map(|(gesture, label)| (gesture.to_owned(), label)).chain(keyed).collect();
        ui.columns(3, |columns| {
            for (ui, part) in columns.iter_mut().zip(all.chunks(all.len().div_ceil(3))) {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (key, label) in part {
                    widgets::row(ui, RichText::new(key).monospace().weak(), 116.0, |ui| {
                        ui.label(RichText::new(*label).size(12.5))
                    });
                }
            }
        });
        ui.add_space(8.0);
        ui.button("Close").clicked()
    }
}
