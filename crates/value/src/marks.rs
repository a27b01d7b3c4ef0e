//! Marks: facts about a value that follow it through expressions.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

use crate::{Data, Path, PathStep, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    pub const NONE: Marks = Marks(0);
    pub const SENSITIVE: Marks = Marks(1);
    pub const EPHEMERAL: Marks = Marks(2);

    /// Whether all of `other` are among these.
    pub fn contains(self, other: Marks) -> bool {
        self & other == other
    }

    pub fn is_empty(self) -> bool {
        self == Marks::NONE
    }

    pub fn without(self, other: Marks) -> Marks {
        Marks(self.0 & !other.0)
    }
}

impl BitOr for Marks {
    type Output = Marks;

    fn bitor(self, other: Marks) -> Marks {
        Marks(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        self.0 |= other.0;
    }
}

impl BitAnd for Marks {
    type Output = Marks;

    fn bitand(self, other: Marks) -> Marks {
        Marks(self.0 & other.0)
    }
}

impl fmt::Debug for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Marks::NONE => "unmarked",
            Marks::SENSITIVE => "sensitive",
            Marks::EPHEMERAL => "ephemeral",
            _ => "sensitive, ephemeral",
        })
    }
}

impl Value {
    /// The marks on the value itself.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The marks on the value and on anything inside it.
    pub fn deep_marks(&self) -> Marks {
        self.marks | self.contents().marks
    }

    /// Adds marks to the value itself.
    pub fn with_marks(&self, marks: Marks) -> Value {
        Value { data: self.data.clone(), marks: self.marks | marks }
    }

    /// Removes the marks on the value itself.
    pub fn unmarked(&self) -> Value {
        Value::new(self.data.clone())
    }

    pub fn unmarked_deep(&self) -> Value {
        self.without_marks_deep(self.deep_marks())
    }

    /// Removes the given marks at every depth, and keeps the others.
    pub fn without_marks_deep(&self, marks: Marks) -> Value {
        let data = if (self.contents().marks & marks).is_empty() {
            self.data.clone()
        } else {
            self.map_children(|child| child.without_marks_deep(marks)).data
        };
        Value { data, marks: self.marks.without(marks) }
    }

    /// The path of each value that bears any of `marks`, parents before their children.
    pub fn paths_marked(&self, marks: Marks) -> Vec<Path> {
        let mut found = Vec::new();
        self.collect_marked(marks, &mut Vec::new(), &mut found);
        found
    }

    fn collect_marked(&self, marks: Marks, steps: &mut Vec<PathStep>, found: &mut Vec<Path>) {
        if !(self.marks & marks).is_empty() {
            found.push(steps.iter().cloned().collect());
        }
        for (index, child) in self.children().enumerate() {
            if !(child.deep_marks() & marks).is_empty() {
                steps.push(self.step_to(index));
                child.collect_marked(marks, steps, found);
                steps.pop();
            }
        }
    }

    /// Adds marks at each path that exists. A path into a set marks the whole set.
    pub fn with_marks_at(&self, marks: Marks, paths: &[Path]) -> Value {
        self.mark_along(marks, paths.iter().map(Path::steps).collect())
    }

    fn mark_along(&self, marks: Marks, paths: Vec<&[PathStep]>) -> Value {
        let mut own = Marks::NONE;
        let mut below: BTreeMap<usize, Vec<&[PathStep]>> = BTreeMap::new();
        for path in paths {
            match (path.split_first(), &self.data) {
                (None, _) => own = marks,
                (_, Data::Set(elements)) if !elements.is_empty() => own = marks,
                (Some((step, rest)), _) => {
                    if let Some(index) = self.child_index(step) {
                        below.entry(index).or_default().push(rest);
                    }
                }
            }
        }
        if below.is_empty() {
            return self.with_marks(own);
        }
        let mut indexes = 0..;
        let mark = |child: &Value| match indexes.next().and_then(|index| below.remove(&index)) {
            Some(paths) => child.mark_along(marks, paths),
            None => child.clone(),
        };
        self.map_children(mark).with_marks(own)
    }
}
