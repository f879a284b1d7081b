//! Printed lines: labels, columns, blocks and zeros.

use texelscope::{
    Column, Diagnosis, Evidence, Filter, LineOptions, Question, ReadAs, Size, Status, TexelIndex, Transcript, Volume,
    diagnose_printed,
};

use crate::{ids, noise, run};

const BAYER: [u8; 16] = [1, 9, 3, 11, 13, 5, 15, 7, 4, 12, 2, 10, 16, 8, 14, 6];

fn bayer() -> Volume {
    Volume::from_values(Size::new(4, 4, 1), 1, &BAYER).unwrap()
}

fn ask(host: &Volume, filter: Filter, text: &str, change: impl FnOnce(&mut LineOptions)) -> Diagnosis {
    let (mut question, mut options) = (Question::default(), LineOptions::default());
    question.texture.filter = filter;
    change(&mut options);
    diagnose_printed(&host.clone().into(), &question, text, &options).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn labels_say_which_number_is_which() {
    let lines = [
        "handle=0.5,u=1.25,v=90,w=3",
        "handle=0.5, U=1.25, V=90, W=3",
        "w=3 v=90 u=1.25 -> 0.5",
        "value=0.5, pos=(1.25, 90, 3)",
        "0.5 at (1.25, 90, 3)",
        "got 0.5 at 1.25 90 3",
        "val=0.5 px=1.25 py=90 pz=3",
        "sum=0.5 coord.x=1.25 coord.y=90 coord.z=3",
        "t=0.5 lat=90 lon=1.25 level=3",
        "result=0.5 a=1.25 b=90 c=3",
        "x=1.25 y=90 z=3 time=12 val=0.5",
        "x=7 y=8 z=9 u=1.25 v=90 w=3 f=0.5",
        "threadIdx.x=7 threadIdx.y=8 threadIdx.z=9 (1.25, 90, 3) = 0.5",
        "(z=3, y=90, x=1.25) = 0.5",
        "tex3D(1.25, 90, 3) took=17 got=0.5",
        "value,lon,lat,depth\n0.5,1.25,90,3",
        "GPU 0 has 132 SMs, 80 GB, 50 MB and 5 links\n1.25 90 3 0.5",
    ];
    for line in lines {
        let all = Transcript::parse(line).unwrap_or_else(|error| panic!("{line}: {error}")).observations;
        assert_eq!((all.len(), all[0].at.to_array(), all[0].got()), (1, [1.25, 90.0, 3.0], vec!["0.5"]), "{line}");
    }
    assert_eq!(Transcript::parse("x,y,z,u,v,w\n1,2,3,4,5,6").unwrap().observations[0].got(), ["4", "5", "6"]);
    assert!(Transcript::parse("a=0.5 b=1.25 c=90 d=3").unwrap_err().to_string().contains("name the columns"));
    for line in ["val=13 u=0.5 v=1.5", "row=1.5 col=0.5 got=13", "0.5 1.5 13", "13 at (0.5, 1.5)"] {
        let diagnosis = ask(&bayer(), Filter::Point, line, |_| {});
        assert_eq!((diagnosis.status, diagnosis.observations[0].at.y), (Status::AsStated, 1.5), "{line}");
    }
}

#[test]
fn columns_and_left_out_lines_correct_a_reading() {
    let text = "Run 7\na=13 b=4 c=1.5 d=0.5\na=99 b=4 c=0.5 d=0.5\n\na=3 b=5 c=0.5 d=2.5";
    let diagnosis = ask(&bayer(), Filter::Point, text, |options| {
        (options.columns, options.leave_out) = (vec![Column::Got, Column::Skip, Column::Y, Column::X], vec![3]);
    });
    let lines: Vec<_> = diagnosis.lines.iter().map(|line| (line.number, line.observations.clone())).collect();
    assert_eq!((diagnosis.status, lines), (Status::AsStated, vec![(1, 0..0), (2, 0..1), (3, 0..0), (5, 1..2)]));
}

#[test]
fn a_part_of_the_matrix_is_no_mistake() {
    let blocks = [
        ("13 5 15 7", [0, 1]),
        ("1, 9, 3, 11,", [0, 0]),
        ("row 2: 4 12 2 10\nrow 3: 16 8 14 6", [0, 2]),
        ("Output:\n[[ 5 15  7]\n [12  2 10]]", [1, 1]),
        ("1 9 3 11 13 5 15 7 4 12 2 10 16 8 14 6", [0, 0]),
        ("h_out[6] = 15\nh_out[7] = 7\nh_out[8] = 4", [2, 1]),
        ("15\n7\n4\n12", [2, 1]),
        ("13.000000\t5.000000\t15.000000\t7.000000", [0, 1]),
        ("0.050980 0.019608 0.058824 0.027451", [0, 1]),
    ];
    for (text, [x, y]) in blocks {
        for filter in [Filter::Linear, Filter::Point].into_iter().take(if text.starts_with("0.") { 1 } else { 2 }) {
            let diagnosis = ask(&bayer(), filter, text, |_| {});
            assert_eq!((diagnosis.status, diagnosis.read_as), (Status::AsStated, Some(ReadAs::Block)), "{text}");
            assert_eq!(diagnosis.observations[0].index, Some(TexelIndex::new(x, y, 0)), "{text}");
        }
    }
    let as_fetch = ask(&bayer(), Filter::Point, "13 5 15 7", |options| options.read_as = Some(ReadAs::Fetches));
    assert_eq!((as_fetch.status, as_fetch.evidence), (Status::Unexplained, Some(Evidence::Weak)));
}

#[test]
fn a_printed_block_shows_its_mistake() {
    let low_bytes: Vec<_> = BAYER.iter().map(|&byte| ((f32::from(byte) / 255.0).to_bits() as u8).to_string()).collect();
    let low_bytes = low_bytes.chunks(4).map(|row| row.join(" ")).collect::<Vec<_>>().join("\n");
    for (text, id) in
        [("1 13 4 16\n9 5 12 8\n3 15 2 14\n11 7 10 6", "axis-order"), (&low_bytes, "missing-read-as-integer")]
    {
        let diagnosis = ask(&bayer(), Filter::Point, text, |_| {});
        assert_eq!((diagnosis.evidence, ids(&diagnosis)[0]), (Some(Evidence::Strong), id));
    }
    let placed =
        ask(&bayer(), Filter::Point, "5 15 7\n12 2 10", |options| options.block_at = Some(TexelIndex::default()));
    assert_eq!((placed.status, ids(&placed).contains(&"off-by-one")), (Status::Explained, true));
}

#[test]
fn one_low_byte_is_enough_and_a_value_as_stated_says_why_it_may_surprise() {
    let diagnosis = ask(&bayer(), Filter::Point, "tex2D(1, 0) = 145", |_| {});
    assert_eq!((diagnosis.status, ids(&diagnosis)[0]), (Status::Explained, "missing-read-as-integer"));
    for (line, note) in
        [("tex2D(1, 1) = 0.027451", "each value is an average"), ("tex2D(90, 0.5) = 0.043137", "outside")]
    {
        let diagnosis = ask(&bayer(), Filter::Linear, line, |_| {});
        assert!(diagnosis.status == Status::AsStated && diagnosis.notes[0].contains(note), "{line}");
    }
}

#[test]
fn a_pitch_is_the_textures_own_where_the_file_has_no_padding() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.raw"), BAYER).unwrap();
    for command in ["sample --backend cpu", "diagnose --got 5"] {
        let line = format!("{command} m.raw --raw 4,4,1:u8 --filter point --at 1.5,1.5 --storage pitched --pitch");
        assert_eq!(run(folder.path(), &format!("{line} 512")).0, 0, "{command}");
        let (status, text) = run(folder.path(), &format!("{line} 36"));
        assert!(status == 2 && text.contains("cudaErrorInvalidValue") && text.contains("32"), "{text}");
    }
}

