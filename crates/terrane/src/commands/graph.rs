//! `terrane graph`.

use std::collections::BTreeSet;

use terrane_address::ConfigResource;
use terrane_config::graph::{Graph, Part, components};
use terrane_config::{Config, Stage};
use terrane_engine::Engine;
use terrane_plan::Plan;

use super::{Command, plan};
use crate::app::{App, Result, VARIABLE_FLAGS};
use crate::flags::{invalid, option, switch};
use crate::ui::Output;

pub const GRAPH: Command = Command {
    name: "graph",
    operands: "",
    summary: "Print what depends on what, in Graphviz's DOT language.",
    flags: &[
        &[
            option("type", "TYPE", "With \"plan\", show every block. \"apply\" goes with -plan."),
            option("plan", "FILE", "Show the order in which this saved plan would be applied."),
            switch("draw-cycles", "With -type=plan, colour the edges of cycles red."),
            option("module-depth", "N", "Has no effect."),
        ],
        VARIABLE_FLAGS,
    ],
    output: Output::Data,
    run,
};

/// Something to draw, at a position that others' `needs` refer to.
struct Vertex {
    /// Without one it is left out.
    name: Option<String>,
    shape: &'static str,
    needs: Vec<usize>,
}

fn run(app: &mut App) -> Result<u8> {
    app.args.at_most(0)?;
    let (config, plan) = match app.args.value("plan") {
        Some(path) => {
            let saved = plan::decode(path, &app.read_named("load the plan file", path)?)?;
            app.rehearsal =
                saved.rehearsal.then(crate::rehearsal::Rehearsal::lasting).transpose()?;
            let files = &mut plan::saved_files(&saved);
            (plan::saved_config(app, &saved, files, Default::default())?, Some(saved.plan))
        }
        None => (app.load(Stage::Init)?, None),
    };
    let drawn = |vertices: Vec<Vertex>| draw(&vertices, app.args.is_on("draw-cycles"));
    app.ui.print(&match app.args.value("type").or(plan.as_ref().map(|_| "apply")) {
        None | Some("") => resources(&config, &Graph::new(&config)?),
        // Every kind of plan walks the same graph.
        Some("plan" | "plan-refresh-only" | "plan-destroy") => drawn(blocks(&config)),
        Some("apply") => drawn(changes(app, &config, &plan.unwrap_or_default())?),
        Some(other) => {
            let known = "plan, plan-refresh-only, plan-destroy or apply";
            return Err(invalid(format!("The flag -type takes {known}, not {other:?}.")).into());
        }
    });
    Ok(0)
}

fn quoted(text: impl ToString) -> String {
    format!("\"{}\"", text.to_string().replace('\\', "\\\\").replace('"', "\\\""))
}

/// The resource blocks, without the edges that others imply.
fn resources(config: &Config, graph: &Graph) -> String {
    let address = |id: usize| graph.nodes[id].address(config);
    let blocks: BTreeSet<(ConfigResource, usize)> =
        (0..graph.nodes.len()).filter_map(|id| Some((address(id)?, id))).collect();
    let blocks = Vec::from_iter(blocks);
    let mut out = String::from(
        "digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n",
    );
    for group in blocks.chunk_by(|(a, _), (b, _)| a.module == b.module) {
        let module = &group[0].0.module;
        let margin = if module.is_root() { "  " } else { "    " };
        let line = |(block, _): &(ConfigResource, _)| {
            format!("{margin}{} [label={}];\n", quoted(block), quoted(&block.resource))
        };
        let lines: String = group.iter().map(line).collect();
        out += &match module.is_root() {
            true => lines,
            false => format!(
                "  subgraph \"cluster_{module}\" {{\n    label = \"{module}\"\n    \
                 fontname = \"sans-serif\"\n{lines}  }}\n"
            ),
        };
    }
    // `implied_for[r] == id` says that `id` reaches `r` through another resource.
    let mut implied_for = vec![usize::MAX; graph.nodes.len()];
    for (block, id) in &blocks {
        let mut upstream = graph.upstream(*id).to_vec();
        // A resource has more upstream than any of those has, so the nearest come first.
        upstream.sort_by_key(|&other| std::cmp::Reverse(graph.upstream(other).len()));
        let mut direct = BTreeSet::new();
        for other in upstream {
            if implied_for[other] != *id {
                graph.upstream(other).iter().for_each(|&further| implied_for[further] = *id);
                direct.extend(address(other));
            }
        }
        out.extend(direct.iter().map(|to| format!("  {} -> {};\n", quoted(block), quoted(to))));
    }
    out + "}\n"
}

