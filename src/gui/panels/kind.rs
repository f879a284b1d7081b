//! What kind of texture the values become, and in what memory.

use egui::Ui;

use super::{NAME_WIDTH, mipmaps};
use crate::gui::app::{Action, Desk};
use crate::gui::document::DocumentOrigin;
use crate::gui::widgets::{self, Choice, heading, row, segmented};
use crate::present::parse;
use crate::{Descriptor, DescriptorOptions, Size, TextureKind, TextureStorage};

/// Each shape's name, its kind, and its kind with layers.
const SHAPES: [(&str, TextureKind, TextureKind); 4] = [
    ("1D", TextureKind::OneD, TextureKind::OneDLayered),
    ("2D", TextureKind::TwoD, TextureKind::TwoDLayered),
    ("3D", TextureKind::ThreeD, TextureKind::ThreeD),
    ("Cube", TextureKind::Cube, TextureKind::CubeLayered),
];

fn fits(kind: TextureKind, size: Size) -> bool {
    let has_shape = match kind {
        _ if kind.is_cube() => size.x == size.y && size.z.is_multiple_of(6),
        _ => kind.coordinates() > 1 || size.y == 1,
    };
    has_shape && (kind.is_layered() || kind == TextureKind::ThreeD || size.z == if kind.is_cube() { 6 } else { 1 })
}

pub(super) fn show(ui: &mut Ui, desk: &mut Desk) {
    let (descriptor, mut options, mut origin) =
        (desk.descriptor(), desk.settings.options, desk.document.origin.clone());
    heading(ui, "Texture");
    if desk.document.held.is_none() {
        widgets::hint(ui, "In bricks it is a plain 3D array, with one level.");
        return;
    }
    if let Some(kind) = kinds(ui, &descriptor) {
        // What only the last kind had would be refused.
        options.storage = options.storage.filter(|storage| storage.only_kind().is_none_or(|only| only == kind));
        (options.seamless, options.gather_flag) =
            (options.seamless && kind.is_cube(), options.gather_flag && kind == TextureKind::TwoD);
        (options.kind, origin.levels) = (Some(kind), origin.levels.for_kind(Some(kind)));
    }
    let summary = match descriptor.levels {
        1 => descriptor.storage.to_string(),
        levels => format!("{}, {levels} levels", descriptor.storage),
    };
    widgets::fold(ui, "Memory", &summary, descriptor.pitch.is_some(), |ui| {
        storage(ui, &descriptor, &mut options, &mut origin);
        mipmaps::levels(ui, desk, &mut options, &mut origin);
    });
    if origin.options.copy.pitch != desk.document.copy_under(&desk.scene().options).pitch
        && descriptor.storage == TextureStorage::Pitched
        && options.storage != Some(TextureStorage::Pitched)
    {
        // No copy takes rows that overlap.
        origin.options.copy.pitch = None;
    }
    if options.kind != desk.settings.options.kind
        && descriptor.kind.is_cube() != options.kind.is_some_and(TextureKind::is_cube)
    {
        desk.settings.layout = crate::gui::settings::Layout::Cross;
    }
    desk.settings.set_options(desk.document, options);
    if origin != desk.document.origin {
        desk.actions.push(Action::Load(origin));
    }
}

/// Offers those that the texels' shape allows, and returns one if it is chosen.
fn kinds(ui: &mut Ui, descriptor: &Descriptor) -> Option<TextureKind> {
    let (size, mut kind) = (descriptor.size, descriptor.kind);
    let choice = |&(name, plain, layered): &(&str, TextureKind, TextureKind)| {
        let own = [plain, layered].into_iter().find(|&own| own == descriptor.kind);
        let kind = own.or([plain, layered].into_iter().find(|&kind| fits(kind, size)))?;
        let mut chosen = *descriptor;
        chosen.kind = kind;
        Some(Choice::new(kind, name, chosen.call(Default::default())))
    };
    row(ui, "Kind", NAME_WIDTH, |ui| segmented(ui, "Kind", &mut kind, SHAPES.iter().filter_map(choice)));
    let (_, plain, layered) = SHAPES.into_iter().find(|&(_, plain, layered)| kind == plain || kind == layered)?;
    if plain != layered && (fits(layered, size) || kind == layered) {
        let (mut is_layered, count) = (kind == layered, size.z / if kind.is_cube() { 6 } else { 1 });
        let label = if is_layered && count > 1 { format!("Layered, {count} layers") } else { "Layered".into() };
        let is_free = fits(if is_layered { plain } else { layered }, size);
        row(ui, "", NAME_WIDTH, |ui| {
            let flag = ui.add_enabled(is_free, egui::Checkbox::new(&mut is_layered, label));
            flag.on_hover_text("cudaArrayLayered").on_disabled_hover_text("Only layers can hold more than one");
        });
        kind = if is_layered { layered } else { plain };
    }
    (kind != descriptor.kind).then_some(kind)
}

fn storage(ui: &mut Ui, descriptor: &Descriptor, options: &mut DescriptorOptions, origin: &mut DocumentOrigin) {
    let tips = [
        (TextureStorage::Array, "cudaResourceTypeArray, which holds level 0 alone"),
        (TextureStorage::Mipmapped, "cudaResourceTypeMipmappedArray"),
        (TextureStorage::Pitched, "cudaResourceTypePitch2D"),
        (TextureStorage::Linear, "cudaResourceTypeLinear, which tex1Dfetch reads"),
    ];
    let applies =
        |own: TextureStorage| own == descriptor.storage || own.only_kind().is_none_or(|only| only == descriptor.kind);
    let choices = tips.into_iter().filter(|(own, _)| applies(*own)).map(|(own, tip)| Choice::new(own, own, tip));
    let mut chosen = descriptor.storage;
    if row(ui, "Storage", NAME_WIDTH, |ui| segmented(ui, "Storage", &mut chosen, choices)) {
        // Ordinary memory implies a kind, which is to stay when it is given up.
        let was_implied = descriptor.storage.only_kind().is_some();
        (options.storage, options.kind) = (Some(chosen), options.kind.or(was_implied.then_some(descriptor.kind)));
        origin.levels = origin.levels.clone().for_kind(options.kind);
        options.gather_flag &= chosen.only_kind().is_none();
    }
    if let Some(pitch) = descriptor.pitch {
        let parse = |text: &str| Some(text.trim()).filter(|text| !text.is_empty()).map(parse::number).transpose();
        row(ui, "Pitch", NAME_WIDTH, |ui| {
            let typed = widgets::value_field(ui, "Pitch in bytes", pitch.to_string(), 80.0, parse);
            origin.options.copy.pitch = typed.unwrap_or(origin.options.copy.pitch);
            widgets::hint(ui, "bytes").on_hover_text("pitchInBytes. Left empty, it is what cudaMallocPitch would give");
        });
    }
}
