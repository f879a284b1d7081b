//! Chooses the output's type, and what stands for a missing sample in it.

use super::{OutputType, ResampleOptions};
use crate::formats::Writer;
use crate::formats::cf::default_fill;
use crate::setting::{DTYPE, FILL, METHOD};
use crate::volume::{DataType, Header};
use crate::{Error, Result};

/// How samples are stored.
#[derive(Clone)]
pub(super) struct Encoding {
    pub header: Header,
    pub stand_in: Option<StandIn>,
}

/// A physical value that is written for missing samples, as if it were data.
#[derive(Clone, Copy)]
pub(super) enum StandIn {
    Chosen(f64),
    /// The source's own number for them, in an integer output that has no other way.
    Inherited(f64),
}

impl From<Header> for Encoding {
    fn from(header: Header) -> Self {
        Self { header, stand_in: None }
    }
}

/// Gives `header`, which has the source's type, the type that was asked for, as far as the format can hold it.
pub(super) fn choose_type(
    mut header: Header,
    options: &ResampleOptions,
    fetched: Option<DataType>,
    writer: Option<&Writer>,
    notes: &mut Vec<String>,
) -> Result<Encoding> {
    let wanted = options.dtype;
    let own_number = header.fill.map(|fill| fill * header.scale + header.offset);
    match (wanted, fetched) {
        (OutputType::Same, _) => {}
        (OutputType::Physical(dtype), _) => make_physical(&mut header, dtype),
        (OutputType::Fetched, Some(dtype)) => {
            header = Header { dtype, scale: 1.0, offset: 0.0, fill: None, value_unit: None, ..header }
        }
        (OutputType::Fetched, None) => {
            let cause = "only the texture method has a fetched type";
            return Err(Error::invalid(cause, format!("Add {METHOD} = texture, or use another {DTYPE}")));
        }
    }
    if options.fill.is_some_and(f64::is_nan) && header.dtype.is_float() {
        header.fill = header.fill.map(|_| f64::NAN);
    }
    let chosen = options.fill.filter(|fill| !fill.is_nan());
    let lacks_fill = !header.dtype.is_float() && header.fill.is_none() && chosen.is_none();
    if lacks_fill && options.missing_outside && header.dtype.bytes() < 8 && writer.is_some_and(Writer::names_axes) {
        // Bytes have no value to spare.
        header.dtype =
            if header.dtype.bytes() == 1 && wanted == OutputType::Same { DataType::I16 } else { header.dtype };
        let mut fill = [0.0];
        header.dtype.decode(&default_fill(header.dtype), &mut fill);
        header.fill = Some(fill[0]).filter(|_| header.dtype.bytes() > 1);
        let dtype = header.dtype;
        notes.extend(
            header.fill.map(|fill| format!("integers with no fill are written as {dtype}, with {fill} for missing")),
        );
    }
    if let Some(writer) = writer {
        fit_to(writer, &mut header, wanted, chosen.is_some(), notes)?;
    }
    let needs_number = matches!(wanted, OutputType::Physical(_)) && !header.dtype.is_float() && header.fill.is_none();
    let inherited = own_number.filter(|&number| needs_number && header.dtype.nearest(number) == number);
    Ok(Encoding { header, stand_in: chosen.map(StandIn::Chosen).or(inherited.map(StandIn::Inherited)) })
}

fn fit_to(
    writer: &Writer,
    header: &mut Header,
    wanted: OutputType,
    has_stand_in: bool,
    notes: &mut Vec<String>,
) -> Result<()> {
    let storage = (writer.storage)(header);
    let loses_fill = header.has_numeric_fill()
        && (!storage.fill || header.fill.map(|fill| storage.dtype.nearest(fill)) != header.fill);
    if loses_fill && has_stand_in {
        header.fill = None;
    }
    let lost = match (header.is_scaled() && !storage.scale, loses_fill && !has_stand_in) {
        (true, _) => Some(("a scale and offset", String::new())),
        (false, true) if header.dtype.is_float() => Some(("a fill value", String::new())),
        (false, true) => Some(("a fill value", format!(", with NaN for missing; {FILL} = VALUE keeps the integers"))),
        (false, false) => None,
    };
    let mut is_said = false;
    match lost {
        Some((lost, advice)) if wanted == OutputType::Same => {
            make_physical(header, if header.dtype == DataType::F64 { DataType::F64 } else { DataType::F32 });
            let held = (writer.storage)(header).dtype;
            notes
                .push(format!("{} cannot hold {lost}, so physical values are written as {held}{advice}", writer.title));
            is_said = true;
        }
        Some(_) => header.fill = None,
        None => {}
    }
    let held = (writer.storage)(header).dtype;
    if held != header.dtype {
        let lack = format!("{} cannot hold {} values", writer.title, header.dtype);
        if wanted != OutputType::Same {
            return Err(Error::invalid(lack, format!("Use {DTYPE} = {held}, or another format")));
        }
        if !is_said {
            notes.push(format!("{lack}, so they are written as {held}"));
        }
        header.dtype = held;
        header.fill.take_if(|fill| fill.is_nan() && !held.is_float());
    }
    Ok(())
}

fn make_physical(header: &mut Header, dtype: DataType) {
    // Whole steps apart, no other stored value can round to the fill's physical one.
    let physical = header.fill.filter(|_| header.scale.abs() >= 1.0).map(|fill| fill * header.scale + header.offset);
    let kept = physical.filter(|&fill| dtype.nearest(fill) == fill);
    header.fill = if dtype.is_float() { header.fill.map(|_| f64::NAN) } else { kept };
    (header.dtype, header.scale, header.offset) = (dtype, 1.0, 0.0);
}
