// Pairs the tensors on both sides of a comparison by name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/listing.h"

namespace lanewise::cli {

struct Pair {
  std::string name;
  std::optional<Source> golden, actual;
};

struct Pairing {
  std::vector<Pair> pairs;             // In natural order.
  std::vector<std::string> run_order;  // What the files' metadata say: golden's names, then actual's.
  std::vector<std::string> passed_over;
};

// Each path is a file or a folder.
Pairing pair_tensors(const std::string& golden_path, const std::string& actual_path);

}  // namespace lanewise::cli
