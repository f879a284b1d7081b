//! Each mistake's id, what it does and how to mend it.

use super::mistakes::{Mistake, Rows, Shift};
use super::reading::Reading;
use super::stated::Stated;
use super::trial::Trial;
use crate::inspect::findings::addressed_axes;
use crate::texture::{AddressMode, Filter, ReadMode, Setup, TextureKind};
use crate::volume::{Axis, DataType, PerAxis};

pub(super) struct Wording {
    pub id: &'static str,
    pub message: String,
    pub remedy: String,
}

fn say(id: &'static str, message: impl Into<String>, remedy: impl Into<String>) -> Wording {
    Wording { id, message: message.into(), remedy: remedy.into() }
}

fn modes(address: PerAxis<AddressMode>, axes: usize) -> String {
    match address.to_array()[..axes] {
        [x, y, z] if x != y || y != z => format!("{x} on x, {y} on y and {z} on z"),
        [x, y] if x != y => format!("{x} on x and {y} on y"),
        _ => address.x.to_string(),
    }
}

fn missing_integer_flag(setup: &Setup, consequence: &str) -> Wording {
    let full = setup.full_scale();
    say(
        "missing-read-as-integer",
        format!(
            "The read-as-integer flag (CU_TRSF_READ_AS_INTEGER) is missing, so the fetch returns the normalized float \
             v / {full}{consequence}."
        ),
        format!(
            "Set CU_TRSF_READ_AS_INTEGER together with any other flag (in the runtime API, cudaReadModeElementType) \
             and use the point filter; or fetch a float and multiply it by {full}."
        ),
    )
}

pub(super) fn of_reading(reading: Reading, setup: &Setup, call: &str) -> Wording {
    let fetched = setup.fetched_type();
    let own_type = match fetched {
        DataType::U32 => "unsigned",
        DataType::I32 => "int",
        _ => "float",
    };
    let fetch_as = format!("Fetch it with {call}<{own_type}>, and keep and print it as that type.");
    match reading {
        Reading::AsInteger(dtype) => {
            let part = ["the low byte of its bits", "the low 16 of its bits", "its bits"][dtype.bytes() / 2];
            if reading.misses_integer_flag(setup) {
                return missing_integer_flag(setup, &format!(", and the kernel keeps {part}"));
            }
            say(
                "result-type",
                format!("The fetch returns {fetched}, and the kernel takes {part} as {dtype}."),
                fetch_as,
            )
        }
        Reading::Rescaled | Reading::Bytes => say(
            "result-rescaled",
            format!("The fetch returns a normalized float, which the kernel multiplies by {}.", setup.full_scale()),
            "Nothing, if the stored scale is what you want.",
        ),
        Reading::Truncated => {
            say("result-truncated", "The float result is cast to an integer, which drops its fraction.", fetch_as)
        }
        Reading::AsFloat | Reading::Value | Reading::Bits => say(
            "result-type",
            format!("The texture returns {fetched}, and fetching that as float only reinterprets the bits."),
            fetch_as,
        ),
    }
}

pub(super) fn of_mistake(mistake: Mistake, stated: &Stated, trial: &Trial) -> Wording {
    let mut wording = in_program(mistake, stated, trial);
    let is_order = matches!(mistake, Mistake::CoordinateOrder(_) | Mistake::Transposed(_) | Mistake::Scrambled(_));
    if is_order && stated.output.is_some() {
        wording.remedy += " If that is so already, check that x also varies fastest in the output.";
    }
    wording
}

