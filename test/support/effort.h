// LANEWISE_TEST_EFFORT=light thins the big sweeps, for emulated and sanitized runs. Digests are checked either way.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace lanewise::test {

inline bool light_effort() {
  static const bool light = [] {
    const char* setting = std::getenv("LANEWISE_TEST_EFFORT");
    const std::string effort = setting != nullptr ? setting : "";
    if (effort.empty() || effort == "full" || effort == "light") return effort == "light";
    throw std::invalid_argument("LANEWISE_TEST_EFFORT is '" + effort + "': must be full or light");
  }();
  return light;
}

template <typename T>
T by_effort(const T& full, const T& light) {
  return light_effort() ? light : full;
}

// How many seeds a random test tries. LANEWISE_TEST_ROUNDS multiplies that, for a longer search.
inline int seed_count(int full, int light) {
  const char* setting = std::getenv("LANEWISE_TEST_ROUNDS");
  const int rounds = setting != nullptr ? std::atoi(setting) : 1;
  if (rounds < 1 || rounds > 100000) throw std::invalid_argument("LANEWISE_TEST_ROUNDS must lie in [1, 100000]");
  return rounds * by_effort(full, light);
}

}  // namespace lanewise::test
