//! Models on disk: one safetensors file, in which one tensor of bytes holds the rest as JSON.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::{Member, Model};
use crate::atomic_file::{self, Durability};

const FORMAT_VERSION: u32 = 3;
const DESCRIPTION: &str = "description";
const KEY: &str = "txlens";

#[derive(Serialize, Deserialize)]
struct FileHeader {
    version: u32,
    checksum: u64,
}

fn checksum(description: &[u8], members: &[Member]) -> u64 {
    let tensors = members.iter().flat_map(|member| member.weights.values());
    tensors.fold(XxHash3_64::oneshot(description), |seed, (_, values)| {
        XxHash3_64::oneshot_with_seed(seed, bytemuck::cast_slice(values))
    })
}

/// Something that holds members: a model, or a checkpoint.
pub trait ModelContainer: Serialize + DeserializeOwned {
    fn members(&self) -> &[Member];

    fn members_mut(&mut self) -> &mut [Member];

    fn save(&self, path: &Path) -> Result<()> {
        let description = serde_json::to_vec(self)?;
        let mut tensors = vec![(
            DESCRIPTION.to_owned(),
            TensorView::new(Dtype::U8, vec![description.len()], &description)?,
        )];
        for (index, member) in self.members().iter().enumerate() {
            for (name, (shape, values)) in &member.weights {
                tensors.push((
                    format!("{index}.{name}"),
                    TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values))?,
                ));
            }
        }
        let seal = FileHeader { version: FORMAT_VERSION, checksum: checksum(&description, self.members()) };
        let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&seal)?)]);
        let bytes = safetensors::serialize(tensors.iter().map(|(name, view)| (name, view)), &Some(metadata))?;
        atomic_file::write(path, Durability::Durably, |out| Ok(out.write_all(&bytes)?))
    }

    fn load(path: &Path) -> Result<Self> {
        let read = || {
            const FOREIGN: &str = "it is damaged, or not a txlens model; use an intact copy, or train again";
            let bytes = fs::read(path)?;
            let (_, header) = SafeTensors::read_metadata(&bytes).ok().context(FOREIGN)?;
            let seal = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)).context(FOREIGN)?;
            let FileHeader { version, checksum: expected } = serde_json::from_str(seal).context(FOREIGN)?;
            ensure!(
                version <= FORMAT_VERSION,
                "it was written by a newer txlens (format {version}); upgrade txlens to read it"
            );
            let tensors = SafeTensors::deserialize(&bytes).ok().context(FOREIGN)?;
            let description = tensors.tensor(DESCRIPTION).ok().context(FOREIGN)?;
            let mut fields: serde_json::Value =
                serde_json::from_slice(description.data()).context(FOREIGN)?;
            if version == 1 {
                super::migration::from_format_1(&mut fields)?;
            }
            super::migration::keys_to_entities(&mut fields);
            if version <= 2 {
                super::migration::add_mapping(&mut fields)?;
            }
            let mut saved: Self = serde_json::from_value(fields).context(FOREIGN)?;
            for (name, view) in tensors.tensors().into_iter().filter(|(name, _)| name != DESCRIPTION) {
                let (index, name) = name.split_once('.').context(FOREIGN)?;
                let member = index
                    .parse()
                    .ok()
                    .and_then(|index: usize| saved.members_mut().get_mut(index))
                    .context(FOREIGN)?;
                let values =
                    view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
                member.weights.insert(name.to_owned(), (view.shape().to_vec(), values));
            }
            ensure!(
                checksum(description.data(), saved.members()) == expected,
                "it is damaged, since its checksum is wrong; use an intact copy, or train again"
            );
            Ok(saved)
        };
        read().with_context(|| format!("cannot load the model {}", path.display()))
    }
}

impl ModelContainer for Model {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn members_mut(&mut self) -> &mut [Member] {
        &mut self.members
    }
}
