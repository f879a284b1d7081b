//! What the widths' definitions share.

/// Builds an array without `array::from_fn`, which is not always inlined and would then lack the instructions.
macro_rules! each {
    ($i:ident in $count:literal => $value:expr) => {{
        let mut all = [Lanes::from(0); $count];
        for $i in 0..$count {
            all[$i] = $value;
        }
        all
    }};
}

macro_rules! methods {
    ($owner:ident: $(
        $(#[$doc:meta])*
        fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = |$this:ident| $body:expr;
    )+) => {
        impl $owner {$(
            $(#[$doc])*
            #[inline(always)]
            fn $name(self, $($argument: $type),*) -> $result {
                let $this = self.0;
                // SAFETY: the processor has the instructions; see the parent module's comment.
                unsafe { $body }
            }
        )+}
    };
}

/// Arithmetic wraps. `>>` is arithmetic, and a count above 31 shifts everything out.
macro_rules! operators {
    ($($trait:ident $name:ident $intrinsic:ident),+) => {$(
        impl<T: Into<Lanes>> std::ops::$trait<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: T) -> Self {
                // SAFETY: the processor has the instruction; see the parent module's comment.
                Self(unsafe { $intrinsic(self.0, other.into().0) })
            }
        }
    )+};
}

/// Defines `Lanes`, `Doubles` of half as many f64, their conversions, and `enabled`.
macro_rules! vectors {
    ($integers:ty, $floats:ty, $doubles:ty, $features:literal) => {
        const LANES: usize = size_of::<$integers>() / 4;

        #[derive(Clone, Copy)]
        #[repr(transparent)]
        struct Lanes($integers);

        #[derive(Clone, Copy)]
        #[repr(transparent)]
        struct Doubles($doubles);

        vectors!(plain Lanes);
        vectors!(plain Doubles);
        vectors!(Lanes from i32, LANES);
        vectors!(Lanes from f32, LANES);
        vectors!(Doubles from f64, LANES / 2);

        #[inline(always)]
        fn int(lanes: impl Into<Lanes>) -> $integers {
            lanes.into().0
        }

        #[inline(always)]
        fn float(lanes: impl Into<Lanes>) -> $floats {
            // SAFETY: any bits are valid floats.
            unsafe { std::mem::transmute::<Lanes, $floats>(lanes.into()) }
        }

        #[inline(always)]
        fn bits(floats: $floats) -> Lanes {
            // SAFETY: any bits are valid lanes.
            unsafe { std::mem::transmute::<$floats, Lanes>(floats) }
        }

        /// Compiles `work` as a function of its own, with the instructions. It must be inlined, down to its inner loops.
        #[inline(always)]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $features)]
            #[inline(never)]
            fn run<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: the processor has the instructions; see the parent module's comment.
            unsafe { run(work) }
        }
    };
    (plain $vector:ident) => {
        // SAFETY: it is nothing but numbers.
        unsafe impl bytemuck::Zeroable for $vector {}
        // SAFETY: any bits are valid, and it has no padding.
        unsafe impl bytemuck::Pod for $vector {}
    };
    ($vector:ident from $number:ty, $count:expr) => {
        impl From<$number> for $vector {
            #[inline(always)]
            fn from(value: $number) -> Self {
                bytemuck::must_cast([value; $count])
            }
        }
    };
}
