//! One forward pass, and the tape that carries gradients back through our own kernels.
//!
//! tch has no custom autograd functions. So a kernel's output enters autograd as a fresh leaf, and the tape
//! later turns that leaf's gradient into gradients of the kernel's inputs, and starts autograd again from there.

use anyhow::Result;
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use tch::Tensor;

/// From the output's gradient, which it may overwrite, to one for each input that wants it.
type Backward = Box<dyn FnOnce(Tensor) -> Result<Vec<Option<Tensor>>>>;

struct TapeEntry {
    inputs: Vec<Tensor>,
    output: Tensor,
    backward: Backward,
    /// A gradient that the next kernel handed over directly.
    handed: Option<Tensor>,
}

/// Attention dropout as a function of the edge and head, so that no mask needs to be stored.
#[derive(Clone, Copy)]
pub struct Dropout {
    seed: u64,
    threshold: u32,
    scale: f32,
}

impl Dropout {
    pub const NONE: Self = Self { seed: 0, threshold: 0, scale: 1.0 };

    /// Zero, or the factor that makes up for the zeros.
    #[inline]
    pub fn factor(self, index: usize) -> f32 {
        let mixed = (index as u64).wrapping_add(self.seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        if (mixed >> 32) as u32 >= self.threshold { self.scale } else { 0.0 }
    }

    pub fn apply(self, x: &Tensor) -> Result<Tensor> {
        if self.threshold == 0 {
            return Ok(x.shallow_clone());
        }
        if x.device().is_cuda() {
            tch::Cuda::manual_seed(self.seed);
            return Ok(x.f_dropout(f64::from(self.threshold) / f64::from(u32::MAX), true)?);
        }
        let factors: Vec<f32> = (0..x.numel()).map(|index| self.factor(index)).collect();
        Ok(x.f_mul(&Tensor::f_from_slice(&factors)?.f_reshape(x.size())?)?)
    }
}

pub struct Pass {
    /// Whether our CPU kernels run, rather than the plain tch definitions.
    pub fused: bool,
    /// Present while training.
    random: Option<Pcg64Mcg>,
    /// Present while gradients are wanted.
    tape: Option<Vec<TapeEntry>>,
    /// Which of the last block's targets are fraud, while training.
    pub fraud: Vec<bool>,
    /// A loss that a layer adds to the classifier's.
    pub extra_loss: Option<Tensor>,
    /// The latest attention layer's weights, edges by heads.
    pub attention: Option<Tensor>,
}

impl Pass {
    pub fn scoring(fused: bool) -> Self {
        Self { fused, random: None, tape: None, fraud: Vec::new(), extra_loss: None, attention: None }
    }

    /// As when scoring, but with gradients.
    pub fn explaining(fused: bool) -> Self {
        Self { tape: Some(Vec::new()), ..Self::scoring(fused) }
    }

    pub fn training(fused: bool, random: Pcg64Mcg, fraud: Vec<bool>) -> Self {
        Self { random: Some(random), fraud, ..Self::explaining(fused) }
    }

    pub fn is_training(&self) -> bool {
        self.random.is_some()
    }

    pub fn dropout(&mut self, share: f64) -> Dropout {
        let threshold = (share * f64::from(u32::MAX)) as u32;
        let scale = 1.0 / (1.0 - share) as f32;
        self.random.as_mut().map_or(Dropout::NONE, |random| Dropout {
            seed: random.random(),
            threshold,
            scale,
        })
    }

    /// Enters a kernel's output, which was computed outside autograd.
    pub fn record(
        &mut self,
        inputs: &[&Tensor],
        output: Tensor,
        backward: impl FnOnce(Tensor) -> Result<Vec<Option<Tensor>>> + 'static,
    ) -> Result<Tensor> {
        let Some(tape) = self.tape.as_mut().filter(|_| inputs.iter().any(|input| input.requires_grad()))
        else {
            return Ok(output);
        };
        let output = output.f_set_requires_grad(true)?;
        let inputs = inputs.iter().map(|input| input.shallow_clone()).collect();
        tape.push(TapeEntry {
            inputs,
            output: output.shallow_clone(),
            backward: Box::new(backward),
            handed: None,
        });
        Ok(output)
    }

    /// Makes a value safe to use both in a kernel and beside it. Autograd can walk each path only once,
    /// so the two gradients have to meet in a leaf.
    pub fn fork(&mut self, x: &Tensor) -> Result<Tensor> {
        match &self.tape {
            Some(tape) if self.fused && !tape.iter().any(|entry| is_same(&entry.output, x)) => {
                self.record(&[x], x.f_detach()?, |gradient| Ok(vec![Some(gradient)]))
            }
            _ => Ok(x.shallow_clone()),
        }
    }

    pub fn backward(self, loss: Tensor) -> Result<()> {
        loss.f_backward()?;
        drop(loss);
        let mut tape = self.tape.unwrap_or_default();
        while let Some(TapeEntry { inputs, output, backward, handed }) = tape.pop() {
            let gathered = Some(output.f_grad()?).filter(Tensor::defined);
            drop(output);
            let Some(gradient) = sum(gathered, handed)? else { continue };
            let gradients = tch::no_grad(|| backward(gradient.f_contiguous()?))?;
            // The gradient of x · g with respect to x is g, so this sum sends each gradient on its way.
            let mut surrogate = None;
            for (input, gradient) in inputs.iter().zip(gradients).filter(|(input, _)| input.requires_grad()) {
                if let Some(earlier) = tape.iter_mut().find(|entry| is_same(&entry.output, input)) {
                    earlier.handed = sum(earlier.handed.take(), gradient)?;
                } else if let Some(gradient) = gradient {
                    surrogate =
                        sum(surrogate, Some(input.f_reshape([-1])?.f_dot(&gradient.f_reshape([-1])?)?))?;
                }
            }
            surrogate.map(|surrogate| surrogate.f_backward()).transpose()?;
        }
        Ok(())
    }
}

fn is_same(a: &Tensor, b: &Tensor) -> bool {
    a.data_ptr() == b.data_ptr() && a.size() == b.size() && a.stride() == b.stride()
}

fn sum(a: Option<Tensor>, b: Option<Tensor>) -> Result<Option<Tensor>> {
    Ok(match (a, b) {
        (Some(a), Some(b)) => Some(a.f_add(&b)?),
        (a, b) => a.or(b),
    })
}
