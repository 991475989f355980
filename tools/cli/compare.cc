// lanewise compare: opens each pair of tensors, gives it a verdict, and prints the report.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lanewise.h"
#include "tools/cli/commands.h"
#include "tools/cli/comparison.h"
#include "tools/cli/operand.h"
#include "tools/cli/pairing.h"
#include "tools/cli/progress.h"
#include "tools/cli/report.h"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace lanewise::cli {
namespace {

// One tensor of a pair. A raw dump has only its bytes until `describe_raw`.
struct Opened {
  const Source& source;
  const FormatOptions& format;
  io::StoredTensor stored = {};
  bool described = true;
};

Opened open(const Source& source, const FormatOptions& format) {
  return io::about(source.path, [&]() -> Opened {
    if (!source.problem.empty()) throw io::Error(source.problem);
    if (source.stored) return {source, format, *source.stored};
    const io::Bytes file = io::map_file(source.path);
    if (!source.is_raw || io::starts_like_npy(file)) return {source, format, io::parse_npy(file)};
    Opened raw = {source, format, {}, false};
    raw.stored.bytes = file;
    return raw;
  });
}

lw_datatype first_defined(std::initializer_list<lw_datatype> types) {
  for (const lw_datatype type : types) {
    if (type != lw_datatype_undefined) return type;
  }
  return lw_datatype_undefined;
}

// In a side of many tensors, the options apply to those that they can: the 8-bit ones, say, and not the others.
FormatOptions applicable_format(const Opened& tensor) {
  FormatOptions format = tensor.format;
  if (tensor.source.is_whole_side) return format;
  const bool has_codes = io::can_load_as(tensor.stored, lw_qs8) || io::can_load_as(tensor.stored, lw_qu8);
  const bool is_for_codes = format.type == lw_qs8 || format.type == lw_qu8;
  if (is_for_codes ? !has_codes : !io::can_load_as(tensor.stored, format.type)) format.type = lw_datatype_undefined;
  return has_codes ? format : FormatOptions{format.role, format.type};
}

std::vector<std::string> names_of(const FormatOptions& format) {
  std::vector<std::string> names;
  if (format.type != lw_datatype_undefined) names.push_back("--" + format.role + "-type");
  if (format.scale) names.push_back("--" + format.role + "-scale");
  if (format.zero_point) names.push_back("--" + format.role + "-zero-point");
  return names;
}

// In a port to a narrower type, rounding may put every tensor out of tolerance. A fault then shows as a step down.
std::optional<SqnrDrop> largest_sqnr_drop(const std::vector<Row>& rows) {
  std::optional<SqnrDrop> largest;
  double threshold_db = 6;  // One bit.
  std::optional<double> previous;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].measurement) continue;
    const double sqnr = rows[i].measurement->statistics.sqnr_db;
    if (previous && rows[i].verdict == Verdict::kMismatch && *previous - sqnr > threshold_db) {
      threshold_db = *previous - sqnr;
      largest = SqnrDrop{i, *previous, sqnr};
    }
    if (std::isfinite(sqnr)) previous = sqnr;
  }
  return largest;
}

class Comparer {
 public:
  Comparer(const CompareOptions& options, size_t tensor_count)
      : options_(options), progress_(tensor_count, options.threads) {}

  void add(const Pair& pair) {
    progress_.begin_tensor();
    Row& row = report_.rows.emplace_back();
    row.name = pair.name;
    try {
      if (pair.golden && pair.actual) {
        judge_files(open(*pair.golden, options_.golden.format), open(*pair.actual, options_.actual.format), row);
      } else {
        judge_missing(pair, row);
      }
    } catch (const io::Error& error) {
      fail(row, Verdict::kError, error.what());
    }
    const ExitStatus status = row.verdict == Verdict::kError ? kTrouble : kDifferent;
    if (row.verdict != Verdict::kMatch) report_.status = std::max(report_.status, status);
  }

  Report finish() && {
    refuse_idle_options();
    // A tensor that only one side dumped says little about where a model went wrong, so it comes second.
    if (!report_.first_divergence) report_.first_divergence = first_missing_;
    report_.largest_drop = largest_sqnr_drop(report_.rows);
    return std::move(report_);
  }

 private:
  Operand load(const Opened& tensor) {
    const FormatOptions format = applicable_format(tensor);
    for (const std::string& name : names_of(format)) applied_options_.insert(name);
    return io::about(tensor.source.path, [&] { return load_operand(tensor.stored, format); });
  }

  // An option may have been meant for a tensor that failed to pair or open, and then the report says more.
  void refuse_idle_options() const {
    const auto is_measured = [](const Row& row) { return row.measurement.has_value(); };
    if (!std::all_of(report_.rows.begin(), report_.rows.end(), is_measured)) return;
    for (const FormatOptions& format : {options_.golden.format, options_.actual.format}) {
      for (const std::string& name : names_of(format)) {
        if (applied_options_.count(name) == 0) throw io::Error(name + " applies to none of the tensors");
      }
    }
  }

  void fail(Row& row, Verdict verdict, std::string note) {
    row.verdict = verdict;
    row.note = std::move(note);
    std::optional<size_t>& first = verdict == Verdict::kMissing ? first_missing_ : report_.first_divergence;
    if (!first && verdict != Verdict::kError) first = report_.rows.size() - 1;
  }

