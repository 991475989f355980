// Finds the tensors on both sides of a comparison, and pairs them by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/io/tensor.h"

namespace lanewise::cli {

// Where a tensor is. A folder's .npy and raw files are mapped only when their turn comes: there may be more of them
// than a process can map.
struct Source {
  std::string path;
  bool is_raw = false;
  bool is_whole_side = false;              // The only tensor of a file that the user named.
  std::optional<io::StoredTensor> stored;  // Present once its file is parsed.
  std::string problem;                     // Why it cannot be read, if that is known already.
};

struct Pair {
  std::string name;
  std::optional<Source> golden, actual;
};

// Orders runs of digits by value, so that layer2 comes before layer10.
bool natural_less(std::string_view a, std::string_view b);

// Each path is a file or a folder. The pairs are in natural order.
std::vector<Pair> pair_tensors(const std::string& golden_path, const std::string& actual_path);

}  // namespace lanewise::cli
