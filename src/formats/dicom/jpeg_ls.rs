//! JPEG-LS (ITU-T T.87), lossless and near-lossless, for grey images. The decoders on offer need a C++ toolchain.

use super::codec::DECOMPRESS;
use super::pixels::Format;
use crate::{Error, Result};

/// The log of the length of run that one bit stands for, as runs grow.
const RUN_ORDERS: [u32; 32] =
    [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const START_OF_SCAN: u8 = 0xDA;

/// The markers of a JPEG stream up to its first scan, each with everything that follows its length field.
pub fn segments(data: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = data.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let padding = rest.iter().take_while(|&&byte| byte == 0xFF).count().checked_sub(1)?;
        let (&[_, marker, high, low], body) = rest[padding..].split_first_chunk()?;
        let length = usize::from(u16::from_be_bytes([high, low])).checked_sub(2)?;
        rest = if marker == START_OF_SCAN { &[] } else { body.get(length..)? };
        Some((marker, body))
    })
}

/// Columns, rows and samples, and the bits in a sample.
pub fn frame_header(body: &[u8]) -> Option<([usize; 3], usize)> {
    let [precision, rows_high, rows_low, high, low, samples] = body.first_chunk()?.map(usize::from);
    (precision > 0).then_some(([high << 8 | low, rows_high << 8 | rows_low, samples], precision))
}

/// Gives little-endian values.
pub fn decode(data: &[u8], format: Format, out: &mut [u8]) -> Result<()> {
    let unsupported = |what| Err(Error::unsupported(format!("JPEG-LS with {what}"), DECOMPRESS));
    let (mut precision, mut preset) = (None, [0; 5]);
    for (marker, body) in segments(data) {
        match (marker, body) {
            _ if format.samples > 1 => return unsupported("colour"),
            (0xF7, _) => {
                let fits = |bits| (2..=16.min(8 * format.dtype.bytes())).contains(&bits);
                precision =
                    frame_header(body).filter(|&(size, bits)| size == [format.columns, format.rows, 1] && fits(bits));
            }
            (0xF8, [1, values @ ..]) => {
                preset
                    .iter_mut()
                    .zip(values.as_chunks().0)
                    .for_each(|(to, from)| *to = u16::from_be_bytes(*from).into());
            }
            (0xF8, _) => return unsupported("mapping tables"),
            (0xDD, _) => return unsupported("restart markers"),
            (START_OF_SCAN, [1, _, 0, near, _, 0, scan @ ..]) => {
                let decoder = precision.and_then(|(_, bits)| Decoder::new(scan, bits, preset, (*near).into()));
                if decoder.and_then(|mut decoder| decoder.image(format, out)).is_some() {
                    return Ok(());
                }
            }
            _ => {}
        }
    }
    Err(Error::damaged("a JPEG-LS frame is cut short, or is not of the size that the file states"))
}

struct Bits<'a> {
    rest: &'a [u8],
    /// The next bits, from the top down.
    window: u64,
    held: u32,
    follows_ff: bool,
}

impl Bits<'_> {
    fn refill(&mut self) {
        // After a byte of ones, a set top bit starts a marker, and a clear one is padding.
        while self.held <= 56
            && let [byte, rest @ ..] = self.rest
            && !(self.follows_ff && *byte > 0x7F)
        {
            self.held += 8 - u32::from(self.follows_ff);
            self.window |= u64::from(*byte) << (64 - self.held);
            (self.rest, self.follows_ff) = (rest, *byte == 0xFF);
        }
    }

    fn take(&mut self, count: u32) -> Option<i64> {
        if self.held < count {
            self.refill();
        }
        self.held = self.held.checked_sub(count).filter(|_| count <= 32)?;
        let value = self.window.unbounded_shr(64 - count);
        self.window <<= count;
        Some(value as i64)
    }
}

/// What has been learnt about the errors in one kind of neighbourhood.
#[derive(Clone, Copy)]
struct Context {
    magnitude: i64,
    /// The sum of the errors; at the end of a run, the number of negative ones.
    bias: i64,
    correction: i64,
    count: i64,
}

struct Decoder<'a> {
    bits: Bits<'a>,
    largest: i64,
    near: i64,
    range: i64,
    limit: i64,
    thresholds: [i64; 3],
    reset: i64,
    /// The last two are for the samples that end runs.
    contexts: [Context; 367],
    run_index: usize,
}

fn bits_for(count: i64) -> u32 {
    (count as u64).next_power_of_two().ilog2()
}

impl<'a> Decoder<'a> {
    /// `preset` is the largest value, three thresholds and the reset count, each 0 for its default.
    fn new(scan: &'a [u8], precision: usize, preset: [i64; 5], near: i64) -> Option<Self> {
        let or = |index: usize, default: i64| if preset[index] > 0 { preset[index] } else { default };
        let largest = Some(or(0, (1 << precision) - 1)).filter(|largest| largest >> precision == 0)?;
        let mut floor = near + 1;
        let thresholds = [(1, 3, 3), (2, 7, 5), (3, 21, 7)].map(|(index, basic, per_near)| {
            let least = index as i64 + 1;
            let default = match largest {
                128.. => (largest.min(4095) + 128) / 256 * (basic - least) + least + per_near * near,
                _ => (basic / (256 / (largest + 1)) + per_near * near).max(least),
            };
            floor = or(index, if (floor..=largest).contains(&default) { default } else { floor });
            floor
        });
        let range = (largest + 2 * near) / (2 * near + 1) + 1;
        let depth = i64::from(bits_for(largest + 1)).max(2);
        Some(Self {
            bits: Bits { rest: scan, window: 0, held: 0, follows_ff: false },
            largest,
            near,
            range,
            limit: 2 * (depth + depth.max(8)),
            thresholds,
            reset: or(4, 64),
            contexts: [Context { magnitude: ((range + 32) / 64).max(2), bias: 0, correction: 0, count: 1 }; 367],
            run_index: 0,
        })
    }

