// The kernels of the reductions.
#include "src/kernels/reduce_extreme.h"
#include "src/kernels/reduce_sum.h"
#include "src/kernels/stored_type.h"
#include "src/kernels/tables.h"

namespace lanewise::LW_ISA {
namespace {

template <class R>
constexpr Reduction kBothWays = reduction_of<R>(R::across_rows);

constexpr ReduceKernels make_table() {
  ReduceKernels table{};
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    if constexpr (kIsVector || type == lw_f32) table.sum[type] = kBothWays<FloatSum<Stored<type>>>;
  });
  table.sum[lw_s64] = reduction_of<WrappingSum>();
  for_types<lw_f32, lw_f16, lw_bf16, lw_s8, lw_u8, lw_s16, lw_s32, lw_s64>([&](auto type) {
    table.minimum[type] = kBothWays<Extreme<Stored<type>, false>>;
    table.maximum[type] = kBothWays<Extreme<Stored<type>, true>>;
  });
  for_types<lw_f32, lw_s64>([&](auto type) {
    table.argmin[type] = reduction_of<ArgExtreme<Stored<type>, false>>();
    table.argmax[type] = reduction_of<ArgExtreme<Stored<type>, true>>();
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
