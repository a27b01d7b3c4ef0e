//! Draws expressions from `grammar.txt`.

use std::collections::HashMap;

use fastrand::Rng;

const SCALARS: [&str; 6] = ["string", "string", "number", "number", "bool", "record"];
const CONTAINERS: [&str; 5] = ["list", "set", "map", "tuple", "object"];

pub struct Expression {
    pub text: String,
    /// Those within it that use no variable of an outer `for`, inner ones first.
    pub parts: Vec<String>,
}

struct Rule {
    head: &'static str,
    /// Leads to an end, as each hole in it has a simpler type.
    shallow: bool,
    alternatives: Vec<&'static str>,
}

impl Rule {
    fn makes(&self, wanted: &str) -> bool {
        match self.head.strip_suffix('T') {
            Some(start) => wanted.strip_prefix(start).is_some_and(is_type),
            None => self.head == wanted,
        }
    }
}

fn is_type(words: &str) -> bool {
    let first = words.split(' ').next().unwrap_or_default();
    SCALARS.contains(&first) || CONTAINERS.contains(&first)
}

/// The names and types of the variables in scope.
type Variables = [(String, String)];

pub struct Grammar {
    rules: Vec<Rule>,
    /// The rules that make something, by whether they are shallow and whether they make any type.
    fitting: HashMap<(String, bool, bool), Vec<usize>>,
    rng: Rng,
    parts: Vec<String>,
}

impl Grammar {
    pub fn new(seed: u64) -> Self {
        let lines = include_str!("grammar.txt").lines().filter(|line| !line.starts_with('#'));
        let rules = lines.filter_map(|line| line.split_once("= ")).map(|(head, body)| Rule {
            head: head.trim_end_matches([' ', ':']),
            shallow: !head.ends_with(':'),
            alternatives: body.split('¦').map(str::trim).collect(),
        });
        Self {
            rules: rules.collect(),
            fitting: HashMap::new(),
            rng: Rng::with_seed(seed),
            parts: Vec::new(),
        }
    }

    pub fn expression(&mut self) -> Expression {
        let (ty, depth) = (self.ty(), self.rng.u32(1..=3));
        let text = self.rule(&ty, depth, &[]);
        Expression { text, parts: std::mem::take(&mut self.parts) }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn ty(&mut self) -> String {
        let levels = self.pick(&[0, 0, 0, 0, 1, 1, 1, 2]);
        let scalar = self.pick(&SCALARS).to_owned();
        (0..levels).fold(scalar, |inner, _| format!("{} {inner}", self.pick(&CONTAINERS)))
    }

    fn hole(&mut self, wanted: &str, depth: u32, variables: &Variables) -> String {
        if !is_type(wanted) {
            return self.rule(wanted, depth, variables);
        }
        if let Some((name, _)) = variables.iter().find(|(_, ty)| ty == wanted)
            && self.rng.bool()
        {
            return name.clone();
        }
        let depth = if self.rng.u8(..4) == 0 { 0 } else { depth.saturating_sub(1) };
        let text = self.rule(wanted, depth, variables);
        let is_variable = |word: &str| variables.iter().any(|(name, _)| name == word);
        if !text.split(|c: char| !c.is_alphanumeric()).any(is_variable) {
            self.parts.push(text.clone());
        }
        text
    }

    fn rule(&mut self, wanted: &str, depth: u32, variables: &Variables) -> String {
        let shallow = depth == 0 || !is_type(wanted);
        let general = is_type(wanted) && self.rng.u8(..100) < if shallow { 10 } else { 30 };
        let fits = |rule: &Rule| {
            rule.shallow == shallow && (rule.head == "T") == general && rule.makes(wanted)
        };
        let fitting = (self.fitting.entry((wanted.into(), shallow, general)))
            .or_insert_with(|| (0..self.rules.len()).filter(|&at| fits(&self.rules[at])).collect());
        let at = fitting[self.rng.usize(..fitting.len())];
        let t = &wanted[self.rules[at].head.len() - 1..];
        let (u, v) = (self.ty(), self.ty());
        let fill = |words: &str| words.replace('T', t).replace('U', &u).replace('V', &v);
        let alternatives = &self.rules[at].alternatives;
        let mut pieces = alternatives[self.rng.usize(..alternatives.len())].split(['«', '»']);
        let mut text = String::new();
        while let Some(literal) = pieces.next() {
            text += &literal.replace('⏎', "\n");
            let Some(hole) = pieces.next().map(fill) else { break };
            let mut clauses = hole.split("; ");
            let wanted = clauses.next().unwrap_or_default();
            let bound = clauses.filter_map(|clause| clause.split_once(' '));
            let mut inner: Vec<_> = bound.map(|(name, ty)| (name.into(), ty.into())).collect();
            if inner.is_empty() {
                inner = variables.to_vec();
            }
            text += &self.hole(wanted, depth, &inner);
        }
        text
    }
}
