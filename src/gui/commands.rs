//! One table of commands, from which the menus, the palette, the keys and the key list are all made.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::panels::inspector::Tab;
use super::settings::Layout;
use crate::present::picture::View;
use crate::{Example, Plane};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Open,
    OpenRaw,
    RunProgram,
    PasteNumbers,
    Reload,
    Export,
    SavePicture,
    SaveWorkspace,
    Quit,
    Undo,
    Redo,
    CopyProbe,
    CopyNumbers,
    CopyForShell,
    GoTo,
    GoToLeast,
    GoToGreatest,
    Unpin,
    Reveal,
    KeepProbe,
    NextKept,
    /// Along the picture's horizontal (0), vertical (1) or through it (2), in 256ths of a texel.
    Step(usize, i32),
    /// In 256ths of a level.
    StepLod(i32),
    Show(View),
    Cut(Plane),
    Arrange(Layout),
    /// As a drag across (0) or down (1) would, in degrees.
    Turn(usize, i32),
    ToggleMaximised,
    ToggleNumbers,
    ToggleHex,
    ToggleLog,
    ToggleRays,
    ZoomProfile(bool),
    Fit,
    Zoom(bool),
    AutoRange,
    ToggleProportions,
    ToggleTheme,
    Inspect(Tab),
    OpenExample(Example),
    OpenCapture,
    Palette,
    Keys,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Menu {
    File,
    Edit,
    Probe,
    Layout,
    View,
    Tools,
    Help,
}

impl Menu {
    pub const ALL: [Self; 7] = [Self::File, Self::Edit, Self::Probe, Self::Layout, Self::View, Self::Tools, Self::Help];
}

pub(super) struct Entry {
    pub command: Command,
    pub label: &'static str,
    /// `None` for those that only make sense as keys.
    pub menu: Option<Menu>,
    pub shortcut: Option<KeyboardShortcut>,
}

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const ALT: Modifiers = Modifiers::ALT;
const CONTROL: Modifiers = Modifiers::COMMAND;

const fn entry(menu: Menu, command: Command, label: &'static str) -> Entry {
    Entry { command, label, menu: Some(menu), shortcut: None }
}

impl Entry {
    const fn on(self, modifiers: Modifiers, key: Key) -> Self {
        Self { shortcut: Some(KeyboardShortcut::new(modifiers, key)), ..self }
    }

    const fn key_only(self) -> Self {
        Self { menu: None, ..self }
    }

    pub fn shortcut_text(&self, context: &egui::Context) -> String {
        let is_mac = context.os() == egui::os::OperatingSystem::Mac;
        let text = self.shortcut.map_or(String::new(), |shortcut| shortcut.format(&egui::ModifierNames::NAMES, is_mac));
        let signs = [Key::OpenBracket, Key::CloseBracket, Key::Equals, Key::Minus, Key::Period, Key::Comma];
        signs.into_iter().fold(text, |text, key| text.replace(key.name(), key.symbol_or_name()))
    }
}

