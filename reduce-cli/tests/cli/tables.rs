//! `eval` drops no row or cell of a table, shifts none and takes none for a header in silence.

use crate::Run;
use crate::files::eval;

fn run(text: &str, options: &str) -> Run {
    eval(text, &options.split_whitespace().collect::<Vec<_>>())
}

#[track_caller]
fn sums(text: &str, options: &str, sum: f32) {
    assert_eq!(run(text, options).expect(0, &format!(": {sum:?} (")).stderr, "");
}

#[track_caller]
fn notes(text: &str, options: &str, sum: f32, note: &str) {
    let run = run(text, options);
    assert!(run.expect(0, &format!(": {sum:?} (")).stderr.contains(note), "{run:#?}");
}

#[track_caller]
fn stops(text: &str, options: &str, cause: &str, fix: &str) {
    run(text, options).expect(2, cause).expect(2, fix);
}

#[test]
fn a_quoted_cell_may_hold_anything() {
    for city in ["Bath, UK", "a;b\tc", "two\r\n# lines", "the \"\"old\"\", town", "#1"] {
        sums(&format!("city,n,kg\n\"{city}\",1,40\n\"{city}\",2,2\n"), "--column kg", 42.0);
    }
    sums("n, city, kg\n1, \"Bath, UK\", 40\n2, Ely, 2\n", "--column kg", 42.0);
    sums("\"a city\" \"kg\"\n\"St Ives\" 40\nEly 2\n", "--column kg", 42.0);
    sums("part,kg\n2\" pipe,40\n\"big\" nut,2\n", "--column kg", 42.0);
}

#[test]
fn a_quote_that_swallows_rows_stops() {
    stops("kg,part\n1,\"nut\n2,bolt\n", "--column kg", "line 2", "does not close");
    stops("kg,part\n1,\"nut\n2,\"bolt\"\n", "--column kg", "line 2", "does not close");
    stops("kg,part\n1,\"a\nb\"\nx,c\n", "--column kg", "line 4", "`x` is not a number");
}

#[test]
fn a_mark_inside_a_cell_is_no_separator() {
    sums("kg\tremark\n40\twet, cold\n2\tdry\n", "--column kg", 42.0);
    sums("kg,remark\n40,wet; cold\n2,a\tb\n", "--column kg", 42.0);
    sums("kg;remark\n40;wet, cold\n2;dry, hot\n", "--column kg", 42.0);
    sums("Mass, in kg\n40\n2\n", "", 42.0);
    sums("30,\t10\n1,\t1\n", "--comma separator", 42.0);
    sums("\t40\n\t2\n", "", 42.0);
    sums("sep=;\r\na,b;kg\r\nc,d;42\r\n", "--column kg", 42.0);
}

#[test]
fn two_separators_that_fit_stop() {
    let table = "a,40,1;2\nb,2,3;4\n";
    stops(table, "--column 2", "line 1", "`--separator semicolon` or `--separator comma`");
    sums(table, "--column 2 --separator comma --no-header", 42.0);
}

#[test]
fn a_row_that_does_not_fit_stops() {
    let row_names = "\"x\",\"y\"\n\"7\",1,40\n\"8\",3,2\n";
    stops(row_names, "--column y", "line 2: the number of columns is 3", "`--header`");
    stops(row_names, "--column y --header", "line 2", "`--column` as a number");
    stops(row_names, "", "line 2", "the header on line 1 has 2");
    sums(row_names, "--column 3 --header", 42.0);
    stops("a,b,c\n1,2\n", "--column b", "line 2", "the header on line 1 has 3");
    stops("a,b,c\n1,2,\n", "", "line 2", "the header on line 1 has 3");
    stops("id,kg,remark\n1,5,x\n2,1,200,\n", "--column kg", "line 3", "but 3 on line 2");
    stops("kg\n1 200\n3 400\n", "", "line 2", "the header on line 1 has 1");
}

#[test]
fn empty_cells_count_where_they_are_read() {
    sums("kg,remark\n40,\n2,dry\n", "--column kg", 42.0);
    sums("n,kg\n1,40,\n2,2,\n,,\n", "--column kg", 42.0);
    sums("a,b,\n30,10,\n1,1\n", "", 42.0);
    stops("n,kg\n1,40\n2,\n", "--column kg", "line 3", "a number is missing");
    notes("kg\n40\n\"\"\n2\n", "", 42.0, "line 4: an empty row");
    notes("kg\r\n40\r\n\r\n2\r\n", "", 42.0, "line 4: an empty row");
    notes("\"\"\n42\n", "", 42.0, "line 2: an empty row");
    stops("\t40\n2\t\n", "--column 1", "line 1", "a number is missing");
    sums("\r\nkg\r\n40\r\n# dry\r\n2\r\n\r\n", "", 42.0);
}

