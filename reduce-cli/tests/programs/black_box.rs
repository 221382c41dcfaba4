//! A black box for `reduce infer --command`, with a fault if its argument names one.

use std::io::{self, BufRead, Read};

fn floats(input: &mut impl Read, len: usize) -> io::Result<Vec<f32>> {
    let mut bytes = vec![0; 4 * len];
    input.read_exact(&mut bytes)?;
    Ok(bytes.chunks(4).map(|bytes| f32::from_le_bytes(bytes.try_into().unwrap())).collect())
}

fn main() -> io::Result<()> {
    let mode = std::env::args().nth(1).unwrap_or_default();
    let (mut input, mut line) = (io::stdin().lock(), String::new());
    while input.read_line(&mut line)? > 0 {
        let len = line.trim().parse().unwrap();
        line.clear();
        let mut terms = floats(&mut input, len)?;
        match (&*mode, len) {
            ("dot", _) => terms.iter_mut().zip(floats(&mut input, len)?).for_each(|(x, y)| *x *= y),
            ("crash", 40) => std::process::exit(7),
            ("hang", 40) => std::thread::sleep(std::time::Duration::MAX),
            ("chatter", 40) => println!("warming up"),
            _ => {}
        }
        let mut lanes = [0.0; 4];
        terms.iter().enumerate().for_each(|(index, term)| lanes[index % 4] += term);
        println!("{}", (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]));
    }
    Ok(())
}
