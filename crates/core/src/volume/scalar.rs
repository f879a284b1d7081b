//! The types that a value can be stored in.

use half::f16;

use crate::named::named_enum;

named_enum! {
    /// The type of a stored value.
    #[non_exhaustive]
    #[allow(missing_docs)]
    DataType, "a type" {
        U8 = "u8",
        I8 = "i8",
        U16 = "u16",
        I16 = "i16",
        U32 = "u32",
        I32 = "i32",
        U64 = "u64",
        I64 = "i64",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
    }
}

/// Evaluates `$body` with `$T` standing for the Rust type of a [`DataType`].
#[doc(hidden)]
#[macro_export]
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type!(@ $dtype, $T, $body, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
            F16 half::f16, F32 f32, F64 f64)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $($variant:ident $type:ty),+) => {
        match $dtype {
            $($crate::volume::DataType::$variant => {
                type $T = $type;
                $body
            })+
            #[allow(unreachable_patterns, reason = "only other crates need it")]
            _ => unreachable!("every type is listed"),
        }
    };
}

pub use with_type;

impl DataType {
    /// The bytes in one value.
    pub fn bytes(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    /// Whether it is f16, f32 or f64.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    #[doc(hidden)]
    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The value of this type that is nearest to `value`.
    #[doc(hidden)]
    pub fn nearest(self, value: f64) -> f64 {
        with_type!(self, T => T::nearest(value).widen())
    }

    /// Reads values in the machine's byte order, at any alignment.
    #[doc(hidden)]
    pub fn decode(self, bytes: &[u8], values: &mut [f64]) {
        with_type!(self, T => {
            for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(size_of::<T>())) {
                *value = bytemuck::pod_read_unaligned::<T>(bytes).widen();
            }
        });
    }

    /// Writes the nearest values in the machine's byte order, at any alignment.
    #[doc(hidden)]
    pub fn encode(self, values: &[f64], bytes: &mut [u8]) {
        with_type!(self, T => {
            for (value, bytes) in values.iter().zip(bytes.chunks_exact_mut(size_of::<T>())) {
                bytes.copy_from_slice(bytemuck::bytes_of(&T::nearest(*value)));
            }
        });
    }
}

/// A Rust type that a volume can hold: one for each [`DataType`].
pub trait Scalar: sealed::Convert {
    /// Its [`DataType`].
    const TYPE: DataType;
}

pub use sealed::Convert;

mod sealed {
    pub trait Convert: bytemuck::Pod + Send + Sync + PartialOrd + std::fmt::Display {
        fn widen(self) -> f64;
        /// Rounds ties to even. Integers saturate, and take NaN as 0.
        fn nearest(value: f64) -> Self;
    }
}

macro_rules! scalar {
    ($($type:ident $variant:ident),+ => |$value:ident| $nearest:expr) => {$(
        impl Scalar for $type {
            const TYPE: DataType = DataType::$variant;
        }

        impl Convert for $type {
            #[inline]
            fn widen(self) -> f64 {
                self as f64
            }

            #[inline]
            fn nearest($value: f64) -> Self {
                $nearest
            }
        }
    )+};
}

/// Adding this leaves a small number, rounded, in the low bits. Unlike `round_ties_even`, it needs no library call.
const ROUNDER: f64 = (3u64 << 51) as f64;

scalar!(u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32 => |value| {
    let value = if value.is_nan() { 0.0 } else { value.clamp(Self::MIN as f64, Self::MAX as f64) };
    (value + ROUNDER).to_bits() as Self
});
scalar!(u64 U64, i64 I64 => |value| value.round_ties_even() as Self);
scalar!(f32 F32, f64 F64 => |value| value as Self);

impl Scalar for f16 {
    const TYPE: DataType = DataType::F16;
}

impl Convert for f16 {
    #[inline]
    fn widen(self) -> f64 {
        self.to_f64()
    }

    fn nearest(value: f64) -> Self {
        // `f16::from_f64` rounds twice. Going through the odd neighbour in f32 makes the first rounding harmless.
        let single = value as f32;
        let odd = match single.to_bits() & 1 {
            0 if f64::from(single) < value => single.next_up(),
            0 if f64::from(single) > value => single.next_down(),
            _ => single,
        };
        f16::from_f32(odd)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_round_to_even_and_saturate() {
        let values = [0.5, 1.5, -0.6, 254.7, 1e30, f64::NEG_INFINITY, f64::NAN];
        assert_eq!(values.map(u8::nearest), [0, 2, 0, 255, 255, 0, 0]);
        assert_eq!(values.map(i32::nearest), [0, 2, -1, 255, i32::MAX, i32::MIN, 0]);
        assert_eq!(u32::nearest(4294967294.6), u32::MAX);
    }

    #[test]
    fn halves_are_rounded_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(f16::nearest(tie).to_bits(), 0x3C00);
        assert_eq!(f16::nearest(tie + 1e-12).to_bits(), 0x3C01);
    }
}
