//! Sentences, tables, and text from a file made safe to show.

/// Whether a character could command a terminal, end a line, or turn the text after it round.
pub(crate) fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A name or a unit from a file, made safe to show within a line.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(is_unprintable, "\u{fffd}")
}

/// The same for text that has lines of its own.
pub(crate) fn printable(text: &str) -> String {
    text.split('\n').map(one_line).collect::<Vec<_>>().join("\n")
}

/// A message that stands alone, with a capital and a full stop.
pub(crate) fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain((!text.ends_with('.')).then_some('.')).collect()
}

/// Lines with their columns aligned.
pub(crate) fn table<R: AsRef<[String]>>(rows: &[R]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.as_ref().get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0)).map(width).collect();
    // `format!` panics on a width above 65,535.
    let padded = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count());
    let line = |row: &[String]| row.iter().zip(&widths).map(padded).collect::<String>();
    rows.iter().map(|row| line(row.as_ref()).trim_end().to_owned()).collect()
}

/// Names beside their values, a line each. One with no value is left out.
pub(crate) fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let row = |(name, value): (&str, Option<String>)| Some([name.to_owned(), one_line(&value?)]);
    table(&fields.into_iter().filter_map(row).collect::<Vec<_>>()).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_may_have_any_length() {
        let long = "é".repeat(70_000);
        let lines = table(&[[long.clone(), "a".into()], ["b".into(), long.clone()]]);
        assert!(lines == [format!("{long}  a"), format!("b{}{long}", " ".repeat(70_001))]);
    }
}
