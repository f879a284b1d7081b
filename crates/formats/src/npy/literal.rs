//! The Python literals of which a `.npy` header is made.

#[derive(Debug, PartialEq)]
pub(super) enum Literal<'a> {
    Text(&'a str),
    /// A number, `True` or `False`.
    Word(&'a str),
    /// A tuple, a list, or the keys and values of a dictionary in turn.
    Items(Vec<Literal<'a>>),
}

impl<'a> Literal<'a> {
    pub fn parse(mut text: &'a str) -> Option<Self> {
        Self::take(&mut text, 8)
    }

    fn take(rest: &mut &'a str, depth: usize) -> Option<Self> {
        *rest = rest.trim_start();
        if let Some(inside) = rest.strip_prefix(['(', '[', '{']) {
            let mut items = Vec::new();
            *rest = inside;
            loop {
                *rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || ",:".contains(letter));
                if let Some(after) = rest.strip_prefix([')', ']', '}']) {
                    *rest = after;
                    return Some(Self::Items(items));
                }
                items.push(Self::take(rest, depth.checked_sub(1)?)?);
            }
        }
        // Python 2 marks Unicode strings with a letter.
        let unmarked = rest.strip_prefix('u').unwrap_or(rest);
        if let Some(quote) = unmarked.chars().next().filter(|letter| "'\"".contains(*letter)) {
            let (text, after) = unmarked[1..].split_once(quote)?;
            *rest = after;
            return Some(Self::Text(text));
        }
        let (word, after) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_alphanumeric())?);
        *rest = after;
        (!word.is_empty()).then_some(Self::Word(word))
    }

    /// The value under a dictionary's key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Items(items) = self else { return None };
        items.as_chunks().0.iter().find(|[found, _]| *found == Literal::Text(key)).map(|[_, value]| value)
    }

    /// A tuple of lengths. Python 2 ends long integers with a letter.
    pub fn shape(&self) -> Option<Vec<usize>> {
        let Self::Items(items) = self else { return None };
        let length =
            |item: &Self| if let Self::Word(word) = item { word.trim_end_matches('L').parse().ok() } else { None };
        items.iter().map(length).collect()
    }
}