#[test]
fn zeros_put_an_empty_array_and_a_null_handle_first() {
    let integers = Volume::from_values(Size::new(4, 4, 1), 1, &BAYER.map(i32::from)).unwrap();
    let texts = [
        "handle=0.000000,u=1.25,v=90,w=3",
        "tex3D(1.5, 0.5, 0.5) = 0\ntex3D(9, 9, 9) = -0.0",
        "0 0 0 0\n0 0 0 0",
        "0.000000 0.000000 0.000000",
    ];
    for (host, filter) in [(noise([5, 4, 2]), Filter::Linear), (bayer(), Filter::Linear), (integers, Filter::Point)] {
        for text in texts {
            let diagnosis = ask(&host, filter, text, |_| {});
            assert_eq!(diagnosis.status, Status::Explained, "{text}");
            assert_eq!(ids(&diagnosis)[..2], ["nothing-copied", "null-handle"], "{text}");
        }
    }
}

#[test]
fn the_command_shows_its_reading_and_takes_corrections() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.raw"), BAYER).unwrap();
    std::fs::write(folder.path().join("row.txt"), "Hello\n13 5 15 7\n").unwrap();
    let ask = |more: &str| {
        run(folder.path(), &format!("diagnose m.raw --raw 4,4,1:u8 --filter point --printed row.txt {more}"))
    };
    let (status, text) = ask("");
    assert!(status == 0 && text.contains("samples (0, 1, 0) to (3, 1, 0)") && text.contains("passed over"), "{text}");
    let (status, text) = ask("--read-as fetches");
    assert!(status == 1 && text.contains("tex3D(13, 5, 15) = 7") && text.contains("Evidence: weak"), "{text}");
    assert!(ask("--columns got,skip,v,u").1.contains("tex2D(7, 15) = 13"));
    let json: serde_json::Value = ask("--json").1.parse().unwrap();
    assert_eq!((&json["read_as"], &json["evidence"]), (&"block".into(), &"strong".into()));
    assert_eq!(json["lines"][1], serde_json::json!({"line": 2, "text": "13 5 15 7", "observations": [0, 1, 2, 3]}));
    for wrong in
        ["--columns x,x,got", "--columns x,got", "--leave-out 9", "--block-at 2,3", "--block-at 0 --columns x,got"]
    {
        assert_eq!(ask(wrong).0, 2, "{wrong}");
    }
}
