#include "tools/cli/comparison.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace lanewise::cli {
namespace {

lw_tolerance default_tolerance(lw_datatype datatype) {
  switch (datatype) {
    case lw_f16:
      return {1e-5, 1e-3, 0};
    case lw_bf16:
      return {1e-5, 1.6e-2, 0};
    case lw_f32:
    case lw_c64:
    case lw_qs8:
    case lw_qu8:
      return {1e-5, 1.3e-6, 0};
    case lw_f64:
    case lw_c128:
      return {1e-7, 1e-7, 0};
    default:
      return {0, 0, 0};
  }
}

// The same values as real elements of a byte or more.
Operand with_plain_elements(Operand operand) {
  io::Tensor& tensor = operand.tensor = io::unpack_nibbles(operand.tensor);
  if (is_complex(tensor.datatype)) {
    tensor.datatype = tensor.datatype == lw_c64 ? lw_f32 : lw_f64;
    tensor.dims.push_back(2);
    for (ptrdiff_t& stride : tensor.strides) stride *= 2;
    if (!tensor.strides.empty()) tensor.strides.push_back(1);
  }
  operand.format.datatype = tensor.datatype;
  return operand;
}

io::Shape coordinates(size_t index, const io::Shape& dims) {
  io::Shape result(dims.size());
  for (size_t axis = dims.size(); axis-- > 0 && index > 0; index /= dims[axis]) result[axis] = index % dims[axis];
  return result;
}

const void* address_of(const io::Tensor& tensor, size_t index) {
  const io::Shape position = coordinates(index, tensor.dims);
  size_t offset = 0;
  for (size_t axis = 0; axis < position.size(); ++axis) {
    offset += position[axis] * static_cast<size_t>(tensor.strides[axis]);
  }
  return tensor.bytes.data.get() + (offset * (lw_datatype_bits(tensor.datatype) / 8));
}

Value value_at(const Operand& operand, size_t index) {
  const Operand element = {io::view(operand.tensor.datatype, {}, address_of(operand.tensor, index)), operand.format};
  const auto read_as = [&](lw_datatype datatype, auto value) {
    std::memcpy(&value, cast(element, datatype).data(), sizeof(value));
    return value;
  };
  const lw_datatype datatype = operand.tensor.datatype;
  if (datatype == lw_u64) return read_as(lw_u64, uint64_t{});
  if (datatype >= lw_bool && datatype <= lw_s64) return read_as(lw_s64, int64_t{});
  if (datatype == lw_f64) return read_as(lw_f64, double{});
  return read_as(lw_f32, float{});
}

}  // namespace

bool is_complex(lw_datatype datatype) { return datatype == lw_c64 || datatype == lw_c128; }

lw_tolerance default_tolerance(lw_datatype golden, lw_datatype actual) {
  const lw_tolerance a = default_tolerance(golden);
  const lw_tolerance b = default_tolerance(actual);
  return {std::max(a.absolute, b.absolute), std::max(a.relative, b.relative), 0};
}

Comparison::Comparison(const Operand& golden, const Operand& actual, const std::optional<lw_tolerance>& tolerance)
    : golden_(with_plain_elements(golden)),
      actual_(with_plain_elements(actual)),
      dims_(golden_.tensor.dims),
      tolerance_(tolerance),
      op_(golden_.format, actual_.format, tolerance) {
  for (io::Tensor* tensor : {&golden_.tensor, &actual_.tensor}) {
    if (dims_.size() > LW_MAX_RANK) {
      *tensor = io::row_major(*tensor);
      tensor->dims = {io::element_count(dims_)};
    }
    tensor->strides = io::strides_of(*tensor);
  }
}

Measurement Comparison::measure(Progress& progress) {
  Measurement result = {tolerance_, {}, std::nullopt};
  bind({0, golden_.tensor.dims}, &result.statistics);
  progress.run(op_);
  if (result.statistics.worst != UINT64_MAX) result.worst = coordinates(result.statistics.worst, dims_);
  return result;
}

std::vector<Difference> Comparison::first_differences(const Measurement& measurement, size_t count) {
  const lw_compare_report& statistics = measurement.statistics;
  std::vector<Difference> found;
  search({0, golden_.tensor.dims}, statistics.first_mismatch, std::min<uint64_t>(count, statistics.mismatches), found);
  return found;
}

void Comparison::bind(const Region& region, lw_compare_report* statistics) {
  const lw::Layout box(region.dims);
  check(op_.reshape(box.strided(golden_.tensor.strides), box.strided(actual_.tensor.strides)));
  check(op_.setup(address_of(golden_.tensor, region.first), address_of(actual_.tensor, region.first), &verdict_,
                  statistics));
}

// Bisects with the operator itself, so that there is no second definition of a mismatch. Only regions that fit the
// cache are tested, which keeps the search to about one pass over the tensors.
void Comparison::search(const Region& region, size_t first_mismatch, size_t count, std::vector<Difference>& found) {
  constexpr size_t kLargestTested = size_t{1} << 16U;
  const size_t size = io::element_count(region.dims);
  if (found.size() == count || region.first + size <= first_mismatch) return;
  if (size <= kLargestTested) {
    bind(region, nullptr);
    check(op_.run());
    if (verdict_ == LW_COMPARE_MATCH) return;
  }
  if (size == 1) {
    found.push_back(
        {coordinates(region.first, dims_), value_at(golden_, region.first), value_at(actual_, region.first)});
    return;
  }
  size_t axis = 0;
  while (region.dims[axis] == 1) ++axis;
  Region front = region;
  front.dims[axis] /= 2;
  Region back = {region.first + io::element_count(front.dims), region.dims};
  back.dims[axis] -= front.dims[axis];
  search(front, first_mismatch, count, found);
  search(back, first_mismatch, count, found);
}

}  // namespace lanewise::cli
