// The kernels that the engine puts around any family's own: casts, clamps and moves.
#include "src/core/engine/kernels/element_casts.h"
#include "src/core/engine/kernels/move.h"
#include "src/core/engine/kernels/nibbles.h"
#include "src/core/engine/table.h"
#include "src/core/loops/map.h"
#include "src/core/loops/stored_type.h"
#include "src/core/math/exact.h"

namespace lanewise::LW_ISA {
namespace {

template <class From, class To>
void codec_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  map_vectors<From, To>(tile, operands, Identity(), params.as<Quantization>());
}

// Compilers vectorise this at -O2 only if the trip count is fixed and the results go to a local array, which cannot
// alias the input.
template <class From, class To, To (*kCast)(From) = cast<To, From>>
void element_kernel(const Tile& tile, const Operand* operands, const Params&) {
  constexpr size_t kBatch = kLanes<uint8_t>;
  const size_t columns = tile.columns;
  for (size_t row = 0; row < tile.rows; ++row) {
    const From* x = operands[1].row<From>(row);
    To* y = operands[0].row<To>(row);
    size_t i = 0;
    for (; kIsVector && i + kBatch <= columns; i += kBatch) {
      To batch[kBatch];
      for (size_t j = 0; j < kBatch; ++j) batch[j] = kCast(read_unaligned<From>(x + i + j));
      std::memcpy(y + i, batch, sizeof(batch));
    }
#pragma GCC unroll 1
    for (; i < columns; ++i) write_unaligned(y + i, kCast(read_unaligned<From>(x + i)));
  }
}

template <class T>
void clamp_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  using Lane = typename Codec<T>::Lane;
  const auto limits = params.as<std::conditional_t<std::is_integral_v<T>, IntegerLimits, RealLimits>>();
  const auto low = static_cast<Lane>(limits.low), high = static_cast<Lane>(limits.high);
  map_vectors<T, T>(tile, operands, [=](auto x) LW_INLINE_LAMBDA { return clamp(x, low, high); });
}

template <class Real>
void clamp_parts_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  clamp_kernel<Real>({tile.rows, 2 * tile.columns}, operands, params);
}

void fence() { finish_streams(); }

template <lw_datatype kFrom, lw_datatype kTo>
constexpr void add_cast(CastKernels& table) {
  if constexpr (kCastableTypes.has(kFrom) && kCastableTypes.has(kTo)) {
    table.cast[kFrom][kTo] = element_kernel<Stored<kFrom>, Stored<kTo>>;
  }
}

constexpr CastKernels make_table() {
  CastKernels table{};
  table.lanes = kLanes<float>;
  for_types<lw_f16, lw_bf16, lw_qs8, lw_qu8, lw_f8e4m3fn, lw_f8e5m2>([&](auto type) {
    table.cast[type][lw_f32] = codec_kernel<Stored<type>, float>;
    table.cast[lw_f32][type] = codec_kernel<float, Stored<type>>;
  });
  for_types<lw_qs8, lw_qu8>([&](auto type) {
    if constexpr (kKeptTypes.has(lw_f16)) {
      table.cast[type][lw_f16] = codec_kernel<Stored<type>, Half>;
      table.cast[lw_f16][type] = codec_kernel<Half, Stored<type>>;
    }
  });
  for_types<lw_bool, lw_s8, lw_u8, lw_s16, lw_u16, lw_s32, lw_u32, lw_s64, lw_u64>([&](auto type) {
    using T = Stored<type>;
    if constexpr (sizeof(T) <= 2 || type == lw_s32) {
      table.cast[type][lw_f32] = codec_kernel<AsFloat<T>, float>;
    } else {
      add_cast<type, lw_f32>(table);
    }
    if constexpr (sizeof(T) <= 2) {
      table.cast[lw_f32][type] = codec_kernel<float, AsFloat<T>>;
    } else {
      add_cast<lw_f32, type>(table);
    }
    add_cast<lw_f64, type>(table);
  });
  for_types<lw_f32, lw_s32, lw_u32, lw_s64, lw_u64>([&](auto type) { add_cast<type, lw_f64>(table); });
  for_types<lw_bool, lw_s8, lw_u8, lw_s16, lw_u16, lw_s64>([&](auto type) { add_cast<type, lw_s32>(table); });
  for_types<lw_s8, lw_s16, lw_s64>([&](auto type) { add_cast<lw_s32, type>(table); });
  add_cast<lw_u32, lw_s64>(table);
  // A byte is true if it is not 0, whichever its type.
  if (kCastableTypes.has(lw_bool)) table.cast[lw_bool][lw_u8] = codec_kernel<Boolean, Boolean>;
  for_types<lw_s16, lw_s32, lw_s64>([&](auto type) { add_cast<type, lw_bool>(table); });
  add_cast<lw_f64, lw_f32>(table);
  add_cast<lw_f32, lw_c64>(table);
  add_cast<lw_f64, lw_c128>(table);
  add_cast<lw_c64, lw_c128>(table);
  add_cast<lw_c128, lw_c64>(table);
  for_types<lw_c64, lw_c128>([&](auto type) { add_cast<type, lw_bool>(table); });
  for_types<lw_f64, lw_s32, lw_u32, lw_s64, lw_u64>(
      [&](auto type) { table.to_odd_f32[type] = element_kernel<Stored<type>, float, to_odd_float<Stored<type>>>; });

  for_types<lw_f32, lw_f16, lw_bf16, lw_f64, lw_s8, lw_u8, lw_s16, lw_u16, lw_s32, lw_u32, lw_s64, lw_u64>(
      [&](auto type) { table.clamp[type] = clamp_kernel<Stored<type>>; });
  for_types<lw_c64, lw_c128>([&](auto type) { table.clamp[type] = clamp_parts_kernel<decltype(Stored<type>::re)>; });

  for_sizes<uint8_t, uint16_t, uint32_t, uint64_t, Complex<double>>(
      [&](size_t size_class, auto element) { table.move[size_class] = move_kernel<decltype(element)>; });
  if constexpr (kHasStreams) table.stream = stream_kernel;
  table.finish_streams = fence;
  if (kKeptTypes.meets(kNibbles)) {
    table.unpack_signed = unpack_kernel<true>;
    table.unpack_unsigned = unpack_kernel<false>;
    table.pack = pack_kernel;
  }
  return table;
}

}  // namespace

template <>
const CastKernels& kernels() {
  static constexpr CastKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
