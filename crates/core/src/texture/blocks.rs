//! One block of each packed format, as the hardware unpacks it. BC1 to BC5 are not rounded as their specification says.

use super::packing::Packing;

/// Row by row. Each value is a raw texel of the unpacked type.
type Texels = [[u16; 4]; 16];

/// 10:10:10:2 has one texel, the first.
pub(super) fn unpack(packing: Packing, block: &[u8]) -> Texels {
    let mut texels = Texels::default();
    match packing {
        Packing::Bc1 => texels = colours(block, true),
        Packing::Bc2 => {
            texels = colours(&block[8..], false);
            let alphas = word(&block[..8]);
            texels.iter_mut().zip(0..).for_each(|(texel, i)| texel[3] = (alphas >> (4 * i) & 15) as u16 * 17);
        }
        Packing::Bc3 => {
            texels = colours(&block[8..], false);
            ramp(Ramp::Alpha, &block[..8], 3, &mut texels);
        }
        Packing::Bc4 | Packing::Bc5 | Packing::Bc4Signed | Packing::Bc5Signed => {
            let scale = if matches!(packing, Packing::Bc4 | Packing::Bc5) { Ramp::Unsigned } else { Ramp::Signed };
            block.chunks_exact(8).enumerate().for_each(|(channel, half)| ramp(scale, half, channel, &mut texels));
        }
        Packing::Bc6h | Packing::Bc6hSigned => {
            let mut halves = [[0; 3]; 16];
            bcdec_rs::bc6h_half(block, halves.as_flattened_mut(), 12, packing == Packing::Bc6hSigned);
            texels = halves.map(|[red, green, blue]| [red, green, blue, half::f16::ONE.to_bits()]);
        }
        Packing::Bc7 => {
            let mut bytes = [[0; 4]; 16];
            bcdec_rs::bc7(block, bytes.as_flattened_mut(), 16);
            texels = bytes.map(|texel| texel.map(u16::from));
        }
        Packing::Rgb10a2 => {
            let bits = word(block);
            let [red, green, blue] = [0, 10, 20].map(|shift| (bits >> shift & 1023) as u16).map(|v| v << 6 | v >> 4);
            texels[0] = [red, green, blue, (bits >> 30) as u16 * 0x5555];
        }
    }
    texels
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn colours(block: &[u8], has_three_colour_mode: bool) -> Texels {
    let (first, second, indices) = (word(&block[..2]) as i32, word(&block[2..4]) as i32, word(&block[4..8]));
    // `near` counts `parts` times against `far`'s once: 0 is the endpoint, 1 half way, and 2 a third of the way.
    let mix = |near: i32, far: i32, parts: usize| {
        let five_bits = |shift: u32| {
            let (a, b) = (near >> shift & 31, far >> shift & 31);
            [(a * 33) >> 2, ((a + b) * 33) >> 3, ((2 * a + b) * 22) >> 3][parts]
        };
        let [a, b] = [near, far].map(|colour| ((colour >> 5 & 63) * 65) >> 4);
        let green = if parts == 0 { a } else { a + (([128, 80][parts - 1] * (b - a) + ((b - a) >> 2) + 128) >> 8) };
        [five_bits(11), green, five_bits(0), 255].map(|value| value as u16)
    };
    let between = match has_three_colour_mode && first <= second {
        true => [mix(first, second, 1), [0; 4]],
        false => [mix(first, second, 2), mix(second, first, 2)],
    };
    let palette = [mix(first, second, 0), mix(second, first, 0), between[0], between[1]];
    std::array::from_fn(|i| palette[(indices >> (2 * i) & 3) as usize])
}

#[derive(Clone, Copy, PartialEq)]
enum Ramp {
    /// BC3's, which stays in 8 bits.
    Alpha,
    Unsigned,
    Signed,
}

fn ramp(scale: Ramp, block: &[u8], channel: usize, texels: &mut Texels) {
    let end = |byte: u8| if scale == Ramp::Signed { i32::from(byte as i8).max(-127) } else { i32::from(byte) };
    let (a, b, indices) = (end(block[0]), end(block[1]), word(&block[2..]));
    let step = |from: i32, to: i32, k: i32| match scale {
        Ramp::Alpha => from + ((k * (to - from) + 1024) >> 11),
        Ramp::Unsigned => 257 * from + k * (to - from),
        Ramp::Signed => 258 * from + from / 64 + k * (to - from),
    };
    let (seventh, fifth, [least, most]) = match scale {
        Ramp::Alpha => (289, 385, [0, 255]),
        Ramp::Unsigned => (36, 48, [0, 65535]),
        Ramp::Signed => (36, 48, [-32767, 32767]),
    };
    let (up, down) = (|k| step(a, b, k), |k| step(b, a, k));
    let palette = if a > b {
        let k = seventh;
        [up(0), down(0), up(k), up(2 * k), down(4 * k), up(4 * k), down(2 * k), down(k)]
    } else {
        [up(0), down(0), up(fifth), up(2 * fifth), down(2 * fifth), down(fifth), least, most]
    };
    texels
        .iter_mut()
        .zip(0..)
        .for_each(|(texel, i)| texel[channel] = palette[(indices >> (3 * i) & 7) as usize] as u16);
}
