//! From the values that the user's kernel printed to the mistakes that give them.

use std::sync::Arc;

use egui::{Label, RichText, TextEdit, TextStyle, Ui};

use super::causes::Causes;
use crate::diagnose::{Printout, kind_by_shape};
use crate::gui::app::Desk;
use crate::gui::document::Document;
use crate::gui::inquiry::{Premise, PrintedInquiry};
use crate::gui::theme::colours;
use crate::gui::widgets::{self, Choice, heading, hint, row, segmented};
use crate::present::numbers::list;
use crate::present::text::one_line;
use crate::present::{diagnosis, parse};
use crate::{Diagnosis, GotAs, LineOptions, ReadAs, TextureKind};

const NAME_WIDTH: f32 = 64.0;

#[derive(Default)]
pub(super) struct DiagnosePanel {
    printed: String,
    got_as: Option<GotAs>,
    lines: LineOptions,
    pub causes: Causes,
}

impl DiagnosePanel {
    pub fn resumed(context: &egui::Context, document: &Arc<Document>, inquiry: PrintedInquiry) -> Self {
        let PrintedInquiry { printed, got_as, lines, premise } = inquiry;
        let mut panel = Self { printed, got_as, lines, causes: Causes::default() };
        premise.into_iter().for_each(|premise| panel.start(context, document, premise));
        panel
    }

    pub fn inquiry(&self) -> PrintedInquiry {
        let (printed, lines) = (self.printed.clone(), self.lines.clone());
        PrintedInquiry { printed, got_as: self.got_as, lines, premise: self.causes.premise.clone() }
    }

    fn start(&mut self, context: &egui::Context, document: &Arc<Document>, premise: Premise) {
        let (printed, lines, got_as) = (self.printed.clone(), self.lines.clone(), self.got_as);
        let is_chosen = premise.settings.options.kind.is_some();
        self.causes.start(context, document, premise, move |host, question| {
            let (shown, header) = (question.descriptor.kind.unwrap_or_default(), host.header());
            // Unless the user chose the kind, the lines may say that it is another.
            let kinds = [shown, TextureKind::ThreeD, kind_by_shape(header)];
            let channels = question.texture.channels.unwrap_or(header.channels.next_power_of_two());
            let kinds = &kinds[..if is_chosen { 1 } else { 3 }];
            let printout = Printout::parse(&printed, kinds, &question.like, channels, &lines)?;
            let called = printout.fetches().map(|(kind, _)| kind).filter(|_| !is_chosen);
            (question.descriptor.kind, question.got_as) = (called.or(Some(shown)), got_as);
            // A block has a slice for each layer, wherever the probe is.
            question.like.layer = None;
            let diagnosis = printout.diagnose(host, question, Some(shown))?;
            question.descriptor.kind = Some(diagnosis.descriptor.kind);
            Ok(diagnosis)
        });
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        self.causes.receive();
        heading(ui, "What your kernel printed");
        if let Err(error) = desk.document.whole("a diagnosis") {
            return widgets::error(ui, &error);
        }
        if self.causes.premise.is_none() {
            hint(
                ui,
                "Set the options on the left to what you meant. Then paste one fetch to a line, or rows of your \
                 output. A whole output file goes in Compare.",
            );
        }
        let field = TextEdit::multiline(&mut self.printed)
            .font(TextStyle::Monospace)
            .hint_text("tex3D(2.5, 1.5, 0.5) = 305.078\nu=0.25 v=0.5 got=145");
        let edit = |ui: &mut Ui| {
            ui.add(field.desired_rows(4).desired_width(f32::INFINITY)).accessible_name("Printed values").changed()
        };
        if egui::ScrollArea::vertical().id_salt("printed").max_height(76.0).show(ui, edit).inner {
            // The lines have other numbers now.
            (self.causes, self.lines.leave_out) = Default::default();
        }
        if widgets::primary_button(ui, !self.printed.trim().is_empty(), "Find the cause").clicked() {
            let premise = Premise { origin: desk.document.origin.clone(), settings: desk.settings.clone() };
            self.start(ui.ctx(), desk.document, premise);
        }
        self.causes.show_verdict(ui);
        self.causes.show_causes(ui, desk, true);
        let before = (self.lines.clone(), self.got_as);
        // The reading keeps its place and its keyboard focus while the answer around it changes.
        let reading = egui::UiBuilder::new().scope_id(egui::Id::unique("reading"));
        ui.scope_builder(reading, |ui| self.show_reading(ui));
        self.causes.show_causes(ui, desk, false);
        if let Some(premise) = self.causes.premise.clone().filter(|_| before != (self.lines.clone(), self.got_as)) {
            self.start(ui.ctx(), desk.document, premise);
        }
    }

