//! Fills in a program's template.

/// Keeps the lines from `%if a|!b` to `%else` or `%end` where any of the conditions holds, and then replaces each
/// `@name@`. That is one pass, so that nothing in a user's text is taken for a field.
pub(super) fn fill(template: &str, holds: impl Fn(&str) -> bool, field: impl Fn(&str) -> String) -> String {
    let (mut kept, mut sections) = (String::new(), Vec::new());
    let is_met = |condition: &str| condition.strip_prefix('!').map_or_else(|| holds(condition), |name| !holds(name));
    for line in template.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("%if", conditions) => sections.push(conditions.split('|').any(is_met)),
            ("%else", _) => sections.last_mut().into_iter().for_each(|is_kept| *is_kept ^= true),
            ("%end", _) => drop(sections.pop()),
            _ if sections.contains(&false) => {}
            _ => kept.extend([line, "\n"]),
        }
    }
    kept.split('@').enumerate().map(|(i, part)| if i % 2 == 0 { part.to_owned() } else { field(part) }).collect()
}
