//! `infer --python` on real libraries. These need a `python3` with NumPy and PyTorch.

use crate::reduce;

fn infer(expression: &str, float: &str) -> serde_json::Value {
    reduce(&["infer", "--python", expression, "--type", float, "--json"]).json()
}

#[track_caller]
fn assert_has_preset_of(library: &str, answer: &serde_json::Value) {
    let presets = answer["presets"].as_array().unwrap_or_else(|| panic!("{answer}"));
    assert!(presets.iter().any(|preset| preset.as_str().unwrap().starts_with(library)), "{answer}");
}

#[test]
#[ignore = "needs NumPy"]
fn numpy_has_a_preset() {
    for float in ["f32", "f64"] {
        assert_has_preset_of("numpy", &infer("numpy.sum(x)", float));
    }
}

#[test]
#[ignore = "needs PyTorch 2.11 or 2.16 for x86-64"]
fn torch_has_presets() {
    for float in ["f32", "f64"] {
        for call in ["torch.sum", "torch.linalg.vector_norm"] {
            assert_has_preset_of("torch", &infer(&format!("{call}(torch.from_numpy(x))"), float));
        }
    }
}

#[test]
#[ignore = "needs NumPy"]
fn an_expression_may_print_use_y_or_fail() {
    let dot = ["--python", "print(end='.') or np.cumsum([0, *(x * y)])[-1]", "--type", "f64"];
    reduce(&[&["infer", "--max-len", "400"], &dot[..]].concat()).expect(0, "lanes = 1");
    let folded = "functools.reduce(lambda x, y: x + y, x, np.float32(0))";
    let zipped = "(zero := np.float32(0)) + sum((x * y for x, y in zip(x, y)), zero)";
    for serial in [folded, zipped] {
        reduce(&["infer", "--max-len", "400", "--python", serial]).expect(0, "lanes = 1");
    }
    reduce(&["infer", "--python", "x[5]"]).expect(1, "IndexError");
    reduce(&["infer", "--python", "no_such_module.sum(x)"]).expect(1, "ModuleNotFoundError");
}
