//! The fetch of a generated program: its kernel's parameters, their values, and the call or instruction.

use super::Language;
use crate::texture::{Descriptor, Lookup, Request, TextureKind};
use crate::volume::{Axis, DataType};

#[derive(Clone, Copy)]
enum Value {
    Float(f32),
    Int(i32),
}

pub(super) struct Call {
    kind: TextureKind,
    lookup: Lookup,
    /// In the order of the function. A gather's component is no parameter, since it is part of the instruction.
    parameters: Vec<(String, Value)>,
}

impl Call {
    pub fn new(descriptor: &Descriptor, request: &Request) -> Self {
        let (kind, lookup) = (descriptor.kind, request.lookup);
        let vector = |prefix: &str, parts: crate::volume::Coordinate| {
            let part = |&axis: &Axis| (format!("{prefix}{axis}"), Value::Float(parts[axis]));
            Axis::ALL[..kind.coordinates()].iter().map(part).collect::<Vec<_>>()
        };
        let mut parameters = vector("", request.at);
        parameters.extend(kind.is_layered().then(|| ("layer".into(), Value::Int(request.layer.unwrap_or(0)))));
        match lookup {
            Lookup::Lod(lod) => parameters.push(("lod".into(), Value::Float(lod))),
            Lookup::Grad(dx, dy) => parameters.extend([vector("dx_", dx), vector("dy_", dy)].concat()),
            Lookup::Index(index) => parameters = vec![("index".into(), Value::Int(index))],
            _ => {}
        }
        Self { kind, lookup, parameters }
    }

    fn list(&self, between: &str, spell: impl Fn(&str, Value) -> String) -> String {
        self.parameters.iter().map(|(name, value)| spell(name, *value)).collect::<Vec<_>>().join(between)
    }

    /// `None` for a field that is not about the fetch.
    pub fn field(&self, name: &str, language: Language, fetched: DataType) -> Option<String> {
        let by_type = |value, [float, int]: [&'static str; 2]| if let Value::Float(_) = value { float } else { int };
        let ptx_type = if fetched == DataType::I32 { "s32" } else { fetched.name() };
        Some(match name {
            "parameters" if language == Language::Rust => {
                self.list(", ", |name, value| format!(".param .{} in_{name}", by_type(value, ["f32", "s32"])))
            }
            "parameters" => self.list(", ", |name, value| format!("{} {name}", by_type(value, ["float", "int"]))),
            "rust_parameters" => self.list(", ", |name, value| format!("{name}: {}", by_type(value, ["f32", "i32"]))),
            "addresses" => self.list(", ", |name, _| format!("address(&{name})")),
            "arguments" => self.list(", ", |_, value| match (value, language) {
                (Value::Float(value), Language::Cupy) => format!("np.float32({})", language.float(value)),
                (Value::Int(value), Language::Cupy) => format!("np.int32({value})"),
                (Value::Float(value), _) => language.float(value),
                (Value::Int(value), _) => value.to_string(),
            }),
            "call_arguments" => self.in_cuda(),
            "ptx_type" => ptx_type.into(),
            "ptx_loads" => self.list("\n", |name, value| {
                let dtype = by_type(value, ["f32", "s32"]);
                format!("    .reg .{dtype} %{name};\n    ld.param.{dtype} %{name}, [in_{name}];")
            }),
            "ptx_fetch" => self.in_ptx(ptx_type),
            "threads" => if matches!(self.lookup, Lookup::Grad(..)) { "4" } else { "1" }.into(),
            "part" => if matches!(self.lookup, Lookup::Gather(_)) { "texel" } else { "channel" }.into(),
            _ => return None,
        })
    }

    fn in_cuda(&self) -> String {
        let names = self.parameters.iter().map(|(name, _)| name.clone());
        let mut arguments: Vec<_> = names.filter(|name| !name.contains('_')).collect();
        match self.lookup {
            Lookup::Grad(..) => arguments.extend(["dx", "dy"].map(|d| match self.kind.coordinates() {
                1 => format!("{d}_x"),
                2 => format!("make_float2({d}_x, {d}_y)"),
                _ => format!("make_float4({d}_x, {d}_y, {d}_z, 0)"),
            })),
            Lookup::Gather(component) => arguments.push(component.to_string()),
            _ => {}
        }
        arguments.join(", ")
    }

    fn in_ptx(&self, result: &str) -> String {
        let kind = self.kind;
        // The layer comes first, and a vector of three repeats its last part.
        let vector = |first: Option<&str>, prefix: &str| {
            let axes = Axis::ALL[..kind.coordinates()].iter().map(|axis| format!("%{prefix}{axis}"));
            let mut parts: Vec<_> = first.map(String::from).into_iter().chain(axes).collect();
            parts.extend(parts.get(2).filter(|_| parts.len() == 3).cloned());
            format!("{{{}}}", parts.join(", "))
        };
        let shape = if kind.is_cube() { "cube".into() } else { format!("{}d", kind.coordinates()) };
        let shape = if kind.is_layered() { format!("a{shape}") } else { shape };
        let at = vector(kind.is_layered().then_some("%layer"), "");
        let (name, dtype, at, more) = match self.lookup {
            Lookup::Lod(_) => ("tex.level".into(), "f32", at, ", %lod".into()),
            Lookup::Grad(..) => {
                ("tex.grad".into(), "f32", at, format!(", {}, {}", vector(None, "dx_"), vector(None, "dy_")))
            }
            Lookup::Gather(component) => {
                (format!("tld4.{}", ["r", "g", "b", "a"][component]), "f32", at, String::new())
            }
            Lookup::Index(_) => ("tex".into(), "s32", "{%index}".into(), String::new()),
            _ => ("tex".into(), "f32", at, String::new()),
        };
        format!("{name}.{shape}.v4.{result}.{dtype} {{%value0, %value1, %value2, %value3}}, [%object, {at}]{more}")
    }
}