  void judge_missing(const Pair& pair, Row& row) {
    const FormatOptions& format = (pair.golden ? options_.golden : options_.actual).format;
    const io::StoredTensor stored = open(pair.golden ? *pair.golden : *pair.actual, format).stored;
    if (stored.datatype != lw_datatype_undefined) {
      (pair.golden ? row.golden : row.actual) = Description{stored.datatype, stored.dims};
    }
    fail(row, Verdict::kMissing, "only in " + format.role);
  }

  // Gives a raw dump a type and a shape: the options', else the other side's, else a flat one. Returns what is wrong
  // if the other side's shape does not fit, which is a difference and not trouble.
  std::optional<std::string> describe_raw(Opened& raw, const Opened& other) const {
    const lw_datatype type =
        first_defined({raw.format.type, options_.raw_type, other.format.type, other.stored.datatype});
    if (type == lw_datatype_undefined) throw io::Error(raw.source.path + ": a raw dump needs --type");
    if (raw.source.is_whole_side && raw.format.scale && lw_datatype_bits(type) != 8) {
      throw io::Error(raw.source.path + ": a raw dump with a scale needs --" + raw.format.role + "-type qs8 or qu8");
    }
    const io::Bytes file = raw.stored.bytes;
    const bool borrows_shape = !options_.raw_shape && other.described;
    const io::Shape flat = {static_cast<size_t>(uint64_t{file.size} * 8 / lw_datatype_bits(type))};
    try {
      raw.stored = io::parse_raw(file, type, borrows_shape ? other.stored.dims : options_.raw_shape.value_or(flat));
    } catch (const io::Error& error) {
      if (!borrows_shape) throw io::Error(raw.source.path + ": " + error.what());
      return raw.format.role + " " + error.what();
    }
    raw.described = true;
    return std::nullopt;
  }

  void judge_files(Opened golden, Opened actual, Row& row) {
    std::optional<std::string> misfit;
    if (!golden.described) misfit = describe_raw(golden, actual);
    if (!actual.described) misfit = describe_raw(actual, golden);
    if (misfit) return fail(row, Verdict::kShape, *misfit);
    const Operand golden_operand = load(golden);
    judge_tensors(golden_operand, load(actual), row);
  }

  void judge_tensors(const Operand& golden, const Operand& actual, Row& row) {
    row.golden = Description{golden.format.datatype, golden.tensor.dims};
    row.actual = Description{actual.format.datatype, actual.tensor.dims};
    if (golden.tensor.dims != actual.tensor.dims) {
      return fail(row, Verdict::kShape,
                  "golden " + io::shape_text(golden.tensor.dims) + ", actual " + io::shape_text(actual.tensor.dims));
    }
    if (is_complex(golden.format.datatype) != is_complex(actual.format.datatype)) {
      return fail(row, Verdict::kType, "only one side is complex");
    }
    if (options_.exact && golden.format.datatype != actual.format.datatype) {
      return fail(row, Verdict::kType, "--exact needs equal types");
    }

    Comparison comparison(golden, actual, tolerance(golden.format.datatype, actual.format.datatype));
    row.measurement = comparison.measure(progress_);
    row.verdict = Verdict::kMatch;
    if (row.measurement->statistics.mismatches == 0) return;
    if (!report_.first_divergence) {
      report_.differences = comparison.first_differences(*row.measurement, options_.shown_differences);
    }
    fail(row, Verdict::kMismatch, "");
  }

  std::optional<lw_tolerance> tolerance(lw_datatype golden, lw_datatype actual) const {
    if (options_.exact) return std::nullopt;
    if (!options_.atol && !options_.rtol && !options_.ulps) return default_tolerance(golden, actual);
    return lw_tolerance{options_.atol.value_or(0), options_.rtol.value_or(0), options_.ulps.value_or(0)};
  }

  const CompareOptions& options_;
  Progress progress_;
  Report report_;
  std::optional<size_t> first_missing_;
  std::set<std::string> applied_options_;
};

Report compare_pairs(const std::vector<Pair>& pairs, const CompareOptions& options) {
  Comparer comparer(options, pairs.size());
  for (const Pair& pair : pairs) comparer.add(pair);
  return std::move(comparer).finish();
}

}  // namespace

ExitStatus compare(const CompareOptions& options) {
  for (const std::optional<double>& limit : {options.atol, options.rtol, options.ulps}) {
    if (limit && !(*limit >= 0)) throw io::Error("--atol, --rtol and --ulps must be 0 or more");
  }
  const std::vector<Pair> pairs = pair_tensors(options.golden.path, options.actual.path);
  const bool has_raw = std::any_of(pairs.begin(), pairs.end(), [](const Pair& pair) {
    return (pair.golden && pair.golden->is_raw) || (pair.actual && pair.actual->is_raw);
  });
  if (!has_raw && (options.raw_shape || options.raw_type != lw_datatype_undefined)) {
    throw io::Error("--type and --shape describe raw dumps, and there are none; see --golden-type and --actual-type");
  }

  const Report report = compare_pairs(pairs, options);
  if (report.rows.size() == 1 && report.status == kTrouble) throw io::Error(report.rows[0].note);
  (options.json ? print_json : print_table)(report);
  for (const Row& row : report.rows) {
    if (row.verdict == Verdict::kError) std::fprintf(stderr, "lanewise: %s\n", row.note.c_str());
  }
  return report.status;
}

}  // namespace lanewise::cli
