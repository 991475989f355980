/* The two limits of a core that attention is held against. limits.py compiles this for the ISA that is raced. */
#include <stddef.h>

typedef float Vector __attribute__((vector_size(REGISTER_BYTES)));

enum { kChains = 12, kStreams = 4 }; /* Twelve chains hide a multiply-add's latency, and fit every ISA's registers. */

static volatile float opaque = 0.5F;

/* Returns how many multiply-adds it made. */
size_t multiply_add(size_t rounds) {
  Vector sums[kChains];
  const Vector factor = opaque - (Vector){0};
  for (int i = 0; i < kChains; ++i) sums[i] = factor + (float)i;
  for (size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (int i = 0; i < kChains; ++i) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 1; i < kChains; ++i) sums[0] += sums[i];
  for (size_t lane = 0; lane < sizeof(Vector) / sizeof(float); ++lane) opaque += 0 * sums[0][lane];
  return rounds * kChains * (sizeof(Vector) / sizeof(float));
}

/* Reads aligned memory as 1, 2 or 4 streams side by side, since CPUs differ in which is fastest. */
void read_memory(const Vector* data, size_t bytes, size_t streams) {
  const size_t length = bytes / sizeof(Vector) / streams, each = kStreams / streams;
  Vector sums[kStreams] = {{0}};
  for (size_t at = 0; at + each <= length; at += each) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kStreams; ++i) sums[i] += data[i / each * length + i % each + at];
  }
  for (size_t lane = 0; lane < sizeof(Vector) / sizeof(float); ++lane) {
    opaque += 0 * (sums[0] + sums[1] + sums[2] + sums[3])[lane];
  }
}
