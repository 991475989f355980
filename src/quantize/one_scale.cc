#include "src/quantize/one_scale.h"

namespace lanewise {

void with_one_scale(const Tile& tile, const Operand* operands, const Params& params) {
  const auto [kernel, split_inverse, zero_point_type, inverts_scale, wants_real_zero_point] = params.as<OneScale>();
  float scale = *operands[2].row<float>(0);
  if (inverts_scale) scale = 1 / scale;
  int32_t integer = 0;
  if (zero_point_type == lw_s8) integer = int32_t{*operands[3].row<int8_t>(0)};
  if (zero_point_type == lw_u8) integer = *operands[3].row<uint8_t>(0);
  if (zero_point_type == lw_s32) integer = *operands[3].row<int32_t>(0);
  auto real = static_cast<float>(integer);
  float high = 0, low = __builtin_nanf("");  // The divider is the quicker way for a few elements.
  constexpr size_t kWorthAnInverse = 256;
  const auto one = [](auto& value) { return Operand{reinterpret_cast<char*>(&value), 0, 0}; };
  if (split_inverse != nullptr && tile.rows * tile.columns >= kWorthAnInverse) {
    const Operand parts[] = {one(high), one(low), one(scale)};
    split_inverse({1, 1}, parts, params);
  }
  Operand converted[6];  // Given a list that is mostly zeros, g++ would first clear it by a slow string instruction.
  converted[0] = operands[0], converted[1] = operands[1], converted[2] = one(scale);
  converted[3] = wants_real_zero_point ? one(real) : one(integer);
  converted[4] = one(high), converted[5] = one(low);
  kernel(tile, converted, params);
}

}  // namespace lanewise
