//! Resources that apply only if something that they do not depend on comes first, or last.
//!
//! What each request relied on gives the suspects. Each is then applied on a new cloud in the
//! unlucky order, and is reported only if it is refused there.

use std::collections::{BTreeMap, BTreeSet};

use terrane_address::{ConfigResource, Key, Mode, ModuleInstance, ResourceInstance, Target};
use terrane_config::Config;
use terrane_config::graph::Graph;
use terrane_engine::Engine;
use terrane_plan::Action;

use crate::converge::{Run, first_paragraph, is_refusal};
use crate::scene::{instance_of, place_in};
use crate::{Finding, Result, Stage, Stager, rules, store_failure};

/// The blocks that made what a block found, or what it found absent.
#[derive(Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Suspects {
    needed: BTreeSet<ConfigResource>,
    escaped: BTreeSet<ConfigResource>,
}

/// The order in which a block is refused.
#[derive(Clone)]
enum Race {
    Before(BTreeSet<ConfigResource>),
    After(BTreeSet<ConfigResource>),
}

struct Search<'a> {
    config: &'a Config,
    graph: Graph,
    stager: Stager<'a>,
    run: &'a Run,
    /// The instances of its module in which each block was applied.
    modules: BTreeMap<ConfigResource, BTreeSet<ModuleInstance>>,
}

pub fn find(config: &Config, stager: Stager, stage: &Stage, run: &Run) -> Result<Vec<Finding>> {
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    for instance in run.store.state().objects.keys().map(|address| &address.instance) {
        modules.entry(instance.config_resource()).or_default().insert(instance.module.clone());
    }
    let search = Search { config, graph: Graph::new(config)?, stager, run, modules };
    let mut found = search.early_look_ups(stage);
    // Blocks of one type with the same suspects mostly fare alike, so the verdict on a race holds
    // for them all. An acquittal does not, since each may need something else of the same block.
    let mut verdicts = BTreeMap::new();
    for (reader, suspects) in search.suspects(stage)? {
        let key = (reader.resource.type_name.clone(), suspects.clone());
        let verdict = match verdicts.get(&key) {
            Some((first, race)) => Some((Race::clone(race), format!("So is {first}."))),
            None => search.try_unlucky_orders(&reader, &suspects, stage)?,
        };
        let Some((race, evidence)) = verdict else { continue };
        let (order, others, fix) = match &race {
            Race::Before(makers) => ("before", makers, depends_on(&reader, makers)),
            Race::After(others) => {
                ("after", others, "Make it comply, or make the other depend on it.".into())
            }
        };
        let message = format!("It is refused if it comes {order} {}. {evidence}", listed(others));
        let place = place_in(config, &reader, reader.to_string());
        found.push(Finding::new(&rules::RACE, place, message).fix(fix));
        verdicts.entry(key).or_insert((reader, race));
    }
    Ok(found)
}

