//! A random module of `terraform_data` resources and module calls, and random edits to it.

use fastrand::Rng;

const LITERALS: [&str; 9] = [
    r#""a""#,
    r#""b""#,
    "1",
    "null",
    r#"["a", "b"]"#,
    r#"toset(["a"])"#,
    r#"{ k = "a", l = 1 }"#,
    r#"{ k = "b", l = 2 }"#,
    r#"tomap({ k = "c" })"#,
];
const IGNORED: [&str; 4] = ["[input]", "[triggers_replace]", "[input, triggers_replace]", "all"];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[derive(Clone, Copy)]
enum Repeat {
    Single,
    Count(usize),
    Each(&'static [&'static str]),
}

impl Repeat {
    fn random(rng: &mut Rng) -> Self {
        match rng.u8(..4) {
            0 => Repeat::Count(pick(rng, &[0, 1, 2, 2, 3])),
            1 => Repeat::Each(pick(rng, &[&[][..], &["x"], &["x", "y"], &["y", "z"]])),
            _ => Repeat::Single,
        }
    }

    /// What follows the block's address in that of its first instance.
    fn first(self) -> Option<String> {
        match self {
            Repeat::Single => Some(String::new()),
            Repeat::Count(count) => (count > 0).then(|| "[0]".into()),
            Repeat::Each(keys) => keys.first().map(|key| format!("[{key:?}]")),
        }
    }
}

