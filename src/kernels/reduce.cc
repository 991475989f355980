// The kernels of the reductions.
#include "src/kernels/reduce_extreme.h"
#include "src/kernels/reduce_integers.h"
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
    if constexpr (kIsVector || type == lw_f32) {
      table.sum[type] = kBothWays<FloatSum<Stored<type>>>;
      table.sum[type].along_rows = FloatSum<Stored<type>>::along;
    }
  });
  table.sum[lw_qs8] = kBothWays<CodeSum<int8_t>>;
  table.sum[lw_qu8] = kBothWays<CodeSum<uint8_t>>;
  for_types<lw_u8, lw_u16, lw_u32, lw_u64>([&](auto type) {
    using Bits = Stored<type>;
    table.any[__builtin_ctz(sizeof(Bits))] = kBothWays<Truth<Bits, false>>;
    table.all[__builtin_ctz(sizeof(Bits))] = kBothWays<Truth<Bits, true>>;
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
