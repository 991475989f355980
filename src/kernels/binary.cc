// The binary kernels. Nearly all have one type for the three tensors; the pipeline casts the rest.
#include <initializer_list>

#include "src/kernels/stored_type.h"
#include "src/kernels/zip.h"
#include "src/math/arithmetic.h"
#include "src/math/complex.h"

namespace lanewise::LW_ISA {
namespace {

// For what no ISA has an instruction for.
template <class T, T (*kFunction)(T, T, T)>
void element_kernel(Extent extent, const Source* inputs, Target target, [[maybe_unused]] const ZipParams& params) {
  T alpha{};
  if constexpr (!std::is_integral_v<T>) {
    alpha = {static_cast<decltype(T::re)>(params.alpha_real), static_cast<decltype(T::re)>(params.alpha_imaginary)};
  }
  for (size_t row = 0; row < extent.rows; ++row) {
    const T* a = inputs[0].row<T>(row);
    const T* b = inputs[1].row<T>(row);
    T* y = target.row<T>(row);
    for (size_t i = 0; i < extent.columns; ++i) {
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

// A 16-bit float needs no widening to have its sign changed.
template <class T>
constexpr ZipKernels kCopysign = kElementwiseOnly<Copysign, std::conditional_t<sizeof(T) == 2, int16_t, T>>;

// The types of a model's activations also get the form for a column or a scalar. For the others it is expanded.
template <class Function, lw_datatype kType>
constexpr ZipKernels forms() {
  if constexpr (kIsVector && kActivationTypes.has(kType)) {
    return kBothForms<Function, Stored<kType>>;
  } else {
    return kElementwiseOnly<Function, Stored<kType>>;
  }
}

template <ZipKernel kKernel>
void with_inputs_swapped(Extent extent, const Source* inputs, Target target, const ZipParams& params) {
  const Source swapped[] = {inputs[1], inputs[0]};
  ZipParams formats = params;
  formats.a = params.b;
  formats.b = params.a;
  kKernel(extent, swapped, target, formats);
}

template <lw_datatype kType>
constexpr ZipKernels kReversedAdd = {with_inputs_swapped<forms<Add, kType>().elementwise>,
                                     forms<ReverseAdd, kType>().per_row};

template <lw_datatype kA, lw_datatype kB>
constexpr void add_mixed(BinaryKernels& table) {
  constexpr ZipKernel kKernel = binary_kernel<Add, float, false, Stored<kA>, Stored<kB>>;
  table.mixed_add[kA][kB] = kKernel;
  table.mixed_reverse_add[kB][kA] = with_inputs_swapped<kKernel>;
}

constexpr BinaryKernels make_table() {
  BinaryKernels table{};
  auto& function = table.function;
  for_types<lw_f32, lw_f16, lw_bf16, lw_f64, lw_qs8, lw_qu8, lw_s8, lw_u8, lw_s16, lw_s32, lw_s64>([&](auto type) {
    using T = Stored<type>;
    function[lw_binary_add][type] = function[lw_binary_subtract][type] = forms<Add, type>();
    function[lw_binary_rsub][type] = kReversedAdd<type>;
    function[lw_binary_multiply][type] = forms<Multiply, type>();
    if constexpr (!kQuantizeds.has(type)) {
      function[lw_binary_minimum][type] = forms<Minimum, type>();
      function[lw_binary_maximum][type] = forms<Maximum, type>();
      function[lw_binary_squared_difference][type] = forms<SquaredDifference, type>();
    }
    if constexpr (kFloats.has(type)) {
      function[lw_binary_divide][type] = forms<Divide, type>();
      function[lw_binary_copysign][type] = kCopysign<T>;
    }
    if constexpr (!kIntegers.has(type)) function[lw_binary_prelu][type] = forms<Prelu, type>();
    if constexpr (kModelFloats.has(type)) {
      function[lw_binary_swiglu][type] = kElementwiseOnly<Gated<Silu>, T>;
      function[lw_binary_geglu][type] = kElementwiseOnly<Gated<Gelu>, T>;
      function[lw_binary_geglu_tanh][type] = kElementwiseOnly<Gated<GeluTanh>, T>;
    }
    if constexpr (kIntegers.has(type)) {
      function[lw_binary_divide][type].elementwise = element_kernel<T, integer_divide<T>>;
      table.sum[type] = kElementwiseOnly<Sum, T>;
      table.difference[type] = kElementwiseOnly<Difference, T>;
    }
  });
  if constexpr (kIsVector) {
    for_types<lw_f16, lw_bf16>([&](auto type) {
      add_mixed<type, lw_f32>(table);
      add_mixed<lw_f32, type>(table);
    });
  }
  // Wrapping arithmetic has no sign.
  for (const auto kind :
       {lw_binary_add, lw_binary_subtract, lw_binary_rsub, lw_binary_multiply, lw_binary_squared_difference}) {
    function[kind][lw_u8] = function[kind][lw_s8];
  }
  table.sum[lw_u8] = table.sum[lw_s8];
  table.difference[lw_u8] = table.difference[lw_s8];
  for_types<lw_c64, lw_c128>([&](auto type) {
    using T = Stored<type>;
    function[lw_binary_add][type].elementwise = element_kernel<T, complex_add>;
    function[lw_binary_subtract][type] = function[lw_binary_add][type];
    function[lw_binary_rsub][type].elementwise = with_inputs_swapped<element_kernel<T, complex_add>>;
    function[lw_binary_multiply][type].elementwise = element_kernel<T, complex_multiply>;
    function[lw_binary_divide][type].elementwise = element_kernel<T, complex_divide>;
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
