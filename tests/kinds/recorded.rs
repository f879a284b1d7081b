//! Results recorded on a real H100, for every kind of texture and fetch.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use texelscope::{DataType, Packing, Size, TextureKind};

/// A NumPy array in C order.
pub struct Array {
    pub shape: Vec<usize>,
    pub dtype: DataType,
    pub bytes: Vec<u8>,
    /// The whole `.npy` file.
    pub file: Vec<u8>,
}

impl Array {
    fn parse(file: Vec<u8>) -> Self {
        let start = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
        let header = std::str::from_utf8(&file[10..start]).unwrap();
        let after = |key: &str| header.split_once(key).unwrap().1;
        let (code, shape) = (&after("'descr': '")[1..3], after("'shape': (").split_once(')').unwrap().0);
        let shape: Vec<usize> = shape.split(',').filter_map(|length| length.trim().parse().ok()).collect();
        let dtype: DataType = format!("{}{}", &code[..1], 8 * code[1..].parse::<usize>().unwrap()).parse().unwrap();
        let (values, is_fortran): (Vec<_>, _) =
            (file[start..].chunks(dtype.bytes()).collect(), after("'fortran_order': ").starts_with("True"));
        let transposed = |i| shape.iter().rev().fold((0, i), |(to, rest), n| (to * n + rest % n, rest / n)).0;
        let bytes =
            (0..values.len()).flat_map(|i| values[if is_fortran { transposed(i) } else { i }]).copied().collect();
        Self { shape, dtype, bytes, file }
    }

    pub fn read(path: &Path) -> Self {
        Self::parse(std::fs::read(path).unwrap())
    }

    pub fn rows<T: bytemuck::Pod>(&self) -> Vec<Vec<T>> {
        self.bytes.chunks(self.bytes.len() / self.shape[0]).map(bytemuck::pod_collect_to_vec).collect()
    }
}

pub struct Recording {
    pub entry: Value,
    pub levels: Vec<Array>,
    /// Those of `points`, `index`, `layer`, `lod`, `dx` and `dy` that the call takes.
    pub arguments: Vec<(&'static str, Array)>,
    pub results: Vec<Vec<u32>>,
}

/// `TEXELSCOPE_CAPTURES` names a folder with other recordings in the same form.
pub fn all() -> Vec<Recording> {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/captures");
    let folder = std::env::var_os("TEXELSCOPE_CAPTURES").map_or(usual, PathBuf::from);
    let entries: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("kinds.json")).unwrap()).unwrap();
    let mut archive = zip::ZipArchive::new(std::fs::File::open(folder.join("kinds.npz")).unwrap()).unwrap();
    let read = |entry: Value| {
        let mut array = |part: &str| {
            let mut file = Vec::new();
            let name = format!("{}_{part}.npy", entry["name"].as_str().unwrap());
            archive.by_name(&name).ok()?.read_to_end(&mut file).unwrap();
            Some(Array::parse(file))
        };
        let names = ["points", "index", "layer", "lod", "dx", "dy"];
        Recording {
            levels: (0..).map_while(|level| array(&format!("level{level}"))).collect(),
            arguments: names.into_iter().filter_map(|name| Some((name, array(name)?))).collect(),
            results: array("result").unwrap().rows(),
            entry,
        }
    };
    let recordings: Vec<_> = entries.into_iter().map(read).collect();
    assert!(!recordings.is_empty());
    recordings
}

impl Recording {
    pub fn call(&self) -> &str {
        self.entry["call"].as_str().unwrap()
    }

    pub fn is_exact(&self) -> bool {
        self.entry["exact"] == true
    }

    pub fn setting(&self, name: &str) -> &Value {
        &self.entry["settings"][name]
    }

    pub fn flag(&self, name: &str) -> bool {
        self.setting(name).as_bool().unwrap_or(["linear", "element"].contains(&name))
    }

    pub fn number(&self, name: &str) -> f64 {
        self.setting(name).as_f64().unwrap_or(0.0)
    }

    pub fn filter(&self, name: &str) -> &'static str {
        if self.flag(name) { "linear" } else { "point" }
    }

    pub fn read_mode(&self) -> &'static str {
        if self.flag("element") { "element" } else { "normalized-float" }
    }

    pub fn storage(&self) -> &str {
        self.setting("memory").as_str().unwrap_or("array")
    }

    pub fn address(&self) -> [&str; 3] {
        let modes = self.setting("address");
        [0, 1, 2].map(|axis| modes.as_str().or(modes[axis].as_str()).unwrap_or("clamp"))
    }

    pub fn border(&self) -> [f64; 4] {
        [0, 1, 2, 3].map(|channel| self.setting("border")[channel].as_f64().unwrap_or(0.0))
    }

    pub fn kind(&self) -> TextureKind {
        let shape = if self.call().contains("Cubemap") { "cube" } else { &self.call()[3..5] };
        format!("{shape}{}", if self.call().contains("Layered") { "-layered" } else { "" }).parse().unwrap()
    }

    pub fn packing(&self) -> Option<Packing> {
        Some(self.setting("format").as_str()?.replace("_srgb", "").replace('_', "-").parse().unwrap())
    }

    /// In texels.
    pub fn size(&self) -> Size {
        let shape = &self.levels[0].shape;
        let side = if self.packing().is_some_and(|packing| packing != Packing::Rgb10a2) { 4 } else { 1 };
        let length = |axis: usize| self.setting("size")[axis].as_u64().map_or(side * shape[2 - axis], |it| it as usize);
        Size::new(length(0), length(1), shape[0])
    }
}
