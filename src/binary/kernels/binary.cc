// The binary kernels. Nearly all have one type for both inputs; the engine casts the rest.
#include "src/binary/kernels/complex.h"
#include "src/binary/kernels/fixed_point.h"
#include "src/binary/kernels/zip.h"
#include "src/core/loops/float_bits.h"
#include "src/core/loops/map.h"
#include "src/core/loops/stored_type.h"
#include "src/core/math/exact.h"

namespace lanewise::LW_ISA {
namespace {

// For what no ISA has an instruction for.
template <class T, auto kFunction>
void element_kernel(const Tile& tile, const Operand* operands, [[maybe_unused]] const Params& params) {
  T alpha{};
  if constexpr (!std::is_integral_v<T>) {
    using Real = decltype(T::re);
    const auto given = params.as<BinaryParams>();
    alpha = {static_cast<Real>(given.alpha), static_cast<Real>(given.imaginary_alpha)};
  }
  for (size_t row = 0; row < tile.rows; ++row) {
    auto* y = operands[0].row<decltype(kFunction(alpha, alpha, alpha))>(row);
    const T* a = operands[1].row<T>(row);
    const T* b = operands[2].row<T>(row);
    for (size_t i = 0; i < tile.columns; ++i) {
      write_unaligned(y + i, kFunction(read_unaligned<T>(a + i), read_unaligned<T>(b + i), alpha));
    }
  }
}

// The two cases that would raise a signal get values.
template <class T>
LW_INLINE T integer_divide(T a, T b, T) {
  if (b == 0) return 0;
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(0 - static_cast<uint64_t>(a));
  return static_cast<T>(a / b);
}

template <class T, bool kExpected>
LW_INLINE bool complex_equality_is(T a, T b, T) {
  return (a.re == b.re && a.im == b.im) == kExpected;
}

// The SIMD layer narrows only 32-bit lanes to bytes. For lanes of 16 and 64 bits, a fixed count and a private result
// let compilers find their own way.
template <class Function, class T, bool kPerRow>
void batched_test_kernel(const Tile& tile, const Operand* operands, const Params&) {
  constexpr size_t kBatch = kLanes<uint8_t>;
  const size_t columns = tile.columns;
  for (size_t row = 0; row < tile.rows; ++row) {
    auto* y = operands[0].row<uint8_t>(row);
    const T* a = operands[1].row<T>(row);
    const T* b = operands[2].row<T>(row);
    const T b_value = read_unaligned<T>(b);
    const auto test = [=](size_t i) LW_INLINE_LAMBDA -> uint8_t {
      return Function()(read_unaligned<T>(a + i), kPerRow ? b_value : read_unaligned<T>(b + i), T{});
    };
    size_t i = 0;
    for (; kIsVector && i + kBatch <= columns; i += kBatch) {
      uint8_t batch[kBatch];
      for (size_t j = 0; j < kBatch; ++j) batch[j] = test(i + j);
      std::memcpy(y + i, batch, kBatch);
    }
    LW_KEEP_LOOP
    for (; i < columns; ++i) y[i] = test(i);
  }
}

// The commonest exponents take a few operations each, which give the bits that Pow gives them.
[[maybe_unused]] void power_per_row(const Tile& tile, const Operand* operands, const Params& params) {
  for (size_t row = 0; row < tile.rows; ++row) {
    const Operand line[] = {{operands[0].row<char>(row), 0, sizeof(float)},
                            {operands[1].row<char>(row), 0, sizeof(float)},
                            {operands[2].row<char>(row), 0, 0}};
    const float exponent = *line[2].row<float>(0);
    Kernel kernel = binary_kernel<Power, true, float>;
    if (exponent == 2) kernel = unary_kernel<Square, float>;
    if (exponent == 3) kernel = unary_kernel<Cube, float>;
    if (exponent == -1) kernel = unary_kernel<Reciprocal, float>;
    if (exponent == 0.5f) kernel = unary_kernel<PowHalf, float>;
    kernel({1, tile.columns}, line, params);
  }
}

// The minimum or maximum of 16-bit floats, on their bits.
// As integers, floats are in order unless both are negative, and then in reverse order.
template <class T, bool kIsMaximum>
struct ExtremeOfBits : Commutative {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    const V extreme = (kIsMaximum ? maximum(a, b) : minimum(a, b)) ^ ((a ^ b) & ((a & b) >> 15));
    return extreme | nans_among<T>(maximum(a & INT16_MAX, b & INT16_MAX));
  }
};

// Wrapping arithmetic has no sign, so U8 shares S8's kernels for these.
template <class Function>
constexpr bool kIgnoresSign = std::is_same_v<Function, Add> || std::is_same_v<Function, Mirror<Add>> ||
                              std::is_same_v<Function, Multiply> || std::is_same_v<Function, SquaredDifference> ||
                              std::is_same_v<Function, Equal> || std::is_same_v<Function, NotEqual>;

// Only the types of a model's activations, masks and indices get the forms for a broadcast input, and only where the
// function is cheap enough for them to matter.
template <lw_binary_kind kKind, class Function, lw_datatype kType>
constexpr Forms forms() {
  using T = Stored<kType == lw_u8 && kIgnoresSign<Function> ? lw_s8 : kType>;
  constexpr BinaryKindInfo kInfo = kBinaryKinds[kKind];
  using Y = std::conditional_t<kInfo.gives_bool(), Boolean, T>;
  if constexpr (kInfo.gives_bool() && (sizeof(T) == 8 || kType == lw_s16)) {
    Forms batched = {};
    if constexpr (kIsMirrored<Function>) {
      batched.elementwise = with_inputs_swapped<batched_test_kernel<Mirror<Function>, T, false>>;
    } else {
      batched.elementwise = batched_test_kernel<Function, T, false>;
    }
    if constexpr (kIsVector && kType == lw_s64) {
      batched.first_per_row = with_inputs_swapped<batched_test_kernel<Mirror<Function>, T, true>>;
      batched.rest_per_row = batched_test_kernel<Function, T, true>;
    }
    return batched;
  } else if constexpr (kKind == lw_binary_pow) {
    return {elementwise_form<Function, T>(), nullptr, power_per_row};
  } else if constexpr (kIsVector && (kKind == lw_binary_minimum || kKind == lw_binary_maximum) &&
                       (kType == lw_f16 || kType == lw_bf16)) {
    return kEveryForm<ExtremeOfBits<T, kKind == lw_binary_maximum>, int16_t>;
  } else if constexpr (kKind == lw_binary_copysign) {
    // A 16-bit float needs no widening to have its sign changed.
    return kElementwiseOnly<Function, std::conditional_t<sizeof(T) == 2, int16_t, T>>;
  } else if constexpr (kIsVector &&
                       (kActivationTypes.has(kType) || (kInfo.gives_bool() && (kType == lw_bool || kType == lw_s32))) &&
                       kInfo.of_class != BinaryClass::kGated) {
    return kEveryForm<Function, T, Y>;
  } else {
    return kElementwiseOnly<Function, T, Y>;
  }
}

constexpr bool kKeepsSums = keeps(lw_binary_add) || keeps(lw_binary_subtract) || keeps(lw_binary_rsub);

constexpr bool is_built(lw_binary_kind kind, lw_datatype type) { return keeps(kind) && kComputedTypes.has(type); }

template <lw_binary_kind kKind, class Function>
constexpr void add_kind(BinaryKernels& table) {
  for_every_type([&](auto type) {
    if constexpr (is_built(kKind, type) && kBinaryKinds[kKind].vector_types.has(type))
      table.function[kKind][type] = forms<kKind, Function, type>();
  });
}

template <lw_datatype kA, lw_datatype kB>
constexpr void add_mixed(BinaryKernels& table) {
  constexpr Kernel kKernel = binary_kernel<Add, false, Stored<kA>, Stored<kB>, float>;
  table.mixed_add[kA][kB].elementwise = kKernel;
  table.mixed_reverse_add[kB][kA].elementwise = with_inputs_swapped<kKernel>;
}

constexpr BinaryKernels make_table() {
  BinaryKernels table{};
#define LW_ADD_KIND(name, Function, ...) add_kind<lw_binary_##name, Function>(table);
  LW_BINARY_KINDS(LW_ADD_KIND)
#undef LW_ADD_KIND

  const auto set = [&](lw_binary_kind kind, lw_datatype type, Kernel kernel) {
    if (is_built(kind, type)) table.function[kind][type].elementwise = kernel;
  };
  for_types<lw_s8, lw_u8, lw_s16, lw_s32, lw_s64>([&](auto type) {
    using T = Stored<type>;
    set(lw_binary_divide, type, element_kernel<T, integer_divide<T>>);
    if (is_built(lw_binary_add, type)) table.sum[type] = kElementwiseOnly<Sum, std::make_signed_t<T>>;
    if (is_built(lw_binary_subtract, type))
      table.difference[type] = kElementwiseOnly<Difference, std::make_signed_t<T>>;
  });
  if constexpr (kIsVector && kKeepsSums) {
    for_types<lw_f16, lw_bf16>([&](auto type) {
      add_mixed<type, lw_f32>(table);
      add_mixed<lw_f32, type>(table);
    });
  }
  for_types<lw_qs8, lw_qu8>([&](auto type) {
    using Code = decltype(Stored<type>::code);
    if constexpr (kIsVector && kKeepsSums) table.fixed_sum[type].elementwise = fixed_sum_kernel<Code>;
    if constexpr (kIsNeon64 && kKeepsSums) table.digit_sum[type].elementwise = digit_sum_kernel<Code>;
    if constexpr (kIsNeon64 && keeps(lw_binary_multiply))
      table.fixed_product[type].elementwise = fixed_product_kernel<Code>;
  });
  for_types<lw_c64, lw_c128>([&](auto type) {
    using T = Stored<type>;
    using Real = decltype(T::re);
    set(lw_binary_add, type, element_kernel<T, complex_add<Real>>);
    set(lw_binary_subtract, type, element_kernel<T, complex_add<Real>>);
    set(lw_binary_rsub, type, with_inputs_swapped<element_kernel<T, complex_add<Real>>>);
    set(lw_binary_multiply, type, element_kernel<T, complex_multiply<Real>>);
    set(lw_binary_divide, type, element_kernel<T, complex_divide<Real>>);
    set(lw_binary_equal, type, element_kernel<T, complex_equality_is<T, true>>);
    set(lw_binary_not_equal, type, element_kernel<T, complex_equality_is<T, false>>);
  });
  return table;
}

}  // namespace

template <>
const BinaryKernels& kernels() {
  static constexpr BinaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
