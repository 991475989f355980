// Random shapes, strides, formats and elements, weighted toward what breaks loops and arithmetic.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {

// A shape of min_rank to 8 dimensions and roughly `elements` elements, often with narrow rows and size-1 dimensions.
Dims random_dims(Random& random, size_t elements, size_t min_rank = 0);

// A shape that broadcasts to `dims`: often that shape itself, and sometimes one of a single element.
Dims random_broadcast_source(Random& random, Dims dims);

// Only an input may have zero strides.
enum class Role : uint8_t { kInput, kOutput };

// Dense, or any mix of transposed, sliced and reversed. Size-1 dimensions may get nonsense strides.
Layout random_layout(Random& random, const Dims& dims, Role role);

// Unwritten memory in a random layout (dense, for a packed type), against either guard page.
Tensor random_placement(Random& random, lw_format format, const Dims& dims, Role role);

lw_format random_format(Random& random, lw_datatype type);
// As random_format, but no code stands for a value beyond F32.
lw_format random_finite_format(Random& random, lw_datatype type);

// Usually none. Otherwise limits that need rounding inward, and may lie past the ends of the type.
std::optional<lw_range> random_range(Random& random, lw_datatype type);

// Values near 1, or small integers. Half of all bools are false, and the others are any byte.
void fill_ordinary(Random& random, const Tensor& tensor);

// Ordinary values mixed with random bits, zeros, the ends of the type, infinities and NaN.
void fill_awkward(Random& random, const Tensor& tensor);

// Random bits, and in a float type many NaNs with random payloads, signalling ones too.
void fill_bits(Random& random, const Tensor& tensor);

}  // namespace lanewise::test