impl Search<'_> {
    fn is_after(&self, later: &ConfigResource, earlier: &ConfigResource) -> bool {
        let [later, earlier] = [later, earlier].map(|block| self.graph.find(self.config, block));
        // A block that is no longer written is only ever deleted.
        later.zip(earlier).is_none_or(|(later, earlier)| {
            later == earlier || self.graph.upstream(later).binary_search(&earlier).is_ok()
        })
    }

    /// A data source or an import that is read before the block that creates its object.
    fn early_look_ups(&self, stage: &Stage) -> Vec<Finding> {
        let finding = |assumption: &crate::converge::Assumption| {
            let creator = instance_of(&assumption.creator(&stage.cloud)?)?.config_resource();
            let reader = instance_of(&assumption.reader)?.config_resource();
            let message = format!(
                "It looks up {}, which {creator} creates, and does not wait for that. On a first \
                 apply it finds nothing.",
                assumption.object
            );
            let place = place_in(self.config, &reader, assumption.reader.clone());
            Some(Finding::new(&rules::RACE, place, message).fix(depends_on(&reader, [&creator])))
        };
        self.run.assumptions.iter().filter_map(finding).collect()
    }

    fn suspects(&self, stage: &Stage) -> Result<BTreeMap<ConfigResource, Suspects>> {
        let created =
            |instance: &ResourceInstance| !stage.state.objects.contains_key(&instance.current());
        // A look-up that waits for the apply can come too early as any request can.
        let reads = self.run.first_plan.changes.iter().filter(|it| it.action == Action::Read);
        let late_reads: BTreeSet<_> = reads.map(|it| &it.address).collect();
        let mut all = BTreeMap::<_, Suspects>::new();
        for address in self.run.store.state().objects.keys() {
            let reader = address.instance.config_resource();
            if reader.resource.mode != Mode::Managed && !late_reads.contains(address) {
                continue;
            }
            for fact in
                stage.cloud.relied_on(&address.instance.to_string()).map_err(store_failure)?
            {
                let origin = match (fact.present, &fact.element) {
                    (true, _) => fact.origin,
                    (false, None) => stage
                        .cloud
                        .object(&fact.object)
                        .map_err(store_failure)?
                        .and_then(|it| it.origin),
                    (false, Some(_)) => None,
                };
                let Some(maker) = origin.as_deref().and_then(instance_of).filter(created) else {
                    continue;
                };
                let maker = maker.config_resource();
                if !self.is_after(&reader, &maker) && !self.is_after(&maker, &reader) {
                    let suspects = all.entry(reader.clone()).or_default();
                    if fact.present { &mut suspects.needed } else { &mut suspects.escaped }
                        .insert(maker);
                }
            }
        }
        Ok(all)
    }

    /// The race and the refusal, if the reader is refused without its suspects or after them.
    fn try_unlucky_orders(
        &self,
        reader: &ConfigResource,
        suspects: &Suspects,
        whole: &Stage,
    ) -> Result<Option<(Race, String)>> {
        if !suspects.needed.is_empty()
            && let Some((stage, address, refusal)) = self.trial(&BTreeSet::new(), reader)?
        {
            let lacked = stage.cloud.relied_on(&address).map_err(store_failure)?;
            let lacked: BTreeSet<_> = lacked
                .into_iter()
                .filter(|it| !it.present)
                .map(|it| (it.object, it.element))
                .collect();
            let had = whole.cloud.relied_on(&address).map_err(store_failure)?.into_iter();
            let makers = had.filter(|it| lacked.contains(&(it.object.clone(), it.element.clone())));
            let mut makers: BTreeSet<_> =
                makers.filter_map(|it| Some(instance_of(&it.origin?)?.config_resource())).collect();
            makers.retain(|maker| suspects.needed.contains(maker));
            let makers = if makers.is_empty() { suspects.needed.clone() } else { makers };
            return Ok(Some((Race::Before(makers), refusal)));
        }
        if !suspects.escaped.is_empty()
            && let Some((.., refusal)) = self.trial(&suspects.escaped, reader)?
        {
            return Ok(Some((Race::After(suspects.escaped.clone()), refusal)));
        }
        Ok(None)
    }

    /// A target names one instance of a module, so a block may need several.
    fn targets<'b>(&self, blocks: impl IntoIterator<Item = &'b ConfigResource>) -> Vec<Target> {
        let in_each_module = |block: &ConfigResource| {
            let resource = Some((block.resource.clone(), Key::None));
            let modules = self.modules.get(block).into_iter().flatten().cloned();
            modules.map(move |module| Target { module, resource: resource.clone() })
        };
        blocks.into_iter().flat_map(in_each_module).collect()
    }

    /// Applies `first` and then `reader`, each with only what it depends on.
    fn trial(
        &self,
        first: &BTreeSet<ConfigResource>,
        reader: &ConfigResource,
    ) -> Result<Option<(Stage, String, String)>> {
        let stage = (self.stager)(self.config)?;
        let engine = Engine::new(self.config, &stage.providers, stage.settings.clone())?;
        let own = self.targets([reader]);
        let mut run = Run::trial(
            &engine,
            &stage,
            self.run,
            match first.is_empty() {
                true => own.clone(),
                false => self.targets(first),
            },
        )?;
        if !first.is_empty() {
            run.extend(&engine, &stage, own)?;
        }
        let refusal = run
            .failures
            .iter()
            .filter(|it| !it.is_doubtful && is_refusal(&it.error))
            .find_map(|it| {
                let address = it.error.address.clone()?;
                let words = first_paragraph(&it.error).to_owned();
                (instance_of(&address)?.config_resource() == *reader).then_some((address, words))
            });
        drop(engine);
        Ok(refusal.map(|(address, words)| (stage, address, words)))
    }
}

fn listed(blocks: &BTreeSet<ConfigResource>) -> String {
    blocks.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// `depends_on` goes in the module that holds both ends, on the block or on the call that leads to it.
fn depends_on<'a>(
    reader: &ConfigResource,
    makers: impl IntoIterator<Item = &'a ConfigResource>,
) -> String {
    let mut by_block = BTreeMap::<_, BTreeSet<_>>::new();
    for maker in makers {
        let (own, other) = (reader.module.names(), maker.module.names());
        let shared = own.iter().zip(other).take_while(|(a, b)| a == b).count();
        let seen_from_there = |block: &ConfigResource| match block.module.names().get(shared) {
            Some(call) => format!("module.{call}"),
            None => block.resource.to_string(),
        };
        by_block.entry(seen_from_there(reader)).or_default().insert(seen_from_there(maker));
    }
    let advice = by_block.into_iter().map(|(block, needs)| {
        format!("Add depends_on = [{}] to {block}.", Vec::from_iter(needs).join(", "))
    });
    advice.collect::<Vec<_>>().join(" ")
}
