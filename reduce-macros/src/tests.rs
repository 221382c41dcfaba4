//! Each stage on a small body.

mod hidden_effects;

use quote::{ToTokens, quote};
use syn::{Ident, ItemFn, parse_quote};

use crate::errors::Errors;
use crate::ir::{Body, Form, Op, Ty, When};
use crate::options::Options;
use crate::plan::captures::Guard;
use crate::plan::folds::Folded;
use crate::plan::lengths::Length;
use crate::plan::stages::{Feed, Lack, Simple};
use crate::plan::steps::Step;
use crate::plan::{self, Layout};
use crate::{item, prepare, read};

/// Takes `code`, as the body of a function of `xs`, `ys` and `k`, up to its plan.
fn planned<R>(keys: &str, code: &str, look: impl FnOnce(&Body<'_>, &Layout<'_>, String) -> R) -> R {
    let code: proc_macro2::TokenStream = code.parse().unwrap();
    let mut function: ItemFn = parse_quote!(fn f(xs: &[f32], ys: &[f32], k: f32) -> f32 { #code });
    syn::visit_mut::visit_block_mut(&mut prepare::Prepare, &mut function.block);
    let receiver = Ident::new("self", proc_macro2::Span::call_site());
    let mut errors = Errors::default();
    let options = Options::parse(keys.parse().unwrap(), &mut errors);
    let body = read::read(&function, &[], &receiver);
    let layout = plan::plan(&body, &options.contract.unwrap(), &options, &mut errors);
    look(&body, &layout, errors.into_tokens().to_string())
}

fn steps(keys: &str, code: &str) -> Vec<Step> {
    planned(keys, code, |_, layout, _| layout.routes[0].vectors[0].steps.clone())
}

#[test]
fn a_fragment_gets_parentheses_only_where_it_is_an_operand() {
    let fragment = proc_macro2::Group::new(proc_macro2::Delimiter::None, quote!(a + b));
    let kept = prepare::keep_groups(quote!(f(#fragment, 2 * #fragment)));
    assert_eq!(kept.to_string(), quote!(f(a + b, 2 * (a + b))).to_string());
}

#[test]
fn a_sequence_spans_the_outermost_loop_that_does_not_read_it() {
    let spanned = |code: &str| {
        planned("", code, |body, _, _| {
            let loops =
                body.sites.iter().map(|site| body[site.node].expr.to_token_stream().to_string());
            loops.map(|text| text.split(' ').nth(1).unwrap().to_owned()).collect::<Vec<_>>()
        })
    };
    assert_eq!(spanned("let mut s = 0.0; for y in ys { for x in xs { s += x * y; } } s"), ["y"]);
    assert_eq!(spanned("let mut s = 0.0; for y in ys { for x in xs { s += x; } f(s); } s"), ["x"]);
    assert_eq!(spanned("let mut s = 0.0; for x in xs { s += x; print!(\"{s}\"); } s"), [""; 0]);
}

#[test]
fn a_running_value_is_held_only_where_an_exit_could_lose_it() {
    let form = |code: &str| planned("", code, |body, _, _| body.sites[0].form);
    assert_eq!(
        form("let mut s = 0.0; for x in xs { f()?; s += x; } s"),
        Form::Loop { is_held: false }
    );
    assert_eq!(form("let s = g(); for x in xs { f()?; *s += x; } k"), Form::Loop { is_held: true });
    assert_eq!(
        form("let s = g(); for x in all!(xs) { *s += x; } k"),
        Form::Loop { is_held: false }
    );
}

#[test]
fn the_spelling_of_a_loop_shows_its_length() {
    for (heads, want) in [
        ("for i in 0..7 { for j in -4..=4 {", Length::Few),
        ("for i in 0..8 { for j in 0..8 {", Length::SeemsFixed),
        ("for i in 0..2 { for j in 0..N {", Length::SeemsFixed),
        ("let n = 3; { for j in 0..n {", Length::SeemsFixed),
        ("let w = [1, 2]; { for j in w.iter().rev() {", Length::SeemsFixed),
        ("{ for x in xs.iter().chain(&[1.0]) {", Length::Any),
        ("let n = xs.len() / 2; { for j in 0..n {", Length::Any),
        ("for i in 0..100 { for j in 0..0 { s += 1.0; } {", Length::Any),
        ("for y in ys { for j in 0..3 {", Length::Any),
        ("while f() { {", Length::Any),
    ] {
        let code = format!("let mut s = 0.0; {heads} s += g(); }} }} s");
        let length = planned("", &code, |_, layout, _| layout.routes[0].reductions[0].length);
        assert_eq!(length, want, "{heads}");
    }
}

#[test]
fn types_flow_through_patterns_and_adaptors() {
    let code = "xs.iter().zip(ys).enumerate().map(|(_, (&x, y))| x as f64 * *y as f64).sum::<Real>() as f32";
    let ty = planned("", code, |body, _, _| body.sites[0].reductions[0].ty.clone());
    assert_eq!(ty, Ty::Likely(reduce_contract::Float::F64));
}

#[test]
fn each_spelling_takes_its_route() {
    let route = |code: &str| {
        planned("", code, |_, layout, _| match layout.routes.first() {
            Some(route) if route.is_proven() => "vector",
            Some(route) if route.has_vector() => "guarded",
            Some(route) if route.has_filters() => "filtered",
            Some(_) => "general",
            None if layout.warnings.is_empty() => "none",
            None => "warning",
        })
    };
    let routes = [
        (
            "xs.iter().zip(ys).map(|(&x, &y)| if x > k { (x - y).abs() } else { xs.len() as f32 }).sum()",
            "vector",
        ),
        ("xs.iter().map(|&x| x * ys[0] + { let k = k * 2.0; k }).sum()", "vector"),
        ("let mut s = 0.0; for x in xs { let d = x - k; s += d * d; } s", "vector"),
        ("xs.iter().fold((k, k), |all, &x| { let (a, b) = all; (a + x, b * x) }).0", "guarded"),
        ("xs.iter().map(|x| x.sqrt()).sum()", "guarded"),
        ("self.data.iter().map(|&x| if x > 0.0 { x * self.scale } else { x }).sum()", "guarded"),
        ("let mut s = k; for i in 0..xs.len() { s += xs[i] * ys[i]; } s", "guarded"),
        ("(1..=n).map(|i| ys[0] * xs[n - i] * rows[r][r * self.width + i]).sum()", "guarded"),
        ("xs.iter().enumerate().map(|(i, x)| x * ys[i + 1]).sum()", "guarded"),
        ("xs.iter().enumerate().map(|(i, x)| x * i as f32).sum()", "general"),
        ("xs.par_iter().sum()", "guarded"),
        ("(0..n).map(|i| xs[2 * i + 1]).sum()", "guarded"),
        ("(0..n).map(|i| xs[i * i]).sum()", "general"),
        ("(0..n).map(|i| xs[n - 2 * i]).sum()", "general"),
        ("(0..n).map(|i| xs[i + width()]).sum()", "general"),
        ("(0..n).map(|i| rows[i][i]).sum()", "general"),
        ("xs.iter().map(|x| x * next()).sum()", "general"),
        ("xs.iter().map(|&x| if x > k { ys[0] } else { x }).sum()", "general"),
        ("xs.iter().map(|&x| { let _unused = log(x); x }).sum()", "general"),
        ("let mut s = 0.0; for &x in xs { if x > k { s += x; } } s", "filtered"),
        ("xs.iter().zip(ys).filter(|(x, _)| **x > k).map(|(x, y)| x * y).sum()", "filtered"),
        (
            "xs.iter().map(|x| x - k).filter(|d| d.is_finite()).reduce(f32::max).unwrap()",
            "filtered",
        ),
        ("let d = g(); (0..n).filter(|&i| d.mask[i]).map(|i| d.data[i]).sum()", "filtered"),
        ("(0..n).filter(|i| ys[*i] > k).map(|i| xs[i]).sum()", "filtered"),
        ("xs.iter().fold(k, |s, &x| if x > k { s } else { s + x })", "filtered"),
        (
            "let (mut s, mut n) = (0.0, 0); for x in xs { if x.is_nan() { continue; } s += x; n += 1; } s",
            "filtered",
        ),
        ("let mut s = 0.0; for &x in xs { if x.exp() > k { s += x; } } s", "general"),
        ("let mut s = 0.0; for x in xs { if k > 0.0 { s += x; } } s", "general"),
        ("xs.iter().filter(|x| keeps(x)).sum()", "general"),
        ("let mut s = 0.0; for x in xs { s += x * s; } s", "warning"),
        ("let mut out = g(); for i in 0..9 { out[i] += xs[i]; } k", "none"),
    ];
    routes.into_iter().for_each(|(code, want)| assert_eq!(route(code), want, "{code}"));
}

#[test]
fn an_accumulation_that_is_no_reduction_is_warned_of() {
    let is_warned = |code: &&str| {
        let code = format!("let mut s = 0.0; for (i, x) in xs.iter().enumerate() {{ {code} }} s");
        planned("", &code, |_, layout, _| !layout.warnings.is_empty())
    };
    let accumulations = [
        "let next = s + x; s = next;",
        "(s, t) = (s + x, t);",
        "s.add_assign(x);",
        "s = s.add(x);",
        "AddAssign::add_assign(&mut s, x);",
        "out.push(out.last().unwrap() + x);",
        "out.push(out[i] + x);",
        "f(Iterator::fold(ys.iter(), 0.0, |a, b| a + b));",
        "f(ParallelIterator::sum(ys.par_iter()));",
        "f(ys.iter().fold(0.0, |a: f32, b| a.add(b)));",
        "f(ys.iter().fold(None, |a, b| match a { None => Some(*b), Some(a) => Some(a + b) }));",
        "f(ys.iter().fold(Some(0.0), |a, b| a.map(|a| a + b)));",
        "f(ys.iter().fold(g(), |a, b| { let (mut c, n) = a; c += b; (c, n + a.1) }));",
        "f(ys.iter().fold(g(), |Mean { n, sum }, b| Mean { n: n + 1, sum: sum + b }));",
        "f(ys.iter().fold((0.0, 0.0), |(a, last), b| (a + last, last * k + b)));",
        "f(ys.iter().fold((0.0, 0.0), |(a, b), y| (b + y, a + y)));",
        "f(ys.iter().fold(0.0, |a, b| { let mut next = *b; next += a; next }));",
        "f(pairs.reduce(|(_, a), (n, b)| (n, a + b)));",
        "let (next, _) = (s + x, i); s = next;",
        "f(ys.iter().try_fold((0.0, 0), |(a, n), b| Some((a + b, n + 1))));",
        "f(ys.iter().scan([0.0; 2], |all, b| { all[0] += b; Some(all[0]) }));",
        "let (total, n) = &mut groups[i % 2]; *total += x;",
        "let (total, n) = map.entry(i / 4).or_insert((0.0, 0)); *total += x;",
        "if let Some(ref mut total) = totals[0] { *total += x; }",
        "let total = if x > k { &mut s } else { &mut totals[0] }; *total += x;",
        "o = match o { None => Some(x), Some(total) => Some(total + x) };",
        "o = Some(o.map_or(x, |total| total + x));",
        "let mut next = s; next += x; s = next;",
        "let mut next = 0.0; for y in ys { next = s + y; s = next; }",
        "(s, t) = if x > k { (s + x, t) } else { (s, t) };",
        "((s, t), u) = ((s + x, t), u);",
        "s = s + { s += 1.0; x };",
        "let mut all = g(); for x in ys { let mut next = all; next.0 += x; all = next; }",
        "f(ys.iter().fold(g(), |mut all, y| { for own in &mut all { *own += y; } all }));",
        "f(ys.iter().fold(g(), |all, y| { let (a, b); (a, b) = all; (a + y, b) }));",
        "let mut outer = g(); for y in ys { outer.sum += y; f(outer.inner.sum); }",
        "let mut own = cell.borrow_mut(); for y in ys { own.sum += g(y)?; own.count += 1; }",
        "cell.set(cell.get() + x);",
        "o = Some(o.unwrap_or(0.0) + x);",
        "out[i % 2] += x;",
        "*map.entry(i / 4).or_default() += x;",
        "let group = &mut out[i & 1]; group.0 += x;",
        "if let Some(total) = map.get_mut(&k) { *total += x; }",
        "for (column, y) in out.iter_mut().zip(row(i)) { *column += y; }",
        "out[i] += out[i - 1];",
        "out[i + 1] = out[i] + x;",
        "if x > k { s = 0.0; } s *= x; f(s);",
        "for j in (0..4).chain(0..2) { rows[i][j] += x; }",
        "for (j, y) in ys.iter().enumerate() { let at = i + j; out[n - at] += x * y; }",
        "let mut centre = centres.row_mut(labels[i]); centre += &row;",
        "total.scaled_add(*x, &row);",
        "total.zip_mut_with(&rows.row(i), |a, b| *a += b);",
        "f(rows.fold_axis(Axis(0), 0.0, |a, b| a + b));",
        "let mut all: Array1<f32> = f(); for row in rows { all += &row; }",
        "let mut all = [0.0; 3]; for y in ys { all = from_fn(|j| all[j] + y); }",
        "let mut all = (0, 0.0); for y in ys { all = (all.0 + 1, all.1 + y); }",
        "let mut all = vec![0.0; 3]; for y in ys { all = all.iter().map(|a| a + y).collect(); }",
        "log!(\"{s}\"); s += x;",
        "let mut total = shared.lock().unwrap(); *total += x;",
        "let mut totals = shared.write().await; totals.sum += x;",
        "if let Ok(mut total) = shared.lock() { *total += x; }",
        "map.insert(k, map.get(&k).unwrap_or(&0.0) + x);",
        "for j in 0..4 { matrix.set((0, j), matrix.get((0, j)) + x); }",
        "f(Zip::from(ys).par_fold(|| 0.0, |a, y| a + y, |a, b| a + b));",
        "#[cfg(debug_assertions)] { s.checksum += x; }",
        "f(ys.par_iter().copied().reduce(|| k, |a, b| a.max(b)));",
        "if x > k { s = 0.0; } else { s = s * k + x; }",
        "let mut at = 0; for y in ys { if y > x { at += 1; } bins[i][at] += y; }",
        "if x > k { s = *x; s *= s; } else { s = s * k + x; }",
        "out[label(i)] += x;",
        "out[(i as f32 * k) as usize] += x;",
        "let mut j = 0; while j < 4 { out[j] += x; j += 1; }",
        "let mut at = 0; for y in ys { bins[i][at] += y; at += 1; if at == 4 { at = 0; } }",
        "let mut last = k; for own in rows[i].iter_mut() { *own += last; last = *own; }",
        "let mut all = Array1::<f32>::zeros(4); for y in ys { all += *y; }",
        "let rows: &[Array1<f32>] = f(); let mut all = g(); for row in rows { all += row; }",
        "s = Float::mul_add(*x, k, s);",
        "let add = |a, b| a + b; s = add(s, x);",
        "f(ys.par_iter().copied().reduce(|| 0.0, add));",
        "f(ys.iter().fold(0.0, |a, b| { if b > x { return k; } a + b }));",
        "let at = label(x); for (own, y) in rows[at].iter_mut().zip(ys) { *own += y; }",
        "let top = stack.pop().unwrap(); stack.push(top + x);",
        "f(successors(Some(k), |last| Some(last + x)));",
        "total.mapv_inplace(|own| own + x);",
        "out[i] += x; out[i + 1] += k;",
        "s.peak = s.peak.max(x.gain); f(s.peak);",
    ];
    let others = [
        "let (a, b) = (stack.pop().unwrap(), stack.pop().unwrap()); stack.push(a + b);",
        "s.gain = *x; s.gain = s.gain.min(s.limit) * k; f(s.gain);",
        "total.fill(*x); total.mapv_inplace(|own| own * k);",
        "for own in &mut s.all { own.at = own.at.min(s.wall); }",
        "s.step(); s.at = s.at.min(s.wall);",
        "all[i + 1] = std::cmp::max(all[i], all[i + 1]);",
        "let (mut all, mut last) = (f(), k); for j in 0..4 { all.out[j] = all.old[j] - last; last = all.old[j]; }",
        "let top = other.pop().unwrap(); stack.push(top + x);",
        "f(successors(Some(k), |last| Some(x * k)));",
        "rows.row_mut(i).mapv_inplace(|own| own + x);",
        "out[2 * i] += x; out[2 * i + 1] += k;",
        "out[i] += x; out[i + N] += k;",
        "let mut j = 0; while j < 4 { rows[i][j] += x; rows[i][j + 1] += k; j += 2; }",
        "out[i] += x; other[i + 1] += k;",
        "for j in (0..4).step_by(2) { rows[i][j] += x; rows[i][j + 1] += k; }",
        "let next = k + x; s = next;",
        "for j in 0..4 { out[place(i, j)] += x; }",
        "let mut at = 4 * i; for y in ys { out[at] += y; at += 1; }",
        "let last = |_, b| b; s = last(s, x);",
        "cell.set(k + x);",
        "out.push(out.len() as f32 * x);",
        "pointer = pointer.add(1);",
        "let own = &mut *cell.borrow_mut(); for y in ys { own.sum += g(y)?; own.count += 1; }",
        "let mut own = cell.borrow_mut(); for y in ys { own.sum += y; own.count += 1; }",
        "f(ys.iter().try_fold(0, |n, b| (b * k > x).then_some(n + 1)));",
        "let (total, n) = &mut groups[i]; *total += x;",
        "let own = match outs.get_mut(i) { Some(own) => own, None => continue }; *own += x;",
        "let own = if x > k { &mut out[i] } else { &mut other[i] }; *own += x;",
        "let mut next = *x; next += k; s = next;",
        "(s, t) = (x + k, s);",
        "f(ys.iter().fold((0.0, k), |(a, last), &b| { let step = b - last; (a + step, b) }));",
        "f(ys.iter().fold(None, |a, b| a.or(Some(x * b))));",
        "f(ys.iter().fold(vec![], |mut a, b| { a.extend(xs.iter().map(|x| x * b)); a }));",
        "out[2 * i + k as usize % 4] += x;",
        "out[i] = out[i] + x * out[0];",
        "let own = &mut out[i]; *own += x;",
        "s = x - k; s *= s;",
        "if x > k { s = *x; s = s * s + 1.0; f(s); } else { s = -x; f(s); }",
        "out[2 * i + 1] = out[2 * i] - x;",
        "for j in (0..4).step_by(2) { rows[i][j] *= x; }",
        "for (j, y) in ys.iter().enumerate().skip(1) { rows[i][j] += y; }",
        "for ((j, l), y) in grid.indexed_iter() { grids[i][[j, l]] += y; }",
        "if let Some(own) = outs.next() { *own += x; }",
        "for (own, y) in out.row_mut(i).iter_mut().zip(ys) { *own += y; }",
        "for j in (0..n).step_by(xs.len()) { out[j + i] += x; }",
        "for j in 0..4 { out[4 * i + j] += x; }",
        "let mut centre = centres.row_mut(i); centre += &row;",
        "rows.row_mut(i).scaled_add(*x, &row);",
        "rows.row_mut(i).zip_mut_with(&row, |a, b| *a += b);",
        "let mut all: Array1<u32> = f(); for row in rows { all += &row; }",
        "let mut all = (0, 0.0); for y in ys { all = (all.0 + 1, *y); }",
        "let mut own = *x; log!(\"{own}\"); own += k;",
        "let mut own = shared[i].lock().unwrap(); *own += x;",
        "let mut copy = *shared.lock().unwrap(); copy += x;",
        "matrix.set((i, 0), matrix.get((i, 0)) + x);",
        "map.insert(k, map.get(&x).unwrap_or(&0.0) + x);",
        "#[cfg(debug_assertions)] { s += x; }",
        "if x > k { s = x - k; s = s * s; f(s); }",
        "let mut at = 0; for y in ys { if y > x { bins[i][at] += y; at += 1; } }",
        "for (own, y) in out[4 * i..4 * i + 4].iter_mut().zip(ys) { *own += y; }",
        "for (own, y) in rows[i].iter_mut().zip(ys) { *own += y; }",
        "#[cfg(debug_assertions)] { s.sum += x; } s.sum += k;",
    ];
    assert_eq!(accumulations.into_iter().find(|code| !is_warned(code)), None);
    assert_eq!(others.into_iter().find(is_warned), None);
}

#[test]
fn a_method_on_a_reference_is_guarded_against_the_users_traits() {
    let guards = planned("", "xs.iter().map(|x| x.abs().sqrt()).sum()", |_, layout, _| {
        layout.routes[0].vectors[0].guards.clone()
    });
    assert_eq!(guards, [Guard::Inherent(Op::Abs, reduce_contract::Float::F32)]);
}

#[test]
fn widening_converts_the_leaves_and_spares_what_uses_no_element() {
    let wide = |step| Step::Cast(step, reduce_contract::Float::F64);
    assert_eq!(
        steps("acc = f64, widen = \"input\"", "xs.iter().map(|x| x - k * k).sum()"),
        [Step::Element(0), wide(0), Step::Capture(0), wide(2), Step::Apply(Op::Sub, vec![1, 3])]
    );
}

#[test]
fn a_call_yields_an_element_only_where_nothing_else_does() {
    let is_product = |code: &str| {
        planned("", &format!("let (mut own, mut s) = (f(), 0.0); {code}"), |body, layout, _| {
            layout.routes[0].terms.is_product(body.sites[0].reductions[0].terms[0])
        })
    };
    assert!(!is_product("xs.iter().map(|_| own.get() * k).sum()"));
    assert!(!is_product("for _ in xs { s += own.get() * k; } s"));
    assert!(is_product("for _ in 0..4 { s += own.get() * k; } s"));
    assert!(is_product("for _ in xs { own = f(); s += own * k; } s"));
    assert!(is_product("while let Some(x) = own.next() { s += x * k; } s"));
}

#[test]
fn a_term_grows_by_its_tokens_however_often_a_let_is_used() {
    let len = |depth| {
        let lets = "let x = x * x + x;".repeat(depth);
        steps("", &format!("xs.iter().map(|&x| {{ {lets} x }}).sum()")).len()
    };
    assert_eq!(len(60) - len(40), len(40) - len(20));
}

#[test]
fn each_macro_declares_one_variable_for_a_name() {
    let count = |macros| planned("", &"log!(k);".repeat(macros), |body, _, _| body.variables.len());
    assert_eq!(count(12) - count(0), 12);
}

#[test]
fn only_pure_code_lies_between_sums_that_share_a_pass() {
    let shares = |between: &str| {
        let code = format!(
            "let a: f32 = xs.iter().sum(); {between} a * xs.iter().zip(ys).map(|(x, y)| x * y * k).sum::<f32>()"
        );
        planned("", &code, |_, layout, _| !plan::passes::across(&layout.routes).is_empty())
    };
    assert!(shares("let b = (a / xs.len() as f32).sqrt();"));
    assert!(!shares("let mut b = 0.0f32; for &y in ys { b += y; }"));
    assert!(
        !["let k = a;", "Update(&k);", "let b = ys[0];", "m!();", "if a > k { return a; }"]
            .into_iter()
            .any(shares)
    );
}

#[test]
fn a_stream_detaches_replays_or_refuses() {
    let feed = |before: &str| {
        planned("", &format!("{before} xs.iter().map(|x| x * k).sum()"), |body, layout, _| {
            let (feed, lack) = Simple::of(body, layout, vec![0, 1])
                .ok_or("not simple")?
                .feed(layout.routes.last().unwrap())?;
            Ok((matches!(feed, Feed::Replay(_)), lack))
        })
    };
    assert_eq!(feed("log(); let k = k * 2.0;"), Ok((false, Lack::Nothing)));
    assert_eq!(feed("let k = k / xs.len() as f32;"), Ok((false, Lack::Len)));
    assert_eq!(feed("assert!(xs.len() > 1); let k: f32 = f(k);"), Ok((true, Lack::Nothing)));
    assert_eq!(feed("let mut k = k; assert!(f(&mut k, xs.len()));"), Ok((true, Lack::Len)));
    assert_eq!(feed("let k: f32 = ys.iter().sum();"), Err("OnePass"));
    assert_eq!(feed("let mut k = 0.0; for y in ys { k += y; }"), Err("OnePass"));
    assert_eq!(feed("let mut k = k; let to = &mut k; *to = ys.iter().sum();"), Err("OnePass"));
    assert_eq!(feed("let _: f32 = { f(); ys }.iter().sum();"), Err("not simple"));
    assert_eq!(feed("f(xs);"), Err("not simple"));
    assert_eq!(feed("thread_local! { static K: f32 = 1.0 } let k = K.get();"), Err("SimpleBody"));
    assert_eq!(feed("let _: f32 = (ys, f()).0.iter().sum();"), Err("not simple"));
    let first = "let first: f32 = ys.iter().sum();";
    let through_pointer =
        "let mut m = k; let p = &raw mut m; m = first; let k: f32 = unsafe { *p };";
    assert_eq!(feed(&format!("{first} {through_pointer}")), Err("OnePass"));
    let guard = "if first > 8.0 { return 0.0; }";
    assert_eq!(feed(&format!("{first} {guard} let k: f32 = f(k);")), Ok((true, Lack::Nothing)));
    assert_eq!(feed(&format!("{first} {guard} let k: f32 = unsafe {{ f(k) }};")), Err("OnePass"));
}

#[test]
fn a_term_may_have_state_unless_it_only_reads() {
    let may_have_state = |term: &str| {
        let code = format!(
            "let (mut a, mut seed, mut all) = (k, 1u64, [k; 2]); let mut own = make();
            let alias = own.by_ref(); let boxed = Box::new(move |x| a += x); let made = own.build();
            let mut all_of = own.iter_mut().collect(); let mut peak: Peak = f();
            xs.iter().map(|&x| {{ {term}; f(x) }}).sum()"
        );
        planned("", &code, |_, layout, _| layout.routes.last().unwrap().may_have_state())
    };
    let changing = "(a, _) = (x, 0); [all[0], _] = all; Pair { a, .. } = f(); let ref mut r = a; \
        f(&raw mut a); seed.next(); all[..].reverse(); own[0].next(); alias.next(); g(boxed); m!(a); \
        own[0](x); write!(own[0], \"a\"); f(all_of[0]); peak.round()";
    changing.split("; ").for_each(|term| assert!(may_have_state(term), "{term}"));
    let reading = "f(a); f(own); a.sin(); seed.saturating_sub(2); all.get(1); f(own[0].k); own.scale * x; made.get(x)";
    reading.split("; ").for_each(|term| assert!(!may_have_state(term), "{term}"));
}

#[test]
fn a_closure_has_state_if_it_changes_what_it_captures() {
    let has_state = |step: &str| {
        let code =
            format!("let mut last = k; let f = move |x| {{ {step} }}; xs.iter().map(f).sum()");
        planned("", &code, |body, _, _| body.sites[0].chain.has_state)
    };
    assert!(has_state("last += x; last") && has_state("replace(&mut last, *x)"));
    assert!(!has_state("let mut own = f(last); own += x; own"));
}

#[test]
fn the_optimisers_operations_conflict_with_exact_bits() {
    let errors =
        |keys| planned(keys, "xs.iter().map(|x| x.algebraic_add(k)).sum()", |_, _, errors| errors);
    assert!(errors("").contains("the optimiser decides its bits"));
    assert_eq!(errors("mode = \"relaxed\""), "");
}

#[test]
fn functions_share_the_type_of_the_default_order() {
    let is_shared = |keys, float| {
        let function = quote!(fn f(xs: &[#float]) -> #float { xs.iter().sum() });
        item::expand(keys, function).to_string().contains("DefaultOrder")
    };
    assert!(is_shared(quote!(), quote!(f32)) && is_shared(quote!(), quote!(f64)));
    assert!(!is_shared(quote!(lanes = 64, fold = "halves", tail = "lanes"), quote!(f32)));
}

#[test]
fn the_body_is_always_inlined_if_its_function_is() {
    let is_forced = |inline| {
        let function = quote!(#inline fn f(xs: &[f32]) -> f32 { xs.iter().sum() });
        let forced = quote!(#[inline(always)] fn body).to_string();
        item::expand(quote!(), function).to_string().contains(&forced)
    };
    assert!(is_forced(quote!(#[inline(always)])));
    assert!(!is_forced(quote!(#[inline])) && !is_forced(quote!()));
}

/// The expansion that `docs/internals.md` walks through. `SNAPSHOT=overwrite` rewrites it.
#[test]
fn an_expansion_matches_its_snapshot() {
    let function = quote! {
        fn scaled(xs: &[f32], k: f32) -> f32 {
            xs.iter().map(|x| x.abs() * k).sum()
        }
    };
    let expansion =
        item::expand(quote!(lanes = 8, contraction = "fma", companion = false), function);
    let text = prettyplease::unparse(&syn::parse2(expansion).unwrap());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/snapshot.txt");
    if std::env::var_os("SNAPSHOT").is_some_and(|value| value == "overwrite") {
        std::fs::write(path, &text).unwrap();
    }
    assert_eq!(text, std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"));
}

#[test]
fn bodies_take_turns_on_a_device_only_if_they_share_no_state() {
    let takes_turns = |before: &str, after: &str| {
        let code = format!("{before} let s: f32 = xs.iter().map(|x| x * k).sum(); {after}");
        planned("", &code, |body, layout, _| {
            plan::device::can_take_turns(body, &layout.with_trees())
        })
    };
    assert!(takes_turns("assert!(k > 0.0); if xs.is_empty() { return 0.0; }", "log(s)"));
    assert!(takes_turns(
        "let mut m = 0.0; for y in ys { m += y; } let k = m / ys.len() as f32;",
        "s"
    ));
    assert!(takes_turns("let k = ys.iter().fold(f32::MIN, |m, y| m.max(*y)).min(f32::MAX);", "s"));
    assert!(takes_turns("let mut k: f32 = k; for _ in 0..3 {", "k = s.sqrt(); } k"));
    assert!(!takes_turns("let guard = lock();", "s"));
    assert!(!takes_turns("loop {", "log(s); }"));
}

#[test]
fn a_last_exp_or_ln_is_pending_where_nothing_else_reads_or_fuses_it() {
    for (keys, term, want) in [
        ("", "-f(x) * x.ln()", Some(Op::Ln)),
        ("", "{ let e = f(x).exp(); -e }", Some(Op::Exp)),
        ("contraction = \"fma\"", "f(x).exp()", Some(Op::Exp)),
        ("contraction = \"fma\"", "x * f(x).exp()", None),
        ("acc = f64", "f(x).exp()", None),
        ("", "{ let e = x.exp(); f(e); e }", None),
        ("", "f(x).ln() + k", None),
        ("", "x.ln()", None),
    ] {
        let code = format!("xs.iter().map(|x| {term}).sum()");
        let got = planned(keys, &code, |_, layout, _| layout.routes[0].reductions[0].pending);
        assert_eq!(got.map(|own| own.function), want, "{keys}: {term}");
    }
}

#[test]
fn a_fold_of_one_update_runs_as_a_sum() {
    let folded = |code: &str| planned("", code, |_, layout, _| layout.routes[0].folded);
    assert_eq!(folded("f().fold(k, f32::max)"), Some(Folded::Items));
    let mapped = folded("xs.iter().rev().fold(0.0, |s, x| { s + x * k })");
    assert!(matches!(mapped, Some(Folded::Mapped { .. })));
    for step in ["s - x * x", "s + x * f(x)", "{ f(); s + x * x }", "s + x * f!(x)"] {
        assert_eq!(folded(&format!("xs.iter().rev().fold(k, |s, x| {step})")), None, "{step}");
    }
    assert_eq!(folded("f().fold(k, |s, x| s + x * x)"), None);
}

#[test]
fn a_sum_that_seems_complex_is_warned_of_its_feature() {
    let warns = |code: &str| {
        planned("", code, |_, layout, _| {
            layout.warnings.iter().any(|own| own.when == When::NoComplexSums)
        })
    };
    for start in ["Complex::new(0.0, 0.0)", "Complex32::ZERO", "Complex { re: 0.0, im: 0.0 }"] {
        assert!(
            warns(&format!("let mut s = {start}; for x in xs {{ s += f(x); }} s.re")),
            "{start}"
        );
        assert!(warns(&format!("xs.iter().fold({start}, |s, x| s + f(x)).re")), "{start}");
    }
    assert!(warns("xs.iter().map(f).sum::<Complex<_>>().re"));
    assert!(warns("let s: &mut Complex64 = g(); for x in xs { *s += f(x); } k"));
    assert!(!warns("xs.iter().map(|&x| Complex::new(f(x), g())).sum::<Complex<i32>>().re as f32"));
    assert!(!warns("xs.iter().fold(Complex::new(0, 0), |s, x| s + f(x)).re as f32"));
    assert!(!warns("let s = xs.iter().map(|x| Complex32::norm_sqr(&f(x))).sum(); g(s)"));
    assert!(!warns("xs.iter().map(|&x| Complex::new(x, k).norm_sqr()).sum()"));
}
