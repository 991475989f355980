// The kernels that every family's pipeline shares: casts, clamps and moves.
#include "src/kernels/map.h"
#include "src/kernels/move.h"
#include "src/kernels/stored_type.h"
#include "src/math/element_casts.h"
#include "src/math/exact.h"

namespace lanewise::LW_ISA {
namespace {

template <class From, class To>
void codec_kernel(Extent extent, Source source, Target target, const MapParams& params) {
  map_vectors<From, To>(extent, source, target, Identity(), params.quantization);
}

// A fixed count and a private result are what lets compilers vectorise this at -O2.
template <class From, class To, To (*kCast)(From) = cast<To, From>>
void element_kernel(Extent extent, Source source, Target target, const MapParams&) {
  constexpr size_t kBatch = kLanes<uint8_t>;
  for (size_t row = 0; row < extent.rows; ++row) {
    const From* x = source.row<From>(row);
    To* y = target.row<To>(row);
    size_t i = 0;
    for (; kIsVector && i + kBatch <= extent.columns; i += kBatch) {
      To batch[kBatch];
      for (size_t j = 0; j < kBatch; ++j) batch[j] = kCast(read_unaligned<From>(x + i + j));
      std::memcpy(y + i, batch, sizeof(batch));
    }
#pragma GCC unroll 1
    for (; i < extent.columns; ++i) write_unaligned(y + i, kCast(read_unaligned<From>(x + i)));
  }
}

template <class T>
void clamp_kernel(Extent extent, Source source, Target target, const MapParams& params) {
  using Lane = typename Codec<T>::Lane;
  Lane low, high;
  if constexpr (std::is_integral_v<T>) {
    low = static_cast<T>(params.integer_limits.low), high = static_cast<T>(params.integer_limits.high);
  } else {
    low = static_cast<Lane>(params.real_limits.low), high = static_cast<Lane>(params.real_limits.high);
  }
  map_vectors<T, T>(extent, source, target, [=](auto x) LW_INLINE_LAMBDA { return clamp(x, low, high); });
}

template <class Real>
void clamp_parts_kernel(Extent extent, Source source, Target target, const MapParams& params) {
  clamp_kernel<Real>({extent.rows, 2 * extent.columns}, {source.data, 2 * source.stride},
                     {target.data, 2 * target.stride}, params);
}

void fence() { finish_streams(); }

template <lw_datatype kFrom, lw_datatype kTo>
constexpr void add_cast(CastKernels& table) {
  table.cast[kFrom][kTo] = element_kernel<Stored<kFrom>, Stored<kTo>>;
}

constexpr CastKernels make_table() {
  CastKernels table{};
  for_types<lw_f16, lw_bf16, lw_qs8, lw_qu8, lw_f8e4m3fn, lw_f8e5m2>([&](auto type) {
    table.cast[type][lw_f32] = codec_kernel<Stored<type>, float>;
    table.cast[lw_f32][type] = codec_kernel<float, Stored<type>>;
  });
  for_types<lw_qs8, lw_qu8>([&](auto type) {
    table.cast[type][lw_f16] = codec_kernel<Stored<type>, Half>;
    table.cast[lw_f16][type] = codec_kernel<Half, Stored<type>>;
  });
  for_types<lw_bool, lw_s8, lw_u8, lw_s16, lw_u16, lw_s32, lw_u32, lw_s64, lw_u64>([&](auto type) {
    add_cast<type, lw_f32>(table);
    add_cast<lw_f32, type>(table);
    add_cast<lw_f64, type>(table);
  });
  for_types<lw_f32, lw_s32, lw_u32, lw_s64, lw_u64>([&](auto type) { add_cast<type, lw_f64>(table); });
  for_types<lw_bool, lw_s8, lw_u8, lw_s16, lw_u16, lw_s64>([&](auto type) { add_cast<type, lw_s32>(table); });
  for_types<lw_s8, lw_s16, lw_s64>([&](auto type) { add_cast<lw_s32, type>(table); });
  add_cast<lw_u32, lw_s64>(table);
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
  table.clamp[lw_c64] = clamp_parts_kernel<float>;
  table.clamp[lw_c128] = clamp_parts_kernel<double>;

  table.copy = copy_kernel;
  table.stream = kHasStreams ? stream_kernel : copy_kernel;
  table.finish_streams = fence;
  for_types<lw_u8, lw_u16, lw_u32, lw_u64, lw_c128>([&](auto type) {
    constexpr size_t kSize = sizeof(Stored<type>);
    table.rearrange[__builtin_ctz(kSize)] = rearrange_kernel<kSize>;
    table.fill_rows[__builtin_ctz(kSize)] = fill_rows_kernel<Stored<type>>;
  });
  table.unpack_nibbles = unpack_nibbles;
  table.pack_nibbles = pack_nibbles;
  return table;
}

}  // namespace

template <>
const CastKernels& kernels() {
  static constexpr CastKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
