//! A kernel runs none of the user's code, so an effect anywhere in a round must rule it out.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote};

use super::planned;
use crate::ir::Kind;

const FORMS: &[&str] = &[
    "xs.iter().zip(ys).map(|(&x, y)| { let d = x - k; if d > k { d * y } else { self.k } }).sum()",
    "xs.iter().map(|&x| x.clamp(-k, k) * ys[n] * xs.len() as f32).sum()",
    "xs.iter().filter(|&&x| x > k).map(|x| x * k).fold(k, f32::max)",
    "xs.iter().fold((k, k), |all, &x| { let (a, b) = all; (a + x, b * x) }).0",
    "xs.iter().fold(k, |s, &x| if x > k { s + x } else { s })",
    "xs.iter().fold(k, |m, &x| if x * k > m { x * k } else { m })",
    "let mut s = k; for i in 1..n { let j = i + n; s -= xs[j] * rows[r][2 * i - 1]; } s",
    "let mut s = k; for (i, x) in xs.iter().enumerate() { s = s + x * ys[n - i]; } s",
    "let (mut s, mut n) = (k, 0); for &x in xs { if x < k { continue; } s += x; n += 1; } s",
    "let (mut s, mut t) = (k, k); for &x in xs { if x < k { s += x; } else { t += x; } } s",
    "let mut m = k; for &x in xs { let t = x * x; if t > m { m = t; } } m",
    "let mut m = k; for &x in xs { let t = x * x; m = if t < m { t } else { m }; } m",
];

/// Puts `effect` at one place: ahead of an expression, or among the statements of a block.
struct Insertion {
    effect: Stmt,
    /// The places to pass first. It is negative once the effect stands.
    ahead: isize,
}

impl Insertion {
    fn is_due(&mut self) -> bool {
        self.ahead -= 1;
        self.ahead == -1
    }
}

impl VisitMut for Insertion {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if self.is_due() {
            let effect = &self.effect;
            *expr = match expr {
                // As statements, these need no semicolon.
                Expr::Block(_) | Expr::ForLoop(_) | Expr::If(_) => parse_quote!({ #effect #expr }),
                _ => parse_quote!(({ #effect #expr })),
            };
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        let ends_in_value = matches!(block.stmts.last(), Some(Stmt::Expr(_, None)));
        let mut places = 0..=block.stmts.len() - usize::from(ends_in_value);
        if let Some(at) = places.find(|_| self.is_due()) {
            block.stmts.insert(at, self.effect.clone());
        }
    }
}

/// `form` with `effect` at each place in turn.
fn with_effect(form: &str, effect: &str) -> impl Iterator<Item = String> {
    (0..).map_while(move |ahead| {
        let mut block: Block = syn::parse_str(&format!("{{ {form} }}")).unwrap();
        let mut insertion = Insertion { effect: syn::parse_str(effect).unwrap(), ahead };
        insertion.visit_block_mut(&mut block);
        (insertion.ahead < 0).then(|| block.to_token_stream().to_string())
    })
}

#[test]
fn no_kernel_stands_for_a_round_with_an_effect() {
    for form in FORMS {
        assert!(planned("", form, |_, layout, _| !layout.routes[0].vectors.is_empty()), "{form}");
        let effects = ["tick();", "tick!();", "assert!(k > 0.0);"];
        for code in effects.iter().flat_map(|effect| with_effect(form, effect)) {
            planned("", &code, |body, layout, _| {
                let kernels = layout.routes.iter().filter(|route| !route.vectors.is_empty());
                let mut kinds = body.kinds(kernels.flat_map(|route| route.site.chain.repeated()));
                let is_effect =
                    |kind: &Kind<'_>| matches!(kind, Kind::Call(_) | Kind::Macro | Kind::Assertion);
                assert!(!kinds.any(is_effect), "{code}");
            });
        }
    }
}
