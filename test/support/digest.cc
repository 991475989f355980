#include "test/support/digest.h"

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>

#include "test/reference/codec.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

using Digests = std::map<std::string, std::string>;

// LANEWISE_DIGESTS names the file on a device that lacks the source tree. The default suits a run from its root.
const char* digest_path() {
  if (const char* path = std::getenv("LANEWISE_DIGESTS")) return path;
#ifdef LANEWISE_DIGESTS_PATH
  return LANEWISE_DIGESTS_PATH;
#else
  return "test/digests.txt";
#endif
}

Digests read_digests() {
  Digests digests;
  std::ifstream file(digest_path());
  for (std::string name, digest; file >> name >> digest;) digests[name] = digest;
  return digests;
}

bool write_digests(const Digests& digests) {
  std::ofstream file(digest_path());
  for (const auto& [name, digest] : digests) file << name << ' ' << digest << '\n';
  return file.flush().good();
}

}  // namespace

Digest& Digest::add(lw_datatype type, const void* data, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const uint64_t bits = load_bits(type, data, i);
    state_ = Random(state_ ^ (std::isnan(decode(type, bits)) ? ~uint64_t{0} : bits)).bits();
  }
  return *this;
}

testing::AssertionResult matches_committed(const std::string& name, const Digest& digest) {
  static Digests committed = read_digests();
  static std::set<std::string> updated;
  char actual[17];
  std::snprintf(actual, sizeof(actual), "%016" PRIx64, digest.value());

  if (std::getenv("LANEWISE_UPDATE_DIGESTS") != nullptr && updated.insert(name).second) {
    committed[name] = actual;
    if (!write_digests(committed)) return testing::AssertionFailure() << "cannot write " << digest_path();
  }
  const auto entry = committed.find(name);
  if (entry != committed.end() && entry->second == actual) return testing::AssertionSuccess();
  return testing::AssertionFailure() << name << " has digest " << actual << " on " << lw_isa_name() << ", but "
                                     << digest_path() << " has " << (entry == committed.end() ? "none" : entry->second)
                                     << ". If the change is meant, run with LANEWISE_UPDATE_DIGESTS=1.";
}

}  // namespace lanewise::test
