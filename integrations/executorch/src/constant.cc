#include "integrations/executorch/src/constant.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace lanewise::et {

double to_double(const Scalar& value) {
  if (value.isFloatingPoint()) return value.to<double>();
  return value.isBoolean() ? value.to<bool>() : value.to<int64_t>();
}

template <typename Element>
std::optional<Constant> Constant::stored_as(const Scalar& value, lw_datatype type) {
  using Limits = std::numeric_limits<Element>;
  const double real = to_double(value);
  Element element;
  if constexpr (std::is_same_v<Element, bool>) {
    element = real != 0;
  } else if constexpr (Limits::is_integer) {
    if (!(std::abs(real) < 0x1p63) && value.isFloatingPoint()) return std::nullopt;
    if (real < static_cast<double>(Limits::lowest()) || real > static_cast<double>(Limits::max())) return std::nullopt;
    element = value.isIntegral(false) ? value.to<int64_t>() : static_cast<int64_t>(real);
  } else {
    if (std::isfinite(real) && std::abs(real) > static_cast<double>(Limits::max())) return std::nullopt;
    // An integer that went through a double first would be rounded twice on its way to F32.
    element = value.isIntegral(false) ? static_cast<Element>(value.to<int64_t>()) : static_cast<Element>(real);
  }
  Constant constant;
  constant.type_ = type;
  std::memcpy(&constant.bits_, &element, sizeof(element));
  return constant;
}

std::optional<Constant> Constant::of(const Scalar& value, lw_datatype type) {
  switch (type) {
    case lw_f32:
      return stored_as<float>(value, type);
    case lw_f16:
      return stored_as<executorch::aten::Half>(value, type);
    case lw_bf16:
      return stored_as<executorch::aten::BFloat16>(value, type);
    case lw_f64:
      return stored_as<double>(value, type);
    case lw_bool:
      return stored_as<bool>(value, type);
    case lw_s8:
      return stored_as<int8_t>(value, type);
    case lw_u8:
      return stored_as<uint8_t>(value, type);
    case lw_s16:
      return stored_as<int16_t>(value, type);
    case lw_s32:
      return stored_as<int32_t>(value, type);
    case lw_s64:
      return stored_as<int64_t>(value, type);
    default:
      return std::nullopt;
  }
}

}  // namespace lanewise::et
