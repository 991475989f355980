// The order in which tensors are reported, which decides the first to diverge.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::cli {

struct Pair;

inline constexpr size_t kMaxOrderFileSize = size_t{16} << 20U;

// Orders runs of digits by value, so that layer2 comes before layer10.
bool natural_less(std::string_view a, std::string_view b);

// The lines that are not blank. They may end in LF, CRLF or CR.
std::vector<std::string> lines_of(std::string_view text);

// How far the order of a model's run is known.
struct Ordering {
  size_t placed = 0;                       // So many pairs lead, in that order. The others follow by name.
  std::vector<std::string> unknown_names;  // Those that are no tensor's.
};

// Moves the named pairs to the front, in the order of their first mention. A name may have spaces around it, and may be
// that of the tensor's file, as `ls -tr` prints it.
Ordering put_in_order(std::vector<Pair>& pairs, const std::vector<std::string>& names);

}  // namespace lanewise::cli
