//! The queue as CSV or JSON, and a neighbourhood as GraphML.

use std::io::Write;

use anyhow::Result;
use askama::Template;
use serde::ser::{Serialize, Serializer};

use super::{Column, Investigation, Value};
use crate::data::Clock;
use crate::graph::Node;
use crate::graph::walk::BfsTree;
use crate::text::{inert, inert_cell};

/// Beyond this, a neighbourhood is cut to its nearest nodes.
pub const MOST_GRAPH_NODES: usize = 20_000;

/// `reasons` has the sentences of each row, for a last column.
pub fn write_csv(
    investigation: &Investigation,
    columns: &[Column],
    rows: &[Node],
    reasons: Option<&[Vec<String>]>,
    out: impl Write,
) -> Result<()> {
    columns.iter().for_each(|column| column.prepare(investigation));
    let mut csv = csv::Writer::from_writer(out);
    let names = columns.iter().map(|column| inert_cell(&column.name(investigation)).into_owned());
    csv.write_record(names.chain(reasons.map(|_| "reasons".to_owned())))?;
    for (place, &node) in rows.iter().enumerate() {
        for column in columns {
            match column.value(investigation, node) {
                value if value.number().is_some_and(f64::is_nan) => csv.write_field("")?,
                Value::Money(number) | Value::Time(Clock::Ticks, number) => {
                    csv.write_field(number.to_string())?
                }
                Value::Time(clock, time) => csv.write_field(clock.show(time))?,
                Value::Number(number) => csv.write_field(number.to_string())?,
                Value::Text(text) => csv.write_field(&*inert_cell(&text))?,
            }
        }
        if let Some(reasons) = reasons {
            csv.write_field(&*inert_cell(&reasons[place].join(" ")))?;
        }
        csv.write_record(None::<&str>)?;
    }
    Ok(csv.flush()?)
}

/// Serialises as one JSON object.
pub struct JsonRow<'a> {
    pub investigation: &'a Investigation,
    pub columns: &'a [(String, Column)],
    pub node: Node,
    pub reasons: Option<&'a [String]>,
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        #[serde(untagged)]
        enum ExportValue<'a> {
            Flag(bool),
            Whole(i64),
            Number(f32),
            Precise(f64),
            Text(std::borrow::Cow<'a, str>),
            Date(Option<String>),
            Sentences(&'a [String]),
        }
        let cell = |column: Column| match column.value(self.investigation, self.node) {
            Value::Number(number) if column.is_flag() => ExportValue::Flag(number > 0.0),
            Value::Number(number)
                if number.fract() == 0.0
                    && number.abs() < 1e15
                    && !matches!(column, Column::Score | Column::AlertScore) =>
            {
                ExportValue::Whole(number as i64)
            }
            Value::Number(number) => ExportValue::Number(number),
            Value::Money(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                ExportValue::Whole(number as i64)
            }
            Value::Money(number) | Value::Time(Clock::Ticks, number) => ExportValue::Precise(number),
            Value::Time(clock, time) => ExportValue::Date((!time.is_nan()).then(|| clock.show(time))),
            Value::Text(text) => ExportValue::Text(text),
        };
        let cells = self.columns.iter().map(|(name, column)| (name.as_str(), cell(*column)));
        serializer.collect_map(cells.chain(self.reasons.map(|all| ("reasons", ExportValue::Sentences(all)))))
    }
}

pub fn write_json(
    investigation: &Investigation,
    columns: &[Column],
    rows: &[Node],
    reasons: Option<&[Vec<String>]>,
    out: impl Write,
) -> Result<()> {
    let columns: Vec<(String, Column)> =
        columns.iter().map(|&column| (column.name(investigation), column)).collect();
    let row = |(place, &node): (usize, &Node)| JsonRow {
        investigation,
        columns: &columns,
        node,
        reasons: reasons.map(|all| &*all[place]),
    };
    crate::text::write_json(&Vec::from_iter(rows.iter().enumerate().map(row)), out)
}

#[derive(Template)]
#[template(path = "neighbourhood.graphml", escape = "xml")]
struct GraphMlDocument<'a> {
    investigation: &'a Investigation,
    nodes: Vec<Node>,
    edges: Vec<(Node, Node, Option<f64>)>,
}

impl GraphMlDocument<'_> {
    fn id(&self, node: &Node) -> String {
        inert(self.investigation.data().id(*node)).into_owned()
    }
}

/// All within `hops` of the centre in either direction, and all edges among them. Returns the number of nodes.
pub fn write_graphml(
    investigation: &Investigation,
    centre: Node,
    hops: usize,
    mut out: impl Write,
) -> Result<usize> {
    let data = investigation.data();
    let tree = BfsTree::new(investigation.data().graph.either(), centre);
    let within = tree.levels.get(hops).map_or(tree.nodes.len(), |level| level.end).min(MOST_GRAPH_NODES);
    let (nodes, members): (Vec<Node>, hashbrown::HashSet<Node>) =
        tree.nodes[..within].iter().map(|&node| (node, node)).unzip();
    let pairs =
        nodes.iter().flat_map(|&from| data.graph.outgoing().of(from).iter().map(move |&to| (from, to)));
    let inside =
        pairs.filter(|(from, to)| members.contains(to) && (from < to || !data.graph.is_undirected()));
    let between = data.amounts();
    let edges = inside.map(|(from, to)| (from, to, between(from, to))).collect();
    GraphMlDocument { investigation, nodes, edges }.write_into(&mut out)?;
    Ok(within)
}