pub(super) const TABLE: &[Entry] = &[
    entry(Menu::File, Command::Open, "Open…").on(CONTROL, Key::O),
    entry(Menu::File, Command::OpenRaw, "Open as raw…"),
    entry(Menu::File, Command::RunProgram, "Run a program…"),
    entry(Menu::File, Command::PasteNumbers, "Paste numbers as an array…"),
    entry(Menu::File, Command::Reload, "Reload").on(CONTROL, Key::R),
    entry(Menu::File, Command::SaveWorkspace, "Save the workspace…").on(CONTROL, Key::S),
    entry(Menu::File, Command::Export, "Export the volume…").on(CONTROL, Key::E),
    entry(Menu::File, Command::SavePicture, "Save the view as PNG…").on(CONTROL, Key::P),
    entry(Menu::File, Command::Quit, "Quit").on(CONTROL, Key::Q),
    entry(Menu::Edit, Command::Undo, "Undo").on(CONTROL, Key::Z),
    entry(Menu::Edit, Command::Redo, "Redo").on(CONTROL.plus(SHIFT), Key::Z),
    entry(Menu::Edit, Command::CopyProbe, "Copy the probe as text"),
    entry(Menu::Edit, Command::CopyNumbers, "Copy the table of numbers"),
    entry(Menu::Edit, Command::CopyForShell, "Copy as command").on(CONTROL, Key::L),
    entry(Menu::Probe, Command::GoTo, "Go to a coordinate").on(CONTROL, Key::G),
    entry(Menu::Probe, Command::GoToGreatest, "Go to the greatest value").on(PLAIN, Key::M),
    entry(Menu::Probe, Command::GoToLeast, "Go to the least value").on(SHIFT, Key::M),
    entry(Menu::Probe, Command::Unpin, "Unpin the probe").on(PLAIN, Key::Escape),
    entry(Menu::Probe, Command::Reveal, "Bring the probe into view").on(PLAIN, Key::Home),
    entry(Menu::Probe, Command::KeepProbe, "Keep this probe").on(PLAIN, Key::K),
    entry(Menu::Probe, Command::NextKept, "Go to the next kept probe").on(PLAIN, Key::J),
    entry(Menu::Probe, Command::Step(2, 256), "Next slice").on(PLAIN, Key::PageUp),
    entry(Menu::Probe, Command::Step(2, -256), "Previous slice").on(PLAIN, Key::PageDown),
    entry(Menu::Probe, Command::StepLod(256), "Coarser level").on(PLAIN, Key::Period),
    entry(Menu::Probe, Command::StepLod(-256), "Finer level").on(PLAIN, Key::Comma),
    entry(Menu::Probe, Command::Step(2, 1), "Deeper by 1/256").on(SHIFT, Key::PageUp).key_only(),
    entry(Menu::Probe, Command::Step(2, -1), "Shallower by 1/256").on(SHIFT, Key::PageDown).key_only(),
    entry(Menu::Probe, Command::Step(0, -256), "Probe left").on(PLAIN, Key::ArrowLeft).key_only(),
    entry(Menu::Probe, Command::Step(0, 256), "Probe right").on(PLAIN, Key::ArrowRight).key_only(),
    entry(Menu::Probe, Command::Step(1, -256), "Probe up").on(PLAIN, Key::ArrowUp).key_only(),
    entry(Menu::Probe, Command::Step(1, 256), "Probe down").on(PLAIN, Key::ArrowDown).key_only(),
    entry(Menu::Probe, Command::Step(0, -1), "Probe left by 1/256").on(SHIFT, Key::ArrowLeft).key_only(),
    entry(Menu::Probe, Command::Step(0, 1), "Probe right by 1/256").on(SHIFT, Key::ArrowRight).key_only(),
    entry(Menu::Probe, Command::Step(1, -1), "Probe up by 1/256").on(SHIFT, Key::ArrowUp).key_only(),
    entry(Menu::Probe, Command::Step(1, 1), "Probe down by 1/256").on(SHIFT, Key::ArrowDown).key_only(),
    entry(Menu::Layout, Command::Arrange(Layout::Slice), "One slice").on(PLAIN, Key::S),
    entry(Menu::Layout, Command::Arrange(Layout::Four), "Four views").on(PLAIN, Key::Q),
    entry(Menu::Layout, Command::Arrange(Layout::Oblique), "Oblique plane").on(PLAIN, Key::O),
    entry(Menu::Layout, Command::Arrange(Layout::Mosaic), "Mosaic of all slices").on(PLAIN, Key::G),
    entry(Menu::Layout, Command::Arrange(Layout::Volume), "3D view").on(PLAIN, Key::V),
    entry(Menu::Layout, Command::Arrange(Layout::Cross), "Cube as a cross").on(PLAIN, Key::C),
    entry(Menu::Layout, Command::Cut(Plane::Xy), "XY plane").on(PLAIN, Key::Z),
    entry(Menu::Layout, Command::Cut(Plane::Xz), "XZ plane").on(PLAIN, Key::Y),
    entry(Menu::Layout, Command::Cut(Plane::Yz), "YZ plane").on(PLAIN, Key::X),
    entry(Menu::Layout, Command::ToggleMaximised, "Maximise the view").on(PLAIN, Key::W),
    entry(Menu::Layout, Command::ToggleNumbers, "Table of numbers").on(PLAIN, Key::N),
    entry(Menu::Layout, Command::Turn(0, -5), "Turn left").on(ALT, Key::ArrowLeft).key_only(),
    entry(Menu::Layout, Command::Turn(0, 5), "Turn right").on(ALT, Key::ArrowRight).key_only(),
    entry(Menu::Layout, Command::Turn(1, -5), "Turn up").on(ALT, Key::ArrowUp).key_only(),
    entry(Menu::Layout, Command::Turn(1, 5), "Turn down").on(ALT, Key::ArrowDown).key_only(),
    entry(Menu::View, Command::Show(View::Host), "Show the host").on(PLAIN, Key::Num1),
    entry(Menu::View, Command::Show(View::Texture), "Show the texture").on(PLAIN, Key::Num2),
    entry(Menu::View, Command::Show(View::Split), "Show both").on(PLAIN, Key::Num3),
    entry(Menu::View, Command::Show(View::Difference), "Show their difference").on(PLAIN, Key::Num4),
    entry(Menu::View, Command::Show(View::Samplers), "Show two samplers").on(PLAIN, Key::Num5),
    entry(Menu::View, Command::Fit, "Fit").on(PLAIN, Key::F),
    entry(Menu::View, Command::Zoom(true), "Zoom in").on(PLAIN, Key::Equals),
    entry(Menu::View, Command::Zoom(false), "Zoom out").on(PLAIN, Key::Minus),
    entry(Menu::View, Command::ZoomProfile(true), "Zoom the profile in").on(PLAIN, Key::CloseBracket),
    entry(Menu::View, Command::ZoomProfile(false), "Zoom the profile out").on(PLAIN, Key::OpenBracket),
    entry(Menu::View, Command::AutoRange, "Automatic range").on(PLAIN, Key::A),
    entry(Menu::View, Command::ToggleLog, "Log scale").on(PLAIN, Key::L),
    entry(Menu::View, Command::ToggleHex, "Decimal or hex numbers").on(PLAIN, Key::H),
    entry(Menu::View, Command::ToggleRays, "Maximum or shaded rays").on(PLAIN, Key::R),
    entry(Menu::View, Command::ToggleProportions, "True proportions").on(PLAIN, Key::P),
    entry(Menu::View, Command::ToggleTheme, "Light or dark theme").on(PLAIN, Key::T),
    entry(Menu::Tools, Command::Inspect(Tab::Probe), "Explain the probe"),
    entry(Menu::Tools, Command::Inspect(Tab::Diagnose), "Diagnose printed values").on(CONTROL, Key::D),
    entry(Menu::Tools, Command::Inspect(Tab::Upload), "Check the upload").on(CONTROL, Key::U),
    entry(Menu::Tools, Command::Inspect(Tab::Compare), "Compare with a second volume"),
    entry(Menu::Tools, Command::Inspect(Tab::Code), "Code for this fetch"),
    entry(Menu::Help, Command::OpenCapture, "Example: a captured program"),
    entry(Menu::Help, Command::OpenExample(Example::Regrid), "Example: regridding"),
    entry(Menu::Help, Command::OpenExample(Example::Channels), "Example: channels"),
    entry(Menu::Help, Command::OpenExample(Example::AxisOrder), "Example: axis order"),
    entry(Menu::Help, Command::OpenExample(Example::Pitched), "Example: pitched memory"),
    entry(Menu::Help, Command::OpenExample(Example::Dither), "Example: dither matrix"),
    entry(Menu::Help, Command::Palette, "Commands…").on(CONTROL, Key::K),
    entry(Menu::Help, Command::Keys, "Keys").on(PLAIN, Key::F1),
];

