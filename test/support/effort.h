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

}  // namespace lanewise::test
