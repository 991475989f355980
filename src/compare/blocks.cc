#include "src/compare/blocks.h"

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

// One pair at a time, for what the kernels cannot take. value_at(side, index) gives a Number.
template <class ValueAt>
Statistics measure_each(size_t count, const MatchRule& rule, ValueAt value_at) {
  const auto is_moderate = [](Number x) {
    return Unbounded::is_moderate(x.real) && Unbounded::is_moderate(x.imaginary);
  };
  Statistics statistics;
  PairSums moderate = {};
  for (size_t index = 0; index < count; ++index) {
    const Number golden = value_at(0, index), actual = value_at(1, index);
    if (likely(is_moderate(golden) && is_moderate(actual))) {
      add_finite_pair(moderate, golden, actual, rule);
    } else {
      statistics.add(value_at(0, index), value_at(1, index), rule);
    }
  }
  statistics.add(PairSums(moderate));  // A copy, so that the loop can keep the sums in registers.
  return statistics;
}

template <class Real>
Statistics measure_complex(size_t count, const void* const* sides, const MatchRule& rule) {
  return measure_each(count, rule, [&](size_t side, size_t index) LW_INLINE_LAMBDA {
    const Real* parts = static_cast<const Real*>(sides[side]) + 2 * index;
    return Number{read_unaligned<Real>(parts), read_unaligned<Real>(parts + 1), 0};
  });
}

// An element that was widened to F64, with the bits that a 64-bit integer lost on the way.
LW_INLINE Number real_at(lw_datatype type, const void* stored, const void* widened, size_t index) {
  const auto real = read_unaligned<double>(static_cast<const double*>(widened) + index);
  if (!kLongIntegers.has(type)) return {real, 0, 0};
  // The integer is high * 2^11 + low. A double holds each part, and each step below, exactly.
  const auto bits = read_unaligned<uint64_t>(static_cast<const uint64_t*>(stored) + index);
  const int64_t high = type == lw_s64 ? static_cast<int64_t>(bits) >> 11 : static_cast<int64_t>(bits >> 11);
  return {real, 0, (static_cast<double>(high) * 0x1p11 - real) + static_cast<int>(bits & 0x7FF)};
}

}  // namespace

lw_status BlockComparer::configure(lw_format golden, lw_format actual, const lw_tolerance* tolerance) {
  kernels_ = &kernels_of<CompareKernels>(current_isa());
  is_bitwise_ = tolerance == nullptr;
  rule_ = make_rule(golden, actual, is_bitwise_ ? lw_tolerance{} : *tolerance);
  widened_ = fits_f32(golden.datatype) && fits_f32(actual.datatype) ? lw_f32 : lw_f64;
  if (kComplexes.has(golden.datatype)) widened_ = golden.datatype;
  mask_ = -info(golden.datatype).highest;
  block_size_ = kBlockBytes / element_size(widened_);
  LW_TRY(plan_widening(0, golden));
  return plan_widening(1, actual);
}

// 4-bit codes are unpacked as they are fetched.
lw_status BlockComparer::plan_widening(size_t side, lw_format format) {
  types_[side] = format.datatype;
  if (kNibbles.has(format.datatype)) format.datatype = info(format.datatype).storage;
  auto& [program, plan, is_needed] = widenings_[side];
  is_needed = format.datatype != widened_;
  program.start(current_isa());
  program.cost = 1;
  program.store(0, widened_, load_as(program, 1, format, widened_));
  Tensor blocks[2];
  LW_TRY(read_rows("widened", widened_, 1, block_size_, block_size_, &blocks[0]));
  LW_TRY(read_rows("stored", format.datatype, 1, block_size_, block_size_, &blocks[1]));
  plan.grid.cover_elements(blocks[0].shape, blocks, 2);
  return plan.resolve_for_ranges(program, blocks);
}

void BlockComparer::plan(const Tensor& golden, const Tensor& actual) {
  nest_.start(kSides);
  for (size_t axis = golden.shape.rank; axis-- != 0;) {
    nest_.add_outer(golden.shape.dims[axis], [&](size_t side) {
      return (side == 0 ? golden : actual).strides[axis] * static_cast<ptrdiff_t>(element_size(type(side)));
    });
  }
  nest_.merge();
}

