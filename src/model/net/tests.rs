//! Holds the layers to PyTorch Geometric's results, and the kernels to the plain layers.

use std::collections::BTreeMap;

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use tch::{Device, Tensor};

use super::architectures::{Gat, Gcn};
use super::layers::{GatConv, GatV2Conv, GcnConv, HeadMerge};
use super::params::{ParameterSource, ParamsBuilder};
use super::{Block, Net, Pass, to_tensor, to_vec};
use crate::graph::{Node, numbered};
use crate::model::Weights;

/// Outputs and gradients by name.
type Results = BTreeMap<String, Tensor>;

/// A block that keeps repeated edges, as PyTorch Geometric does, with the GCN's weights on them.
fn block(nodes: usize, edges: &[(Node, Node)], targets: &[Node]) -> Block {
    let mut senders = vec![Vec::new(); nodes];
    edges.iter().filter(|(from, to)| from != to).for_each(|&(from, to)| senders[to.index()].push(from));
    let mut block = Block::new(targets, |node| &senders[node.index()], None);
    let degree = |place: usize| senders[block.nodes[place].index()].len() as f32 + 1.0;
    let weights: Vec<f32> =
        block.edges.ends().map(|(to, from)| (degree(to) * degree(from)).sqrt().recip()).collect();
    block.values = Some(to_tensor(&weights, weights.len(), 1, Device::Cpu).unwrap());
    block
}

/// Runs one of the fixtures' modules. Layers take the last block, and whole models both.
fn run(
    module: &str,
    builder: &mut ParamsBuilder,
    shape: [usize; 2],
    x: &Tensor,
    blocks: &[Block],
    pass: &mut Pass,
) -> anyhow::Result<Tensor> {
    let inputs = x.size()[1] as usize;
    let last = &blocks[1];
    let near = x.narrow(0, 0, last.nodes.len() as i64);
    let whole = |net: &dyn Net, pass: &mut Pass| {
        net.forward(&net.prepare(x.shallow_clone(), &blocks[0], pass)?, blocks, pass)
    };
    match module {
        "gcn_conv" => GcnConv::new(builder, "", inputs, shape[1])?.forward(&near, last, pass),
        "gat_conv" => GatConv::new(builder, "", inputs, shape, 0, 0.3)?.forward(&near, last, pass),
        "gatv2_conv" => GatV2Conv::new(builder, "", inputs, shape, HeadMerge::Concatenated, 0.3)?
            .forward(&near, last, pass),
        "gatv2_conv_mean" => {
            GatV2Conv::new(builder, "", inputs, shape, HeadMerge::Averaged, 0.3)?.forward(&near, last, pass)
        }
        "gcn_model" => whole(&Gcn::new(builder, inputs, shape[1])?, pass),
        _ => whole(&Gat::new(builder, inputs, shape)?, pass),
    }
}

const MODULES: [&str; 6] =
    ["gcn_conv", "gat_conv", "gatv2_conv", "gatv2_conv_mean", "gcn_model", "gat_model"];

fn results(out: Tensor, upstream: &Tensor, x: &Tensor, builder: &ParamsBuilder, pass: Pass) -> Results {
    pass.backward((&out * upstream).sum(None)).unwrap();
    let mut results = Results::from([("out".to_owned(), out.detach()), ("grad.x".to_owned(), x.grad())]);
    for (name, tensor) in &builder.params.tensors {
        let (kind, value) =
            if tensor.requires_grad() { ("grad", tensor.grad()) } else { ("param", tensor.shallow_clone()) };
        results.insert(format!("{kind}.{}", name.trim_start_matches('.')), value);
    }
    results
}

fn assert_close(found: &Results, expected: &Results, tolerance: f32, context: &str) {
    for (name, found) in found {
        let found = to_vec(found).unwrap();
        let expected = to_vec(&expected[name]).unwrap();
        assert_eq!(found.len(), expected.len(), "{context}: {name}");
        let worst = found
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a - b).abs() / b.abs().max(1.0))
            .max_by(f32::total_cmp)
            .unwrap();
        assert!(worst <= tolerance, "{context}: {name} is off by {worst}");
    }
}

