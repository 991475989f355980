#include "src/core/runtime/isa.h"

#include <atomic>
#include <cstring>

#include "src/core/base/version.h"
#include "src/core/runtime/cpu.h"
#include "src/core/runtime/errors.h"
#include "src/core/runtime/thresholds.h"

namespace lanewise {
namespace {

// Threads that race to examine the CPU store the same answer, which is never empty, as it holds the scalar ISA.
bool is_available(size_t isa) {
  static std::atomic<unsigned> known{0};
  unsigned isas = known.load(std::memory_order_relaxed);
  if (isas == 0) {
    for (size_t i = 0; i < kIsaCount; ++i) {
      if (kIsas[i].is_built && cpu_supports(static_cast<Isa>(i))) isas |= 1U << i;
    }
    fit_thresholds_to_chip();
    known.store(isas, std::memory_order_relaxed);
  }
  return (isas >> isa & 1) != 0;
}

// neonv7 flushes subnormals, and so is only for those who ask for it: by name, or when they build.
bool is_offered(size_t isa) {
#ifndef LW_PREFER_NEONV7
  if (static_cast<Isa>(isa) == Isa::kNeonV7) return false;
#endif
  return is_available(isa);
}

// The list is in order of preference.
size_t best_isa() {
  size_t isa = kIsaCount - 1;
  while (isa > 0 && !is_offered(isa)) --isa;
  return isa;
}

constexpr size_t kNotChosen = kIsaCount;
std::atomic<size_t> chosen{kNotChosen};

lw_status select_isa(const char* name) {
  size_t isa = 0;
  if (name == nullptr) {
    isa = best_isa();
  } else {
    while (isa < kIsaCount && std::strcmp(name, kIsas[isa].name) != 0) ++isa;
    if (isa == kIsaCount) {
      Text names;
      for (size_t i = 0; i < kIsaCount; ++i) names.add(i == 0 ? "%s" : ", %s", kIsas[i].name);
      return refuse("name is \"%.64s\": must be one of %s", name, names.c_str());
    }
    if (!is_available(isa)) {
      return fail(lw_status_unsupported_hardware, "name is \"%s\": this %s does not support it", name,
                  kIsas[isa].is_built ? "CPU" : "build");
    }
  }
  chosen.store(isa, std::memory_order_relaxed);
  return kOk;
}

// Out of line, so that every later call of current_isa is one load. If lw_select_isa chose meanwhile, that stands.
[[gnu::cold, gnu::noinline]] size_t choose_best_isa() {
  const size_t best = best_isa();
  size_t earlier = kNotChosen;
  return chosen.compare_exchange_strong(earlier, best, std::memory_order_relaxed) ? best : earlier;
}

}  // namespace

Isa current_isa() {
  const size_t isa = chosen.load(std::memory_order_relaxed);
  return static_cast<Isa>(isa != kNotChosen ? isa : choose_best_isa());
}

}  // namespace lanewise

using namespace lanewise;

const char* lw_version(void) { return LW_VERSION; }

const char* lw_isa_name(void) { return kIsas[static_cast<size_t>(current_isa())].name; }

const char* lw_available_isa(size_t index) {
  for (size_t isa = 0; isa < kIsaCount; ++isa) {
    if (is_offered(isa) && index-- == 0) return kIsas[isa].name;
  }
  return nullptr;
}

lw_status lw_select_isa(const char* name) { return as_result_of(__func__, select_isa(name)); }
