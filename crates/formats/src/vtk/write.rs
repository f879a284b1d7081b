//! Writes .vti: point data, appended raw, in zlib blocks.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use rayon::prelude::*;

use super::xml::{SPACE, TYPES};
use crate::common::xml::escaped;
use crate::common::{compression, losses};
use crate::error::{Error, Result};
use crate::setting::FRAME;
use crate::volume::{Axis, Channel, Geometry, Header, Source, Space, for_each_slab};
use crate::{Endian, Output};

const BLOCK_BYTES: usize = 1 << 17;

/// The file names no space or unit, and medical programs take it to be LPS in millimetres.
fn geometry_as_written(header: &Header) -> Geometry {
    let geometry = header.geometry.in_space(Space::Lps);
    geometry.space.and_then(|_| geometry.in_unit("mm")).unwrap_or(geometry)
}

pub(super) fn losses(header: &Header) -> Result<Vec<String>> {
    if header.frames > 1 {
        let cause = format!("a .vti file holds one frame, and there are {}", header.frames);
        return Err(Error::invalid(cause, format!("Choose one with {FRAME}, or write .nc, .nrrd or .zarr")));
    }
    let geometry = geometry_as_written(header);
    let mut units: Vec<&str> = Axis::ALL.iter().filter_map(|&axis| geometry.axes[axis].unit.as_deref()).collect();
    units.dedup();
    // A medical image is in millimetres by custom, so one that was in them loses nothing.
    let is_millimetres = header.geometry.axes.x.unit.as_deref() == Some("mm");
    units.retain(|&unit| !(unit == "mm" && is_millimetres && geometry.space.is_some()));
    let units =
        (!units.is_empty()).then(|| format!("the units of the axes; positions are written in {}", units.join(", ")));
    Ok(losses::of_even_grid(header, [units, losses::value_unit(header)]))
}

fn preamble(header: &Header) -> String {
    let geometry = geometry_as_written(header);
    let list = |numbers: &[f64]| numbers.iter().map(|number| format!("{number:?}")).collect::<Vec<_>>().join(" ");
    let origin = list(&geometry.origin.unwrap_or_default().to_array());
    let spacing = list(&Axis::ALL.map(|axis| geometry.axes[axis].mean_spacing()));
    let direction = list(Axis::ALL.map(|row| Axis::ALL.map(|axis| geometry.direction(axis)[row])).as_flattened());
    let extent = Axis::ALL.map(|axis| format!("0 {}", header.size[axis] - 1)).join(" ");
    let space = header.geometry.space.and(geometry.space);
    let space = space.map(|space| format!(" {SPACE}=\"{space}\"")).unwrap_or_default();
    let name = header.value_name.as_deref().map(escaped).filter(|name| !name.is_empty()).unwrap_or("values".into());
    let component = |(index, channel): (usize, &Channel)| {
        Some(format!(" ComponentName{index}=\"{}\"", escaped(channel.name.as_deref()?)))
    };
    let components: String = header.metadata.channels.iter().enumerate().filter_map(component).collect();
    let kind = TYPES.iter().find(|(_, dtype)| *dtype == header.dtype).map_or("", |(name, _)| name);
    let channels = header.channels;
    format!(
        r#"<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64" compressor="vtkZLibDataCompressor">
  <ImageData WholeExtent="{extent}" Origin="{origin}" Spacing="{spacing}" Direction="{direction}"{space}>
    <Piece Extent="{extent}">
      <PointData Scalars="{name}">
        <DataArray type="{kind}" Name="{name}" NumberOfComponents="{channels}"{components} format="appended" offset="0"/>
      </PointData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
   _"#
    )
}

pub(super) fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let header = source.header();
    let mut file = BufWriter::new(File::create(output.stage(output.name())?)?);
    file.write_all(preamble(header).as_bytes())?;
    // The table of the blocks' sizes comes first, so room is left for it.
    let (table_start, total) = (file.stream_position()?, header.frame_bytes());
    let mut table = vec![total.div_ceil(BLOCK_BYTES), BLOCK_BYTES, total % BLOCK_BYTES];
    file.seek(SeekFrom::Start(table_start + (3 + table[0] as u64) * 8))?;
    let (mut waiting, mut seen) = (Vec::new(), 0);
    for_each_slab(source, 0..1, |slab| {
        Endian::Little.convert(slab, header.dtype.bytes());
        waiting.extend_from_slice(slab);
        seen += slab.len();
        let ready = if seen == total { waiting.len() } else { waiting.len() / BLOCK_BYTES * BLOCK_BYTES };
        for block in waiting[..ready].par_chunks(BLOCK_BYTES).map(compression::zlib).collect::<io::Result<Vec<_>>>()? {
            table.push(block.len());
            file.write_all(&block)?;
        }
        waiting.drain(..ready);
        Ok(())
    })?;
    file.write_all(b"\n  </AppendedData>\n</VTKFile>\n")?;
    file.seek(SeekFrom::Start(table_start))?;
    table.iter().try_for_each(|&count| file.write_all(&(count as u64).to_le_bytes()))?;
    Ok(file.flush()?)
}