fn in_program(mistake: Mistake, stated: &Stated, trial: &Trial) -> Wording {
    let (meant, real, layout) = (&stated.setup.sampler, &trial.setup.sampler, &stated.layout);
    let (kind, axes) = (stated.descriptor.kind, stated.axes());
    let addressed = addressed_axes(&stated.descriptor).len().min(axes.len());
    let modes = |address| modes(address, addressed);
    let fields = match addressed {
        3 => "all three of addressMode[0], [1] and [2]",
        2 => "addressMode[0] and [1]",
        _ => "addressMode[0]",
    };
    let set_address = format!("Set {fields}: {}.", modes(meant.address));
    let array = |order: PerAxis<Axis>| {
        let slowest_first = [order.z, order.y, order.x].into_iter().skip(usize::from(kind == TextureKind::TwoD));
        slowest_first.fold("a".to_owned(), |text, axis| format!("{text}[{axis}]"))
    };
    let declare = format!("Declare the array {}, or transpose it before the copy.", array(Axis::ALL.into()));
    match mistake {
        Mistake::OfKind(mistake) => {
            let (id, message, remedy) = mistake.words(stated);
            Wording { id, message, remedy }
        }
        Mistake::OutputOrder(order) => {
            let names: Vec<_> = axes.iter().map(|&axis| order[axis].name()).collect();
            let own: Vec<_> = axes.iter().map(|axis| axis.name()).collect();
            let message = format!(
                "The axes are in another order: the texture's {} run along the output's {}.",
                own.join(", "),
                names.join(", ")
            );
            say("axis-order", message, "Let x vary fastest in both: write out[(z * ny + y) * nx + x].")
        }
        Mistake::CoordinateOrder(order) if !stated.is_volume() => {
            let names: Vec<_> = axes.iter().map(|&axis| order[axis].name()).collect();
            let message = format!("The axes are in another order: {} is given {}.", stated.call(), names.join(", "));
            say("axis-order", message, "Pass x first. In an image a[row][column], x is the column.")
        }
        Mistake::Shift(_, flipped) if kind.is_cube() => {
            let names: Vec<_> = axes.iter().filter(|&&axis| flipped[axis]).map(|axis| axis.name()).collect();
            let message = format!("The direction has the other sign on {}.", names.join(" and "));
            say("flipped-axis", message, "Use one handedness for the faces and the direction.")
        }
        Mistake::Pitch(pitch) if stated.descriptor.pitch.is_some() => {
            let row = layout.row_bytes();
            let effect = if pitch < row { "the rows overlap" } else { "rows come from the wrong place" };
            let message = format!("The texture's pitch is {pitch} bytes, and a row has {row}, so {effect}.");
            say("pitch", message, "Set pitchInBytes to the bytes from one row of the device's memory to the next.")
        }
        Mistake::Extent(extent) if layout.size.z == 1 && !stated.is_volume() => say(
            "extent",
            format!("The texture's size is {extent}, not {}.", layout.size),
            "Give the width first, and in texels. Only a pitch and sizeInBytes are in bytes.",
        ),
        Mistake::Filter { .. } => {
            let read =
                if real.read == meant.read { String::new() } else { format!(" The read mode is {}.", real.read) };
            let name = if meant.filter == Filter::Linear { "Linear" } else { "Point" };
            let message = format!("The filter is {}, not {}.{read}", real.filter, meant.filter);
            say("filter", message, format!("Set filterMode to cudaFilterMode{name}."))
        }
        Mistake::Read if real.read == ReadMode::NormalizedFloat => missing_integer_flag(&trial.setup, ""),
        Mistake::Read => say(
            "read-mode",
            "The read mode is the element type, not normalized float.",
            "Set readMode to cudaReadModeNormalizedFloat, or clear CU_TRSF_READ_AS_INTEGER.",
        ),
        Mistake::Normalized if real.normalized => say(
            "normalized",
            "The sampler takes normalized coordinates, and is given texel coordinates.",
            format!("Set normalizedCoords to 0, or divide the coordinates by the size, {}.", layout.size),
        ),
        Mistake::Normalized => say(
            "not-normalized",
            "The sampler takes texel coordinates, and is given normalized ones.",
            "Set normalizedCoords to 1 (CU_TRSF_NORMALIZED_COORDINATES in the driver API).",
        ),
        Mistake::Address(address) => say(
            "address-mode",
            format!("The address mode is {}, not {}.", modes(address), modes(meant.address)),
            set_address,
        ),
        Mistake::AddressUnset(first) => {
            let axes = if first == Axis::Z || !stated.is_volume() { first.name() } else { "y and z" };
            let effect =
                if real.normalized || kind.is_cube() { "" } else { ", which acts as clamp with texel coordinates" };
            say(
                "address-unset",
                format!("The address mode of {axes} was never set, and 0 means wrap{effect}."),
                set_address,
            )
        }
        Mistake::BorderUnset => say("border-colour", "The border colour is 0.", "Set all four values of borderColor."),
        Mistake::Format(format) => say(
            "converted-type",
            format!("The values were converted to {format} before the upload."),
            format!("Upload them as {}.", stated.setup.format),
        ),
        Mistake::CoordinateOrder(order) => say(
            "axis-order",
            format!("The axes are in another order: the fetch is tex3D(t, {}, {}, {}).", order.x, order.y, order.z),
            "Pass x, y, z, where x is the last index in C: a[k][j][i] is tex3D(t, i, j, k).",
        ),
        Mistake::Shift(shift, axes) => of_shift(shift, axes, stated),
        Mistake::Transposed(_) => {
            let order = trial.program.permute;
            let message = format!(
                "The axes are in another order: the host array is {}, and the texture is transposed with it.",
                array(order)
            );
            say("axis-order-transposed", message, declare)
        }
        Mistake::Scrambled(_) => {
            let order = trial.program.permute;
            let message = format!(
                "The axes are in another order: the host array is {}, and reading those bytes as {} scrambles them.",
                array(order),
                trial.layout.size
            );
            say("axis-order-scrambled", message, declare)
        }
        Mistake::Extent(extent) => say(
            "extent",
            format!("The extent is {extent}, not {}.", layout.size),
            format!(
                "Use make_cudaExtent({}, {}, {}): the width is the axis that varies fastest.",
                layout.size.x, layout.size.y, layout.size.z
            ),
        ),
        Mistake::Pitch(pitch) => say(
            "pitch",
            format!("The copy's pitch is {pitch} bytes, not {}, so rows come from the wrong place.", layout.pitch),
            match kind {
                TextureKind::TwoD => format!("Pass {} as the source's pitch in cudaMemcpy2DToArray.", layout.pitch),
                _ => format!("Pass {} as the pitch in make_cudaPitchedPtr.", layout.pitch),
            },
        ),
        Mistake::SliceHeight(rows) => say(
            "slice-height",
            format!(
                "The copy's slice height is {rows} rows, not {}, so slices come from the wrong place.",
                layout.slice_height
            ),
            format!("Pass {} as the last argument of make_cudaPitchedPtr.", layout.slice_height),
        ),
        Mistake::Texel(dtype, channels, rows) => {
            let how = match rows {
                Rows::Tight => String::new(),
                Rows::Kept => ", though the pitch is right".to_owned(),
                Rows::Refitted => format!(", {} to a row", trial.layout.size.x),
            };
            let message = format!(
                "The array takes the host's {}x{} bytes as {dtype}x{channels} texels{how}.",
                layout.dtype, layout.channels
            );
            let remedy = match (stated.setup.format, stated.setup.channels) {
                same if same == (layout.dtype, layout.channels) => {
                    format!("Make the channel descriptor {}x{}.", same.0, same.1)
                }
                (format, count) => format!(
                    "Convert the data to {format}x{count} on the host, and make the channel descriptor the same."
                ),
            };
            say(if dtype == layout.dtype { "channel-count" } else { "texel-type" }, message, remedy)
        }
        Mistake::NothingCopied => say(
            "nothing-copied",
            "The array is empty, and holds zeros: the copy failed, or its extent has a 0.",
            match layout.size.z > 1 || stated.is_volume() {
                true => {
                    "Zero cudaMemcpy3DParms before filling it, give it a depth of at least 1, and check the copy's result."
                }
                false => {
                    "Check the copy's result, give its width in bytes, and fill the memory that the texture reads."
                }
            },
        ),
        Mistake::NullHandle => say(
            "null-handle",
            "The texture's handle is null, or the kernel never ran: either way no texel is read.",
            "Check the result of cudaCreateTextureObject, pass the object to the kernel by value, and check \
             cudaGetLastError after the launch.",
        ),
    }
}

