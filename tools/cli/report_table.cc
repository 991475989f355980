// The report for people.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "tools/cli/report.h"
#include "tools/io/error.h"

namespace lanewise::cli {
namespace {

using Cells = std::vector<std::string>;

std::string formatted(const char* format, double value) {
  std::array<char, 32> text = {};
  std::snprintf(text.data(), text.size(), format, value);
  return text.data();
}

// The fewest digits that tell the value from its neighbours.
std::string value_text(const Value& value) {
  std::array<char, 32> text = {};
  std::visit([&](auto number) { std::to_chars(text.data(), text.data() + text.size(), number); }, value);
  return text.data();
}

size_t character_count(const std::string& utf8) {
  return static_cast<size_t>(std::count_if(utf8.begin(), utf8.end(), [](unsigned char c) { return c / 64 != 2; }));
}

// `alignments` has a < or > for each column. The last cell of a short line runs on over the remaining columns.
void print_columns(const std::vector<Cells>& lines, const std::string& alignments) {
  constexpr size_t kWidest = 72;  // One very long name must not push every line's figures off the screen.
  const auto runs_on = [&](const Cells& cells, size_t i) { return i + 1 == cells.size() && i + 1 < alignments.size(); };
  std::vector<size_t> widths(alignments.size());
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < cells.size() && !runs_on(cells, i); ++i) {
      widths[i] = std::max(widths[i], std::min(character_count(cells[i]), kWidest));
    }
  }
  for (const Cells& cells : lines) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - std::min(character_count(cells[i]), widths[i]), ' ');
      line += (alignments[i] == '<' || runs_on(cells, i) ? cells[i] + padding : padding + cells[i]) + "  ";
    }
    std::puts(line.erase(line.find_last_not_of(' ') + 1).c_str());
  }
}

std::string types_text(const Row& row) {
  const std::string golden = row.golden ? row.golden->type : "-";
  const std::string actual = row.actual ? row.actual->type : "-";
  return golden == actual ? golden : golden + "/" + actual;
}

Cells cells_of(const Row& row) {
  Cells cells = {io::printable(row.name), types_text(row), verdict_name(row.verdict)};
  if (!row.measurement) {
    cells.push_back(io::printable(row.note));
    return cells;
  }
  const lw_compare_report& statistics = row.measurement->statistics;
  cells.push_back(std::to_string(statistics.mismatches) + "/" + std::to_string(statistics.elements));
  if (!row.measurement->has_values) {
    cells.insert(cells.end(), 4, "-");
    return cells;
  }
  cells.insert(cells.end(), {formatted("%.3g", statistics.max_absolute_error),
                             row.measurement->worst ? io::shape_text(*row.measurement->worst) : "-",
                             formatted("%.6f", statistics.cosine_similarity), formatted("%.1f", statistics.sqnr_db)});
  return cells;
}

std::string tolerance_text(const std::optional<lw_tolerance>& tolerance) {
  if (!tolerance) return "bit for bit";
  return formatted("atol %g", tolerance->absolute) + formatted(", rtol %g", tolerance->relative) +
         (tolerance->ulps > 0 ? formatted(", or %g ulps", tolerance->ulps) : "");
}

void print_divergence(const Row& row, const std::vector<Difference>& differences) {
  const std::string detail = row.measurement ? tolerance_text(row.measurement->tolerance) : row.note;
  std::printf("\nFirst to diverge: %s\n", io::printable(row.name + " (" + detail + ")").c_str());
  if (differences.empty()) return;
  std::vector<Cells> lines = {{"", "index", "golden", "actual"}};
  for (const Difference& difference : differences) {
    lines.push_back(
        {"", io::shape_text(difference.index), value_text(difference.golden), value_text(difference.actual)});
  }
  print_columns(lines, "<<>>");
}

std::string counted(size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// "2 files: a, b", with at most three of them named.
std::string counted_and_named(const std::vector<std::string>& names, const std::string& noun) {
  constexpr size_t kMostNamed = 3;
  std::string text = counted(names.size(), noun);
  for (size_t i = 0; i < std::min(names.size(), kMostNamed); ++i)
    text += (i == 0 ? ": " : ", ") + io::in_quotes(names[i]);
  return io::printable(text) + (names.size() > kMostNamed ? ", ..." : "");
}

// What the verdicts do not cover, and what "first" rests on.
void print_caveats(const Report& report) {
  const Ordering& ordering = report.ordering;
  const size_t unplaced = report.rows.size() - ordering.placed;
  if (report.first_divergence && report.rows.size() > 1 && unplaced > 0) {
    if (ordering.placed == 0) {
      std::puts("\"First\" means by name, which may not be the order of the run: give that with --order.");
    } else {
      std::printf("The order leaves out the last %s%s.\n", counted(unplaced, "tensor").c_str(),
                  *report.first_divergence >= ordering.placed ? ", where \"first\" means by name" : "");
    }
  }
  if (!ordering.unknown_names.empty()) {
    std::printf("The order has %s\n", counted_and_named(ordering.unknown_names, "unknown name").c_str());
  }
  if (!report.passed_over.empty())
    std::printf("Passed over %s\n", counted_and_named(report.passed_over, "file").c_str());
}

void print_totals(const std::vector<Row>& rows) {
  std::map<Verdict, size_t> counts;
  for (const Row& row : rows) ++counts[row.verdict];
  std::string totals;
  for (const auto& [verdict, count] : counts) {
    totals += (totals.empty() ? "" : ", ") + std::to_string(count) + " " + verdict_name(verdict);
  }
  std::printf("\n%s: %s\n", counted(rows.size(), "tensor").c_str(), totals.c_str());
}

}  // namespace

void print_table(const Report& report) {
  std::vector<Cells> lines = {{"tensor", "type", "verdict", "mismatches", "max error", "at", "cosine", "SQNR dB"}};
  for (const Row& row : report.rows) lines.push_back(cells_of(row));
  print_columns(lines, "<<<>><>>");
  if (report.first_divergence) print_divergence(report.rows[*report.first_divergence], report.differences);
  if (const auto& drop = report.largest_drop; drop && drop->row != report.first_divergence) {
    std::printf("\nLargest drop in SQNR: %s (%.1f to %.1f dB)\n", io::printable(report.rows[drop->row].name).c_str(),
                drop->from_db, drop->to_db);
  }
  print_totals(report.rows);
  print_caveats(report);
}

}  // namespace lanewise::cli
