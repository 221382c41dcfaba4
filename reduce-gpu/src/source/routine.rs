//! Prints a recorded routine as a C function.

use std::fmt::Write;

use reduce_runtime::expansion::device::{Instruction, Opcode, Primitive, Routine};

pub fn name(ty: Primitive) -> &'static str {
    match ty {
        Primitive::F32 => "f32",
        Primitive::F64 => "f64",
        Primitive::Bool => "bool",
    }
}

/// The types of the parameters of `routine`.
pub fn parameters(routine: &Routine) -> impl Iterator<Item = Primitive> {
    routine.instructions.iter().filter(|own| own.opcode == Opcode::Parameter).map(|own| own.ty)
}

/// The types of its results.
pub fn results(routine: &Routine) -> impl Iterator<Item = Primitive> {
    routine.results.iter().map(|&at| routine.instructions[at].ty)
}

/// A function from structs to a struct. `structs` has the type and the number of fields of each
/// parameter.
pub fn function(name: &str, structs: &[(&str, usize)], output: &str, routine: &Routine) -> String {
    with_zero(name, structs, output, routine, "0")
}

/// The function `term`. Its constant zeros come from the captures, as a compiler that sees one in a
/// selection may lose the sign of a zero.
pub fn term(inputs: usize, captures: usize, routine: &Routine) -> String {
    with_zero("term", &[("Elements", inputs), ("Captures", captures)], "Term", routine, "p1.zero")
}

fn with_zero(
    name: &str,
    structs: &[(&str, usize)],
    output: &str,
    routine: &Routine,
    zero: &str,
) -> String {
    let declared: Vec<_> =
        structs.iter().enumerate().map(|(at, (ty, _))| format!("{ty} p{at}")).collect();
    let mut fields = (0..)
        .zip(structs)
        .flat_map(|(at, &(_, count))| (0..count).map(move |field| format!("p{at}.v{field}")));
    let declared = if declared.is_empty() { "void".to_owned() } else { declared.join(", ") };
    let mut code = format!("FUNCTION {output} {name}({declared}) {{\n");
    for (at, instruction) in routine.instructions.iter().enumerate() {
        let value = expression(instruction, &mut fields, zero);
        _ = writeln!(code, "  {} v{at} = {value};", self::name(instruction.ty));
    }
    let results: Vec<_> = routine.results.iter().map(|at| format!("v{at}")).collect();
    code + &format!("  {output} result = {{{}}};\n  return result;\n}}\n", results.join(", "))
}

fn expression(
    instruction: &Instruction,
    parameters: &mut impl Iterator<Item = String>,
    zero: &str,
) -> String {
    let ty = name(instruction.ty);
    let operands: Vec<_> = instruction.operands.iter().map(|at| format!("v{at}")).collect();
    let call = |function: &str| format!("{function}({})", operands.join(", "));
    let pinned = |function: &str| call(&format!("{function}_{ty}"));
    let bits = |operator: &str| {
        let words: Vec<_> =
            operands.iter().map(|operand| format!("bits_{ty}({operand})")).collect();
        format!("to_{ty}({})", words.join(operator))
    };
    let logic = |operator| match instruction.ty {
        Primitive::Bool => operands.join(operator),
        _ => bits(operator),
    };
    match instruction.opcode {
        Opcode::Parameter => parameters.next().unwrap_or_default(),
        Opcode::Constant(word) => {
            let sign = if instruction.ty == Primitive::F32 { 1 << 31 } else { 1 << 63 };
            let zero = if word & !sign == 0 { zero } else { "0" };
            format!("to_{ty}((word_{ty}){word:#x} | {zero})")
        }
        Opcode::Convert => call(&format!("({ty})")),
        Opcode::Add => pinned("add"),
        Opcode::Sub => pinned("sub"),
        Opcode::Mul => pinned("mul"),
        Opcode::Div => pinned("div"),
        Opcode::Sqrt => pinned("sqrt"),
        Opcode::MulAdd => pinned("fma"),
        Opcode::Floor => call("floor"),
        Opcode::Ceil => call("ceil"),
        Opcode::Trunc => call("trunc"),
        Opcode::RoundTiesEven => call("rint"),
        Opcode::Lt => operands.join(" < "),
        Opcode::Le => operands.join(" <= "),
        Opcode::Eq => operands.join(" == "),
        Opcode::Ne => operands.join(" != "),
        Opcode::Select => format!("{} ? {} : {}", operands[0], operands[1], operands[2]),
        Opcode::And => logic(" & "),
        Opcode::Or => logic(" | "),
        Opcode::Xor => logic(" ^ "),
        Opcode::Not => call("!"),
        Opcode::AddBits => bits(" + "),
        Opcode::SubBits => bits(" - "),
        Opcode::Shl(places) => format!("to_{ty}({} << {places})", pinned("bits")),
        Opcode::Shr(places) => format!("to_{ty}({} >> {places})", pinned("bits")),
    }
}
