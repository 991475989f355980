#include "tools/sweep/report.h"

#include <cmath>
#include <cstdio>
#include <string>

#include "tools/sweep/implementations.h"

namespace lanewise::sweep {
namespace {

std::string formatted(const char* format, double value) {
  char text[32];
  std::snprintf(text, sizeof(text), format, value);
  return text;
}

std::string input_text(float input) { return '`' + formatted("%a", input) + '`'; }

std::string error_text(const Findings& findings) {
  const double error = findings.largest_error;
  return formatted(error < 1000 ? "%.2f" : "%.2g", error);
}

std::string bound_text(const test::Tolerance& tolerance) {
  if (tolerance.correctly_rounded()) return "correctly rounded";
  return formatted("%g", tolerance.ulps) + (tolerance.absolute > 0 ? formatted(", or %.2g", tolerance.absolute) : "");
}

std::string count_text(const Occurrences& occurrences, const std::string& what) {
  return std::to_string(occurrences.count) + ' ' + what + ", from " + input_text(occurrences.first_input);
}

std::string violations_text(const Findings& findings) {
  std::string text;
  for (size_t fault = 0; fault < findings.faults.size(); fault++) {
    if (findings.faults[fault].count == 0) continue;
    text += (text.empty() ? "" : "; ") + count_text(findings.faults[fault], describe(static_cast<test::Fault>(fault)));
  }
  return text.empty() ? "none" : text;
}

}  // namespace

void print_header(std::ostream& out) {
  out << "| Function | Bound | Largest error | At | Violations | ISAs agree |"
      << (have_xnnpack() ? " XNNPACK | XNNPACK, ordinary inputs |" : "") << "\n|---|---|--:|---|---|---|"
      << (have_xnnpack() ? "--:|--:|" : "") << '\n';
}

void print_row(std::ostream& out, const Result& result) {
  const Findings& findings = result.findings;
  out << "| " << result.function.name() << " | " << bound_text(result.tolerance) << " | " << error_text(findings)
      << " | " << (findings.largest_error > 0 ? input_text(findings.worst_input) : "") << " | "
      << violations_text(findings) << " | "
      << (result.differences.count == 0 ? "yes" : count_text(result.differences, "differ")) << " |";
  if (have_xnnpack()) {
    for (const auto& peer : {result.xnnpack, result.xnnpack_ordinary})
      out << ' ' << (peer ? error_text(*peer) : "") << " |";
  }
  out << '\n' << std::flush;
}

void print_method(std::ostream& out, const Options& options) {
  out << "\nErrors are in ULPs, " << (options.fast_math ? "with `LW_FLAG_FAST_MATH`, " : "") << "over ";
  if (options.stride == 1) {
    out << "all 2^32 inputs.\n";
  } else {
    out << "a sample of " << input_count(options) << " inputs, one mantissa in " << options.stride << ".\n";
  }
  const bool scalar_sampled = options.isas.front() != "scalar" && options.scalar_stride > 1;
  const char* separator = "ISAs: ";
  for (const std::string& isa : options.isas) {
    out << separator << isa;
    if (isa == "scalar" && scalar_sampled) out << " (sampled: one input in " << options.scalar_stride << ')';
    separator = ", ";
  }
  out << ".\nWhere a bound has an absolute part, a ULP counts as at least that part divided by the bound. A zero that "
         "a\n"
         "decaying tail allows is no error. Violations are of the bound, the range, the sign or a special value.\n";
  if (have_xnnpack()) {
    out << "XNNPACK, held to " << options.isas.front()
        << ", is measured likewise where neither its result nor the true one is NaN.\nOrdinary inputs have magnitudes "
        << "from 2^" << kOrdinaryMinExponent << " to " << std::ldexp(1.0, kOrdinaryMaxExponent) << ".\n";
  }
}

void print_worst_inputs(std::ostream& out, const std::vector<Result>& results) {
  for (const Result& result : results) {
    if (result.tolerance.correctly_rounded()) continue;
    out << "    {lw_unary_" << result.function.name() << ", " << formatted("%a", result.findings.worst_input)
        << "F},\n";
  }
}

}  // namespace lanewise::sweep
