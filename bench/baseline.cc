#include "bench/baseline.h"

#include <dlfcn.h>

#include <filesystem>
#include <stdexcept>

#include "bench/race.h"

namespace lanewise::bench {
namespace {

// The baseline's calls to its own exports must not reach this build's. Only glibc's loader would send them there.
#ifdef RTLD_DEEPBIND
constexpr int kOwnSymbolsFirst = RTLD_DEEPBIND;
#else
constexpr int kOwnSymbolsFirst = 0;
#endif

// Null for the build that the benchmark is linked with.
void* library_in_use = nullptr;

}  // namespace

Baseline::Baseline(const std::string& path)
    : library_(dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL | kOwnSymbolsFirst)) {
  if (library_ == nullptr) throw std::runtime_error(dlerror());
  const void* version = dlsym(library_, "lw_version");
  if (version == nullptr) throw std::runtime_error(path + " is not a build of Lanewise");
  if (version == reinterpret_cast<void*>(lw_version)) {
    throw std::runtime_error(path + " is this build; to see the noise, race a copy of the file");
  }
}

std::optional<Race> Baseline::race(const char* isa, const std::function<Race()>& make_race) const {
  SharedBuffers buffers;
  Race race{make_race().lanewise, std::nullopt, "baseline"};
  buffers.hand_out_again();
  library_in_use = library_;
  try {
    check(in_use(lw_select_isa)(isa));
    race.peer = make_race().lanewise;
  } catch (const std::runtime_error&) {
    race.peer.reset();  // This build has just made the same cell, so the fault is the baseline's.
  }
  library_in_use = nullptr;
  return race.peer ? std::optional(race) : std::nullopt;
}

void* address_in_use(void* function) {
  if (library_in_use == nullptr) return function;
  Dl_info symbol;
  if (dladdr(function, &symbol) == 0 || symbol.dli_sname == nullptr) {
    throw std::logic_error("a baseline needs a benchmark that exports Lanewise's symbols, or links it as shared");
  }
  void* counterpart = dlsym(library_in_use, symbol.dli_sname);
  if (counterpart == nullptr) throw std::runtime_error(std::string("the baseline has no ") + symbol.dli_sname);
  return counterpart;
}

}  // namespace lanewise::bench
