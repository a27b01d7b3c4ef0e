//! The old SDK says "no blocks" with a null, where everything else expects an empty collection.

use terrane_value::Value;

use crate::{Block, Nesting};

impl Block {
    /// Gives absent nested blocks, at any depth, the value that the configuration would.
    pub fn with_empty_blocks(&self, object: &Value) -> Value {
        let mut object = object.clone();
        for nested in self.blocks() {
            let Some(given) = object.get(&nested.name) else { continue };
            if nested.nesting == Nesting::Map || nested.block.ty().has_dynamic() {
                continue;
            }
            let normal = match given.is_null() {
                true => nested.empty_value(),
                false if nested.block.blocks().is_empty() => continue,
                false => {
                    nested.nesting.map_objects(given, |inner| nested.block.with_empty_blocks(inner))
                }
            };
            if normal != *given {
                object = object.with_entry(nested.name.clone(), normal);
            }
        }
        object
    }
}

#[cfg(test)]
mod tests {
    use terrane_value::json;

    use super::*;
    use crate::NestedBlock;

    #[test]
    fn null_blocks_become_empty_ones() {
        let nested = |name: &str, nesting, blocks| NestedBlock {
            name: name.into(),
            nesting,
            block: Block::new(Vec::new(), blocks),
            min_items: 0,
            max_items: 0,
        };
        let inside = vec![
            nested("set", Nesting::Set, Vec::new()),
            nested("single", Nesting::Single, Vec::new()),
        ];
        let block = Block::new(
            Vec::new(),
            vec![
                nested("group", Nesting::Group, Vec::new()),
                nested("list", Nesting::List, inside),
            ],
        );
        for (given, normal) in [
            ("null", "null"),
            (r#"{"group":null,"list":null}"#, r#"{"group":{},"list":[]}"#),
            (
                r#"{"group":{},"list":[{"set":null,"single":null}]}"#,
                r#"{"group":{},"list":[{"set":[],"single":null}]}"#,
            ),
        ] {
            let value = block.with_empty_blocks(&json::decode(given, block.ty()).unwrap());
            assert_eq!(json::encode(&value, block.ty()).unwrap(), normal);
        }
    }
}
