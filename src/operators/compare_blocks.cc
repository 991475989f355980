#include "src/operators/compare_blocks.h"

#include <cfloat>
#include <initializer_list>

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

// One pair at a time, for what the kernels cannot take. value_at(side, index) gives a Value.
template <class ValueAt>
Statistics measure_each(size_t count, const MatchRule& rule, ValueAt value_at) {
  const auto is_moderate = [](Value x) {
    return Unbounded::is_moderate(x.real) && Unbounded::is_moderate(x.imaginary);
  };
  Statistics statistics;
  PairSums moderate = {};
  for (size_t index = 0; index < count; ++index) {
    const Value golden = value_at(0, index), actual = value_at(1, index);
    if (likely(is_moderate(golden) && is_moderate(actual))) {
      add_finite_pair(moderate, golden, actual, rule);
    } else {
      statistics.add(value_at(0, index), value_at(1, index), rule);
    }
  }
  statistics.add(PairSums(moderate));  // A copy, so that the loop can keep the sums in registers.
  return statistics;
}

template <class Part>
Statistics measure_complex(size_t count, const void* const* sides, const MatchRule& rule) {
  return measure_each(count, rule, [&](size_t side, size_t index) LW_INLINE_LAMBDA {
    const Part* parts = static_cast<const Part*>(sides[side]) + 2 * index;
    return Value{read_unaligned<Part>(parts), read_unaligned<Part>(parts + 1), 0};
  });
}

// An element that was widened to F64, with the bits that a 64-bit integer lost on the way.
LW_INLINE Value real_at(lw_datatype type, const void* stored, const void* widened, size_t index) {
  const auto real = read_unaligned<double>(static_cast<const double*>(widened) + index);
  if (!kLongIntegers.has(type)) return {real, 0, 0};
  // The integer is high * 2^11 + low. A double holds each part, and each step below, exactly.
  const auto bits = read_unaligned<uint64_t>(static_cast<const uint64_t*>(stored) + index);
  const int64_t high = type == lw_s64 ? static_cast<int64_t>(bits) >> 11 : static_cast<int64_t>(bits >> 11);
  return {real, 0, (static_cast<double>(high) * 0x1p11 - real) + static_cast<int>(bits & 0x7FF)};
}

}  // namespace

void BlockComparer::configure(lw_format golden, lw_format actual, const lw_tolerance* tolerance) {
  const Isa isa = current_isa();
  kernels_ = &kernels_of<CompareKernels>(isa);
  is_bitwise_ = tolerance == nullptr;
  rule_ = make_rule(golden, actual, is_bitwise_ ? lw_tolerance{} : *tolerance);
  widened_ = fits_f32(golden.datatype) && fits_f32(actual.datatype) ? lw_f32 : lw_f64;
  if (kComplexes.has(golden.datatype)) widened_ = golden.datatype;
  mask_ = -info(golden.datatype).highest;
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

// Adds the kernel's sums to the result, unless they overflowed, underflowed or missed bits of a 64-bit integer.
bool BlockComparer::try_kernel(CompareKernels::Sum sum, const Pairs& pairs, const Statistics& earlier,
                               Statistics& result) const {
  PairSums sums = {};
  sums.max_error = static_cast<double>(earlier.max_error);
  sums.max_relative_error = earlier.max_relative_error;
  sum(pairs.count, pairs.widened[0], pairs.widened[1], rule_, sums);
  if (!std::isfinite(sums.golden_squared + sums.actual_squared)) return false;
  if (kLongIntegers.has(type(0)) && sums.max_golden >= 0x1p53) return false;
  if (kLongIntegers.has(type(1)) && sums.max_actual >= 0x1p53) return false;
  for (const double largest : {sums.max_golden, sums.max_actual, sums.max_error}) {
    if (!Unbounded::is_moderate(largest)) return false;
  }
  result.add(sums);
  return true;
}

// Tries the ways to sum a block from the fastest to the most general.
Statistics BlockComparer::measure_reals(Pairs pairs, Block (&buffers)[kSides], const Statistics& earlier) const {
  const bool is_f32 = widened_ == lw_f32;
  const CompareKernels::Sum sum = is_f32 ? kernels_->sum_f32 : kernels_->sum_f64;
  Statistics result;
  // Masks and huge values recur, so after a block with either the plain attempt would mostly be wasted.
  const bool expects_masks = earlier.has_pairs_aside;
  const bool expects_huge = is_f32 && static_cast<double>(earlier.golden_squared) > FLT_MAX;
  if (!expects_masks && try_kernel(expects_huge ? kernels_->sum_huge_f32 : sum, pairs, earlier, result)) return result;

  // Not with 64-bit integers: the last way reads them as stored, and would miss the zeros put in their place.
  if (!kLongIntegers.has(type(0)) && !kLongIntegers.has(type(1))) {
    void* const rest[kSides] = {buffers[0].bytes, buffers[1].bytes};
    const auto set_aside = is_f32 ? kernels_->set_aside_f32 : kernels_->set_aside_f64;
    const PairsAside aside = set_aside(pairs.count, pairs.widened, mask_, rest);
    result.add(aside, mask_);
    if (larger(aside.golden_nonfinite, aside.actual_nonfinite) + aside.masked == pairs.count) return result;
    pairs.widened[0] = rest[0];
    pairs.widened[1] = rest[1];
  }
  if ((expects_masks || result.has_pairs_aside) && try_kernel(sum, pairs, earlier, result)) return result;

  if (is_f32) {
    try_kernel(kernels_->sum_huge_f32, pairs, earlier, result);  // Cannot fail: finite F32 values are all moderate.
  } else {
    result.add(measure_each(pairs.count, rule_, [&](size_t side, size_t index) {
      return real_at(type(side), pairs.stored[side], pairs.widened[side], index);
    }));
  }
  return result;
}

Statistics BlockComparer::measure(size_t begin, size_t count, const Statistics& earlier) const {
  Block stored_buffers[kSides], widened_buffers[kSides];
  Pairs pairs = {count, {}, {}};
  for (size_t side = 0; side < kSides; ++side) {
    pairs.widened[side] = pairs.stored[side] = fetch(side, begin, count, stored_buffers[side]);
    if (ports_[side].cast.is_identity()) continue;
    ports_[side].cast.run({1, count}, {pairs.stored[side], 0}, {widened_buffers[side].bytes, 0});
    pairs.widened[side] = widened_buffers[side].bytes;
  }

  Statistics statistics = widened_ == lw_c64    ? measure_complex<float>(count, pairs.stored, rule_)
                          : widened_ == lw_c128 ? measure_complex<double>(count, pairs.stored, rule_)
                                                : measure_reals(pairs, widened_buffers, earlier);
  if (is_bitwise_) {
    const size_t size = element_size(type(0));
    const void *golden = pairs.stored[0], *actual = pairs.stored[1];
    const bool differ = kernels_->differ(count * size, golden, actual);
    statistics.mismatches = differ ? kernels_->count_unequal[__builtin_ctzl(size)](count, golden, actual) : 0;
  }
  return statistics;
}

}  // namespace lanewise
