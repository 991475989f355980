#include "test/simd/probe.h"

#include "src/core/simd/access.h"
#include "src/core/simd/exponent.h"
#include "src/core/simd/transpose.h"

namespace lanewise::LW_ISA {
namespace {

// STATEMENT sees the vectors a, b and c of one step, and stores to y. Only a macro can make a function of it.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define LW_PROBE_STORE(NAME, DOMAIN, T, STATEMENT)                                                                   \
  {NAME, Domain::DOMAIN, sizeof(T), [](size_t count, const float* pa, const float* pb, const float* pc, void* out) { \
     T* y = static_cast<T*>(out);                                                                                    \
     for_each_step<float>(count, [&](auto step) {                                                                    \
       [[maybe_unused]] const auto a = load(pa, step), b = load(pb, step), c = load(pc, step);                       \
       STATEMENT;                                                                                                    \
     });                                                                                                             \
   }}
// NOLINTEND(bugprone-macro-parentheses)
#define LW_PROBE(DOMAIN, EXPRESSION) LW_PROBE_STORE(#EXPRESSION, DOMAIN, float, store(y, EXPRESSION, step))

// The same for steps of doubles. Their thirds and sevenths fill the mantissas.
#define LW_PROBE_F64(EXPRESSION)                                                                       \
  {"F64 " #EXPRESSION, Domain::kAnything, sizeof(double),                                              \
   [](size_t count, const float* pa, const float* pb, const float* pc, void* out) {                    \
     for_each_step<double>(count, [&](auto step) {                                                     \
       [[maybe_unused]] const auto a = load_as_double(pa, step) / 3, b = load_as_double(pb, step) / 7, \
                                   c = load_as_double(pc, step);                                       \
       store(static_cast<double*>(out), EXPRESSION, step);                                             \
     });                                                                                               \
   }}

template <class T, class Step>
auto extend(const float* bytes, Step step) {
  return to_float(load_extended(reinterpret_cast<const T*>(bytes), step));
}

// Where x has no mantissa, only this combination of the two parts is promised.
template <class V>
V recombine(V x) {
  const auto [mantissa, exponent] = split_exponent(x);
  return fma(exponent, 4, mantissa);
}

// 1 where an estimate is as close to the true value as the backend says, else 0.
template <class V>
V is_close(V estimate, V exact) {
  return select(abs(estimate / exact - 1) > 1.0F / (1 << kEstimateBits), V(0), V(1));
}

template <class Table, size_t kEntries>
void look_up(size_t count, const float* a, const float*, const float*, void* output) {
  uint8_t entries[kEntries];
  for (size_t i = 0; i < kEntries; ++i) entries[i] = static_cast<uint8_t>(i * 167 + 13);
  const Table table(entries);
  for_each_step<uint8_t>(count, [&](auto step) {
    const auto index = load(reinterpret_cast<const uint8_t*>(a), step) & (kEntries - 1);
    store(static_cast<uint8_t*>(output), table[index], step);
  });
}

void narrow(size_t count, const float* a, const float* b, const float*, void* output) {
  for_each_step<double>(count, [&](auto step) {
    store_as_float(static_cast<float*>(output), load_as_double(a, step) * load_as_double(b, step), step);
  });
}

// Operations across lanes get the same number of them on every backend, in as many registers as that takes.
constexpr size_t kWidth = 16;
using Window = F32<kWidth / kLanes<float>>;

// Output i is a function of the kWidth inputs from i on, wrapping around.
template <class T, T (*kFunction)(Window)>
void slide(size_t count, const float* a, const float*, const float*, void* output) {
  for (size_t i = 0; i < count; ++i) {
    float window[kWidth];
    for (size_t lane = 0; lane < kWidth; ++lane) window[lane] = a[(i + lane) % count];
    static_cast<T*>(output)[i] = kFunction(load(window, Step<Window::kRegisters>{}));
  }
}

float sum(Window x) { return sum_of(x); }
double sum_of_thirds(Window x) { return sum_of(to_double(x) / 3); }
float largest(Window x) { return largest_of(x) + 0.0F; }  // The sign of a zero is free.
float least(Window x) { return -largest_of(-least_register(x)) + 0.0F; }
float first(Window x) { return first_of(slice<0, 1>(x)); }
float has_huge(Window x) { return any(x > 0x1p100F) ? 1 : 0; }

// Transposes a square matrix of the inputs' bits. The outputs sample it, differently for each count.
template <class T>
void transpose_matrix(size_t count, const float* a, const float*, const float*, void* output) {
  constexpr size_t kSide = 64 / sizeof(T);
  T matrix[kSide][kSide], transposed[kSide][kSide];
  for (size_t i = 0; i < kSide * kSide; ++i)
    matrix[i / kSide][i % kSide] = static_cast<T>(uint64_t{bit_cast<uint32_t>(a[i % count])} + i);
  for (size_t row = 0; row < kSide; row += kLanes<T>) {
    for (size_t column = 0; column < kSide; column += kIsVector ? kQuadwordLanes<T> : 1) {
      if constexpr (kIsVector) {
        transpose_lines<T, kLanes<T>>(reinterpret_cast<const char*>(&matrix[row][column]), sizeof(matrix[0]),
                                      reinterpret_cast<char*>(&transposed[column][row]), sizeof(transposed[0]));
      } else {
        transposed[column][row] = matrix[row][column];
      }
    }
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t at = (count * 29 + i * 7) % (kSide * kSide);
    static_cast<uint8_t*>(output)[i] = static_cast<uint8_t>(transposed[at / kSide][at % kSide]);
  }
}

constexpr Probe kProbes[] = {
    LW_PROBE(kAnything, (a + b) * c - a / b),
    LW_PROBE(kAnything, fma(a, b, c)),
    LW_PROBE(kAnything, sqrt(a)),
    LW_PROBE(kAnything, with_sign(abs(a), flip_sign(b))),
    LW_PROBE(kAnything, minimum(a, b)),
    LW_PROBE(kAnything, maximum(a, b)),
    LW_PROBE(kOrderedLimits, clamp(a, b, c)),
    LW_PROBE(kNonzeroLimit, at_least(a, b)),
    LW_PROBE(kNonzeroLimit, at_most(a, b)),
    LW_PROBE(kNumbers, positive_part(a)),
    LW_PROBE(kAnything, select((a < b) | is_nan(c), a, b)),
    LW_PROBE(kAnything, select((a >= b) & (b != c), a, c)),
    LW_PROBE(kAnything, round<Rounding::kNearestEven>(a)),
    LW_PROBE(kAnything, round<Rounding::kDown>(a)),
    LW_PROBE(kAnything, round<Rounding::kUp>(a)),
    LW_PROBE(kAnything, round<Rounding::kTowardZero>(a)),
    LW_PROBE(kAnything, replace_nans(a, 7)),
    LW_PROBE(kBelow2To31, to_float(round_to_int(a))),
    LW_PROBE(kAnything, to_float((bits_of(a) * bits_of(b) + (bits_of(c) << 3)) >> 5)),
    LW_PROBE(kAnything, recombine(a)),
    LW_PROBE(kAnything, extend<int8_t>(pa, step)),
    LW_PROBE(kAnything, extend<uint8_t>(pa, step)),
    LW_PROBE(kAnything, extend<int16_t>(pa, step)),
    LW_PROBE(kAnything, extend<uint16_t>(pa, step)),
    LW_PROBE(kAnything, load_half(reinterpret_cast<const Half*>(pa), step)),
    LW_PROBE_STORE("store_half", kNumbers, Half, store_half(y, a, step)),
    LW_PROBE_STORE("saturate to s8", kAnything, int8_t, store_saturated(y, round_to_int(a), step)),
    LW_PROBE_STORE("saturate to u8", kAnything, uint8_t, store_saturated(y, round_to_int(a), step)),
    LW_PROBE_STORE("saturate to s16", kAnything, int16_t, store_saturated(y, round_to_int(a), step)),
    LW_PROBE_STORE("saturate to u16", kAnything, uint16_t, store_saturated(y, round_to_int(a), step)),
    LW_PROBE_STORE("offset s8", kAnything, int8_t, store_offset_bytes(y, round_to_int(a), -128, step)),
    LW_PROBE_STORE("offset u8", kAnything, uint8_t, store_offset_bytes(y, round_to_int(a), 255, step)),
    LW_PROBE_STORE("rounded s8", kAnything, int8_t, store_rounded_bytes(y, a, 127, step)),
    LW_PROBE(kZeroInfinityOrNan, estimate_rsqrt(a)),
    LW_PROBE(kZeroInfinityOrNan, estimate_reciprocal(a)),
    LW_PROBE(kModerate, is_close(estimate_rsqrt(abs(a)), 1 / sqrt(abs(a)))),
    LW_PROBE(kModerate, is_close(estimate_reciprocal(a), 1 / a)),
    LW_PROBE(kModerate, estimate_rsqrt(-abs(a))),
    LW_PROBE_F64((a + b) * c - a / b),
    LW_PROBE_F64(fma(a, b, c)),
    LW_PROBE_F64(fma(a, b, -(a* b))),
    LW_PROBE_F64(with_sign(abs(a), flip_sign(b))),
    LW_PROBE_F64(minimum(a, b)),
    LW_PROBE_F64(maximum(a, b)),
    LW_PROBE_F64(select((a < b) | is_nan(c), a, b)),
    LW_PROBE_F64(select((a >= b) & (b != c), a, c)),
    {"store_as_float", Domain::kAnything, 4, narrow},
    {"sum_of", Domain::kAnything, 4, slide<float, sum>},
    {"F64 sum_of", Domain::kAnything, 8, slide<double, sum_of_thirds>},
    {"largest_of", Domain::kNumbers, 4, slide<float, largest>},
    {"least_register", Domain::kNumbers, 4, slide<float, least>},
    {"first_of", Domain::kAnything, 4, slide<float, first>},
    {"any", Domain::kAnything, 4, slide<float, has_huge>},
    {"transpose 1 bytes", Domain::kAnything, 1, transpose_matrix<uint8_t>},
    {"transpose 2 bytes", Domain::kAnything, 1, transpose_matrix<uint16_t>},
    {"transpose 4 bytes", Domain::kAnything, 1, transpose_matrix<uint32_t>},
    {"transpose 8 bytes", Domain::kAnything, 1, transpose_matrix<uint64_t>},
    {"ByteTable", Domain::kAnything, 1, look_up<ByteTable, 256>},
    {"NibbleTable", Domain::kAnything, 1, look_up<NibbleTable, 16>},
};

}  // namespace

Probes probes() { return {kProbes, sizeof(kProbes) / sizeof(kProbes[0])}; }

}  // namespace lanewise::LW_ISA
