#include "tools/cli/order.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "tools/cli/pairing.h"

namespace lanewise::cli {
namespace {

// Removes a leading run of digits from text, and returns it without its leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::string trimmed(std::string_view text) {
  constexpr const char* kSpaces = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpaces) + 1));
}

// The position of the pair that each name stands for.
std::unordered_map<std::string, size_t> positions_by_name(const std::vector<Pair>& pairs) {
  std::unordered_map<std::string, size_t> positions;
  for (size_t i = 0; i < pairs.size(); ++i) positions.emplace(pairs[i].name, i);
  // Second, so that one tensor's file never hides another's own name.
  for (size_t i = 0; i < pairs.size(); ++i) {
    for (const std::optional<Source>* source : {&pairs[i].golden, &pairs[i].actual}) {
      if (!*source || (*source)->kind == FileKind::kSafetensors) continue;
      positions.emplace(pairs[i].name + std::filesystem::path((*source)->path).extension().string(), i);
    }
  }
  return positions;
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const bool tie_break = a < b;  // Keeps layer01 and layer1 apart.
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (a[0] == b[0]) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return a < b;
    }
  }
  return a.empty() && b.empty() ? tie_break : a.empty();
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (!trimmed(line).empty()) lines.emplace_back(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

Ordering put_in_order(std::vector<Pair>& pairs, const std::vector<std::string>& names) {
  Ordering ordering;
  if (names.empty()) return ordering;
  const auto positions = positions_by_name(pairs);
  std::vector<Pair> ordered;
  ordered.reserve(pairs.size());
  std::vector<bool> is_taken(pairs.size());
  const auto take = [&](size_t position) {
    if (!is_taken[position]) ordered.push_back(std::move(pairs[position]));
    is_taken[position] = true;
  };
  for (const std::string& name : names) {
    auto found = positions.find(name);
    if (found == positions.end()) found = positions.find(trimmed(name));
    if (found == positions.end()) {
      ordering.unknown_names.push_back(name);
    } else {
      take(found->second);
    }
  }
  ordering.placed = ordered.size();
  for (size_t position = 0; position < pairs.size(); ++position) take(position);
  pairs = std::move(ordered);
  return ordering;
}

}  // namespace lanewise::cli
