//! The elements of a VTK XML file. Their text can be gigabytes long, so only its place is kept.

use std::io::{BufRead, BufReader, Seek};
use std::ops::Range;
use std::sync::Arc;

use quick_xml::events::{BytesStart, Event};

use super::cut_short;
use crate::Input;
use crate::bytes::{Bytes, Window};
use crate::error::{Error, Result};
use crate::number::parse_number;

/// VTK's own files go 7 deep.
const DEEPEST: usize = 32;

pub(super) fn recognises(input: &Input) -> bool {
    let head = input.head_text();
    head.trim_start().starts_with('<') && head.contains("<VTKFile")
}

#[derive(Clone, Default)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: Option<Text>,
}

/// A stretch of text, without the whitespace around it.
#[derive(Clone)]
pub(super) struct Text {
    pub range: Range<u64>,
    pub has_gaps: bool,
}

impl Element {
    fn new(tag: &BytesStart) -> Result<Self> {
        let mut element = Self { name: tag.name().as_ref().to_owned(), ..Self::default() };
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| Error::damaged(format!("the XML is not valid ({error})")))?;
            let value = attribute.value;
            let value = quick_xml::escape::unescape(&value).map_or_else(|_| value.to_string(), Into::into);
            element.attributes.push((attribute.key.as_ref().to_owned(), value));
        }
        Ok(element)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    }

    pub fn numbers<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>> {
        let Some(list) = self.get(key) else { return Ok(None) };
        let numbers: Option<Vec<f64>> = list.split_whitespace().map(parse_number).collect();
        let fault = || Error::damaged(format!("{key} is {list:?}, and should be {N} numbers"));
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Some).ok_or_else(fault)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name.eq_ignore_ascii_case(name))
    }
}

/// Gives the `VTKFile` element. The text of its `AppendedData` is all that follows the underscore, XML or not.
pub(super) fn parse(file: &Arc<dyn Bytes>) -> Result<Element> {
    let length = file.length()?;
    let mut xml = quick_xml::Reader::from_reader(Window::over(file, 0..length));
    let (mut open, mut buffer) = (Vec::<Element>::new(), Vec::new());
    loop {
        let passed = skip_text(xml.get_mut())?;
        if let Some(parent) = open.last_mut().filter(|parent| parent.text.is_none()) {
            parent.text = passed;
        }
        buffer.clear();
        let closed = match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) if tag.name().as_ref() == "AppendedData" => {
                xml.get_mut().skip_until(b'_')?;
                let text = Some(Text { range: xml.get_mut().stream_position()?..length, has_gaps: false });
                let mut root = open.pop().unwrap_or_default();
                root.children.push(Element { text, ..Element::new(&tag)? });
                return Ok(root);
            }
            Ok(Event::Start(_)) if open.len() == DEEPEST => return Err(Error::damaged("the XML is nested too deeply")),
            Ok(Event::Start(tag)) => {
                open.push(Element::new(&tag)?);
                continue;
            }
            Ok(Event::Empty(tag)) => Element::new(&tag)?,
            Ok(Event::End(_)) => open.pop().unwrap_or_default(),
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => return Err(cut_short("inside its XML")),
            Ok(_) => continue,
            Err(error) => return Err(Error::damaged(format!("the XML is not valid ({error})"))),
        };
        match open.last_mut() {
            Some(parent) => parent.children.push(closed),
            None => return Ok(closed),
        }
    }
}

/// Moves to the next tag.
fn skip_text(reader: &mut BufReader<Window>) -> Result<Option<Text>> {
    let (mut range, mut letters) = (None::<Range<u64>>, 0);
    loop {
        let position = reader.stream_position()?;
        let buffer = reader.fill_buf()?;
        let text = &buffer[..buffer.iter().position(|&byte| byte == b'<').unwrap_or(buffer.len())];
        if text.is_empty() {
            return Ok(range.map(|range| Text { has_gaps: range.end - range.start > letters, range }));
        }
        if !text.trim_ascii().is_empty() {
            let start = position + (text.len() - text.trim_ascii_start().len()) as u64;
            range.get_or_insert(start..start).end = position + text.trim_ascii_end().len() as u64;
            letters += text.iter().filter(|byte| !byte.is_ascii_whitespace()).count() as u64;
        }
        let length = text.len();
        reader.consume(length);
    }
}