bool BlockComparer::is_contiguous(size_t side, const Rectangle& rectangle) const {
  return rectangle.rows == 1 && nest_[0].strides[side] == static_cast<ptrdiff_t>(element_size(type(side))) &&
         !kNibbles.has(type(side));
}

// The stored elements, side by side: in the tensor if they lie so, and else in the buffer.
const void* BlockComparer::fetch(size_t side, size_t begin, size_t count, Buffer& buffer) const {
  char* const data = static_cast<char*>(const_cast<void*>(data_[side]));
  Rectangle first;
  nest_.find_rectangle(begin, begin + count, &first);
  if (first.columns == count && is_contiguous(side, first)) return data + first.offsets[side];

  const size_t size = element_size(type(side));
  const CastKernels& casts = widenings_[side].program.casts();
  const Kernel unpack = type(side) == lw_s4 ? casts.unpack_signed : casts.unpack_unsigned;
  const Kernel gather = kNibbles.has(type(side)) ? unpack : casts.move[size_class(size)];
  char* next = buffer.bytes;
  nest_.for_each_rectangle(begin, begin + count, [&](const Rectangle& rectangle) {
    const Operand operands[] = {{next, static_cast<ptrdiff_t>(rectangle.columns * size), static_cast<ptrdiff_t>(size)},
                                {data + rectangle.offsets[side], nest_[1].strides[side], nest_[0].strides[side]},
                                {data, 0, 0}};
    gather({rectangle.rows, rectangle.columns}, operands, {});
    next += rectangle.rows * rectangle.columns * size;
  });
  return buffer.bytes;
}

bool BlockComparer::bits_differ(size_t begin, size_t end) const {
  Buffer golden, actual;
  for (size_t count = 0; begin < end; begin += count) {
    count = smaller(block_size_, end - begin);
    Rectangle rest;
    nest_.find_rectangle(begin, end, &rest);
    if (is_contiguous(0, rest) && is_contiguous(1, rest)) count = larger(count, rest.columns);
    if (kernels_->differ(count * element_size(type(0)), fetch(0, begin, count, golden),
                         fetch(1, begin, count, actual))) {
      return true;
    }
  }
  return false;
}

// Adds the kernel's sums to the result, unless they overflowed, underflowed or missed bits of a 64-bit integer.
bool BlockComparer::try_kernel(CompareKernels::SumPairs sum, const Pairs& pairs, const Statistics& earlier,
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
Statistics BlockComparer::measure_reals(Pairs pairs, Buffer (&buffers)[kSides], const Statistics& earlier) const {
  const bool is_f32 = widened_ == lw_f32;
  const CompareKernels::SumPairs sum = is_f32 ? kernels_->sum_f32 : kernels_->sum_f64;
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
  Buffer stored_buffers[kSides], widened_buffers[kSides];
  Pairs pairs = {count, {}, {}};
  for (size_t side = 0; side < kSides; ++side) {
    pairs.widened[side] = pairs.stored[side] = fetch(side, begin, count, stored_buffers[side]);
    if (!widenings_[side].is_needed) continue;
    const void* const data[] = {widened_buffers[side].bytes, pairs.stored[side]};
    widenings_[side].plan.run_range(data, 0, count);
    pairs.widened[side] = widened_buffers[side].bytes;
  }

  Statistics statistics = widened_ == lw_c64    ? measure_complex<float>(count, pairs.stored, rule_)
                          : widened_ == lw_c128 ? measure_complex<double>(count, pairs.stored, rule_)
                                                : measure_reals(pairs, widened_buffers, earlier);
  if (is_bitwise_) {
    const size_t size = element_size(type(0));
    const void *golden = pairs.stored[0], *actual = pairs.stored[1];
    const bool differ = kernels_->differ(count * size, golden, actual);
    statistics.mismatches = differ ? kernels_->count_unequal[size_class(size)](count, golden, actual) : 0;
  }
  return statistics;
}

}  // namespace lanewise
