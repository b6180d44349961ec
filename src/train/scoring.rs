//! Scores data with a model that is already trained.

use anyhow::{Context, Result};

use crate::data::IdIndex;
use crate::model::{Compute, Inputs, Model};
use crate::progress::Progress;
use crate::workspace::record::{Role, Scores};
use crate::workspace::{Opened, Run};

pub fn inputs_for(opened: &Opened, model: &Model, progress: &Progress) -> Result<Inputs> {
    Inputs::new(&opened.data, &model.schema, model.known_labels(opened.digest, &opened.data.labels), progress)
}

/// A score for every node.
pub fn apply(opened: &Opened, model: &Model, compute: Compute, progress: &Progress) -> Result<Vec<f32>> {
    model.score(
        &inputs_for(opened, model, progress)?,
        &Vec::from_iter(opened.data.nodes()),
        compute,
        progress,
    )
}

/// A run's stored scores. If the data has changed since, or they are damaged, its model scores again.
pub fn scores_of(opened: &Opened, run: &Run, compute: Compute, progress: &Progress) -> Result<Scores> {
    run.outcome()?;
    let stored = run.scores().ok();
    if let Some(scores) = stored.as_ref().filter(|scores| scores.digest == opened.digest) {
        return Ok(scores.clone());
    }
    let key =
        twox_hash::XxHash3_64::oneshot_with_seed(opened.digest, bytemuck::cast_slice(&opened.data.labels));
    opened.workspace.cached(&format!("scores-{}", run.id), key, progress, || {
        let values = apply(opened, &run.model()?, compute, progress)
            .with_context(|| format!("run {} cannot score the data as it is now", run.id))?;
        let (index, mut roles) = (IdIndex::of(&opened.data.ids), vec![Role::NONE; values.len()]);
        for stored in stored.iter() {
            let listed =
                stored.ids_with_role.iter().zip(stored.roles.iter().filter(|&&role| role != Role::NONE));
            listed
                .filter_map(|(id, role)| Some((index.get(id)?, role)))
                .for_each(|(node, &role)| roles[node as usize] = role);
        }
        Ok(Scores {
            digest: opened.digest,
            values: values.into(),
            roles: roles.into(),
            ids_with_role: Default::default(),
        })
    })
}
