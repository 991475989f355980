// The kernels of the reductions.
#include "src/core/loops/stored_type.h"
#include "src/reduce/kernels/extremes.h"
#include "src/reduce/kernels/float_sum.h"
#include "src/reduce/kernels/integers.h"
#include "src/reduce/table.h"

namespace lanewise::LW_ISA {
namespace {

template <class R>
constexpr Reduction kBothWays = reduction_of<R>(R::across_rows);

// For a reduction whose kernel along rows has a faster way for some tiles.
template <class R>
constexpr Reduction with_bands() {
  Reduction reduction = kBothWays<R>;
  reduction.along_rows = R::along;
  return reduction;
}

constexpr ReduceKernels make_table() {
  constexpr bool kKeepsSums = keeps(lw_reduce_sum) || keeps(lw_reduce_mean);
  ReduceKernels table{};
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    if constexpr (kKeepsSums && (kIsVector || type == lw_f32)) table.sum[type] = with_bands<FloatSum<Stored<type>>>();
  });
  if constexpr (kIsVector && keeps_any("fused")) {
    if constexpr (kKeepsSums) table.sum_of_squares = with_bands<FloatSum<Squared>>();
    if constexpr (keeps(lw_reduce_max)) table.largest_magnitude = with_bands<Extreme<int32_t, true, true>>();
  }
  for_types<lw_qs8, lw_qu8>([&](auto type) {
    if constexpr (kKeepsSums) table.sum[type] = with_bands<CodeSum<decltype(Stored<type>::code)>>();
  });
  if (keeps(lw_reduce_sum) && kKeptTypes.has(lw_s64)) table.sum[lw_s64] = reduction_of<WrappingSum>();
  for_sizes<uint8_t, uint16_t, uint32_t, uint64_t>([&](size_t size_class, auto bits) {
    if constexpr (keeps(lw_reduce_any)) table.any[size_class] = kBothWays<Truth<decltype(bits), false>>;
    if constexpr (keeps(lw_reduce_all)) table.all[size_class] = kBothWays<Truth<decltype(bits), true>>;
  });
  for_types<lw_f32, lw_f16, lw_bf16, lw_s8, lw_u8, lw_s16, lw_s32, lw_s64>([&](auto type) {
    if constexpr (keeps(lw_reduce_min)) table.minimum[type] = with_bands<Extreme<Stored<type>, false>>();
    if constexpr (keeps(lw_reduce_max)) table.maximum[type] = with_bands<Extreme<Stored<type>, true>>();
  });
  for_types<lw_f32, lw_s64>([&](auto type) {
    if constexpr (keeps(lw_reduce_argmin)) table.argmin[type] = reduction_of<ArgExtreme<Stored<type>, false>>();
    if constexpr (keeps(lw_reduce_argmax)) table.argmax[type] = reduction_of<ArgExtreme<Stored<type>, true>>();
  });
  return table;
}

}  // namespace

template <>
const ReduceKernels& kernels() {
  static constexpr ReduceKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