#[test]
fn a_hash_is_a_comment_only_where_it_cannot_be_data() {
    sums("#made by hand\n# 1,2\n#\n30,10 # a, b\n1,1, # c\n", "--comma separator", 42.0);
    sums("30 10\n1 1 # wet, cold; dark\n", "", 42.0);
    sums("#-----\n40 #wet\n2 #first try\n", "", 42.0);
    stops("40 #7\n2 #8\n", "", "line 1", "`--hash comment`");
    sums("40\n#weighed again later\n2\n", "", 42.0);
    stops("id,kg\n7,40\n#lot b,\n", "--column kg", "line 3", "`--hash data`");
    sums("#,flat #,kg\n1,Flat #4,40\n2,#5,2\n", "--column kg", 42.0);
    let orders = "order,kg\n#71,40\n72,2\n";
    stops(orders, "--column kg", "line 2: `#71`", "`--hash comment` or `--hash data`");
    sums(orders, "--column kg --hash data", 42.0);
    sums(orders, "--column kg --hash comment", 2.0);
    stops("n,kg\n1,40\n#,2\n", "--column kg", "line 3", "`--hash data`");
    for error in ["#NV", "#####", "#N/A", "#WERT!"] {
        stops(&format!("kg\n40\n{error}\n2\n"), "", "line 3", error);
        stops(&format!("{error}\n2\n"), "", "line 1", error);
        stops(&format!("40 {error}\n2 {error}\n"), "", "line 1", error);
    }
    stops("40\n#Fehler\n2\n", "", "line 2", "`--hash comment`");
    stops("1\n#REF!\n", "--hash comment", "line 2", "is not a number");
}

#[test]
fn marks_between_thousands_do_not_split_a_number() {
    for space in ['\u{a0}', '\u{202f}'] {
        notes(&format!("kg\n4{space}000,5\n1,5\n"), "--comma decimal", 4002.0, "as one number");
        sums(&format!("n;kg\n1;4{space}000\n2;2\n"), "--column kg", 4002.0);
        stops(&format!("4{space}2\n"), "", "line 1", "is not a number");
    }
    let table = "n,kg\n1,\"4,000\"\n2,2\n";
    stops(table, "--column kg", "line 2", "`--comma decimal` or `--comma thousands`");
    sums(table, "--column kg --comma thousands", 4002.0);
    sums(table, "--column kg --comma decimal", 6.0);
    sums("4,000.5\n1.5\n", "--comma thousands", 4002.0);
    stops("\"7\",1,5\n", "--comma decimal", "line 1", "is not a number");
    stops("4,00\n", "--comma thousands", "line 1", "is not a number");
    stops("1,5 2,5\n", "--column 1", "line 1", "`--comma decimal`");
}

#[test]
fn commas_that_could_be_decimal_get_a_note() {
    notes("1.250,50\n-9,25\n", "", 67.25, "line 1: `1.250,50` was read as several numbers");
    notes("Weight, kg\n1,5\n2,5\n", "", 13.0, "line 2: `1,5` was read as several numbers");
    sums("Weight, kg\n1,5\n2,5\n", "--comma decimal", 4.0);
    sums("Weight, kg\n1,5\n2,5\n", "--comma separator", 13.0);
    sums("a, b\n1, 5\n2, 5\n", "", 13.0);
    sums("0.250,50\n", "", 50.25);
}

#[test]
fn a_first_row_in_doubt_gets_a_note_or_stops() {
    let unnamed = "0,1\n40.5,1.5\n";
    notes(unnamed, "", 43.0, "line 1: `0,1` was read as data");
    sums(unnamed, "--header", 42.0);
    sums(unnamed, "--no-header", 43.0);
    notes(unnamed, "--header --column 1", 1.5, "`1` is the name of column 2");
    notes("city,2024\nEly,42\n", "--column 2", 2066.0, "was read as data");
    sums("city,2024\nEly,42\n", "--column 2024 --header", 42.0);
    stops("id,2024\n7,42\n", "--column 2", "line 1", "`--header` or `--no-header`");
    notes("Bath 40\nEly 2\n", "--column 2", 42.0, "was read as data");
    notes("about 40\n2\n", "", 2.0, "was read as names");
    notes("Bath,\nEly,2\n", "--column 2", 2.0, "was read as names");
    stops("cost,share\n$,%\n40,2\n", "", "line 2", "begin all but one");
    for cell in ["<NA>", "-nan(ind)", "NaT", "tensor(1.5)", "tensor([1.])", "np.float32(1.5)"] {
        notes(&format!("{cell}\n2\n"), "", 2.0, "was read as names");
    }
    for name in ["nan_count", "a[0]", "Price (2020)"] {
        sums(&format!("{name}\n2\n"), "", 2.0);
    }
    notes("# a b\n1 1\n40 2\n", "--header", 42.0, "line 2: `1 1` was read as names");
    stops("1st\n2\n", "", "line 1", "pass `--header`");
    stops("kg\n2\n", "--no-header", "line 1", "`kg` is not a number");
    sums("time (s)  mass (kg)\n1 40\n2 2\n", "--column 2", 42.0);
}

#[test]
fn a_name_means_one_column() {
    sums("2024,KG\n1,42\n", "--column kg", 42.0);
    sums("KG,kg\n1,42\n", "--column kg", 42.0);
    stops("kg,kg\n1,42\n", "--column kg", "line 1", "`--column 1` or `--column 2`");
    stops("Stock,\nn,kg\n1,42\n", "--column kg", "line 1", "above the real header");
}

#[test]
fn a_total_gets_a_note() {
    for label in ["Total", "Grand total:", "SUM"] {
        let table = format!("city,kg\nBath,40\nEly,2\n{label},42\n");
        notes(&table, "--column kg", 84.0, &format!("line 4: the row labelled `{label}`"));
        let json = run(&table, "--column kg --json").json();
        assert!(json["notes"][0].as_str().unwrap().contains(label), "{json}");
    }
    sums("season,total\nSummer,42\n# Total,42\n", "--column total", 42.0);
}