/// A reference names a block by its id, and holds only while that block comes earlier. So any edit
/// leaves the module valid.
enum Term {
    Literal(&'static str),
    OwnKey,
    Variable,
    Reference { id: u8, attribute: &'static str, whole: bool },
    Sensitive(Box<Term>),
    Object(Box<[Term; 2]>),
}

impl Term {
    fn random(rng: &mut Rng, ids: &[u8]) -> Self {
        match rng.u8(..12) {
            0..5 if !ids.is_empty() => Term::Reference {
                id: pick(rng, ids),
                attribute: pick(rng, &["id", "output", "output", "input"]),
                whole: rng.bool(),
            },
            5 => Term::OwnKey,
            6 => Term::Variable,
            7 => Term::Sensitive(Term::random(rng, ids).into()),
            8 => Term::Object([Term::random(rng, ids), Term::random(rng, ids)].into()),
            _ => Term::Literal(pick(rng, &LITERALS)),
        }
    }

    fn text(&self, repeat: Repeat, earlier: &[Block]) -> String {
        match (self, repeat) {
            (Term::Literal(text), _) => (*text).into(),
            (Term::OwnKey, Repeat::Count(_)) => "count.index".into(),
            (Term::OwnKey, Repeat::Each(_)) => "each.key".into(),
            (Term::OwnKey | Term::Variable, _) => "var.in".into(),
            (Term::Sensitive(inner), _) => format!("sensitive({})", inner.text(repeat, earlier)),
            (Term::Object(inner), _) => {
                let [k, l] = inner.each_ref().map(|term| term.text(repeat, earlier));
                format!("{{ k = {k}, l = {l} }}")
            }
            (Term::Reference { id, attribute, whole }, _) => {
                let Some(block) = find(earlier, Some(*id)) else { return "0".into() };
                let attribute = if block.child.is_some() { "out" } else { attribute };
                let address = block.address();
                match (block.repeat, block.repeat.first()) {
                    (Repeat::Single, _) => format!("{address}.{attribute}"),
                    (_, Some(key)) if !whole => format!("{address}{key}.{attribute}"),
                    (Repeat::Count(_), _) => format!("{address}[*].{attribute}"),
                    _ => format!("{{ for k, v in {address} : k => v.{attribute} }}"),
                }
            }
        }
    }
}

fn find(blocks: &[Block], id: Option<u8>) -> Option<&Block> {
    blocks.iter().find(|block| Some(block.id) == id)
}

/// A resource, or with a `child` a module call.
struct Block {
    id: u8,
    name: u8,
    repeat: Repeat,
    input: Term,
    triggers: Option<Term>,
    depends_on: Option<u8>,
    create_first: bool,
    ignored: Option<&'static str>,
    triggered_by: Option<(u8, Option<&'static str>)>,
    /// Its provisioner fails, which leaves tainted and deposed objects.
    failing: bool,
    child: Option<Module>,
}

impl Block {
    fn address(&self) -> String {
        let kind = if self.child.is_some() { "module" } else { "terraform_data" };
        format!("{kind}.b{}", self.name)
    }

    fn edit(&mut self, rng: &mut Rng, ids: &[u8]) {
        let other = rng.choice(ids).copied();
        match rng.u8(..11) {
            0..3 => self.input = Term::random(rng, ids),
            3..6 => self.triggers = Some(Term::random(rng, ids)),
            6 => self.depends_on = other.filter(|_| self.depends_on.is_none()),
            7 | 8 => self.create_first ^= true,
            9 => self.ignored = self.ignored.xor(Some(pick(rng, &IGNORED))),
            _ => {
                let attribute = pick(rng, &[None, Some(""), Some(".output"), Some(".id")]);
                self.triggered_by = other.map(|id| (id, attribute));
            }
        }
    }

    fn text(&self, earlier: &[Block]) -> String {
        let term = |term: &Term| term.text(self.repeat, earlier);
        let mut lines = vec![match self.repeat {
            Repeat::Single => None,
            Repeat::Count(count) => Some(format!("count = {count}")),
            Repeat::Each(keys) => Some(format!("for_each = toset({keys:?})")),
        }];
        let dependency = find(earlier, self.depends_on);
        lines.push(dependency.map(|block| format!("depends_on = [{}]", block.address())));
        let header = if self.child.is_some() {
            lines.push(Some(format!("source = \"./m{}\"", self.id)));
            lines.push(Some(format!("in = {}", term(&self.input))));
            "module"
        } else {
            let trigger = self.triggered_by.and_then(|(id, attribute)| {
                let block = find(earlier, Some(id)).filter(|block| block.child.is_none())?;
                let key = block.repeat.first()?;
                let rest = attribute.map(|attribute| key + attribute).unwrap_or_default();
                Some(format!("  replace_triggered_by = [{}{rest}]", block.address()))
            });
            lines.extend([
                Some(format!("input = {}", term(&self.input))),
                self.triggers.as_ref().map(|it| format!("triggers_replace = {}", term(it))),
                self.failing.then(|| r#"provisioner "local-exec" { command = "exit 1" }"#.into()),
                Some("lifecycle {".into()),
                self.create_first.then(|| "  create_before_destroy = true".into()),
                self.ignored.map(|ignored| format!("  ignore_changes = {ignored}")),
                trigger,
                Some("}".into()),
            ]);
            "resource \"terraform_data\""
        };
        let body: String = lines.iter().flatten().map(|line| format!("  {line}\n")).collect();
        format!("{header} \"b{}\" {{\n{body}}}\n", self.name)
    }
}

pub struct File {
    /// The names of the calls that lead to the module.
    pub key: String,
    pub dir: String,
    pub text: String,
}

pub struct Module {
    blocks: Vec<Block>,
    output: Term,
    /// The `moved` and `removed` blocks of the last edit.
    statements: String,
    /// Levels of calls that may yet follow.
    levels: u8,
    names: u8,
}

impl Module {
    pub fn random(rng: &mut Rng, levels: u8) -> Self {
        let (blocks, statements) = (Vec::new(), String::new());
        let mut module = Module { blocks, output: Term::Variable, statements, levels, names: 0 };
        (0..rng.u8(1..=2) + levels).for_each(|_| module.add(rng));
        module.output = Term::random(rng, &module.ids(module.blocks.len()));
        module
    }

    fn ids(&self, before: usize) -> Vec<u8> {
        self.blocks[..before].iter().map(|block| block.id).collect()
    }

    fn fresh_name(&mut self) -> u8 {
        self.names += 1;
        self.names
    }

    fn add(&mut self, rng: &mut Rng) {
        let (name, ids) = (self.fresh_name(), self.ids(self.blocks.len()));
        let is_call = self.levels > 0 && rng.u8(..6) == 0;
        let mut block = Block {
            id: name,
            name,
            repeat: Repeat::random(rng),
            input: Term::random(rng, &ids),
            triggers: None,
            depends_on: None,
            create_first: false,
            ignored: None,
            triggered_by: None,
            failing: false,
            child: is_call.then(|| Module::random(rng, self.levels - 1)),
        };
        (0..rng.u8(..4)).for_each(|_| block.edit(rng, &ids));
        self.blocks.push(block);
    }

    /// Without `moves`, no object gets another address, which only a whole plan may give it.
    pub fn edit(&mut self, rng: &mut Rng, moves: bool) {
        self.statements.clear();
        for at in 0..self.blocks.len() {
            let ids = self.ids(at);
            let block = &mut self.blocks[at];
            block.failing = rng.u8(..30) == 0;
            (0..rng.u8(..3)).for_each(|_| block.edit(rng, &ids));
            match (Repeat::random(rng), block.repeat) {
                (new @ Repeat::Count(_), Repeat::Count(_))
                | (new @ Repeat::Each(_), Repeat::Each(_)) => block.repeat = new,
                (new, _) if moves && rng.u8(..6) == 0 => block.repeat = new,
                _ => {}
            }
            block.child.iter_mut().for_each(|child| child.edit(rng, moves));
        }
        let (at, other) = (rng.usize(..self.blocks.len()), rng.usize(..self.blocks.len()));
        let (from, spare) = (self.blocks[at].address(), self.blocks.len() > 1);
        match rng.u8(..10) {
            0 => self.add(rng),
            1 => self.blocks.swap(at, other),
            2 if spare => drop(self.blocks.remove(at)),
            3 if spare => {
                self.blocks.remove(at);
                let lifecycle = format!("lifecycle {{ destroy = {} }}", rng.u8(..4) == 0);
                self.statements = format!("removed {{\n  from = {from}\n  {lifecycle}\n}}\n");
            }
            4 => self.output = Term::random(rng, &self.ids(self.blocks.len())),
            5.. if moves => {
                if let Some((from, to)) = self.relocate(rng, at) {
                    self.statements = format!("moved {{\n  from = {from}\n  to = {to}\n}}\n");
                }
            }
            _ => {}
        }
    }

    /// Moves a block into a called module, or changes its name or keys. Gives both addresses.
    fn relocate(&mut self, rng: &mut Rng, at: usize) -> Option<(String, String)> {
        let (from, key) = (self.blocks[at].address(), self.blocks[at].repeat.first());
        let host = self.blocks.iter().position(|block| block.child.is_some());
        match (rng.u8(..3), host) {
            (0, Some(host)) if self.blocks[at].child.is_none() => {
                let call = self.blocks[host].address() + &self.blocks[host].repeat.first()?;
                let mut block = self.blocks.remove(at);
                let child = self.blocks.iter_mut().find_map(|block| block.child.as_mut())?;
                block.name = child.fresh_name();
                block.id = block.name;
                let to = format!("{call}.{}", block.address());
                child.blocks.push(block);
                Some((from, to))
            }
            (choice, _) => {
                self.blocks[at].name = self.fresh_name();
                let block = &mut self.blocks[at];
                if choice == 1 {
                    return Some((from, block.address()));
                }
                block.repeat = Repeat::random(rng);
                Some((from + &key?, block.address() + &block.repeat.first()?))
            }
        }
    }

    /// The address of some block or instance within, or with `instance` of a resource's instance.
    pub fn address(&self, rng: &mut Rng, instance: bool) -> Option<String> {
        let block = rng.choice(&self.blocks)?;
        if !instance && rng.bool() {
            return Some(block.address());
        }
        let address = block.address() + &block.repeat.first()?;
        match &block.child {
            Some(child) => Some(format!("{address}.{}", child.address(rng, instance)?)),
            None => Some(address),
        }
    }

    /// Adds this module's file, and those of the modules that it calls.
    pub fn files(&self, key: &str, dir: &str, files: &mut Vec<File>) {
        let mut text = String::from("variable \"in\" {}\n");
        for (at, block) in self.blocks.iter().enumerate() {
            text += &block.text(&self.blocks[..at]);
            if let Some(child) = &block.child {
                child.files(
                    &format!("{key}.b{}", block.name),
                    &format!("{dir}/m{}", block.id),
                    files,
                );
            }
        }
        let output = self.output.text(Repeat::Single, &self.blocks);
        text += &format!("locals {{ out = {output} }}\noutput \"out\" {{ value = local.out }}\n");
        files.push(File { key: key.into(), dir: dir.into(), text: text + &self.statements });
    }
}
