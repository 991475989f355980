#include "test/support/random_tensor.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace lanewise::test {
namespace {

uint64_t ordinary_bits(Random& random, lw_datatype type) {
  if (is_quantized(type)) return random.bits() & 0xFF;
  if (type == lw_bool) {
    const uint64_t bits = random.bits();
    return (bits & 0x100) != 0 ? bits & 0xFF : 0;
  }
  return encode(type, random.normal() * (is_float(type) ? 2 : 20));
}

uint64_t awkward_bits(Random& random, lw_datatype type) {
  const uint64_t mask = ~uint64_t{0} >> (64 - bits_of(type));
  switch (random.below(8)) {
    case 0:
      return random.bits() & mask;
    case 1: {
      const uint64_t bits = random.bits() & mask;
      return bits >> random.below(bits_of(type));
    }
    case 2:
      return encode(type, random.pick({0.0, -0.0, 1.0, -1.0, lowest_value(type), highest_value(type), kInfinity,
                                       -kInfinity, std::nan("")}));
    default:
      return ordinary_bits(random, type);
  }
}

uint64_t any_bits(Random& random, lw_datatype type) {
  const uint64_t bits = random.bits() >> (64 - bits_of(type));
  return is_float(type) && random.one_in(4) ? bits | encode(type, kInfinity) : bits;
}

void fill_with(Random& random, const Tensor& tensor, uint64_t (*draw)(Random&, lw_datatype)) {
  const lw_datatype part = component_type(tensor.type());
  for (size_t i = 0; i < tensor.size(); i++) {
    tensor.set_element(i, {draw(random, part), is_complex(tensor.type()) ? draw(random, part) : 0});
  }
}

}  // namespace

Dims random_dims(Random& random, size_t elements, size_t min_rank) {
  const size_t drawn_rank = random.one_in(3) ? random.below(LW_MAX_RANK + 1) : 1 + random.below(3);
  Dims dims(std::max({drawn_rank, min_rank, size_t{elements > 100 ? 1U : 0U}}), 1);
  if (dims.empty()) return dims;
  for (size_t d = 1; d < dims.size(); d++) {
    const size_t size = dims.size() > 4 ? 1 + random.below(4) : random.pick<size_t>({1, 2, 3, 5, 8, 16, 17, 64, 131});
    if (element_count(dims) * size <= elements) dims[d] = size;
  }
  const size_t rest = elements / element_count(dims);
  dims[0] = rest - random.below(rest / 2 + 1) * (rest > 1 ? 1 : 0);
  random.shuffle(dims);
  return dims;
}

Dims random_broadcast_source(Random& random, Dims dims) {
  if (random.one_in(2)) return dims;
  const bool is_scalar = random.one_in(5);
  for (size_t& size : dims) size = is_scalar || random.one_in(2) ? 1 : size;
  while (!dims.empty() && dims.front() == 1 && !random.one_in(4)) dims.erase(dims.begin());
  return dims;
}

Layout random_layout(Random& random, const Dims& dims, Role role) {
  if (random.one_in(3)) return dims;
  std::vector<size_t> order(dims.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random.one_in(2)) random.shuffle(order);

  Strides strides(dims.size());
  ptrdiff_t next = random.one_in(5) ? random.between(2, 3) : 1;
  for (const size_t d : order) {
    if (dims[d] == 1 && random.one_in(2)) {
      strides[d] = random.pick<ptrdiff_t>({0, -7, std::numeric_limits<ptrdiff_t>::max(), PTRDIFF_MIN});
    } else if (role == Role::kOutput || !random.one_in(12)) {
      strides[d] = random.one_in(6) ? -next : next;
      next *= static_cast<ptrdiff_t>(std::max<size_t>(dims[d], 1));
      next += random.one_in(3) ? random.between(1, 3) : 0;
    }
  }
  return {dims, strides};
}

Tensor random_placement(Random& random, lw_format format, const Dims& dims, Role role) {
  const Guard guard = random.pick(kGuards);
  return {format, bits_of(format.datatype) == 4 ? Layout(dims) : random_layout(random, dims, role), guard};
}

lw_format random_format(Random& random, lw_datatype type) {
  if (!is_quantized(type)) return plain(type);
  const int exponent = random.one_in(8) ? random.between(-126, 125) : random.between(-7, 0);
  const auto scale = static_cast<float>(std::ldexp(random.one_in(4) ? 1 : random.uniform(1, 2), exponent));
  return {type, scale, random.between(0, 255) + static_cast<int>(lowest_value(type))};
}

lw_format random_finite_format(Random& random, lw_datatype type) {
  lw_format format = random_format(random, type);
  format.scale = std::min(format.scale, 0x1p119F);
  return format;
}

std::optional<lw_range> random_range(Random& random, lw_datatype type) {
  if (is_complex(type) || type == lw_bool || !random.one_in(4)) return std::nullopt;
  const double width = is_float(type) ? 3 : std::min(100.0, highest_value(type));
  const double middle = lowest_value(type) < 0 ? 0 : width / 2;
  const double min = random.pick({-kInfinity, -1e30, 0.0, middle - random.uniform(1, width / 2)});
  const double max = random.pick({kInfinity, 1e30, middle + 6, middle + random.uniform(1, width / 2)});
  return lw_range{min, max};
}

void fill_ordinary(Random& random, const Tensor& tensor) { fill_with(random, tensor, ordinary_bits); }

void fill_awkward(Random& random, const Tensor& tensor) { fill_with(random, tensor, awkward_bits); }

void fill_bits(Random& random, const Tensor& tensor) { fill_with(random, tensor, any_bits); }

}  // namespace lanewise::test