fn of_shift(shift: Shift, axes: PerAxis<bool>, stated: &Stated) -> Wording {
    let normalized = stated.descriptor.is_normalized();
    let names: Vec<_> = Axis::ALL.into_iter().filter(|&axis| axes[axis]).map(Axis::name).collect();
    let on = if names.len() == 3 { "every axis".to_owned() } else { names.join(" and ") };
    let centres = if normalized { "Fetch texel i at (i + 0.5) / n." } else { "Fetch texel i at i + 0.5." };
    let is_resampled = stated.output.as_ref().is_some_and(|grid| !grid.is_identity);
    let of_grid = stated.output.as_ref().map(|grid| grid.formula(normalized));
    let centres = of_grid.filter(|_| is_resampled).unwrap_or(centres);
    let corners = |formula: &str| {
        say(
            "divided-by-n-minus-1",
            format!("On {on}, the coordinate is normalized as {formula}."),
            if is_resampled { centres } else { "Normalize with (i + 0.5) / n." },
        )
    };
    match shift {
        Shift::OfGrid(slip) => {
            let (id, what) = slip.words(normalized);
            say(id, format!("On {on}, {what}."), centres)
        }
        Shift::By(-0.5) => {
            say("half-texel", format!("On {on}, the fetch is half a texel lower: the + 0.5 is missing."), centres)
        }
        Shift::By(0.5) => {
            say("half-texel", format!("On {on}, the fetch is half a texel higher: 0.5 is added once more."), centres)
        }
        Shift::By(texels) => say(
            "off-by-one",
            format!("On {on}, the fetch is one texel {}.", if texels > 0.0 { "higher" } else { "lower" }),
            format!("Count from 0. {centres}"),
        ),
        Shift::CornersFromCentre => corners("i / (n - 1)"),
        Shift::Stretched => corners("x / (n - 1), not x / n"),
        Shift::Shrunk => corners("if 0 and 1 were the end texels' centres, n - 1 apart"),
        Shift::Flipped => say(
            "flipped-axis",
            format!("The volume runs the other way on {on}."),
            "Flip the data or the coordinate, but not both.",
        ),
        Shift::Divided => {
            say("coordinate-scale", format!("On {on}, the coordinate is divided by the size once too often."), centres)
        }
        Shift::Multiplied => say(
            "coordinate-scale",
            format!("On {on}, the coordinate is multiplied by the size once too often."),
            centres,
        ),
    }
}
