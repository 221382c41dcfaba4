//! `eval` on files as people save them.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Run, reduce, reduce_from};

pub fn file(bytes: impl AsRef<[u8]>) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let path =
        format!("{}/eval-{}", env!("CARGO_TARGET_TMPDIR"), COUNT.fetch_add(1, Ordering::Relaxed));
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn eval(bytes: impl AsRef<[u8]>, options: &[&str]) -> Run {
    reduce(&[&["eval", "lanes = 1", &file(bytes)], options].concat())
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

/// In this order the sum is 1.5. Read down the columns of a 2 by 2 table, it is 2.5.
const VALUES: [f32; 4] = [1e8, 1.0, -1e8, 1.5];
const SUM: &str = "1.5 (0x3fc00000)";

#[test]
fn text_is_read_in_its_usual_forms() {
    let utf16: Vec<u8> =
        "\u{feff}1e8\r\n1\r\n-1e8\r\n1.5".encode_utf16().flat_map(u16::to_le_bytes).collect();
    eval(utf16, &[]).expect(0, SUM);
    for text in [
        "1e8\n1\n-1e8\n1.5\n",
        "\u{feff}value\r\n1E+8\r\n\r\n+1.\r\n-100000000\r\n1.5",
        "1e8\r1\r\u{2212}1e8\r1.5\r",
        "# saved by NumPy\n  1e8   1\n -1e8 1.5 # the last row\n",
        "1e8, 1, -1e8, 1.5,",
        "\"a\",\"b (mm)\"\n\"1e8\",\"1\"\n,\n-1e8,1.5\n",
        "1e8;1\n-1e8;1.5\n",
        "a\tb\n1e8\t1\n-1e8\t1.5\n",
    ] {
        eval(text, &[]).expect(0, SUM);
    }
    eval("1e8;1\n-1e8;1,5\n", &["--comma", "decimal"]).expect(0, SUM);
    eval("1,5\n2,25\n", &["--comma", "decimal"]).expect(0, " 3.75 ");
    eval("1,5\n2,25\n", &["--comma", "separator"]).expect(0, " 33.0 ");
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let table = ",note,x,y\n0,first,1,2\n1,second,3,4\n";
    eval(table, &["--column", "y"]).expect(0, " 6.0 ");
    eval(table, &["--column", "x", "--column", "4", "--of", "dot"]).expect(0, " 14.0 ");
    eval(table, &["--column", "z"]).expect(2, "no column `z`");
    eval(table, &["--column", "5"]).expect(2, "line 2: lacks");
}

#[test]
fn a_decimal_is_rounded_once() {
    // Through f64 this would become a tie, and then 1.
    eval("1.00000005960464477539062500001", &[]).expect(0, "0x3f800001");
}

#[test]
fn unclear_or_broken_text_names_the_line_and_the_cause() {
    for (text, words) in [
        ("1,5\n2,25\n", "line 1: `1,5` could be one number"),
        ("12\n1,234.5\n", "line 2: `1,234.5` could be one number"),
        ("1,5;2\n", "line 1: `1,5` is not a number; for a decimal comma"),
        ("1.5,,2.5\n", "line 1: a number is missing"),
        ("1 2\r\n\r\n3\r\n", "line 3: the number of columns is 1, but 2 on line 1"),
        ("1\n#DIV/0!\n", "line 2: `#DIV/0!` is not a number"),
        (",value\n0,1.5\n", "line 1: a column has no name"),
        ("Report\nvalue\n1\n", "line 2: `value` is not a number; if the header has several"),
        ("name,value\nab,1.5\n", "line 2: `ab` is not a number; choose"),
        ("1.O\n2\n", "line 1: `1.O` is not a number"),
        ("NA\n2\n", "line 1: `NA` is not a number"),
        ("x\n1\ntotal\n", "line 3: `total` is not a number"),
        ("1\n1e60\n", "line 2: 1e60 is too large for f32"),
        ("1e999", "line 1: `1e999` is too large"),
        ("value\n", "line 1: `value` has no numbers below it"),
        ("\n", "has no numbers"),
        ("\0\u{1}", "neither"),
    ] {
        eval(text, &[]).expect(2, words);
    }
}

#[test]
fn npy_is_read_in_index_order_from_any_layout() {
    let little = VALUES.map(f32::to_le_bytes).concat();
    eval(npy("'<f4'", "False", "4,", &little), &[]).expect(0, SUM);
    eval(npy("'>f4'", "False", "2, 2", &VALUES.map(f32::to_be_bytes).concat()), &[]).expect(0, SUM);
    let columns = [1e8_f32, 0.0, 1.0, 0.0, -1e8, 1.5].map(f32::to_le_bytes).concat();
    eval(npy("'<f4'", "True", "2, 1, 3", &columns), &[]).expect(0, SUM);
    let columns = [1e8_f32, -1e8, 1.0, 1.5].map(f32::to_le_bytes).concat();
    eval(npy("'<f4'", "True", "2, 2", &columns), &[]).expect(0, SUM);

    let doubles = npy("'>f8'", "False", "4,", &VALUES.map(|x| f64::from(x).to_be_bytes()).concat());
    eval(&doubles, &[]).expect(0, "2.5 (0x4004000000000000)");
    eval(&doubles, &["--type", "f32"]).expect(0, SUM);
    eval(npy("'<f2'", "False", "6000,", &[0x00, 0x38].repeat(6000)), &[])
        .expect(0, "3000.0 (0x69dc)");
    eval(npy("'<f4'", "True", "0, 3", &[]), &[]).expect(0, "0.0 (0x00000000)");
}

#[test]
fn npy_that_cannot_be_used_says_why() {
    for (bytes, words) in [
        (npy("'<f4'", "False", "4,", &[0; 15]), "ends before the 4 values"),
        (npy("'|O'", "False", "1,", &[0; 8]), "Python objects"),
        (npy("'<i8'", "False", "1,", &[0; 8]), "holds '<i8'"),
        (npy("[('a', '<f4')]", "False", "1,", &[0; 4]), "not float16"),
        (npy(&"[".repeat(500), "False", "1,", &[]), "not floats"),
        (npy("'<f4'", "Maybe", "1,", &[0; 4]), "broken .npy header"),
        (npy("'<f4'", "False", "99999999999,", &[]), "past the limit"),
        (npy("'<f4'", "False", "99999999999, 99999999999", &[]), "past the limit"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "cut short"),
        (b"PK\x03\x04".to_vec(), "archive"),
    ] {
        eval(bytes, &[]).expect(2, words);
    }
}

#[test]
fn npy_that_numpy_adds_in_another_order_gets_a_note() {
    for (descr, fortran, shape, note) in [
        ("'<f4'", "True", "2, 2", Some("Fortran order")),
        ("'>f4'", "False", "4,", Some("big-endian")),
        ("'<f4'", "True", "4, 1", None),
        ("'<f4'", "False", "2, 2", None),
    ] {
        let path = file(npy(descr, fortran, shape, &[0; 16]));
        let run = reduce(&["eval", "numpy-2.3", &path]);
        run.expect(0, note.unwrap_or("sum of 4"));
        assert_eq!(run.stderr.is_empty(), note.is_none(), "{run:?}");
        assert_eq!(reduce(&["eval", "torch-2.16", &path]).expect(0, "sum of 4").stderr, "");
    }
}

#[test]
fn a_second_array_in_a_npy_gets_a_note() {
    let array = npy("'<f4'", "False", "4,", &VALUES.map(f32::to_le_bytes).concat());
    eval(array.repeat(2), &[]).expect(0, SUM).expect(0, "only the first was read");
}

#[test]
fn a_closed_standard_error_loses_only_the_notes() {
    for (text, status) in [("about 40\n2\n", 0), ("1\nx\n", 2)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_reduce"));
        let output = command.args(["eval", "exact", &file(text)]).stderr(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
    }
}

#[test]
fn a_dash_is_standard_input() {
    let from = |bytes: &[u8], args: &[&str]| {
        reduce_from(std::fs::File::open(file(bytes)).unwrap(), &[&["eval", "rust"], args].concat())
    };
    from(b"1e8 1 -1e8 1.5", &["-"]).expect(0, SUM);
    let array = npy("'<f4'", "False", "4,", &VALUES.map(f32::to_le_bytes).concat());
    from(&array, &["-"]).expect(0, SUM);
    from(b"2 4", &[&file("1 3"), "-"]).expect(0, " 14.0 ");
    from(b"1\nx", &["-"]).expect(2, "standard input: line 2");
    from(b"1", &["-", "-"]).expect(2, "only one of the two");
}

#[test]
fn exact_names_a_contract() {
    reduce(&["eval", "exact", &file("1e8 1 -1e8 1.5")]).expect(0, " 2.5 ");
}

/// The text takes 2 MiB and the values 8. A list of the cells would take 16 more.
#[test]
#[cfg(target_os = "linux")]
fn one_long_row_needs_no_memory_beside_its_text_and_values() {
    let path = file("1,".repeat(1 << 20));
    let script = r#"ulimit -d 20000 && exec "$0" eval rust "$1""#;
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", script, env!("CARGO_BIN_EXE_reduce"), &path]).output().unwrap();
    assert!(output.stdout.starts_with(b"sum of 1048576 f32 elements: 1048576.0 "), "{output:?}");
}

#[test]
fn a_file_past_the_limit_or_missing_is_refused() {
    let path = file("");
    std::fs::File::create(&path).unwrap().set_len((256 << 20) + 1).unwrap();
    reduce(&["eval", "rust", &path]).expect(2, "limit of 256 MiB");
    std::fs::remove_file(&path).unwrap();
    reduce(&["eval", "rust", &path]).expect(2, &path);
}

#[test]
fn each_kind_has_its_terms() {
    let row = "3.6006885 18.799816 0.4159323 -2.6984854 -4.786058 25.550726";
    let norm = reduce(&["eval", "torch-2.11/norm", &file(row), "--of", "norm", "--json"]);
    assert_eq!(norm.json()["result"]["bits"], "0x4201970d");
    eval("3 4", &["--of", "squares"]).expect(0, " 25.0 ");
    eval("x,y\n1,2\n3,4\n", &["--of", "dot"]).expect(0, " 14.0 ");
    eval("1 3", &[&file("2 4")]).expect(0, " 14.0 ");
    eval("1 3", &[&file("2")]).expect(2, "x has 2 elements and y has 1");
    eval("1 2 3", &["--of", "dot"]).expect(2, "two columns");
}
