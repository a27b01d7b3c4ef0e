//! Where something stands in the module tree.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use crate::Name;

/// Tells the instances of one block apart.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    #[default]
    None,
    Int(i64),
    String(Name),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Int(index) => write!(f, "[{index}]"),
            Self::String(key) => write!(f, "[{}]", terrane_hcl::quote(key)),
        }
    }
}

/// The calls that lead to a module, such as `module.a.module.b`. The default is the root.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModulePath(Arc<[Name]>);

impl ModulePath {
    pub fn names(&self) -> &[Name] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, name: Name) -> Self {
        self.0.iter().cloned().chain([name]).collect()
    }

    /// Puts this module's address before that of something inside it.
    pub fn qualify(&self, inner: impl fmt::Display) -> String {
        if self.is_root() { inner.to_string() } else { format!("{self}.{inner}") }
    }
}

impl FromIterator<Name> for ModulePath {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        Self(names.into_iter().collect())
    }
}

impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, name) in self.0.iter().enumerate() {
            write!(f, "{}module.{name}", if position == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

/// One instance of a module, such as `module.a[0].module.b`. The default is the root.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ModuleInstance(Arc<[(Name, Key)]>);

impl ModuleInstance {
    pub fn steps(&self) -> &[(Name, Key)] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, name: Name, key: Key) -> Self {
        self.0.iter().cloned().chain([(name, key)]).collect()
    }

    pub fn path(&self) -> ModulePath {
        self.0.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Puts this module's address before that of something inside it.
    pub fn qualify(&self, inner: impl fmt::Display) -> String {
        if self.is_root() { inner.to_string() } else { format!("{self}.{inner}") }
    }
}

impl FromIterator<(Name, Key)> for ModuleInstance {
    fn from_iter<I: IntoIterator<Item = (Name, Key)>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

impl Ord for ModuleInstance {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.len().cmp(&other.0.len()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for ModuleInstance {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ModuleInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, (name, key)) in self.0.iter().enumerate() {
            write!(f, "{}module.{name}{key}", if position == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}