    fn image(&mut self, format: Format, out: &mut [u8]) -> Option<()> {
        let (columns, width) = (format.columns, format.dtype.bytes());
        // Each row has a sample of margin at both ends.
        let (mut above, mut row) = (vec![0; columns + 2], vec![0; columns + 2]);
        for out in out.chunks_exact_mut(columns * width) {
            (row[0], above[columns + 1]) = (above[1], above[columns]);
            let mut x = 1;
            while x <= columns {
                let (left, corner, up) = (row[x - 1], above[x - 1], above[x]);
                let gradients = [above[x + 1] - up, up - corner, corner - left];
                let context = gradients.into_iter().fold(0, |sum, gradient| 9 * sum + self.quantize(gradient));
                if context != 0 {
                    let predicted = (left + up - corner).clamp(left.min(up), left.max(up));
                    row[x] = self.regular(context, predicted)?;
                } else {
                    let end = x + self.run_length(columns + 1 - x)?;
                    row[x..end].fill(left);
                    x = end;
                    if x <= columns {
                        row[x] = self.end_of_run(left, above[x])?;
                    }
                }
                x += 1;
            }
            for (bytes, value) in out.chunks_exact_mut(width).zip(&row[1..]) {
                bytes.copy_from_slice(&i64::to_le_bytes(*value)[..width]);
            }
            std::mem::swap(&mut above, &mut row);
        }
        Some(())
    }

    fn quantize(&self, gradient: i64) -> i64 {
        let size = gradient.abs();
        let level = self.thresholds.iter().map(|&threshold| i64::from(size >= threshold)).sum::<i64>();
        gradient.signum() * (level + i64::from(size > self.near))
    }

    /// A Golomb code with `order` low bits, which gives way to a plain number when it would be longer than `limit`.
    fn golomb(&mut self, order: u32, limit: i64) -> Option<i64> {
        let plain = bits_for(self.range);
        let mut high = 0;
        while self.bits.take(1)? == 0 {
            high += 1;
        }
        let value = match high < limit - i64::from(plain) - 1 {
            true => high << order.min(32) | self.bits.take(order)?,
            false => self.bits.take(plain)? + 1,
        };
        (value < 1 << 18).then_some(value)
    }

    fn reconstruct(&self, predicted: i64, error: i64) -> i64 {
        let step = 2 * self.near + 1;
        let value = predicted + error * step;
        let turns = i64::from(value < -self.near) - i64::from(value > self.largest + self.near);
        (value + turns * self.range * step).clamp(0, self.largest)
    }

    fn regular(&mut self, signed_context: i64, predicted: i64) -> Option<i64> {
        let (index, sign) = (signed_context.unsigned_abs() as usize, signed_context.signum());
        let mut context = self.contexts[index];
        let predicted = (predicted + sign * context.correction).clamp(0, self.largest);
        let order = golomb_order(context.count, context.magnitude);
        let code = self.golomb(order, self.limit)?;
        let is_flipped = order == 0 && self.near == 0 && 2 * context.bias <= -context.count;
        let error = if (code & 1 == 1) != is_flipped { !(code >> 1) } else { code >> 1 };
        context.learn(error.abs(), error * (2 * self.near + 1), self.reset);
        if context.bias <= -context.count {
            context.bias = (context.bias + context.count).max(1 - context.count);
            context.correction = (context.correction - 1).max(-128);
        } else if context.bias > 0 {
            context.bias = (context.bias - context.count).min(0);
            context.correction = (context.correction + 1).min(127);
        }
        self.contexts[index] = context;
        Some(self.reconstruct(predicted, sign * error))
    }

    fn run_length(&mut self, most: usize) -> Option<usize> {
        let mut length = 0;
        while self.bits.take(1)? == 1 {
            length += 1 << RUN_ORDERS[self.run_index];
            if length <= most {
                self.run_index = (self.run_index + 1).min(RUN_ORDERS.len() - 1);
            }
            if length >= most {
                return Some(most);
            }
        }
        Some(length + self.bits.take(RUN_ORDERS[self.run_index])? as usize).filter(|&length| length < most)
    }

    fn end_of_run(&mut self, left: i64, up: i64) -> Option<i64> {
        let is_flat = (left - up).abs() <= self.near;
        let (index, flat) = (365 + usize::from(is_flat), i64::from(is_flat));
        let Context { magnitude, bias: negatives, count, .. } = self.contexts[index];
        let order = golomb_order(count, magnitude + flat * (count >> 1));
        let code = self.golomb(order, self.limit - i64::from(RUN_ORDERS[self.run_index]) - 1)?;
        let size = (code + flat + 1) / 2;
        let is_negative = ((code + flat) & 1 == 1) == (order != 0 || 2 * negatives >= count);
        let error = if is_negative { -size } else { size };
        self.contexts[index].learn((code + 1 - flat) >> 1, i64::from(error < 0), self.reset);
        self.run_index = self.run_index.saturating_sub(1);
        Some(if is_flat { self.reconstruct(left, error) } else { self.reconstruct(up, error * (up - left).signum()) })
    }
}

impl Context {
    fn learn(&mut self, magnitude: i64, bias: i64, reset: i64) {
        let halving = u32::from(self.count == reset);
        self.magnitude = (self.magnitude + magnitude) >> halving;
        self.bias = (self.bias + bias) >> halving;
        self.count = (self.count >> halving) + 1;
    }
}

fn golomb_order(count: i64, magnitude: i64) -> u32 {
    (0..32).find(|order| count << order >= magnitude).unwrap_or(32)
}
