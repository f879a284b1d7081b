//! The one way from text to numbers, for files, options and printed output alike.

use std::str::FromStr;

/// What a spreadsheet saves in place of a number, which would otherwise make its row a comment.
pub const FAULTY_CELLS: &[&str] = &["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// Spells a number as Rust parses it, from how C, Fortran (`1.0D+03`, `1.0-100`) or Windows (`1.#INF`, `-nan(ind)`)
/// prints it. The digits stay as they are, and what is no number is still none.
pub fn respelled(word: &str) -> String {
    let word = word.trim().to_ascii_lowercase().replace('\u{2212}', "-");
    let (sign, bare) = word.split_at(usize::from(word.starts_with(['+', '-'])));
    let bare = match bare.trim_end_matches('0') {
        "1.#qnan" | "1.#snan" | "1.#ind" => "nan".into(),
        "1.#inf" => "inf".into(),
        _ if bare.starts_with("nan(") && bare.ends_with(')') => "nan".into(),
        _ => match bare.rfind(['+', '-']).map(|at| bare.split_at(at)) {
            // Fortran drops the letter only to make room for a third digit.
            Some((mantissa, exponent))
                if exponent.len() == 4 && mantissa.contains('.') && !mantissa.ends_with(char::is_alphabetic) =>
            {
                format!("{mantissa}e{exponent}")
            }
            _ => bare.replace(['d', 'q'], "e"),
        },
    };
    sign.to_owned() + &bare
}

/// Straight to `T`, because going through f64 would round an f32 twice.
pub fn parse_as<T: FromStr>(word: &str) -> Option<T> {
    word.parse().or_else(|_| respelled(word).parse()).ok()
}

pub fn parse_number(word: &str) -> Option<f64> {
    parse_as(word)
}

/// Parses a whole number exactly, even one written as `3.0` or `1e3`.
pub fn parse_integer<T: TryFrom<i128>>(word: &str) -> Option<T> {
    let whole = || parse_number(word).filter(|number| number.fract() == 0.0).map(|number| number as i128);
    parse_as(word).or_else(whole)?.try_into().ok()
}

/// Without the one `f` or `u` of a literal that was copied from code. Not for data files, where `1f` may be hexadecimal.
pub fn without_suffix(word: &str) -> &str {
    let follows_digit = |rest: &&str| rest.ends_with(|letter: char| letter.is_ascii_digit() || letter == '.');
    word.strip_suffix(['f', 'F', 'u', 'U']).filter(follows_digit).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_other_languages_print_them() {
        let words = ["1.0D+03", "-2.5d-1", "1.0-100", "1.0D-100", " +.5", "\u{2212}2", "-1.#INF00", "Infinity"];
        let expected = [1e3, -0.25, 1e-100, 1e-100, 0.5, -2.0, f64::NEG_INFINITY, f64::INFINITY];
        assert_eq!(words.map(parse_number), expected.map(Some));
        assert!(["NaN", "-nan(ind)", "1.#QNAN"].iter().all(|word| parse_number(word).unwrap().is_nan()));
    }

    #[test]
    fn nothing_is_dropped_to_make_a_number() {
        for word in ["", "-", "--1", "1-2", "1.0-2.0", "1,5", "é-", "1f", "1.#INFO", "nan(", "--1.#INF"] {
            assert_eq!(parse_number(word), None, "{word}");
        }
        let literals = ["1.5f", "2.F", "7u", "inf", "64fff", "64ff", "1uf"].map(|word| parse_as(without_suffix(word)));
        assert_eq!(literals, [Some(1.5), Some(2.0), Some(7.0), Some(f32::INFINITY), None, None, None]);
    }
}
