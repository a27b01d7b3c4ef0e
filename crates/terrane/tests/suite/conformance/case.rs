//! A case file and the expectations recorded beside it.

use std::fs;
use std::path::{Path, PathBuf};

use super::json::{Json, Map, differences};
use super::scenario::Scenario;
use super::table::Table;
use super::{Result, Settings};

pub struct CaseFile {
    /// `GROUP/NAME`.
    pub id: String,
    recording: PathBuf,
    content: Content,
}

enum Content {
    Scenario(Scenario),
    Table(Table),
}

/// A case's id, and what is wrong with it.
pub type Verdict = (String, Result<()>);

impl CaseFile {
    pub fn load(group: &str, path: &Path) -> CaseFile {
        let id = format!("{group}/{}", path.file_stem().unwrap().display());
        let content =
            fs::read_to_string(path).unwrap().parse().and_then(|document: toml::Table| {
                if document.contains_key("expr") {
                    document.try_into().map(Content::Table)
                } else {
                    document.try_into().map(Content::Scenario)
                }
            });
        let content = content.unwrap_or_else(|error| panic!("{id}: {error}"));
        CaseFile { id, recording: path.with_extension("json"), content }
    }

    pub fn is_selected(&self, settings: &Settings) -> bool {
        match &self.content {
            Content::Scenario(_) => settings.selects(&self.id),
            Content::Table(table) => !self.selected_names(table, settings).is_empty(),
        }
    }

    pub fn check(&self, settings: &Settings) -> Vec<Verdict> {
        match &self.content {
            Content::Scenario(scenario) => {
                let result = self.check_scenario(scenario, settings);
                vec![(
                    self.id.clone(),
                    result.map_err(|problem| format!("{}\n{problem}", scenario.about)),
                )]
            }
            Content::Table(table) => self.check_table(table, settings),
        }
    }

    /// Stops at the first command that differs: whatever follows would be its consequence.
    fn check_scenario(&self, scenario: &Scenario, settings: &Settings) -> Result<()> {
        if settings.record {
            let mut observed = Map::new();
            scenario.run(&settings.binary, |label, facts| {
                observed.insert(label, facts);
                Ok(())
            })?;
            self.save(observed);
            return Ok(());
        }
        let mut expected = self.recorded();
        scenario.run(&settings.binary, |label, facts| {
            compare(expected.shift_remove(&label).as_ref(), &facts)
        })?;
        expected.keys().next().map_or(Ok(()), |label| Err(format!("recorded but not run: {label}")))
    }

    fn check_table(&self, table: &Table, settings: &Settings) -> Vec<Verdict> {
        let names = self.selected_names(table, settings);
        let results = table.run(&settings.binary, &names);
        let mut expected = self.recorded();
        if settings.record {
            let newest = |name: &String| match results.get(name.as_str()) {
                Some(Ok(facts)) => Some((name.clone(), facts.clone())),
                _ => expected.swap_remove_entry(name),
            };
            expected = table.expr.keys().filter_map(newest).collect();
            self.save(expected.clone());
        }
        let verdict = |name: &str| {
            let result = results[name].clone().and_then(|got| compare(expected.get(name), &got));
            let result = result.map_err(|problem| format!("{:?}\n{problem}", table.expr[name]));
            (format!("{}/{name}", self.id), result)
        };
        names.into_iter().map(verdict).collect()
    }

    fn selected_names<'a>(&self, table: &'a Table, settings: &Settings) -> Vec<&'a str> {
        let names = table.expr.keys().map(String::as_str);
        names.filter(|name| settings.selects(&format!("{}/{name}", self.id))).collect()
    }

    fn recorded(&self) -> Map {
        if !self.recording.exists() {
            return Map::new();
        }
        match Json::parse(&fs::read_to_string(&self.recording).unwrap()) {
            Ok(Json::Map(facts)) => facts,
            other => panic!("{} holds no JSON object: {other:?}", self.recording.display()),
        }
    }

    fn save(&self, facts: Map) {
        fs::write(&self.recording, Json::Map(facts).pretty("") + "\n").unwrap();
    }
}

fn compare(want: Option<&Json>, got: &Json) -> Result<()> {
    let found = differences(want, Some(got), "");
    if found.is_empty() { Ok(()) } else { Err(found.join("\n")) }
}
