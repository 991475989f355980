#include "test/support/digest.h"

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "test/reference/codec.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

// LANEWISE_DIGESTS names the file on a device that lacks the source tree. The default suits a run from its root.
const char* digest_path() {
  if (const char* path = std::getenv("LANEWISE_DIGESTS")) return path;
#ifdef LANEWISE_DIGESTS_PATH
  return LANEWISE_DIGESTS_PATH;
#else
  return "test/digests.txt";
#endif
}

// WASI's C++ library has no file streams.
std::unique_ptr<FILE, int (*)(FILE*)> open_file(const char* path, const char* mode) {
  return {std::fopen(path, mode), std::fclose};
}

}  // namespace

Digests read_digests(const char* path) {
  Digests digests;
  const auto file = open_file(path, "r");
  char name[128];
  char digest[17];
  while (file && std::fscanf(file.get(), "%127s %16s", name, digest) == 2) digests[name] = digest;
  return digests;
}

bool write_digests(const char* path, const Digests& digests) {
  const auto file = open_file(path, "wb");
  if (!file) return false;
  for (const auto& [name, digest] : digests) std::fprintf(file.get(), "%s %s\n", name.c_str(), digest.c_str());
  return std::fflush(file.get()) == 0;
}

Digest& Digest::add(lw_datatype type, const void* data, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const uint64_t bits = load_bits(type, data, i);
    state_ = Random(state_ ^ (std::isnan(decode(type, bits)) ? ~uint64_t{0} : bits)).bits();
  }
  return *this;
}

testing::AssertionResult matches_committed(const std::string& name, const Digest& digest) {
  static Digests committed = read_digests(digest_path());
  static std::set<std::string> updated;
  char actual[17];
  std::snprintf(actual, sizeof(actual), "%016" PRIx64, digest.value());

  if (std::getenv("LANEWISE_UPDATE_DIGESTS") != nullptr && updated.insert(name).second) {
    committed[name] = actual;
    if (!write_digests(digest_path(), committed))
      return testing::AssertionFailure() << "cannot write " << digest_path();
  }
  const auto entry = committed.find(name);
  if (entry != committed.end() && entry->second == actual) return testing::AssertionSuccess();
  return testing::AssertionFailure() << name << " has digest " << actual << " on " << lw_isa_name() << ", but "
                                     << digest_path() << " has " << (entry == committed.end() ? "none" : entry->second)
                                     << ". If the change is meant, run with LANEWISE_UPDATE_DIGESTS=1.";
}

}  // namespace lanewise::test
