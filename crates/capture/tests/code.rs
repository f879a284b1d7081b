//! The rewriter and the reader of fat binaries. `.ci/rewritten_ptx.py` checks that what is rewritten assembles.

use texelscope_capture::image::{ptx_of, reader};
use texelscope_capture::ptx::{MOST_BYTES, rewrite};
use texelscope_capture::{Place, fuzzing};

const BY_HAND: &str = include_str!("fixtures/by_hand.ptx");
const HEAD: &str =
    ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"a.cu\"\n.file 2 \"/cuda/texture_indirect_functions.h\"\n";
const FETCH: &str = "tex.1d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd1, {%f5}];";

fn lines(places: &[Place]) -> Vec<u32> {
    places.iter().map(|place| place.line).collect()
}

#[test]
fn every_form_of_fetch_is_understood() {
    let rewritten = rewrite(&[BY_HAND], true).unwrap();
    let calls: Vec<_> = rewritten.sites.iter().map(|site| site.form.call()).collect();
    assert_eq!(calls[..7], ["tex1D", "tex2D", "tex2D", "tex2D", "tex2D", "tex2D", "tex2D"]);
    assert_eq!(calls[7..], ["tex1DLayeredLod", "texCubemapGrad", "tex2DLayeredgather"]);
    let forms = || rewritten.sites.iter().map(|site| &site.form);
    assert_eq!(forms().position(|form| form.has_more_operands), Some(5));
    assert_eq!(forms().position(|form| form.has_integer_coordinates), Some(6));
    assert_eq!(rewritten.sites[2].places, [Place { file: r"C:\work\by hand.cu".into(), line: 7 }]);
    let reached: Vec<_> = rewritten.kernels.iter().map(|kernel| (&*kernel.name, kernel.sites.len())).collect();
    assert_eq!(reached, [("forms", 9), ("indirect", 1), ("idle", 0)]);
    let text = rewritten.texts[0].as_ref().unwrap();
    assert_eq!((text.matches(".maxnreg 64").count(), text.matches("@%ts_p call").count()), (1, 2));
    let old = rewrite(&[&BY_HAND.replace("7.1", "6.0")], true).unwrap();
    assert!(old.texts[0].as_ref().unwrap().contains(".version 6.2 "));
}

#[test]
fn what_is_not_understood_is_left_and_counted() {
    let others = [FETCH.replace("%rd1", "old"), FETCH.replace("1d", "2dms"), FETCH.replace("%rd1", "%rd1, %rd2")];
    let source = format!("{HEAD}.global .texref old;\n.entry k() {{ {} }}", others.concat());
    let rewritten = rewrite(&[&source], true).unwrap();
    assert_eq!((rewritten.kernels[0].unrecorded, rewritten.sites.len(), &rewritten.texts[0]), (3, 0, &None));
}

#[test]
fn a_site_has_the_users_lines_whether_or_not_the_toolkit_is_inlined() {
    let inlined = format!(
        "{HEAD}.entry k() {{\n.loc 1 20 1\n.loc 1 5 2, function_name $a+4, inlined_at 1 20 1\n\
         .loc 2 137 3, function_name $b, inlined_at 1 5 2\n{FETCH} neg.f32 %f6, %f2; }}"
    );
    let sites = rewrite(&[&inlined], true).unwrap().sites;
    assert_eq!((lines(&sites[0].places), sites[0].form.used), (vec![5, 20], 0b10));

    let called = format!(
        "{HEAD}.func inner(.param .b64 t) {{\n.loc 2 129 1\n{FETCH} }}\n\
         .func outer(.param .b64 t) {{\n.loc 2 137 1\ncall.uni inner, (p); }}\n\
         .entry k() {{\n.loc 1 8 1\ncall.uni outer, (p);\n.loc 1 9 1\ncall.uni (r), outer, (p); }}"
    );
    let rewritten = rewrite(&[&called], true).unwrap();
    assert!(rewritten.sites.iter().map(|site| lines(&site.places)).eq([[8], [9]]));
    assert!(rewritten.texts[0].as_ref().unwrap().contains("call.uni (r), outer, (p, 1);"));
}

#[test]
fn units_share_one_table_and_a_kernel_reaches_across_them() {
    let helper = |name: &str| format!("{HEAD}.visible .func {name}() {{ {FETCH} }}");
    let kernel = format!("{HEAD}.extern .func b();\n.entry k() {{ call b; mov.u32 %r1, %envreg2; }}");
    let rewritten = rewrite(&[&kernel, &helper("a"), &helper("b")], true).unwrap();
    assert_eq!(rewritten.kernels[0].sites, [1]);
    let has = |unit: usize, text: &str| rewritten.texts[unit].as_ref().unwrap().contains(text);
    assert!(has(0, ".maxnreg 32") && has(1, ".visible .global") && has(2, ".extern .global"));
}

#[test]
fn damaged_and_oversized_ptx_is_refused_by_line() {
    let error = |source: &str| rewrite(&[source], true).unwrap_err().to_string();
    assert!(error(&format!("{HEAD}.entry k() {{")).starts_with("line 6 of its PTX opens a bracket that never closes"));
    assert!(error(&format!("{HEAD}\n/* ")).starts_with("line 7 of its PTX opens a comment"));
    assert!(error(&format!("{HEAD}.entry k() {{ ret }}")).contains("a statement that never ends"));
    assert!(error("hello").contains("a version"));
    assert!(error(&format!("{HEAD}.entry k() {{ {} }}", FETCH.repeat(16385))).contains("more than 16384 fetch"));
    assert!(error(&" ".repeat(MOST_BYTES + 1)).contains("more than 256 MiB"));
}

const FAT: [&[u8]; 3] = [
    include_bytes!("fixtures/plain.fatbin"),
    include_bytes!("fixtures/zstd.fatbin"),
    include_bytes!("fixtures/lz4.fatbin"),
];

#[test]
fn a_fat_binary_gives_the_ptx_that_the_card_would_take() {
    for bytes in FAT {
        let entry = ptx_of(reader(bytes), 90).unwrap().unwrap();
        let text = std::str::from_utf8(&entry.text).unwrap();
        assert_eq!(rewrite(&[text], true).unwrap().sites[0].form.call(), "tex1D");
        let rebuilt = entry.limiting_registers(64).rebuilt(b"other");
        assert_eq!(ptx_of(reader(&rebuilt), 80).unwrap().unwrap().text, b"other");
        assert!(String::from_utf8_lossy(&rebuilt).contains("-maxrregcount=64"));
        assert!(ptx_of(reader(bytes), 75).unwrap().is_none());
        assert!(ptx_of(reader(&bytes[..bytes.len() - 40]), 90).is_err());
    }
    let specific = include_bytes!("fixtures/sm_90a.fatbin");
    assert_eq!([90, 100].map(|card| ptx_of(reader(specific), card).unwrap().is_some()), [true, false]);
}

#[test]
fn no_damage_makes_a_parser_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let inputs = FAT.map(|bytes| (fuzzing::fat_binary as fn(&[u8]), bytes));
    for (parse, sound) in inputs.into_iter().chain([(fuzzing::ptx as fn(&[u8]), BY_HAND.as_bytes())]) {
        for _ in 0..500 {
            let (mut bytes, at) = (sound.to_vec(), random.usize(..sound.len()));
            match random.u8(..3) {
                0 => bytes[at] = random.u8(..),
                1 => bytes[at] = sound[random.usize(..sound.len())],
                _ => drop(bytes.drain(at..sound.len().min(at + random.usize(1..40)))),
            }
            parse(&bytes);
        }
    }
}
