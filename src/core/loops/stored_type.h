// The C++ type of each lw_datatype.
#pragma once

#include <tuple>

#include "lanewise.h"
#include "src/core/base/datatype.h"
#include "src/core/base/elements.h"
#include "src/core/base/trimming.h"
#include "src/core/simd/target.h"

namespace lanewise::LW_ISA {

// In the order of the enum.
template <lw_datatype kType>
struct StoredAs {
  using Type =
      std::tuple_element_t<kType, std::tuple<void, float, Half, BFloat, double, Complex<float>, Complex<double>,
                                             Boolean, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
                                             uint64_t, Quantized<int8_t>, Quantized<uint8_t>, void, void, E4M3, E5M2>>;
};
template <lw_datatype kType>
using Stored = typename StoredAs<kType>::Type;

// Calls visit(type), with the type as a constant, unless a trimmed build has no use for the type.
template <lw_datatype kType, class Visit>
constexpr void for_type([[maybe_unused]] Visit visit) {
  if constexpr (kCastableTypes.has(kType)) visit(std::integral_constant<lw_datatype, kType>());
}

template <lw_datatype... kTypes, class Visit>
constexpr void for_types(Visit visit) {
  (for_type<kTypes>(visit), ...);
}

// Whether a trimmed build has elements of this many bytes.
constexpr bool keeps_size(size_t size) {
  constexpr TypeSet kBySizeClass[] = {kFloat8s | kQuantizeds | TypeSet(lw_bool, lw_s8, lw_u8),
                                      TypeSet(lw_f16, lw_bf16, lw_s16, lw_u16), TypeSet(lw_f32),
                                      TypeSet(lw_f64, lw_c64, lw_s64, lw_u64), TypeSet(lw_c128)};
  return kCastableTypes.meets(kBySizeClass[__builtin_ctz(static_cast<unsigned>(size))]);
}

// Calls visit(size class, T{}) for each T of such a size.
template <class T, class... Others, class Visit>
constexpr void for_sizes([[maybe_unused]] Visit visit) {
  if constexpr (keeps_size(sizeof(T))) visit(__builtin_ctz(sizeof(T)), T{});
  if constexpr (sizeof...(Others) != 0) for_sizes<Others...>(visit);
}

template <class Visit, size_t... kTypes>
constexpr void for_every_type(Visit visit, std::index_sequence<kTypes...>) {
  for_types<static_cast<lw_datatype>(kTypes)...>(visit);
}

template <class Visit>
constexpr void for_every_type(Visit visit) {
  for_every_type(visit, std::make_index_sequence<kDatatypeCount>());
}

}  // namespace lanewise::LW_ISA
