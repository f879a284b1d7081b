//! Values as the command line takes them. Both a diagnosis and the window write options.

use std::fmt::Display;

use crate::volume::{Axis, PerAxis};

pub fn commas<T: Display>(values: &[T]) -> String {
    values.iter().map(T::to_string).collect::<Vec<_>>().join(",")
}

/// One value if all are alike. They are compared as text, so that NaN is like NaN and -0 is unlike 0.
pub fn one_or_all<T: Display>(values: &[T]) -> String {
    let texts: Vec<_> = values.iter().map(T::to_string).collect();
    if texts.iter().all(|text| *text == texts[0]) { texts[0].clone() } else { texts.join(",") }
}

pub fn letters(order: PerAxis<Axis>) -> String {
    order.to_array().map(Axis::name).concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_read_back_alike_are_written_once() {
        assert_eq!([[f64::NAN; 2], [0.0, -0.0]].map(|values| one_or_all(&values)), ["NaN", "0,-0"]);
    }
}
