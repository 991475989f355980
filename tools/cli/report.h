// What a comparison found, and the two ways to print it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lanewise.h"
#include "tools/cli/commands.h"
#include "tools/cli/order.h"
#include "tools/io/tensor.h"

namespace lanewise::cli {

enum class Verdict { kMatch, kMismatch, kShape, kType, kMissing, kError };

inline const char* verdict_name(Verdict verdict) {
  constexpr const char* kNames[] = {"match", "mismatch", "shape", "type", "missing", "error"};
  return kNames[static_cast<size_t>(verdict)];
}

// An element's value, in a type that holds it exactly and prints it briefly.
using Value = std::variant<int64_t, uint64_t, float, double>;

struct Difference {
  io::Shape index;
  Value golden, actual;
};

struct Description {
  std::string type;
  io::Shape dims;
};

struct Measurement {
  std::optional<lw_tolerance> tolerance;  // None: bit for bit.
  lw_compare_report statistics;
  std::optional<io::Shape> worst;
  bool has_values = true;  // If not, the elements' type is opaque, and only the counts mean anything.
};

struct Row {
  std::string name;
  Verdict verdict = Verdict::kError;
  std::optional<Description> golden, actual;
  std::optional<Measurement> measurement;
  std::string note;  // Why there is no measurement.
};

// A tensor that is much worse than the one measured before it.
struct SqnrDrop {
  size_t row;
  double from_db, to_db;
};

struct Report {
  std::vector<Row> rows;
  std::optional<size_t> first_divergence;  // An index into rows.
  std::vector<Difference> differences;     // That row's first few.
  std::optional<SqnrDrop> largest_drop;
  Ordering ordering;
  std::vector<std::string> passed_over;
  ExitStatus status = kSuccess;
};

void print_table(const Report& report);
void print_json(const Report& report);

}  // namespace lanewise::cli
