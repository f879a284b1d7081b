//! The structure of one PTX text: its functions, their fetches and their calls.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use texelscope_core::error::Result;

use super::fetch::{FetchStatement, is_fetch};
use super::tokens::{Token, closing, malformed, operands, tokens};

/// A file's number and a line, and then the same for each place that it was inlined at.
pub type Lines = Vec<(u32, u32)>;
const DEEPEST_INLINING: usize = 32;

pub enum Action<'a> {
    /// `None` if it is not understood.
    Fetch(Option<Box<FetchStatement<'a>>>),
    /// `arguments_end` is where the bracket after the last argument stands.
    Call { callee: &'a str, arguments_end: Option<usize> },
}

pub struct Statement<'a> {
    pub span: Range<usize>,
    pub lines: Lines,
    pub action: Action<'a>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// Whether another unit may call it.
    pub is_shared: bool,
    /// Where the bracket after the last parameter stands, if there is one.
    pub parameters_end: Option<usize>,
    /// Where its opening brace stands. A declaration has none.
    pub body: Option<usize>,
    pub limits_registers: bool,
    /// Whether it reads the registers through which a whole grid waits for itself.
    pub syncs_grid: bool,
    pub statements: Vec<Statement<'a>>,
    /// The names that it uses other than by calling them.
    pub mentions: HashSet<&'a str>,
    /// The files that its own lines are in.
    pub files: HashSet<u32>,
}

#[derive(Default)]
pub struct Unit<'a> {
    pub version: Option<Token<'a>>,
    /// The end of `.address_size 64`, after which anything may be declared.
    pub preamble_end: Option<usize>,
    pub files: HashMap<u32, String>,
    pub functions: Vec<Function<'a>>,
    /// The names in initializers.
    pub mentions: HashSet<&'a str>,
}

struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    /// Texture references, which have no handle.
    references: HashSet<&'a str>,
    is_debug: bool,
}

fn is_name(token: &Token) -> bool {
    token.text.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_' || letter == '$')
}

