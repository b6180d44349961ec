use anyhow::Result;
use serde_json::{Value, json};

use super::shared::RowArgs;
use super::shared::output::{self, row};
use crate::graph::{Direction, Node};
use crate::investigate::Investigation;
use crate::investigate::shared_values::SharedValue;
use crate::investigate::trace::{self, Hop, Trace, TracePath, TraceSide};

/// Say where a node's money came from and went: paths to known fraud, exposure, shapes and its ring
#[derive(clap::Args)]
pub struct TraceCommand {
    /// Find the shortest path to this node instead
    #[arg(long, value_name = "ID")]
    to: Option<String>,
    /// Look for the path only backwards, from receiver to sender; by default, that is tried when there is no path forwards
    #[arg(long, requires = "to", conflicts_with = "forward")]
    back: bool,
    /// Look for the path only forwards, from sender to receiver
    #[arg(long, requires = "to")]
    forward: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    case: RowArgs,
}

impl TraceCommand {
    pub fn run(self) -> Result<()> {
        let (investigation, node) = self.case.open()?;
        let data = investigation.data();
        if let Some(goal) = &self.to {
            return self.show_path(&investigation, node, data.find(goal)?);
        }
        let trace = Trace::new(&investigation, node);
        let ring: Vec<&str> =
            investigation.rings().members(node).iter().map(|&member| data.id(member)).collect();
        let shared = investigation.shared_with(node);
        if self.json {
            let link = |(shared, others): &(&SharedValue, Vec<&str>)| json!({"column": shared.column, "value": shared.value, "accounts": others});
            let mut object = json!({"id": data.id(node), "shapes": trace.shapes, "ring": ring, "shares": Vec::from_iter(shared.iter().map(link))});
            for TraceSide { direction, exposure, paths } in &trace.sides {
                let paths: Vec<Value> = paths.iter().map(|path| path_json(&investigation, path)).collect();
                object[trace::side_name(data, *direction).to_lowercase()] =
                    json!({"exposure": exposure, "paths": paths});
            }
            return output::json_about(data, &object);
        }
        let in_ring = (!ring.is_empty()).then(|| format!("in a ring of {} flags", ring.len()));
        let facts = [investigation.standing(node)]
            .into_iter()
            .chain(trace.shapes.iter().map(ToString::to_string))
            .chain(in_ring);
        let mut text = format!("{}: {}\n", data.id(node), facts.collect::<Vec<_>>().join(", "));
        for (shared, others) in &shared {
            text += &format!("shares the {} {} with {}\n", shared.column, shared.value, others.join(", "));
        }
        for TraceSide { direction, exposure, paths } in &trace.sides {
            text +=
                &format!("\n{} exposure to known fraud: {exposure}\n", trace::side_name(data, *direction));
            text += &if paths.is_empty() {
                trace::no_path_found() + "\n"
            } else {
                paths_table(&investigation, *direction, paths)
            };
        }
        output::print(&text)
    }

    fn show_path(&self, investigation: &Investigation, node: Node, goal: Node) -> Result<()> {
        let directions = &trace::BOTH_WAYS[usize::from(self.back)..2 - usize::from(self.forward)];
        let found = trace::path_between(investigation, node, goal, directions);
        let id = investigation.data().id(node);
        if self.json {
            let (direction, path) =
                found.map(|(direction, path)| (direction, path_json(investigation, &path))).unzip();
            return output::json_about(
                investigation.data(),
                &json!({"id": id, "to": investigation.data().id(goal), "direction": direction, "path": path}),
            );
        }
        let way = |direction| {
            if direction == Direction::Upstream {
                "Against the money, from receiver to sender:\n"
            } else {
                ""
            }
        };
        let table = found.map(|(direction, path)| {
            way(direction).to_owned() + &paths_table(investigation, direction, &[path])
        });
        let none =
            if directions.len() == 1 { "no path leads there in that direction" } else { trace::NO_PATH };
        output::print(&format!("{id}\n{}", table.as_deref().unwrap_or(none)))
    }
}

fn path_json(investigation: &Investigation, path: &TracePath) -> Value {
    let hop = |hop: &Hop| json!({"id": investigation.data().id(hop.node), "name": investigation.name_of(hop.node), "amount": hop.amount, "transfers": hop.transfers, "time": hop.time(investigation.data()), "known_as": investigation.known(hop.node).name()});
    path.iter().map(hop).collect()
}

fn paths_table(investigation: &Investigation, direction: Direction, paths: &[TracePath]) -> String {
    let line = |(depth, hop): (usize, &Hop)| {
        row![
            format!("hop {}", depth + 1),
            trace::describe_hop(investigation.data(), direction, hop, true),
            investigation.name_of(hop.node),
            investigation.standing(hop.node)
        ]
    };
    output::table(&paths.iter().flat_map(|path| path.iter().enumerate().map(line)).collect::<Vec<_>>())
}
