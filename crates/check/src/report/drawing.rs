//! Lays the diagram out as SVG: boxes within boxes, with a hidden overlay for each traced path.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::html::Escaped;
use crate::Reply;
use crate::diagram::{Node, Shape};

const MARGIN: usize = 150;
const WIDTH: usize = 620;
const PAD: usize = 10;
const HEAD: usize = 30;
const ROW: usize = 26;
const COLUMNS: usize = 2;
/// Past this many, a box shows only the children that a finding is about.
const MOST_CHILDREN: usize = 30;
const OUTSIDE: [(&str, &str); 4] = [
    ("internet", "Internet"),
    ("google-apis", "Google APIs"),
    (terrane_access::network::IAP_RANGE, "IAP"),
    (terrane_access::network::PROBE_RANGE, "Health checks"),
];

#[derive(Clone, Copy, PartialEq)]
struct Frame {
    x: usize,
    y: usize,
    width: usize,
    height: usize,
}

/// What a finding or a proven expectation puts on the diagram.
pub struct Mark<'a> {
    pub address: &'a str,
    pub trace: Option<&'a Reply>,
    /// `error`, `warning` or `proven`.
    pub class: &'static str,
}

#[derive(Default)]
pub struct Drawing<'a> {
    svg: String,
    frames: HashMap<&'a str, Frame>,
    wanted: HashSet<&'a str>,
    peerings: Vec<(&'a str, &'a str)>,
    /// Whether each mark found a place.
    pub placed: Vec<bool>,
}

