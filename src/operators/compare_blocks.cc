#include "src/operators/compare_blocks.h"

namespace lanewise {
namespace {

constexpr TypeSet kLongIntegers(lw_s64, lw_u64);

MatchRule make_rule(lw_format golden, lw_format actual, lw_tolerance tolerance) {
  // Quantized values are rounded to F32, so neighbouring codes can lie a little more than one step apart.
  if (kQuantizeds.has(golden.datatype) && kQuantizeds.has(actual.datatype)) tolerance.ulps *= 1 + 0x1p-15;
  if (std::isinf(tolerance.relative) || std::isinf(tolerance.ulps)) tolerance = {HUGE_VAL, 0, 0};
  const double step = kQuantizeds.has(actual.datatype) ? actual.scale : 1;
  // The kernels order tolerances by their bits, so none may be -0.
  MatchRule rule = {
      std::fabs(tolerance.absolute), std::fabs(tolerance.relative), std::fabs(tolerance.ulps), step, 1, 1, false};
  const DatatypeInfo& grid = info(actual.datatype);
  if (grid.mantissa_bits != 0) {
    rule.ulp_unit = std::ldexp(1.0, -grid.mantissa_bits);
    rule.least_power = std::ldexp(1.0, grid.min_exponent);
    rule.greatest_power = std::ldexp(1.0, std::ilogb(grid.highest));
  }
  const auto fits = [](double x) { return x == 0 || (x >= 0x1p-60 && x <= 0x1p60); };
  rule.fits_f32 = fits(rule.absolute) && fits(rule.relative) && fits(rule.ulps * rule.ulp_unit);
  return rule;
}

bool fits_f32(lw_datatype type) { return type == lw_f32 || element_size(type) < 4; }

}  // namespace

void BlockComparer::configure(lw_format golden, lw_format actual, const lw_tolerance* tolerance) {
  const Isa isa = current_isa();
  kernels_ = &kernels_of<CompareKernels>(isa);
  is_bitwise_ = tolerance == nullptr;
  rule_ = make_rule(golden, actual, is_bitwise_ ? lw_tolerance{} : *tolerance);
  widened_ = fits_f32(golden.datatype) && fits_f32(actual.datatype) ? lw_f32 : lw_f64;
  if (kComplexes.has(golden.datatype)) widened_ = lw_c128;
  block_size_ = kBlockBytes / element_size(widened_);
  ports_[0].open_input(isa, golden, widened_);
  ports_[1].open_input(isa, actual, widened_);
}

void BlockComparer::plan(const Tensor& golden, const Tensor& actual) {
  const Tensor* const operands[] = {&golden, &actual};
  nest_.assign(operands, kSides);
  nest_.plan(LoopNest::Order::kLogical);
}

bool BlockComparer::is_contiguous(size_t side, const Rectangle& rectangle) const {
  return rectangle.extent.rows == 1 && rectangle.operands[side].steps.column == 1 && !kNibbles.has(type(side));
}

// The stored elements, side by side: in the tensor if they lie so, and else in the buffer.
const void* BlockComparer::fetch(size_t side, size_t begin, size_t count, Block& buffer) const {
  const size_t size = element_size(type(side));
  const Rectangle first = nest_.rectangle_at(begin, begin + count);
  if (first.extent.columns == count && is_contiguous(side, first)) {
    return static_cast<const char*>(data_[side]) + first.operands[side].offset * static_cast<ptrdiff_t>(size);
  }
  unsigned char* next = buffer.bytes;
  nest_.for_each_rectangle(begin, begin + count, [&](const Rectangle& rectangle) {
    gather(ports_[side], data_[side], rectangle.operands[side], rectangle.extent, next);
    next += rectangle.extent.rows * rectangle.extent.columns * size;
  });
  return buffer.bytes;
}

bool BlockComparer::bits_differ(size_t begin, size_t end) const {
  Block golden, actual;
  for (size_t count = 0; begin < end; begin += count) {
    count = smaller(block_size_, end - begin);
    const Rectangle rest = nest_.rectangle_at(begin, end);
    if (is_contiguous(0, rest) && is_contiguous(1, rest)) count = larger(count, rest.extent.columns);
    if (kernels_->differ(count * element_size(type(0)), fetch(0, begin, count, golden),
                         fetch(1, begin, count, actual))) {
      return true;
    }
  }
  return false;
}

bool BlockComparer::can_trust(const PairSums& sums) const {
  if (!std::isfinite(sums.golden_squared + sums.actual_squared)) return false;
  if (kLongIntegers.has(type(0)) && sums.max_golden >= 0x1p53) return false;
  if (kLongIntegers.has(type(1)) && sums.max_actual >= 0x1p53) return false;
  return Unbounded::is_moderate(sums.max_golden) && Unbounded::is_moderate(sums.max_actual) &&
         Unbounded::is_moderate(sums.max_error);
}

Value BlockComparer::value_at(size_t side, const void* stored, const void* widened, size_t index) const {
  const auto at = [](auto* base, size_t i) { return read_unaligned<std::decay_t<decltype(*base)>>(base + i); };
  if (widened_ == lw_f32) return {at(static_cast<const float*>(widened), index), 0, 0};
  const auto* doubles = static_cast<const double*>(widened);
  if (widened_ == lw_c128) return {at(doubles, 2 * index), at(doubles, 2 * index + 1), 0};
  const double real = at(doubles, index);
  if (!kLongIntegers.has(type(side))) return {real, 0, 0};
  // Modulo 2^64, which is also where the greatest U64 values round to.
  const uint64_t size = real == 0x1p64 ? 0 : static_cast<uint64_t>(std::fabs(real));
  const uint64_t residue = at(static_cast<const uint64_t*>(stored), index) - (real < 0 ? 0 - size : size);
  return {real, 0, static_cast<double>(static_cast<int64_t>(residue))};
}

Statistics BlockComparer::measure(size_t begin, size_t count, const Statistics& earlier) const {
  Block stored_buffers[kSides], widened_buffers[kSides];
  const void *stored[kSides], *widened[kSides];
  for (size_t side = 0; side < kSides; ++side) {
    widened[side] = stored[side] = fetch(side, begin, count, stored_buffers[side]);
    if (ports_[side].cast.is_identity()) continue;
    ports_[side].cast.run({1, count}, {stored[side], 0}, {widened_buffers[side].bytes, 0});
    widened[side] = widened_buffers[side].bytes;
  }

  PairSums sums = {};
  sums.max_error = earlier.max_error.rounded();
  sums.max_relative_error = earlier.max_relative_error;
  if (widened_ != lw_c128) {
    (widened_ == lw_f32 ? kernels_->sum_f32 : kernels_->sum_f64)(count, widened[0], widened[1], rule_, sums);
  }
  Statistics statistics;
  if (widened_ != lw_c128 && can_trust(sums)) {
    statistics = Statistics::of(sums, count);
  } else {
    for (size_t i = 0; i < count; ++i) {
      statistics.add(value_at(0, stored[0], widened[0], i), value_at(1, stored[1], widened[1], i), rule_);
    }
  }
  if (is_bitwise_) {
    const size_t size = element_size(type(0));
    const bool differ = kernels_->differ(count * size, stored[0], stored[1]);
    statistics.mismatches = differ ? kernels_->count_unequal[__builtin_ctzl(size)](count, stored[0], stored[1]) : 0;
  }
  return statistics;
}

}  // namespace lanewise