    fn show_reading(&mut self, ui: &mut Ui) {
        if let Some(diagnosis) = self.causes.diagnosis() {
            heading(ui, "How each line was read");
            diagnosis::reading(diagnosis).map(|reading| hint(ui, reading));
            show_lines(ui, diagnosis, &mut self.lines.leave_out);
        } else if !self.lines.leave_out.is_empty() && ui.button("Use every line").clicked() {
            self.lines.leave_out.clear();
        }
        let is_corrected =
            self.got_as.is_some() || LineOptions { leave_out: Vec::new(), ..self.lines.clone() } != Default::default();
        let corrections = egui::CollapsingHeader::new(RichText::new("Correct the reading").size(12.5));
        corrections.default_open(is_corrected).show_unindented(ui, |ui| self.show_corrections(ui));
    }

    fn show_corrections(&mut self, ui: &mut Ui) {
        let lines = &mut self.lines;
        let ways = [
            Choice::new(None, "auto", "Whichever accounts for the numbers better"),
            Choice::new(Some(ReadAs::Fetches), "fetches", "Each line has a coordinate and its result"),
            Choice::new(Some(ReadAs::Block), "block", "Each line is a row of your kernel's output"),
        ];
        if row(ui, "Lines are", NAME_WIDTH, |ui| segmented(ui, "Lines are", &mut lines.read_as, ways)) {
            lines.block_at.take_if(|_| lines.read_as != Some(ReadAs::Block));
            lines.columns.retain(|_| lines.read_as == Some(ReadAs::Fetches));
        }
        if lines.read_as.or(self.causes.diagnosis().and_then(|it| it.read_as)) == Some(ReadAs::Block) {
            let shown = lines.block_at.map(|at| list(&at.to_array(), |part| part.to_string())).unwrap_or_default();
            let parse = |text: &str| Some(text).filter(|text| !text.trim().is_empty()).map(parse::index).transpose();
            let field = |ui: &mut Ui| widgets::value_field(ui, "Starts at", shown, ui.available_width(), parse);
            lines.block_at = row(ui, "Starts at", NAME_WIDTH, field).unwrap_or(lines.block_at);
            hint(ui, "The x, y and z in your output of the first value. Left empty, it is looked for.");
        } else {
            let shown = list(&lines.columns, |column| column.to_string());
            let field = |ui: &mut Ui| widgets::value_field(ui, "Columns", shown, ui.available_width(), parse::columns);
            if let Some(columns) = row(ui, "Columns", NAME_WIDTH, field) {
                lines.columns = columns;
            }
            hint(
                ui,
                "A name for each number in a line, as in got, x, y, z. There are also layer, lod, index and skip.",
            );
        }
        let ways = GotAs::ALL.iter().map(|&way| Choice::new(Some(way), way, ""));
        let ways = [Choice::new(None, "any", "Each is tried")].into_iter().chain(ways);
        row(ui, "Printed as", NAME_WIDTH, |ui| segmented(ui, "Printed as", &mut self.got_as, ways));
    }
}

/// Each with a box that leaves it out.
fn show_lines(ui: &mut Ui, diagnosis: &Diagnosis, leave_out: &mut Vec<usize>) {
    const ROW: f32 = 18.0;
    let show = |ui: &mut Ui, shown: std::ops::Range<usize>| {
        for line in &diagnosis.lines[shown] {
            let (read, is_left_out) = (diagnosis::line(diagnosis, line), leave_out.contains(&line.number));
            let (text, colour, tip) = match &read {
                Some([read, stated]) => {
                    (read.clone(), colours(ui).strong, format!("{}\nAs stated: {stated}", line.text))
                }
                None if is_left_out => (format!("left out: {}", line.text), colours(ui).faint, line.text.clone()),
                None => (format!("passed over: {}", line.text), colours(ui).faint, line.text.clone()),
            };
            ui.horizontal(|ui| {
                let (mut is_used, number) = (read.is_some() && !is_left_out, format!("{:>2}", line.number));
                let checkbox = egui::Checkbox::new(&mut is_used, RichText::new(number).monospace().size(11.5));
                let checkbox = ui.add_enabled(read.is_some() || is_left_out, checkbox);
                if checkbox.accessible_name(format!("Use line {}", line.number)).changed() {
                    leave_out.retain(|&number| number != line.number);
                    leave_out.extend((!is_used).then_some(line.number));
                }
                let label =
                    Label::new(RichText::new(one_line(&text.replace('\t', " "))).monospace().size(11.5).color(colour));
                ui.add(label.truncate().show_tooltip_when_elided(false)).on_hover_text(tip);
            });
        }
    };
    ui.scope(|ui| {
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().item_spacing.y) = (ROW, 0.0);
        let area = egui::ScrollArea::vertical().id_salt("lines").max_height(4.5 * ROW).auto_shrink([false, true]);
        area.show_rows(ui, ROW, diagnosis.lines.len(), show);
    });
}
