// The C++ type of each lw_datatype.
#pragma once

#include <tuple>

#include "lanewise.h"
#include "src/base/datatype.h"
#include "src/base/elements.h"
#include "src/simd/target.h"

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

// Calls visit(type) for each of the types, as a constant.
template <lw_datatype... kTypes, class Visit>
constexpr void for_types(Visit visit) {
  (visit(std::integral_constant<lw_datatype, kTypes>()), ...);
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
