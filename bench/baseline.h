// Races this build of Lanewise against another, in one process. A cell is made twice, on the same buffers: once as
// usual, and once with every call of lanewise.h sent to the other build. So a cell makes its calls through in_use().
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace lanewise::bench {

struct Race;

class Baseline {
 public:
  // Loads a shared library. Throws std::runtime_error if it is no other build of Lanewise.
  explicit Baseline(const std::string& path);

  // Lanewise's job of a cell against the baseline's; nothing if the baseline lacks a call or refuses one.
  [[nodiscard]] std::optional<Race> race(const char* isa, const std::function<Race()>& make_race) const;

 private:
  void* library_;
};

void* address_in_use(void* function);

// A function of lanewise.h or, while the baseline's job is being made, the baseline's function of the same name.
template <class Function>
Function* in_use(Function* function) {
  return reinterpret_cast<Function*>(address_in_use(reinterpret_cast<void*>(function)));
}

// A callable that has already chosen its build.
template <class Signature>
std::function<Signature> in_use(const std::function<Signature>& bound) {
  return bound;
}

}  // namespace lanewise::bench
