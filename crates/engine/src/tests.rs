//! Growth is tested by counting work at two sizes. Behaviour is tested through the binary.

use std::sync::Arc;

use terrane_address::ProviderSource;
use terrane_config::inputs::Given;
use terrane_config::{Files, Options, Stage, load, local_only};
use terrane_provider::Provider;
use terrane_state::Store;

use crate::apply::Order;
use crate::{Builtin, Engine, PlanOptions, Providers, Settings};

/// The edges in the order that replaces every instance of two blocks, one of which reads the other.
fn edges_to_replace(size: usize, lifecycle: &str) -> usize {
    let store = Store::in_memory(Default::default());
    let builtin: Arc<dyn Provider> =
        Arc::new(Builtin::new(Arc::new(|_, _, _, _| Ok(Default::default()))));
    let providers = Providers::from([(ProviderSource::builtin(), builtin)]);
    let edges = [1, 2].map(|generation| {
        let text = format!(
            r#"resource "terraform_data" "a" {{
                 count            = {size}
                 triggers_replace = {generation}
               }}
               resource "terraform_data" "b" {{
                 count            = {size}
                 triggers_replace = terraform_data.a[count.index].id
                 lifecycle {{ {lifecycle} }}
               }}"#
        );
        let mut files = Files::from_snapshot(".", [("main.tf".to_owned(), text)].into());
        let options =
            Options { stage: Stage::Plan, given: &Given::default(), locator: &mut local_only };
        let (config, _) = load(&mut files, options).unwrap();
        let settings = Settings { parallelism: 2, ..Settings::default() };
        let engine = Engine::new(&config, &providers, settings).unwrap();
        let (plan, diagnostics) = engine.plan(&store.state(), &PlanOptions::default(), &|_| {});
        assert!(diagnostics.is_empty() && engine.apply(&plan, &store, &|_| {}).is_empty());
        assert_eq!(store.state().objects.len(), 2 * size);
        Order::new(&engine, &plan).unwrap().needs.iter().map(Vec::len).sum::<usize>()
    });
    edges[1]
}

#[test]
fn the_order_of_an_apply_grows_in_line_with_its_instances() {
    for lifecycle in ["", "create_before_destroy = true"] {
        assert!(edges_to_replace(200, lifecycle) <= 10 * edges_to_replace(20, lifecycle));
    }
}
