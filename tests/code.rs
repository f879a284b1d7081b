//! Generated programs, as text. benches/check_generated_code.py builds and runs them on a GPU.

use std::process::Command;

use texelscope::{
    AddressMode, Backend, Coordinate, DUMP_HEADER, DataType, Filter, Language, PerAxis, Size, Texture, TextureOptions,
    Volume,
};

fn texture(volume: &Volume, change: impl FnOnce(&mut TextureOptions)) -> Texture {
    let mut options = TextureOptions::default();
    change(&mut options);
    Texture::new(&Backend::cpu(), volume, &options).unwrap()
}

fn squares() -> Volume {
    Volume::from_values(Size::new(2, 2, 2), 1, &[1.0f32, 4.0, 9.0, 16.0, 25.0, 36.0, 49.0, 64.0]).unwrap()
}

#[track_caller]
fn assert_has(program: &str, parts: &[&str]) {
    for part in parts {
        assert!(program.contains(part), "{part:?} is not in:\n{program}");
    }
}

#[test]
fn a_program_expects_the_measured_bits() {
    let texture = texture(&squares(), |_| {});
    for &language in Language::ALL {
        let program = texture.program(Coordinate::new(0.66, 0.941, 0.918), language, "squares");
        assert_has(&program, &[&format!("0x{:08X}", 18.902344f32.to_bits()), "18.902344", "0.941", "49.0", "Hopper"]);
    }
}

#[test]
fn each_api_gets_its_own_spelling_of_the_sampler() {
    let bytes = Volume::from_values(Size::new(2, 1, 1), 2, &[-128i8, 2, 3, 127]).unwrap();
    let address = PerAxis::new(AddressMode::Wrap, AddressMode::Mirror, AddressMode::Border);
    let integers = texture(&bytes, |it| (it.normalized, it.filter, it.address) = (true, Filter::Point, address));
    let program = |texture: &Texture, language| texture.program(Coordinate::new(0.25, 0.5, 0.5), language, "");
    assert_has(
        &program(&integers, Language::Cuda),
        &[
            "(8, 8, 0, 0, cudaChannelFormatKindSigned)",
            "[1] = cudaAddressModeMirror",
            "int2",
            "-128, 2, 3, 127,",
            "0xFFFFFF80",
        ],
    );
    assert_has(&program(&integers, Language::Cupy), &["cudaReadModeElementType", "normalizedCoords=1", "np.int8"]);
    let both = "flags = sys::CU_TRSF_NORMALIZED_COORDINATES | sys::CU_TRSF_READ_AS_INTEGER;";
    assert_has(&program(&integers, Language::Rust), &[both, "CU_AD_FORMAT_SIGNED_INT8", "tex.3d.v4.s32.f32"]);
    assert_has(&program(&texture(&bytes, |_| {}), Language::Rust), &["flags = 0;", "tex.3d.v4.f32.f32"]);
}

#[test]
fn a_rust_program_takes_no_result_as_an_enum() {
    let program = texture(&squares(), |_| {}).program(Coordinate::new(1.0, 1.0, 1.0), Language::Rust, "");
    let is_call = |rest: &str| rest.starts_with(char::is_uppercase);
    assert!(!program.split("sys::cu").any(is_call) && !program.contains("CudaContext"));
    assert_has(&program, &["cuGetErrorName", "(error {code})"]);
}

#[test]
fn a_large_volume_keeps_its_size_and_gives_only_the_taps() {
    let values: Vec<f32> = (0..60_000).map(|i| i as f32).collect();
    let volume = Volume::from_values(Size::new(50, 40, 30), 1, &values).unwrap();
    let wrapped = texture(&volume, |it| (it.normalized, it.address) = (true, PerAxis::splat(AddressMode::Wrap)));
    let program = wrapped.program(Coordinate::new(0.0, 0.0, 0.0), Language::Cuda, "");
    assert_has(
        &program,
        &["WIDTH = 50, HEIGHT = 40, DEPTH = 30", "set(0, 0, 0, {0.0f});", "set(49, 39, 29, {59999.0f});"],
    );
    assert_eq!(program.matches("    set(").count(), 8);
    let bordered = texture(&volume, |it| it.address = PerAxis::splat(AddressMode::Border));
    assert_has(
        &bordered.program(Coordinate::new(-9.0, 0.0, 0.0), Language::Rust, ""),
        &["only the border", "let host"],
    );
}

#[test]
fn what_has_no_literal_is_written_as_bits() {
    let volume = Volume::from_values(Size::new(2, 1, 1), 1, &[f32::from_bits(0x7F80_0001), 1.0]).unwrap();
    let at = Coordinate::new(f32::NEG_INFINITY, f32::from_bits(1), -0.0);
    let program = texture(&volume, |it| it.filter = Filter::Point).program(at, Language::Cuda, "");
    assert_has(
        &program,
        &["Value = uint32_t", "0x7F800001, 0x3F800000,", "from_bits(0xFF800000), from_bits(0x00000001), -0.0f"],
    );
    let halves = texture(&squares(), |it| it.format = Some(DataType::F16)).program(at, Language::Cupy, "");
    assert_has(&halves, &["VALUE = np.uint16", "0x3C00, 0x4400,", ".view(np.float16)"]);
}

#[test]
fn a_title_stays_within_its_comment() {
    let texture = texture(&squares(), |_| {});
    let title = "a\nb\r\u{2028}\u{202e}\0 @width@ */ \"\"\" coding: utf-7 ??/\\";
    for &language in Language::ALL {
        let [plain, odd] = ["x", title].map(|title| texture.program(Coordinate::new(1.0, 1.0, 1.0), language, title));
        let changed: Vec<_> = odd.lines().zip(plain.lines()).enumerate().filter(|(_, (a, b))| a != b).collect();
        let [(number, (line, _))] = changed[..] else { panic!("{changed:?}") };
        // Python takes an encoding from a comment in the first two lines.
        assert!(number >= 2 && line.starts_with(['#', '/']) && line.ends_with('.') && line.contains("@width@"));
        assert!(line.chars().all(|letter| letter == ' ' || letter.is_ascii_graphic()), "{line:?}");
    }
}

#[test]
fn the_command_needs_no_file() {
    let code = |arguments: &str| {
        let output =
            Command::new(env!("CARGO_BIN_EXE_texelscope")).arg("code").args(arguments.split(' ')).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    assert_eq!(code("--for dump-header"), (Some(0), DUMP_HEADER.to_owned()));
    let (status, program) = code("--for cuda --format u8 --filter point --at -1,1.5,0");
    assert_eq!(status, Some(0));
    assert_has(&program, &["{0x00000005}", "-1.0f, 1.5f, 0.0f"]);
    for (arguments, cause) in [
        ("--for cuda --format u8 --read element", "cudaErrorInvalidFilterSetting"),
        ("--for cuda --permute zyx", "Name a FILE"),
        ("--for fortran", "dump-header"),
    ] {
        let (status, message) = code(arguments);
        assert_eq!(status, Some(2));
        assert_has(&message, &[cause]);
    }
}
