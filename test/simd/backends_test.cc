// Each vector backend against the scalar one, which defines the bits.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "test/simd/probe.h"
#include "test/support/guarded_buffer.h"
#include "test/support/isa.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

// An ISA that is built but has no probes fails to link. This is a template so that the others need none.
template <class Result = Probes>
Result probes_of(const std::string& isa) {
#define LW_TRY_ISA(id, name, ...)            \
  if constexpr (kIsBuilt<Isa::id>) {         \
    if (isa == #name) return name::probes(); \
  }
  LW_ISAS(LW_TRY_ISA)
#undef LW_TRY_ISA
  throw std::invalid_argument("the library offers " + isa + ", which this test was built without");
}

float draw(Random& random) {
  const auto bits = static_cast<uint32_t>(random.bits());
  float any_float = 0;
  std::memcpy(&any_float, &bits, sizeof(bits));
  const auto half_integer = static_cast<float>(random.between(-600, 600)) / 2;
  const float edge = random.pick({0.0F, 0x1p-149F, FLT_MIN, 0.75F, 1.5F, 65520.0F, 0x1p31F, FLT_MAX, INFINITY, NAN});
  return random.pick({any_float, half_integer, half_integer * 257, edge, -edge});
}

bool allows(Domain domain, float a, float b, float c) {
  switch (domain) {
    case Domain::kNumbers:
      return !std::isnan(a);
    case Domain::kNonzeroLimit:
      return b < 0 || b > 0;
    case Domain::kOrderedLimits:
      return b < c || (b == c && (std::signbit(b) || !std::signbit(c)));
    case Domain::kBelow2To31:
      return !(a >= 0x1p31F);
    case Domain::kZeroInfinityOrNan:
      return a == 0 || !std::isfinite(a);
    case Domain::kModerate:
      return std::fabs(a) >= FLT_MIN && std::fabs(a) < 0x1p125F;
    default:
      return true;
  }
}

bool is_nan_at(const GuardedBuffer& output, size_t element_size, size_t index) {
  return (element_size == sizeof(float) && std::isnan(output.as<float>()[index])) ||
         (element_size == sizeof(double) && std::isnan(output.as<double>()[index]));
}

using Backend = IsaTest;
LANEWISE_ON_EVERY_ISA(Backend);

TEST_P(Backend, AgreesWithScalarAtEveryLength) {
  const Probes expected = scalar::probes();
  const Probes actual = probes_of(GetParam());
  ASSERT_EQ(actual.count, expected.count);
  Random random(1);
  for (size_t count = 1; count <= 150; count++) {
    const Guard guard = kGuards[count % 2];
    const GuardedBuffer inputs[] = {GuardedBuffer(4 * count, guard), GuardedBuffer(4 * count, guard),
                                    GuardedBuffer(4 * count, guard)};
    auto* a = inputs[0].as<float>();
    auto* b = inputs[1].as<float>();
    auto* c = inputs[2].as<float>();
    for (size_t p = 0; p < expected.count; p++) {
      const Probe& probe = expected.first[p];
      for (size_t i = 0; i < count; i += allows(probe.domain, a[i], b[i], c[i]) ? 1 : 0) {
        for (float* input : {a, b, c}) input[i] = draw(random);
      }
      const size_t size = probe.output_size;
      const GuardedBuffer want(size * count, guard);
      const GuardedBuffer got(size * count, guard);
      probe.run(count, a, b, c, want.data());
      actual.first[p].run(count, a, b, c, got.data());
      for (size_t i = 0; i < count; i++) {
        if (is_nan_at(want, size, i) && is_nan_at(got, size, i)) continue;
        ASSERT_EQ(std::memcmp(want.data() + i * size, got.data() + i * size, size), 0)
            << probe.name << " of " << a[i] << ", " << b[i] << ", " << c[i] << " at " << i << " of " << count;
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