#[test]
fn layers_and_models_match_pytorch_geometric() {
    for (module, fused) in MODULES.into_iter().flat_map(|module| [(module, true), (module, false)]) {
        let path = format!("{}/tests/fixtures/layers/{module}.safetensors", env!("CARGO_MANIFEST_DIR"));
        let fixture: Results = Tensor::read_safetensors(path).unwrap().into_iter().collect();
        let prefix = if module.ends_with("model") { "" } else { "." };
        let stored = |(name, tensor): (&String, &Tensor)| {
            Some((format!("{prefix}{}", name.strip_prefix("param.")?), (Vec::new(), to_vec(tensor).unwrap())))
        };
        let weights: Weights = fixture.iter().filter_map(stored).collect();
        let ends = Vec::<Vec<i64>>::try_from(&fixture["edges"]).unwrap();
        let edges: Vec<(Node, Node)> =
            ends[0].iter().zip(&ends[1]).map(|(&from, &to)| (Node(from as u32), Node(to as u32))).collect();
        let blocks = [(); 2].map(|()| block(40, &edges, &Vec::from_iter(Node::range(40))));

        let x = fixture["x"].copy().set_requires_grad(true);
        // The first batch norm's statistics are applied to the data before it reaches a network.
        let standardised = match fixture.get("param.norm1.running_mean") {
            Some(mean) => (&x - mean) / (&fixture["param.norm1.running_var"] + 1e-5).sqrt(),
            None => x.shallow_clone(),
        };
        let mut builder = ParamsBuilder::new(ParameterSource::Stored(&weights), Device::Cpu, true);
        let mut pass = Pass::explaining(fused);
        let out = run(module, &mut builder, [3, 5], &standardised, &blocks, &mut pass).unwrap();
        let found = results(out, &fixture["upstream"], &x, &builder, pass);
        assert!(fixture.keys().filter(|name| name.starts_with("grad.")).all(|name| found.contains_key(name)));
        assert_close(&found, &fixture, 1e-4, &format!("{module}, fused {fused}"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// While training, so with dropout and batch statistics, on part of a graph with a hub, repeats and isolated nodes.
    #[test]
    fn kernels_match_the_plain_layers(
        mut edges in prop::collection::vec((0..150u32, 0..150u32), 0..400),
        hub in 0..150u32,
        targets in 20..160usize,
        heads in 1..6usize,
        channels in prop::sample::select(vec![1usize, 5, 16, 21, 125]),
        seed in 0..1000u64,
    ) {
        edges.extend((0..hub).flat_map(|other| [(other, 0), (1, other)]));
        edges.extend_from_within(..edges.len() / 8);
        let edges = numbered(&edges);
        let last = block(160, &edges, &Vec::from_iter(Node::range(targets)));
        let blocks = [block(160, &edges, &last.nodes), last];
        for module in MODULES {
            let [fused, plain] = [true, false].map(|fused| {
                let mut random = Pcg64Mcg::seed_from_u64(seed);
                let mut noise = |size: &[i64]| {
                    let values: Vec<f32> = (0..size.iter().product()).map(|_| random.random_range(-1.0..1.0)).collect();
                    Tensor::from_slice(&values).reshape(size).detach()
                };
                let x = noise(&[blocks[0].nodes.len() as i64, 9]).set_requires_grad(true);
                let mut builder = ParamsBuilder::new(ParameterSource::Fresh(Pcg64Mcg::seed_from_u64(seed)), Device::Cpu, true);
                let mut pass = Pass::training(fused, Pcg64Mcg::seed_from_u64(seed), Vec::new());
                let out = run(module, &mut builder, [heads, channels], &x, &blocks, &mut pass).unwrap();
                let upstream = noise(&out.size());
                results(out, &upstream, &x, &builder, pass)
            });
            assert_close(&fused, &plain, 1e-3, module);
        }
    }
}
