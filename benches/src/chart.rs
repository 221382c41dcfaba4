//! SVG with no background, in middle tones that read on white and on dark pages.

pub const INK: &str = "#737c87";
pub const BLUE: &str = "#2f81f7";
pub const ORANGE: &str = "#d9670f";
pub const GREEN: &str = "#2a9648";
pub const PURPLE: &str = "#a063e8";

/// A position in pixels from the top left.
pub type Point = (f64, f64);

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Chart(String);

impl Chart {
    pub fn new((width, height): Point, title: &str, subtitle: &str) -> Self {
        let mut chart = Self(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"13\" role=\"img\">\n<title>{title}</title>\n\
             <text x=\"8\" y=\"22\" font-size=\"17\" font-weight=\"bold\" fill=\"{INK}\">{title}</text>\n"
        ));
        chart.text((8.0, 40.0), Anchor::Start, INK, subtitle);
        chart
    }

    /// Text that is centred vertically on its position.
    pub fn text(&mut self, at: Point, anchor: Anchor, colour: &str, text: &str) {
        self.weighted(at, anchor, colour, "normal", text);
    }

    pub fn bold(&mut self, at: Point, anchor: Anchor, colour: &str, text: &str) {
        self.weighted(at, anchor, colour, "bold", text);
    }

    fn weighted(&mut self, (x, y): Point, anchor: Anchor, colour: &str, weight: &str, text: &str) {
        let (anchor, y) = (["start", "middle", "end"][anchor as usize], y + 4.5);
        self.0 += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" font-weight=\"{weight}\" \
             fill=\"{colour}\">{text}</text>\n"
        );
    }

    pub fn line(&mut self, points: &[Point], colour: &str, dashed: bool) {
        let dashes = if dashed { "5 4" } else { "none" };
        self.polyline(
            points,
            &format!("stroke=\"{colour}\" stroke-width=\"2.2\" stroke-dasharray=\"{dashes}\""),
        );
    }

    pub fn grid_line(&mut self, from: Point, to: Point) {
        self.polyline(&[from, to], &format!("stroke=\"{INK}\" stroke-opacity=\"0.3\""));
    }

    fn polyline(&mut self, points: &[Point], style: &str) {
        let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        let points = points.join(" ");
        self.0 += &format!(
            "<polyline points=\"{points}\" fill=\"none\" stroke-linejoin=\"round\" {style}/>\n"
        );
    }

    pub fn bar(&mut self, (x, y): Point, (width, height): Point, colour: &str) {
        self.0 += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height}\" rx=\"2\" fill=\"{colour}\"/>\n"
        );
    }

    pub fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}
