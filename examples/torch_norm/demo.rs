//! The example `torch_norm` on its built-in weights.

mod matrix;
mod report;

fn main() -> Result<(), String> {
    if std::env::args_os().len() > 1 {
        return Err("for a file, use `cargo run --release --example torch_norm -- FILE`".into());
    }
    report::report(&matrix::Matrix::excerpt())
}
