// The report for scripts.
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>
#include <type_traits>

#include "tools/cli/report.h"

namespace lanewise::cli {
namespace {

using Json = nlohmann::ordered_json;

// JSON has no infinities or NaN. These spellings are read by Python's float() and JavaScript's Number().
Json real(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

Json json_of(const Value& value) {
  const auto convert = [](auto number) { return std::is_integral_v<decltype(number)> ? Json(number) : real(number); };
  return std::visit(convert, value);
}

Json json_of(const std::optional<Description>& tensor) {
  if (!tensor) return nullptr;
  return {{"type", tensor->type}, {"shape", tensor->dims}};
}

Json json_of(const std::optional<lw_tolerance>& tolerance) {
  if (!tolerance) return nullptr;
  return {{"atol", real(tolerance->absolute)}, {"rtol", real(tolerance->relative)}, {"ulps", real(tolerance->ulps)}};
}

Json json_of(const Row& row) {
  Json json = {{"name", row.name},
               {"verdict", verdict_name(row.verdict)},
               {"golden", json_of(row.golden)},
               {"actual", json_of(row.actual)}};
  if (!row.measurement) {
    json["note"] = row.note;
    return json;
  }
  const lw_compare_report& statistics = row.measurement->statistics;
  json["tolerance"] = json_of(row.measurement->tolerance);
  json["elements"] = statistics.elements;
  json["mismatches"] = statistics.mismatches;
  const auto by_value = [&](const char* key, const Json& value) {
    json[key] = row.measurement->has_values ? value : Json();
  };
  by_value("golden_nonfinite", statistics.golden_nonfinite);
  by_value("actual_nonfinite", statistics.actual_nonfinite);
  by_value("worst", row.measurement->worst ? Json(*row.measurement->worst) : Json());
  by_value("max_absolute_error", real(statistics.max_absolute_error));
  by_value("max_relative_error", real(statistics.max_relative_error));
  by_value("max_ulp_error", real(statistics.max_ulp_error));
  by_value("mean_absolute_error", real(statistics.mean_absolute_error));
  by_value("rmse", real(statistics.rmse));
  by_value("cosine_similarity", real(statistics.cosine_similarity));
  by_value("sqnr_db", real(statistics.sqnr_db));
  return json;
}

Json divergence_of(const Report& report) {
  if (!report.first_divergence) return nullptr;
  Json differences = Json::array();
  for (const Difference& element : report.differences) {
    differences.push_back(
        {{"index", element.index}, {"golden", json_of(element.golden)}, {"actual", json_of(element.actual)}});
  }
  return {{"name", report.rows[*report.first_divergence].name}, {"differences", differences}};
}

Json largest_drop_of(const Report& report) {
  const std::optional<SqnrDrop>& drop = report.largest_drop;
  if (!drop) return nullptr;
  return {{"name", report.rows[drop->row].name}, {"from_db", real(drop->from_db)}, {"to_db", real(drop->to_db)}};
}

Json order_of(const Report& report) {
  const Ordering& ordering = report.ordering;
  return {{"by", ordering.placed == 0 ? "name" : "run"},
          {"placed", ordering.placed},
          {"unknown_names", ordering.unknown_names}};
}

// ASCII on one line. Bytes of a file's name that are not UTF-8 become U+FFFD.
std::string text_of(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace

// A tensor at a time, so that no tree of the whole report is built.
void print_json(const Report& report) {
  constexpr const char* kResults[] = {"same", "different", "trouble"};
  std::printf("{\n  \"result\": \"%s\",\n", kResults[report.status]);
  std::printf("  \"first_divergence\": %s,\n", text_of(divergence_of(report)).c_str());
  std::printf("  \"largest_sqnr_drop\": %s,\n", text_of(largest_drop_of(report)).c_str());
  std::printf("  \"order\": %s,\n", text_of(order_of(report)).c_str());
  std::printf("  \"passed_over\": %s,\n", text_of(report.passed_over).c_str());
  std::puts("  \"tensors\": [");
  for (const Row& row : report.rows) {
    std::printf("    %s%s\n", text_of(json_of(row)).c_str(), &row == &report.rows.back() ? "" : ",");
  }
  std::puts("  ]\n}");
}

}  // namespace lanewise::cli