impl<'a> Unit<'a> {
    pub fn parse(source: &'a str) -> Result<Self> {
        let mut parser = Parser { source, tokens: tokens(source)?, at: 0, references: HashSet::new(), is_debug: false };
        let mut unit = Self::default();
        while let Some(&token) = parser.tokens.get(parser.at) {
            parser.at += 1;
            match token.text {
                ".version" => unit.version = parser.tokens.get(parser.at).copied(),
                ".address_size" if parser.peek(0) == "64" => unit.preamble_end = Some(parser.tokens[parser.at].end()),
                ".target" => parser.is_debug = parser.peek(2) == "debug",
                ".texref" => drop(parser.references.insert(parser.peek(0))),
                ".file" => {
                    let name = parser.peek(1).trim_matches('"').replace("\\\\", "\\");
                    unit.files.extend(parser.peek(0).parse().ok().map(|number| (number, name)));
                }
                ".section" if parser.peek(1) == "{" => parser.at = parser.closing(parser.at + 1)?,
                ".entry" | ".func" => unit.functions.push(parser.function()?),
                _ if is_name(&token) => drop(unit.mentions.insert(token.text)),
                _ => {}
            }
        }
        match (unit.version, unit.preamble_end) {
            (Some(_), Some(_)) => Ok(unit),
            _ => Err(malformed(source, 0, "is not followed by a version and 64-bit addresses")),
        }
    }
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| token.text)
    }

    fn fault(&self, at: usize, what: &str) -> texelscope_core::Error {
        malformed(self.source, self.tokens.get(at).map_or(self.source.len(), |token| token.start), what)
    }

    fn closing(&self, open: usize) -> Result<usize> {
        closing(&self.tokens, open).ok_or_else(|| self.fault(open, "opens a bracket that never closes"))
    }

    /// Passes a list in round brackets, and gives the place of the closing one if the list is not empty.
    fn pass_list(&mut self) -> Result<Option<usize>> {
        if self.peek(0) != "(" {
            return Ok(None);
        }
        let (open, close) = (self.at, self.closing(self.at)?);
        self.at = close + 1;
        Ok((close > open + 1).then(|| self.tokens[close].start))
    }

    /// From just after `.entry` or `.func`.
    fn function(&mut self) -> Result<Function<'a>> {
        let (start, before) = (self.at - 1, self.at.checked_sub(2).map_or("", |at| self.tokens[at].text));
        let is_shared = matches!(before, ".visible" | ".weak" | ".extern");
        let mut function =
            Function { is_kernel: self.tokens[start].text == ".entry", is_shared, ..Function::default() };
        if self.peek(0) == ".attribute" {
            self.at += 1;
            self.pass_list()?;
        }
        self.pass_list()?;
        function.name = self.peek(0);
        self.at += 1;
        function.parameters_end = self.pass_list()?;
        loop {
            match self.peek(0) {
                "" => return Err(self.fault(start, "starts a function that never ends")),
                ";" => return Ok(function),
                "{" => break,
                ".pragma" => self.at += 2,
                ".maxnreg" | ".maxntid" | ".reqntid" => function.limits_registers = true,
                _ => {}
            }
            self.at += 1;
        }
        function.body = Some(self.tokens[self.at].start);
        let end = self.closing(self.at)?;
        self.body(&mut function, end)?;
        self.at = end + 1;
        Ok(function)
    }

    fn position(&mut self) -> Option<[u32; 3]> {
        let position = [self.peek(1).parse().ok()?, self.peek(2).parse().ok()?, self.peek(3).parse().ok()?];
        self.at += 4;
        Some(position)
    }

    /// `.loc` has no semicolon. It names only the nearest place that it was inlined at, whose own `.loc` came earlier.
    fn location(&mut self, known: &mut HashMap<[u32; 3], Lines>) -> Option<Lines> {
        let position = self.position()?;
        let mut lines = vec![(position[0], position[1])];
        while self.peek(0) == "," {
            self.at += 1;
            if self.peek(0) == "inlined_at" {
                let outer = self.position()?;
                lines.extend(known.get(&outer).unwrap_or(&vec![(outer[0], outer[1])]));
                lines.truncate(DEEPEST_INLINING);
            } else {
                self.at += if self.peek(2) == "+" { 4 } else { 2 };
            }
        }
        known.insert(position, lines.clone());
        Some(lines)
    }

    fn body(&mut self, function: &mut Function<'a>, end: usize) -> Result<()> {
        let (mut lines, mut known, first) = (Lines::new(), HashMap::new(), self.at);
        while self.at < end {
            let start = self.at;
            match (self.peek(0), self.peek(1)) {
                ("{" | "}" | ";", _) => self.at += 1,
                (".loc", _) => {
                    lines = self.location(&mut known).ok_or_else(|| self.fault(start, "has a .loc without numbers"))?;
                    function.files.extend(lines.last().map(|(file, _)| file));
                }
                (_, ":") => self.at += 2,
                _ => {
                    let length = self.tokens[start..end].iter().position(|token| token.text == ";");
                    self.at += length.ok_or_else(|| self.fault(start, "starts a statement that never ends"))? + 1;
                    let span = self.tokens[start].start..self.tokens[self.at - 1].end();
                    if let Some(action) = self.action(function, &self.tokens[start..self.at - 1]) {
                        function.statements.push(Statement { span, lines: lines.clone(), action });
                    }
                }
            }
        }
        // Unoptimised code moves every component, used or not.
        if !self.is_debug {
            mark_used(function, &self.tokens[first..end]);
        }
        Ok(())
    }

    fn action(&self, function: &mut Function<'a>, tokens: &[Token<'a>]) -> Option<Action<'a>> {
        let (guard, tokens) = match tokens {
            [at, not, name, rest @ ..] if at.text == "@" && not.text == "!" => (Some((name.text, true)), rest),
            [at, name, rest @ ..] if at.text == "@" => (Some((name.text, false)), rest),
            _ => (None, tokens),
        };
        let (opcode, rest) = tokens.split_first()?;
        if is_fetch(opcode.text) {
            let fetch = FetchStatement::parse(self.source, guard, tokens);
            return Some(Action::Fetch(fetch.filter(|fetch| !self.references.contains(fetch.handle)).map(Box::new)));
        }
        if opcode.text == "call" || opcode.text == "call.uni" {
            let parts = operands(rest);
            let mut parts = parts.iter().skip_while(|part| part.first().is_some_and(|token| token.text == "("));
            let callee = parts.next()?.first()?.text;
            let arguments_end = parts.next().filter(|list| list.len() > 2).and_then(|list| list.last());
            return Some(Action::Call { callee, arguments_end: arguments_end.map(|token| token.start) });
        }
        function.syncs_grid |= rest.iter().any(|token| matches!(token.text, "%envreg1" | "%envreg2"));
        function.mentions.extend(rest.iter().filter(|token| is_name(token)).map(|token| token.text));
        None
    }
}

/// A component is used if its register stands anywhere else in the function. Only the compiler's own registers are
/// declared without being named.
fn mark_used(function: &mut Function, body: &[Token]) {
    let mut fetches = Vec::new();
    for statement in &mut function.statements {
        if let Action::Fetch(Some(fetch)) = &mut statement.action {
            fetches.push(fetch);
        }
    }
    let mut counts: HashMap<&str, usize> = fetches.iter().flat_map(|it| &it.results).map(|&name| (name, 0)).collect();
    for token in body.iter().take_while(|_| !fetches.is_empty()) {
        if let Some(count) = counts.get_mut(token.text) {
            *count += 1;
        }
    }
    for fetch in fetches {
        let is_used = |name: &&str| name.starts_with('%') && name.ends_with(char::is_numeric) && counts[name] > 1;
        fetch.form.used = fetch.results.iter().rev().fold(0, |bits, name| bits << 1 | u8::from(is_used(name)));
    }
}
