//! JPEG-LS (ITU-T T.87), lossless and near-lossless, for grey images.

use jpegls::CodecError;

use super::codec::DECOMPRESS;
use super::pixels::Format;
use crate::common::jpeg::{START_OF_SCAN, frame_header, segments};
use crate::error::{Error, Result};

const START_OF_FRAME: u8 = 0xF7;

/// Gives little-endian values.
pub fn decode(data: &[u8], format: Format, out: &mut [u8]) -> Result<()> {
    let Format { columns, rows, samples, dtype } = format;
    if samples > 1 {
        return Err(Error::unsupported("JPEG-LS with colour", DECOMPRESS));
    }
    let frame = segments(data).find(|&(marker, _)| marker == START_OF_FRAME).and_then(|(_, body)| frame_header(body));
    if !frame.is_some_and(|(size, bits)| size == [columns, rows, 1] && bits <= 8 * dtype.bytes()) {
        return Err(Error::damaged("a JPEG-LS frame is cut short, or is not of the size that the file states"));
    }
    // One component is coded alike however it is said to be interleaved, but the crate takes only "not at all".
    let mut stream = data.to_vec();
    if let Some((_, scan @ [1, _, _, _, 1 | 2, ..])) = segments(data).find(|&(marker, _)| marker == START_OF_SCAN) {
        stream[data.len() - scan.len() + 4] = 0;
    }
    let (values, ..) = jpegls::decode(&stream, columns as u32, rows as u32).map_err(|error| match error {
        CodecError::Unsupported(what) => Error::unsupported(format!("this kind of JPEG-LS ({what})"), DECOMPRESS),
        error => Error::damaged(format!("a JPEG-LS frame cannot be decoded: {error}")),
    })?;
    for (out, value) in out.chunks_exact_mut(dtype.bytes()).zip(values) {
        out.copy_from_slice(&u64::from(value).to_le_bytes()[..out.len()]);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::volume::DataType;

    #[test]
    fn padding_and_the_interleaving_of_one_component_change_nothing() {
        let values = |stream: &[u8]| {
            let mut out = vec![0; 24 * 16 * 2];
            decode(stream, Format { columns: 24, rows: 16, samples: 1, dtype: DataType::U16 }, &mut out).unwrap();
            out
        };
        let plain = include_bytes!("../../tests/fixtures/dicom/lossless.jls");
        let mut odd = [&plain[..], &[0]].concat();
        let scan = odd.windows(2).position(|marker| marker == [0xFF, START_OF_SCAN]).unwrap();
        odd[scan + 8] = 1;
        assert_eq!(values(&odd), values(plain));
    }
}
