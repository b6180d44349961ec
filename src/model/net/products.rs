//! Large matrix products on the CPU. libtorch hands plain ones to MKL, which uses half the vector width on AMD's processors.

use tch::{Device, Kind, TchError, Tensor};

/// oneDNN compiles code for each new shape, which pays only for many rows.
const LEAST_ROWS: i64 = 16_000;

fn is_large(x: &Tensor) -> bool {
    x.device() == Device::Cpu && x.dim() == 2 && x.is_contiguous() && x.size()[0] >= LEAST_ROWS
}

/// `x Wᵀ + b`. As a convolution of one pixel it goes to oneDNN, with no copy and in full precision.
pub fn linear(x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor, TchError> {
    if !is_large(x) {
        return x.f_linear(weight, bias);
    }
    let (rows, inputs) = x.size2()?;
    let image = x.f_reshape([1, rows, 1, inputs])?.f_permute([0, 3, 1, 2])?;
    let out = image.f_conv2d(&weight.f_reshape([-1, inputs, 1, 1])?, bias, [1, 1], [0, 0], [1, 1], 1)?;
    out.f_permute([0, 2, 3, 1])?.f_reshape([rows, -1])?.f_contiguous()
}

/// The type in which the two factors of a weight's gradient are multiplied. A sum over so many rows evens out the
/// rounding of bfloat16, so that is taken where the processor has it.
pub fn gradient_kind(x: &Tensor) -> Kind {
    #[cfg(target_arch = "x86_64")]
    if is_large(x) && std::arch::is_x86_feature_detected!("avx512bf16") {
        return Kind::BFloat16;
    }
    Kind::Float
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_product_equals_the_plain_one() {
        let [x, weight] = [LEAST_ROWS, 5].map(|rows| Tensor::randn([rows, 7], (Kind::Float, Device::Cpu)));
        let bias = Tensor::randn([5], (Kind::Float, Device::Cpu));
        assert!(linear(&x, &weight, Some(&bias)).unwrap().allclose(
            &x.linear(&weight, Some(&bias)),
            1e-5,
            1e-5,
            false
        ));
    }
}
