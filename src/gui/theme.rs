//! Colours, faces and spacing, all in one place.

use std::sync::Arc;

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Stroke, TextStyle, Theme,
    Ui, vec2,
};

use crate::volume::Axis;

pub(super) struct Colours {
    pub canvas: Color32,
    /// What covers the fetches beyond a texture. It is dark in both themes, and the address mode still shows through it.
    pub veil: Color32,
    pub panel: Color32,
    pub control: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub strong: Color32,
    pub text: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub host: Color32,
    pub texture: Color32,
    pub second: Color32,
    pub warning: Color32,
    axes: [Color32; 3],
}

const fn hex(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

pub(super) const DARK: Colours = Colours {
    canvas: hex(0x0B0B0B),
    veil: Color32::from_rgba_premultiplied(10, 10, 10, 178),
    panel: hex(0x161616),
    control: hex(0x242424),
    hover: hex(0x323232),
    line: hex(0x2C2C2C),
    strong: hex(0xF4F4F4),
    text: hex(0xC8C8C8),
    faint: hex(0x8A8A8A),
    accent: hex(0x2F62D8),
    host: hex(0xC9A0FF),
    texture: hex(0x3FD0E0),
    second: hex(0xE8D86A),
    warning: hex(0xFFB454),
    axes: [hex(0xFF6B6B), hex(0x6BD97A), hex(0x6BA6FF)],
};

const LIGHT: Colours = Colours {
    canvas: hex(0xE6E6E8),
    veil: Color32::from_rgba_premultiplied(48, 48, 50, 178),
    panel: hex(0xFAFAFA),
    control: hex(0xE9E9EC),
    hover: hex(0xDADADF),
    line: hex(0xD6D6DA),
    strong: hex(0x111111),
    text: hex(0x303030),
    faint: hex(0x6A6A6A),
    accent: hex(0x2F62D8),
    host: hex(0x7A3FD1),
    texture: hex(0x007C8C),
    second: hex(0x7D6A00),
    warning: hex(0xA85800),
    axes: [hex(0xC92A2A), hex(0x1F7F33), hex(0x1C5FD0)],
};

impl Colours {
    pub fn axis(&self, axis: Axis) -> Color32 {
        self.axes[axis as usize]
    }
}

pub(super) fn colours(ui: &Ui) -> &'static Colours {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub(super) fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub(super) fn panel_frame(ui: &Ui, horizontal: i8, vertical: i8) -> egui::Frame {
    egui::Frame::new().fill(colours(ui).panel).inner_margin(Margin::symmetric(horizontal, vertical))
}

pub(super) fn install(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    let faces: [(_, _, &[u8]); 3] = [
        (FontFamily::Proportional, "regular", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        (bold(0.0).family, "bold", include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        (FontFamily::Monospace, "mono", include_bytes!("../../assets/fonts/JetBrainsMono-Regular.ttf")),
    ];
    for (family, name, bytes) in faces {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, vec![name.into(), "regular".into(), "mono".into()]);
    }
    context.set_fonts(fonts);
    for (theme, colours) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        context.style_mut_of(theme, |style| restyle(style, colours));
    }
}

fn restyle(style: &mut egui::Style, colours: &Colours) {
    style.text_styles = [
        (TextStyle::Small, FontId::proportional(11.5)),
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(12.5)),
        (TextStyle::Heading, bold(16.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]
    .into();
    style.spacing.item_spacing = vec2(6.0, 5.0);
    style.spacing.button_padding = vec2(8.0, 3.0);
    style.spacing.interact_size = vec2(24.0, 22.0);
    style.spacing.tooltip_width = 340.0;
    // A bar that is always in sight says that there is more below.
    style.spacing.scroll.dormant_handle_opacity = 0.6;
    style.spacing.scroll.floating_width = 4.0;
    style.spacing.slider_rail_height = 4.0;

    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill) = (colours.panel, colours.panel);
    (visuals.extreme_bg_color, visuals.faint_bg_color) = (colours.canvas, colours.control);
    (visuals.warn_fg_color, visuals.error_fg_color) = (colours.warning, colours.warning);
    visuals.weak_text_color = Some(colours.faint);
    visuals.window_stroke = Stroke::new(1.0, colours.line);
    visuals.window_corner_radius = CornerRadius::same(8);
    visuals.selection.bg_fill = colours.accent;
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    let widgets = &mut visuals.widgets;
    let looks = [
        (&mut widgets.noninteractive, colours.panel, colours.text),
        (&mut widgets.inactive, colours.control, colours.text),
        (&mut widgets.hovered, colours.hover, colours.strong),
        (&mut widgets.active, colours.hover, colours.strong),
        (&mut widgets.open, colours.hover, colours.strong),
    ];
    for (widget, fill, text) in looks {
        (widget.bg_fill, widget.weak_bg_fill, widget.expansion) = (fill, fill, 0.0);
        (widget.fg_stroke, widget.bg_stroke, widget.corner_radius) =
            (Stroke::new(1.0, text), Stroke::NONE, CornerRadius::same(4));
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, colours.line);
    // Keyboard focus takes this look, and must be seen.
    widgets.active.bg_stroke = Stroke::new(1.0, colours.strong);
}
