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
#include "tools/cli/order.h"
#include "tools/cli/pairing.h"
#include "tools/cli/progress.h"
#include "tools/cli/report.h"
#include "tools/io/error.h"
#include "tools/io/foreign.h"
#include "tools/io/npy.h"
#include "tools/io/text.h"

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
    if (source.kind != FileKind::kRaw || io::starts_like_npy(file)) return {source, format, io::parse_npy(file)};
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
  const bool is_for_codes = is_quantized(format.type);
  if (is_for_codes ? !has_codes : !io::can_load_as(tensor.stored, format.type)) format.type = lw_datatype_undefined;
  return has_codes ? format : FormatOptions{format.role, format.type};
}

// Whether the tensor has a type that Lanewise lacks, and no option reads it as another.
bool is_opaque(const Opened& tensor) {
  return tensor.stored.opaque_bits != 0 && applicable_format(tensor).type == lw_datatype_undefined;
}

std::optional<Description> description_of(const io::StoredTensor& stored) {
  if (stored.datatype != lw_datatype_undefined) return Description{lw_datatype_name(stored.datatype), stored.dims};
  if (stored.opaque_bits != 0) return Description{stored.type_in_file, stored.dims};
  return std::nullopt;
}

// Bytes with no type of their own, in a raw dump or from ml_dtypes, take the other side's opaque type if they fit it.
void borrow_opaque_type(Opened& tensor, const Opened& other) {
  if (!is_opaque(other) || applicable_format(tensor).type != lw_datatype_undefined) return;
  io::StoredTensor& stored = tensor.stored;
  const bool fits = tensor.described ? stored.is_untyped_bytes && other.stored.opaque_bits == 8
                                     : stored.bytes.size == other.stored.bytes.size;
  if (!fits) return;
  if (!tensor.described) stored.dims = other.stored.dims;
  stored.type_in_file = other.stored.type_in_file;
  stored.opaque_bits = other.stored.opaque_bits;
  tensor.described = true;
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
    if (!rows[i].measurement || !rows[i].measurement->has_values) continue;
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
    const Opened tensor = open(pair.golden ? *pair.golden : *pair.actual, format);
    (pair.golden ? row.golden : row.actual) = description_of(tensor.stored);
    fail(row, Verdict::kMissing, "only in " + format.role);
  }

  // Gives a raw dump a type and a shape: the options', else the other side's, else a flat one. Returns what is wrong
  // if the other side's shape does not fit, which is a difference and not trouble.
  std::optional<std::string> describe_raw(Opened& raw, const Opened& other) const {
    const lw_datatype type =
        first_defined({raw.format.type, options_.raw_type, other.format.type, other.stored.datatype});
    const io::Bytes file = raw.stored.bytes;
    const bool borrows_shape = !options_.raw_shape && other.described;
    // PyTorch names its pickles .bin too. A dump can start like one by chance, but then it has the expected size.
    if (const auto foreign = io::foreign_content(file)) {
      const std::optional<io::Shape> shape = borrows_shape ? other.stored.dims : options_.raw_shape;
      const bool is_dump = shape ? io::byte_size(type, *shape) == file.size : lw_datatype_bits(type) == 8;
      if (!is_dump) throw io::Error(raw.source.path + ": is not a raw dump but " + *foreign);
    }
    if (type == lw_datatype_undefined) throw io::Error(raw.source.path + ": a raw dump needs --type");
    if (raw.source.is_whole_side && raw.format.scale && lw_datatype_bits(type) != 8) {
      throw io::Error(raw.source.path + ": a raw dump with a scale needs --" + raw.format.role + "-type qs8 or qu8");
    }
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
    if (options_.raw_type == lw_datatype_undefined && !options_.raw_shape) {
      borrow_opaque_type(golden, actual);
      borrow_opaque_type(actual, golden);
    }
    std::optional<std::string> misfit;
    if (!golden.described) misfit = describe_raw(golden, actual);
    if (!actual.described) misfit = describe_raw(actual, golden);
    if (misfit) return fail(row, Verdict::kShape, *misfit);
    if (is_opaque(golden) || is_opaque(actual)) return judge_bits(golden.stored, actual.stored, row);
    const Operand golden_operand = load(golden);
    judge_values(golden_operand, load(actual), row);
  }

  bool fails_on_shape(const io::Shape& golden, const io::Shape& actual, Row& row) {
    if (golden == actual) return false;
    fail(row, Verdict::kShape, "golden " + io::shape_text(golden) + ", actual " + io::shape_text(actual));
    return true;
  }

  void judge_bits(const io::StoredTensor& golden, const io::StoredTensor& actual, Row& row) {
    row.golden = description_of(golden);
    row.actual = description_of(actual);
    if (fails_on_shape(golden.dims, actual.dims, row)) return;
    if (golden.type_in_file != actual.type_in_file) {
      const std::string& type = (golden.opaque_bits != 0 ? golden : actual).type_in_file;
      return fail(row, Verdict::kType, type + " is compared by its bits, which needs equal types");
    }
    const io::Tensor golden_bits = io::load_opaque(golden);
    const lw_format format = {golden_bits.datatype, 0, 0};
    measure({golden_bits, format}, {io::load_opaque(actual), format}, std::nullopt, row);
    row.measurement->has_values = false;
  }

  void judge_values(const Operand& golden, const Operand& actual, Row& row) {
    row.golden = Description{lw_datatype_name(golden.format.datatype), golden.tensor.dims};
    row.actual = Description{lw_datatype_name(actual.format.datatype), actual.tensor.dims};
    if (fails_on_shape(golden.tensor.dims, actual.tensor.dims, row)) return;
    if (is_complex(golden.format.datatype) != is_complex(actual.format.datatype)) {
      return fail(row, Verdict::kType, "only one side is complex");
    }
    if (options_.exact && golden.format.datatype != actual.format.datatype) {
      return fail(row, Verdict::kType, "--exact needs equal types");
    }
    measure(golden, actual, tolerance(golden.format.datatype, actual.format.datatype), row);
  }

  void measure(const Operand& golden, const Operand& actual, const std::optional<lw_tolerance>& allowed, Row& row) {
    Comparison comparison(golden, actual, allowed);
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

Ordering order_pairs(Pairing& pairing, const std::optional<std::string>& order_file) {
  if (!order_file) {
    // A file's order may name more than the file holds: each shard of a dump may repeat the whole one.
    return {put_in_order(pairing.pairs, pairing.run_order).placed, {}};
  }
  return io::about(*order_file, [&] {
    const std::vector<std::string> names = lines_of(io::read_text(*order_file, kMaxOrderFileSize));
    Ordering ordering = put_in_order(pairing.pairs, names);
    if (ordering.placed == 0) {
      throw io::Error("names none of the tensors: it needs one name a line, such as " +
                      io::in_quotes(pairing.pairs[0].name) +
                      (names.empty() ? "" : ", but starts with " + io::in_quotes(names[0])));
    }
    return ordering;
  });
}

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
  Pairing pairing = pair_tensors(options.golden.path, options.actual.path);
  Ordering ordering = order_pairs(pairing, options.order);
  const std::vector<Pair>& pairs = pairing.pairs;
  const bool has_raw = std::any_of(pairs.begin(), pairs.end(), [](const Pair& pair) {
    return (pair.golden && pair.golden->kind == FileKind::kRaw) || (pair.actual && pair.actual->kind == FileKind::kRaw);
  });
  if (!has_raw && (options.raw_shape || options.raw_type != lw_datatype_undefined)) {
    throw io::Error("--type and --shape describe raw dumps, and there are none; see --golden-type and --actual-type");
  }

  Report report = compare_pairs(pairs, options);
  report.ordering = std::move(ordering);
  report.passed_over = std::move(pairing.passed_over);
  if (report.rows.size() == 1 && report.status == kTrouble) throw io::Error(report.rows[0].note);
  (options.json ? print_json : print_table)(report);
  for (const Row& row : report.rows) {
    if (row.verdict == Verdict::kError) std::fprintf(stderr, "lanewise: %s\n", row.note.c_str());
  }
  return report.status;
}

}  // namespace lanewise::cli
