//! One `tex` or `tld4` instruction, and the code that records it.

use std::fmt::Write;

use super::tokens::{Token, closing, operands};
use crate::model::{Form, Variant};

pub struct FetchStatement<'a> {
    pub form: Form,
    /// Such as `%p1`, and whether it is negated.
    guard: Option<(&'a str, bool)>,
    pub handle: &'a str,
    pub results: Vec<&'a str>,
    /// x, y, z and the layer.
    arguments: [Option<&'a str>; 4],
    /// The LOD, or three parts of each gradient.
    detail: [Option<&'a str>; 6],
}

pub fn is_fetch(opcode: &str) -> bool {
    opcode.starts_with("tex.") || opcode.starts_with("tld4.")
}

/// The elements of `{a, b}`, or a lone operand.
fn elements<'a>(source: &'a str, tokens: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let inner = match tokens {
        [open, inner @ .., close] if open.text == "{" && close.text == "}" => inner,
        lone => lone,
    };
    operands(inner).into_iter().map(|part| Some(&source[part.first()?.start..part.last()?.end()])).collect()
}

fn form_of(opcode: &str) -> Option<Form> {
    let parts: Vec<&str> = opcode.split('.').collect();
    let (variant, rest) = match &parts[..] {
        ["tex", "level", rest @ ..] => (Variant::Lod, rest),
        ["tex", "grad", rest @ ..] => (Variant::Grad, rest),
        ["tex", "base", rest @ ..] | ["tex", rest @ ..] => (Variant::Plain, rest),
        ["tld4", component, rest @ ..] => {
            (Variant::Gather(["r", "g", "b", "a"].iter().position(|name| name == component)? as u8), rest)
        }
        _ => return None,
    };
    let (geometry, result, coordinates) = match *rest {
        [geometry, "v4", result @ ("f32" | "f16" | "u32" | "s32"), coordinates @ ("f32" | "s32")]
        | [geometry, "v2", result @ "f16x2", coordinates @ ("f32" | "s32")] => (geometry, result, coordinates),
        _ => return None,
    };
    let (geometry, result, has_integer_coordinates) = (geometry.into(), result.into(), coordinates == "s32");
    Some(Form { geometry, variant, result, has_integer_coordinates, has_more_operands: false, used: 0 })
}

impl<'a> FetchStatement<'a> {
    /// `tokens` run from the opcode to before the semicolon. `None` if it is not understood.
    pub fn parse(source: &'a str, guard: Option<(&'a str, bool)>, tokens: &[Token<'a>]) -> Option<Self> {
        let (mut form, parts) = (form_of(tokens.first()?.text)?, operands(&tokens[1..]));
        let (kind, [destination, address, rest @ ..]) = (form.kind()?, &parts[..]) else { return None };
        // A predicate for residency may follow the results.
        let results = elements(source, &destination[..=closing(destination, 0)?])?;
        let (address, rest) = match address {
            [open, inner @ .., close] if open.text == "[" && close.text == "]" => (operands(inner), rest),
            bare => (vec![*bare, *rest.first()?], &rest[1..]),
        };
        let [[handle], coordinates] = address[..] else { return None };
        let coordinates = elements(source, coordinates)?;
        let (layer, coordinates) = coordinates.split_at_checked(kind.is_layered().into())?;
        let (mut arguments, mut detail) = ([None, None, None, layer.first().copied()], [None; 6]);
        let fill = |to: &mut [Option<&'a str>], from: &[&'a str]| {
            from.get(..kind.coordinates()).map(|from| to.iter_mut().zip(from).for_each(|(to, from)| *to = Some(from)))
        };
        fill(&mut arguments, coordinates)?;
        let taken = match form.variant {
            Variant::Lod => elements(source, rest.first()?).map(|lod| detail[0] = lod.first().copied()).and(Some(1))?,
            Variant::Grad => {
                fill(&mut detail[..3], &elements(source, rest.first()?)?)?;
                fill(&mut detail[3..], &elements(source, rest.get(1)?)?).and(Some(2))?
            }
            _ => 0,
        };
        form.has_more_operands = rest.len() > taken;
        let is_whole = results.len() == if form.result == "f16x2" { 2 } else { 4 };
        (is_whole && handle.is_word()).then_some(Self { form, guard, handle: handle.text, results, arguments, detail })
    }

    /// What goes before the statement and after it. `site` is its number, or a register that holds that.
    pub fn recording(&self, site: &str) -> [String; 2] {
        // The arguments are saved first, since a result may take the register of one.
        let mut before = "{ .reg .b32 %ts_<11>; .reg .b32 %ts_r<4>; .reg .b64 %ts_h; .reg .pred %ts_p; ".to_owned();
        let coordinate = if self.form.has_integer_coordinates { "s32" } else { "f32" };
        for (number, operand) in self.arguments.iter().chain(&self.detail).enumerate() {
            let kind = match number {
                3 => "u32",
                0..5 if number < 3 || self.form.variant == Variant::Lod => coordinate,
                _ => "f32",
            };
            match operand {
                Some(operand) => write!(before, "mov.{kind} %ts_{number}, {operand}; "),
                None => write!(before, "mov.u32 %ts_{number}, 0; "),
            }
            .ok();
        }
        let flag = u32::from(self.form.has_integer_coordinates) << 31;
        write!(before, "mov.b64 %ts_h, {}; or.b32 %ts_10, {site}, {flag}; ", self.handle).ok();
        let mut after = String::new();
        for number in 0..4 {
            match (self.results.get(number).filter(|&&result| result != "_"), &*self.form.result) {
                (None, _) => write!(after, " mov.u32 %ts_r{number}, 0;"),
                (Some(half), "f16") => write!(after, " mov.b32 %ts_r{number}, {{{half}, {half}}};"),
                (Some(word), _) => write!(after, " mov.b32 %ts_r{number}, {word};"),
            }
            .ok();
        }
        if let Some((predicate, is_negated)) = self.guard {
            write!(before, "{}.pred %ts_p, {predicate}; ", if is_negated { "not" } else { "mov" }).ok();
            after += " @%ts_p";
        }
        after += " call __texelscope_record, (%ts_10, %ts_h, %ts_0, %ts_1, %ts_2, %ts_3, %ts_r0, %ts_r1, %ts_r2, %ts_r3, \
                  %ts_4, %ts_5, %ts_6, %ts_7, %ts_8, %ts_9); }";
        [before, after]
    }
}