impl Command {
    /// Its label with its key, for a tooltip.
    pub fn tip(self, context: &egui::Context) -> String {
        let entry = TABLE.iter().find(|entry| entry.command == self);
        entry.map_or(String::new(), |entry| {
            format!("{}   {}", entry.label, entry.shortcut_text(context)).trim().to_owned()
        })
    }
}

/// The commands whose keys were pressed. While a widget has the keyboard, only those with Ctrl count, undo aside.
pub(super) fn pressed(context: &egui::Context, had_focus: bool) -> Vec<Command> {
    let has_focus = context.memory(|memory| memory.focused().is_some());
    let is_typing = context.text_edit_focused();
    let is_free = |entry: &&Entry| match entry.command {
        Command::Undo | Command::Redo => !is_typing,
        // Escape does one thing at a time: it closes a menu, or else leaves a control, or else unpins.
        Command::Unpin => !had_focus && !egui::Popup::is_any_open(context),
        _ => !has_focus || entry.shortcut.is_some_and(|shortcut| shortcut.modifiers.command),
    };
    // A shortcut without Shift or Alt also matches with them, so those that need one go first.
    let mut entries: Vec<_> =
        TABLE.iter().filter(is_free).filter_map(|entry| Some((entry.command, entry.shortcut?))).collect();
    entries.sort_by_key(|(_, shortcut)| !(shortcut.modifiers.shift || shortcut.modifiers.alt));
    let presses = |input: &mut egui::InputState, key: KeyboardShortcut| {
        input.count_and_consume_key(key.modifiers, key.logical_key)
    };
    context.input_mut(|input| {
        entries.into_iter().flat_map(|(command, key)| std::iter::repeat_n(command, presses(input, key))).collect()
    })
}