impl<'a> Drawing<'a> {
    pub fn of(nodes: &'a [Node], marks: &[Mark<'a>]) -> Self {
        let keys = marks.iter().flat_map(|it| {
            it.trace.iter().flat_map(|it| &it.path).map(|it| &**it).chain([it.address])
        });
        let mut drawing = Self { wanted: keys.collect(), ..Self::default() };
        for (row, (key, label)) in OUTSIDE.into_iter().enumerate() {
            let frame = Frame {
                x: PAD,
                y: PAD + row * (ROW + 2 * PAD),
                width: MARGIN - 3 * PAD,
                height: ROW + PAD,
            };
            drawing.frames.insert(key, frame);
            write!(
                drawing.svg,
                r#"<g class="outside">{}<text x="{}" y="{}">{label}</text></g>"#,
                frame.rect(),
                2 * PAD,
                frame.y + 23
            )
            .ok();
        }
        let end = nodes.iter().fold(PAD, |y, node| y + drawing.node(node, MARGIN, y, WIDTH) + PAD);
        drawing.peer_lines();
        drawing.placed =
            marks.iter().enumerate().map(|(index, mark)| drawing.mark(index, mark)).collect();
        let (width, height) = (MARGIN + WIDTH + 6 * PAD, end.max(OUTSIDE.len() * (ROW + 2 * PAD)));
        drawing.svg = format!(
            r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="Networks and machines">{}</svg>"#,
            drawing.svg
        );
        drawing
    }

    pub fn svg(&self) -> &str {
        &self.svg
    }

    fn is_wanted(&self, node: &Node) -> bool {
        node.keys.iter().any(|key| self.wanted.contains(&**key))
            || node.children.iter().any(|it| self.is_wanted(it))
    }

    /// Gives the height.
    fn node(&mut self, node: &'a Node, x: usize, y: usize, width: usize) -> usize {
        let shown = node
            .children
            .iter()
            .enumerate()
            .filter(|(index, it)| *index < MOST_CHILDREN || self.is_wanted(it));
        let shown: Vec<_> = shown.map(|(_, child)| child).collect();
        let outer = std::mem::take(&mut self.svg);
        let columns =
            if node.shape == Shape::Network { COLUMNS.min(shown.len()).max(1) } else { 1 };
        let (inner, gap) =
            ((width - PAD) / columns - PAD, if node.shape == Shape::Subnetwork { 4 } else { PAD });
        let mut height = match node.shape {
            Shape::Machines => ROW,
            Shape::Subnetwork => HEAD + 14,
            _ => HEAD,
        };
        for row in shown.chunks(columns) {
            let heights = row
                .iter()
                .enumerate()
                .map(|(at, it)| self.node(it, x + PAD + at * (inner + PAD), y + height, inner));
            height += heights.collect::<Vec<_>>().into_iter().max().unwrap_or(0) + gap;
        }
        if let hidden @ 1.. = node.children.len() - shown.len() {
            write!(
                self.svg,
                r#"<text class="detail" x="{}" y="{}">and {hidden} more</text>"#,
                x + PAD,
                y + height + 12
            )
            .ok();
            height += 2 * PAD;
        }
        let frame = Frame { x, y, width, height };
        let children = std::mem::replace(&mut self.svg, outer);
        let (class, detail_at) = match node.shape {
            Shape::Perimeter => ("perimeter", None),
            Shape::Project => ("project", None),
            Shape::Network => ("network", None),
            Shape::Subnetwork => ("subnetwork", Some((x + PAD, y + 35))),
            Shape::Machines => ("machines", None),
        };
        // A character is about seven units wide, and six in a detail. The dots are at the right.
        let beside = if detail_at.is_none() { 6 * node.detail.len() } else { 0 };
        let room = width.saturating_sub(6 * PAD + beside) / 7;
        let label: String = node
            .label
            .chars()
            .take(room)
            .chain((node.label.chars().count() > room).then_some('…'))
            .collect();
        let position = detail_at.map_or(r#"dx="8""#.into(), |(x, y)| format!(r#"x="{x}" y="{y}""#));
        write!(
            self.svg,
            r#"<g class="{class}"><title>{}&#10;{}</title>{}<text x="{}" y="{}">{}<tspan class="detail" {position}>{}</tspan></text></g>{children}"#,
            Escaped(&node.label), Escaped(&node.description), frame.rect(), x + PAD, y + 18, Escaped(&label), Escaped(&node.detail),
        ).ok();
        for key in &node.keys {
            self.frames.entry(key).or_insert(frame);
        }
        self.peerings.extend(node.peers.iter().map(|peer| (&*node.keys[0], &**peer)));
        height
    }

    fn peer_lines(&mut self) {
        for (one, other) in self.peerings.iter().filter(|(one, other)| one < other) {
            if let (Some(a), Some(b)) = (self.frames.get(one), self.frames.get(other)) {
                let ([x1, y1], [x2, y2], bend) = (
                    [a.x + a.width, a.y + 15],
                    [b.x + b.width, b.y + 15],
                    MARGIN + WIDTH + 6 * PAD,
                );
                write!(self.svg, r#"<path class="peering" d="M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}"><title>Peering</title></path>"#).ok();
            }
        }
    }

    /// The overlay is the target of the finding's link, and a dot on its resource links back.
    fn mark(&mut self, index: usize, mark: &Mark) -> bool {
        let keys = mark.trace.iter().flat_map(|it| &it.path).map(|it| &**it);
        let path: Vec<_> = keys.filter_map(|key| self.frames.get(key)).collect();
        let Some(own) = self.frames.get(mark.address).or(path.last().copied()) else {
            return false;
        };
        let mut overlay: String = path.iter().chain([&own]).map(|frame| frame.rect()).collect();
        if let [first, .., last] = path[..] {
            let anchor = |it: &Frame| {
                [if it.x < MARGIN { it.x + it.width } else { it.x }, it.y + it.height.min(HEAD) / 2]
            };
            let ([x1, y1], [x2, y2], bend) = (anchor(first), anchor(last), MARGIN - PAD / 2);
            write!(overlay, r#"<path d="M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}"/><circle cx="{x2}" cy="{y2}" r="4"/>"#).ok();
        }
        write!(self.svg, r#"<g id="t{index}" class="trace {}">{overlay}</g>"#, mark.class).ok();
        if mark.class != "proven" {
            let (x, y) =
                (own.x + own.width - 13 - if mark.class == "error" { 0 } else { 15 }, own.y + 13);
            write!(
                self.svg,
                r##"<a href="#f{index}"><circle class="dot {}" cx="{x}" cy="{y}" r="6"/></a>"##,
                mark.class
            )
            .ok();
        }
        true
    }
}

impl Frame {
    fn rect(&self) -> String {
        let Self { x, y, width, height } = self;
        format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="6"/>"#)
    }
}
