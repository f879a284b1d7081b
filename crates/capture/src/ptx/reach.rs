//! Which functions a kernel can reach, across the units of a program.

use std::collections::{BTreeSet, HashMap};

use super::unit::{Action, Function, Unit};

pub struct Graph<'g, 'a> {
    functions: Vec<&'g Function<'a>>,
    /// Static and weak functions of several units may share a name.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// What a call through a pointer can reach.
    pointed_at: Vec<usize>,
}

impl<'g, 'a> Graph<'g, 'a> {
    pub fn new(units: &'g [Unit<'a>]) -> Self {
        let functions: Vec<&Function> = units.iter().flat_map(|unit| &unit.functions).collect();
        let mut by_name = HashMap::<&str, Vec<usize>>::new();
        for (number, function) in functions.iter().enumerate() {
            by_name.entry(function.name).or_default().push(number);
        }
        let mentions = units.iter().map(|unit| &unit.mentions).chain(functions.iter().map(|it| &it.mentions));
        let pointed_at: BTreeSet<usize> =
            mentions.flatten().filter_map(|name| by_name.get(name)).flatten().copied().collect();
        Self { functions, by_name, pointed_at: pointed_at.into_iter().collect() }
    }

    /// Each with its number among all the functions, in order. A kernel that it launches counts too.
    pub fn reached_from(&self, kernel: &'g Function<'a>) -> Vec<(usize, &'g Function<'a>)> {
        let is_kernel = |&number: &usize| std::ptr::eq(self.functions[number], kernel);
        let mut open: Vec<usize> = self.by_name[kernel.name].iter().copied().filter(is_kernel).collect();
        let mut reached = BTreeSet::new();
        while let Some(number) = open.pop() {
            if !reached.insert(number) {
                continue;
            }
            let function = self.functions[number];
            open.extend(function.mentions.iter().filter_map(|name| self.by_name.get(name)).flatten());
            for statement in &function.statements {
                if let Action::Call { callee, .. } = statement.action {
                    open.extend(self.by_name.get(callee).unwrap_or(&self.pointed_at));
                }
            }
        }
        reached.into_iter().map(|number| (number, self.functions[number])).collect()
    }
}
