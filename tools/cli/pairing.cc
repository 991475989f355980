#include "tools/cli/pairing.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "tools/cli/order.h"
#include "tools/io/error.h"

namespace lanewise::cli {
namespace {

bool repeats_a_name(const Side& side) {
  std::set<std::string_view> names;
  return std::any_of(side.tensors.begin(), side.tensors.end(), [&](const Side::Entry& entry) {
    return entry.name.plain != entry.name.qualified && !names.insert(entry.name.plain).second;
  });
}

// Two files of one tensor each are meant as a pair, unless both name their tensors.
bool pair_whatever_their_names(const Side& golden, const Side& actual) {
  const auto is_lone = [](const Side& side) {
    return side.tensors.size() == 1 && side.tensors[0].source.is_whole_side;
  };
  const auto is_named = [](const Side& side) { return side.tensors[0].source.kind == FileKind::kSafetensors; };
  return is_lone(golden) && is_lone(actual) && !(is_named(golden) && is_named(actual));
}

}  // namespace

Pairing pair_tensors(const std::string& golden_path, const std::string& actual_path) {
  Side golden = list_side(golden_path);
  Side actual = list_side(actual_path);
  Pairing pairing;
  if (pair_whatever_their_names(golden, actual)) {
    pairing.pairs.push_back({golden.tensors[0].name.plain, golden.tensors[0].source, actual.tensors[0].source});
    return pairing;
  }

  // Shards of one model have distinct names and may be cut differently on each side. Dumps of several steps repeat
  // their names, and need their files' names to tell them apart.
  const auto spelling = repeats_a_name(golden) || repeats_a_name(actual) ? &Name::qualified : &Name::plain;
  std::map<std::string, Pair, decltype(&natural_less)> by_name(natural_less);
  for (const auto& [side, member] : {std::pair(&golden, &Pair::golden), std::pair(&actual, &Pair::actual)}) {
    for (Side::Entry& entry : side->tensors) {
      std::optional<Source>& slot = by_name[entry.name.*spelling].*member;
      if (slot) entry.source.problem = "has a tensor of the same name as " + slot->path;
      slot = std::move(entry.source);
    }
    for (Name& name : side->run_order) pairing.run_order.push_back(std::move(name.*spelling));
    pairing.passed_over.insert(pairing.passed_over.end(), side->passed_over.begin(), side->passed_over.end());
    *side = Side();
  }
  if (by_name.empty()) {
    throw io::Error("no tensors in " + golden_path + " or " + actual_path +
                    ": only NumPy data and .safetensors, .bin and .raw files are read");
  }
  pairing.pairs.reserve(by_name.size());
  for (auto& [name, pair] : by_name) pairing.pairs.push_back({name, std::move(pair.golden), std::move(pair.actual)});
  return pairing;
}

}  // namespace lanewise::cli
