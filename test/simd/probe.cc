#include "test/simd/probe.h"

#include "src/simd/access.h"
#include "src/simd/exponent.h"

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

void look_up(size_t count, const float* a, const float*, const float*, void* output) {
  uint8_t entries[256];
  for (size_t i = 0; i < 256; ++i) entries[i] = static_cast<uint8_t>(i * 167 + 13);
  const ByteTable table(entries);
  for_each_step<uint8_t>(count, [&](auto step) {
    store(static_cast<uint8_t*>(output), table[load(reinterpret_cast<const uint8_t*>(a), step)], step);
  });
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
    {"ByteTable", Domain::kAnything, 1, look_up},
};

}  // namespace

Probes probes() { return {kProbes, sizeof(kProbes) / sizeof(kProbes[0])}; }

}  // namespace lanewise::LW_ISA
