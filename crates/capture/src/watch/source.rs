//! The one mistake that only the source can show. A cube that is filled as `a[x][y][z]` and fetched at (x, y, z) has
//! sound values and sound coordinates, and is still read backwards.

use std::fs;

use crate::model::Place;

const LONGEST: u64 = 4 << 20;

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The one axis that an expression's variables are named for, as with `x` and `iy`.
fn axis_of(expression: &str) -> Option<char> {
    let axis = |name: &str| name.to_lowercase().chars().last().filter(|it| "xyz".contains(*it));
    let mut axes =
        names(expression).filter(|name| matches!(name.len(), 1 | 2) && !name.starts_with(['n', 'N'])).filter_map(axis);
    axes.next().filter(|&first| axes.all(|other| other == first))
}

/// The array and the axes of its three subscripts, if a line assigns to one.
fn assignment(line: &str) -> Option<(&str, String)> {
    let (name, subscripts) = line.split_once("] =")?.0.split_once('[')?;
    Some((names(name).last()?, subscripts.split("][").map(axis_of).collect::<Option<_>>()?))
}

fn line_that_fills(text: &str, fetch: u32) -> Option<u32> {
    let lines: Vec<&str> = text.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let (_, call) = lines.get((fetch as usize).checked_sub(1)?)?.split_once("tex3D")?;
    (call.split(',').skip(1).take(3).map(axis_of).collect::<Option<String>>()? == "xyz").then_some(())?;
    let copies = || lines.iter().filter(|line| line.contains("make_cudaPitchedPtr") || line.contains("srcHost"));
    let filled = (1..).zip(&lines).filter_map(|(number, line)| Some((number, assignment(line)?)));
    let copied: Vec<_> =
        filled.filter(|(_, (name, _))| copies().any(|line| names(line).any(|it| it == *name))).collect();
    copied.first().map(|(number, _)| *number).filter(|_| copied.iter().all(|(_, (_, axes))| axes == "xyz"))
}

/// The line that fills the copied array in the opposite order to this fetch.
pub fn reversed_at(fetch: &Place) -> Option<Place> {
    fs::metadata(&fetch.file).ok().filter(|file| file.is_file() && file.len() <= LONGEST)?;
    let line = line_that_fills(&String::from_utf8_lossy(&fs::read(&fetch.file).ok()?), fetch.line)?;
    Some(Place { file: fetch.file.clone(), line })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_array_that_is_copied_as_it_was_filled_counts() {
        let found = |fetch: &str, fill: &str, copied: &str| {
            let text = format!(
                "v = tex3D<float>(t, {fetch});\n{fill} = f(x, y, z);\np.srcPtr = make_cudaPitchedPtr({copied}, 4);"
            );
            line_that_fills(&text, 1)
        };
        assert_eq!(found("ix + 0.5f, iy + 0.5f, (iz + 0.5f) / nx", "for (;;) a[x][y][z]", "(void*)a"), Some(2));
        assert_eq!(found("z, y, x", "a[x][y][z]", "a"), None);
        assert_eq!(found("x, y, z", "a[z][y][x]", "a"), None);
        assert_eq!(found("x, y, z", "a[x][y][z]", "transposed"), None);
        assert_eq!(found("x, y, z", "a[i][j][k]", "a"), None);
    }
}
