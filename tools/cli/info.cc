// lanewise info
#ifdef LANEWISE_NAME_THE_CPU
#include <cpuinfo.h>
#endif

#include <cstdio>
#include <string>

#include "lanewise.h"
#include "tools/cli/commands.h"
#include "tools/cli/workers.h"
#include "tools/io/error.h"

namespace lanewise::cli {
namespace {

std::string cpu_name() {
#ifdef LANEWISE_NAME_THE_CPU
  // cpuinfo's getters abort unless it has initialised, and in some sandboxes it cannot.
  const cpuinfo_package* package = cpuinfo_initialize() ? cpuinfo_get_package(0) : nullptr;
  if (package != nullptr && package->name[0] != '\0') return io::printable(package->name);
#endif
  return "unknown";
}

}  // namespace

void print_info() {
  std::string available;
  for (size_t i = 0; lw_available_isa(i) != nullptr; ++i) available += std::string(" ") + lw_available_isa(i);
  std::printf("Version:    %s\n", lw_version());
  std::printf("CPU:        %s\n", cpu_name().c_str());
  std::printf("Threads:    %zu\n", usable_cores());
  std::printf("ISA:        %s\n", lw_isa_name());
  std::printf("Available: %s\n", available.c_str());
}

}  // namespace lanewise::cli