/// The reference graph, even where it has cycles.
fn blocks(config: &Config) -> Vec<Vertex> {
    let vertex = |node: terrane_config::graph::Node| {
        let (name, _) = node.describe(config);
        let (name, shape) = match node.part {
            Part::Enter | Part::Leave if name.is_empty() => (None, ""),
            Part::Enter => (Some(format!("{name} (expand)")), "ellipse"),
            Part::Leave => (Some(format!("{name} (close)")), "ellipse"),
            Part::Resource(_) => (Some(name), "box"),
            Part::Provider(_) => (Some(name), "diamond"),
            _ => (Some(name), "note"),
        };
        Vertex { name, shape, needs: node.needs }
    };
    Graph::unchecked_nodes(config).into_iter().map(vertex).collect()
}

/// The order of an apply. Of the steps between changes, only those that join several are kept, as
/// points, so that N changes that wait for M others still take N + M edges.
fn changes(app: &App, config: &Config, plan: &Plan) -> Result<Vec<Vertex>> {
    let providers = app.providers(config, &plan.prior_state)?;
    let steps = Engine::new(config, &providers, app.settings()?)?.apply_order(plan)?;
    let mut vertices: Vec<Vertex> = Vec::new();
    let mut stands_as: Vec<Option<usize>> = vec![None; steps.len()];
    for step in components(steps.len(), |step| &steps[step].1).into_iter().flatten() {
        let (name, needs) = &steps[step];
        let needs: BTreeSet<usize> = needs.iter().filter_map(|&need| stands_as[need]).collect();
        stands_as[step] = needs.first().copied();
        if name.is_some() || needs.len() > 1 {
            stands_as[step] = Some(vertices.len());
            let shape = if name.is_some() { "box" } else { "point" };
            vertices.push(Vertex { name: name.clone(), shape, needs: Vec::from_iter(needs) });
        }
    }
    for position in (0..vertices.len()).rev() {
        if vertices[position].name.is_some() {
            for need in vertices[position].needs.clone() {
                vertices[need].name.get_or_insert_with(|| format!("join {need}"));
            }
        }
    }
    Ok(vertices)
}

fn draw(vertices: &[Vertex], draw_cycles: bool) -> String {
    let mut group_of = vec![0; vertices.len()];
    for (group, members) in components(vertices.len(), |id| &vertices[id].needs).iter().enumerate()
    {
        members.iter().for_each(|&id| group_of[id] = group);
    }
    let name = |id: usize| vertices[id].name.as_ref();
    let node = |name| quoted(format_args!("[root] {name}"));
    let (mut nodes, mut edges) = (BTreeSet::new(), BTreeSet::new());
    for (id, Vertex { shape, needs, .. }) in vertices.iter().enumerate() {
        let Some(from) = name(id) else { continue };
        nodes.insert(format!("{} [label = {}, shape = \"{shape}\"]", node(from), quoted(from)));
        for (need, to) in needs.iter().filter_map(|&need| Some((need, name(need)?))) {
            let is_red = draw_cycles && group_of[need] == group_of[id];
            let style = if is_red { " [color = \"red\", penwidth = \"2.0\"]" } else { "" };
            edges.insert(format!("{} -> {}{style}", node(from), node(to)));
        }
    }
    let mut out = String::from(
        "digraph {\n\tcompound = \"true\"\n\tnewrank = \"true\"\n\tsubgraph \"root\" {\n",
    );
    out.extend(nodes.iter().chain(&edges).map(|line| format!("\t\t{line}\n")));
    out + "\t}\n}\n"
}
