// The command line of `lanewise`. CLI11 is slow to compile, so no other file includes it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <limits>
#include <list>
#include <new>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/operand.h"
#include "tools/io/error.h"

namespace lanewise::cli {
namespace {

using Command = CLI::App;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr int64_t kMaxRank = io::kMaxFileRank;

// Every option arrives as text, so that there is one instance of CLI11's templates and one wording for a bad value.
CLI::Option* add_parsed(Command& command, const std::string& name, const std::string& kind, const std::string& help,
                        const std::function<void(const std::string&)>& parse) {
  const auto parse_or_explain = [=](const std::string& text) { io::about(name, [&] { parse(text); }); };
  return command.add_option_function<std::string>(name, parse_or_explain, help)->type_name(kind);
}

template <typename Target>
CLI::Option* add_text(Command& command, const std::string& name, const std::string& kind, Target& target,
                      const std::string& help) {
  return add_parsed(command, name, kind, help, [&target](const std::string& text) { target = text; });
}

template <typename Target>
CLI::Option* add_real(Command& command, const std::string& name, Target& target, const std::string& help) {
  return add_parsed(command, name, "REAL", help, [&target](const std::string& text) {
    const auto number = parse_number(text);
    if (!number) throw io::Error(io::in_quotes(text) + " is not a number");
    const double value = *number;
    target = value;
  });
}

int64_t parse_integer(const std::string& text, int64_t min, int64_t max) {
  int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || end != text.data() + text.size() || value < min || value > max) {
    throw io::Error(io::in_quotes(text) + " is not an integer from " + std::to_string(min) + " to " +
                    std::to_string(max));
  }
  return value;
}

// "2,3", "2x3" or "[2, 3]".
template <typename Integer>
std::vector<Integer> parse_integers(std::string text, int64_t min, int64_t max) {
  std::replace_if(text.begin(), text.end(), [](char c) { return std::strchr(",x[]()", c) != nullptr; }, ' ');
  std::istringstream words(text);
  std::vector<Integer> values;
  for (std::string word; words >> word;) values.push_back(static_cast<Integer>(parse_integer(word, min, max)));
  return values;
}

template <typename Target>
void add_integer(Command& command, const std::string& name, Target& target, int64_t min, int64_t max,
                 const std::string& help) {
  add_parsed(command, name, "INT", help,
             [=, &target](const std::string& text) { target = parse_integer(text, min, max); });
}

// The names are in the order of the enum's values.
template <typename Enum>
void add_choice(Command& command, const std::string& name, Enum& target, const std::vector<std::string>& names,
                const std::string& help) {
  std::string list;
  for (const std::string& choice : names) list += (list.empty() ? "" : "|") + choice;
  add_parsed(command, name, list, help, [=, &target](const std::string& text) {
    const auto found = std::find(names.begin(), names.end(), text);
    if (found == names.end()) throw io::Error(io::in_quotes(text) + " is not one of " + list);
    target = static_cast<Enum>(found - names.begin());
  });
}

void add_type(Command& command, const std::string& name, lw_datatype& target, const std::string& help) {
  add_parsed(command, name, "TYPE", help, [&target](const std::string& text) { target = io::datatype_named(text); });
}

void add_format(Command& command, FormatOptions& format, const std::string& type_help) {
  const std::string option = "--" + format.role;
  add_type(command, option + "-type", format.type, type_help);
  add_real(command, option + "-scale", format.scale, "Makes 8-bit integers stand for (code - zero point) * scale");
  add_integer(command, option + "-zero-point", format.zero_point, -128, 255, "Default: 0");
}

void add_machine(Command& command, size_t& threads) {
  add_integer(command, "--threads", threads, 0, 1024, "Default: 0, one for each core that the process may use");
  add_parsed(command, "--isa", "NAME", "One of those that `lanewise info` lists. Default: the best",
             [](const std::string& name) { check(lw_select_isa(name.c_str())); });
}

template <typename Kind>
std::vector<Kind> kinds_of(const char* (*name_of)(Kind)) {
  std::vector<Kind> kinds;
  for (int i = 0; name_of(static_cast<Kind>(i)) != nullptr; ++i) kinds.push_back(static_cast<Kind>(i));
  return kinds;
}

// `lanewise run`, with a subcommand for each operator, so that each takes only the options that apply to it.
class RunCommand {
 public:
  explicit RunCommand(Command& app) : command_(*app.add_subcommand("run", "Run one operator on .npy files")) {
    begin_family("Unary");
    for (const lw_unary_kind kind : kinds_of(lw_unary_name)) add_unary(kind);
    begin_family("Binary");
    for (const lw_binary_kind kind : kinds_of(lw_binary_name)) {
      if (!gives_bool(kind)) add_arithmetic(kind);
    }
    begin_family("Comparisons and logic");
    for (const lw_binary_kind kind : kinds_of(lw_binary_name)) {
      if (gives_bool(kind)) add_type(add_binary(kind), "--output-type", run_.output.format.type, "Only bool");
    }
    add_select();
    begin_family("Reductions");
    for (const lw_reduce_kind kind : kinds_of(lw_reduce_name)) add_reduction(kind);
    begin_family("Softmax and norms");
    add_softmax("softmax", 0);
    add_softmax("log_softmax", LW_FLAG_LOG_SOFTMAX);
    add_norm("layer_norm", lw_norm_layer);
    add_norm("rms_norm", lw_norm_rms);
    begin_family("Attention");
    add_attention();
    begin_family("Quantization");
    add_quantize();
    add_dequantize();
    add_dynamic_quantize();

    command_.footer("Example: lanewise run gelu in.npy -o out.npy\nOptions: lanewise run OPERATOR --help" + catalogue_);
    command_.require_subcommand(0, 1)->allow_extras()->parse_complete_callback([this] { refuse_leftovers(); });
  }

 private:
  void refuse_leftovers() const {
    const std::vector<std::string> unknown = command_.remaining();
    if (unknown.empty() && !command_.get_subcommands().empty()) return;
    throw io::Error((unknown.empty() ? "run needs an operator" : io::in_quotes(unknown[0]) + " is not an operator") +
                    "; `lanewise run --help` lists them, and options follow the operator");
  }

  void begin_family(const std::string& name) { catalogue_ += "\n\n" + name + ":\n "; }

  Command& add_operator(std::string name, const std::function<void()>& action) {
    if (catalogue_.size() - catalogue_.rfind('\n') + name.size() > 78) catalogue_ += "\n ";
    catalogue_ += " " + name;
    Command& op = *command_.add_subcommand(name)->group("")->callback(action);
    if (name.find('_') != std::string::npos) {
      std::replace(name.begin(), name.end(), '_', '-');
      op.alias(name);
    }
    add_text(op, "-o,--output", "FILE", run_.output.path, "The .npy file to write")->required();
    add_machine(op, run_.threads);
    return op;
  }

  static void add_input(Command& op, FileOptions& file) {
    add_text(op, file.format.role, "FILE", file.path, "A .npy file")->required();
    add_format(op, file.format, "What the file's integers or bytes stand for: bf16, qs8, ...");
  }

  void add_input_and_output(Command& op) {
    add_input(op, run_.input);
    add_format(op, run_.output.format, "Default: the input's; f32 for codes, unless --output-scale is given");
  }

  void add_range(Command& op) {
    add_real(op, "--output-min", run_.output_min, "Lower limit on stored values, so on codes if they are quantized");
    add_real(op, "--output-max", run_.output_max, "Upper limit, likewise");
  }

  void add_flag(Command& op, const std::string& name, uint32_t flag, const std::string& help) {
    op.add_flag_callback(name, [this, flag] { run_.flags |= flag; }, help);
  }

  void add_saturate(Command& op) {
    add_flag(op, "--saturate", LW_FLAG_SATURATE, "A float output's overflow becomes its largest finite value");
  }

  void add_unary(lw_unary_kind kind) {
    lw::Function& function = functions_.emplace_back(kind);
    Command& op = add_operator(lw_unary_name(kind), [this, &function] { run_unary(function, run_); });
    add_input_and_output(op);
    add_range(op);
    add_flag(op, "--fast-math", LW_FLAG_FAST_MATH, "Trade the same bits on every ISA for speed");
    if (kind == lw_unary_convert) {
      add_saturate(op);
    } else if (kind == lw_unary_clamp) {
      function = lw::clamp(-kInfinity, kInfinity);
      add_real(op, "--min", function.params->clamp.min, "Default: -inf");
      add_real(op, "--max", function.params->clamp.max, "Default: inf");
    } else if (kind == lw_unary_leaky_relu) {
      function = lw::leaky_relu(0.01F);
      add_real(op, "--negative-slope", function.params->leaky_relu.negative_slope, "Default: 0.01");
    } else if (kind == lw_unary_hardsigmoid) {
      function = lw::hardsigmoid(1.0F / 6, 0.5F);
      add_real(op, "--alpha", function.params->hardsigmoid.alpha, "Default: 1/6");
      add_real(op, "--beta", function.params->hardsigmoid.beta, "Default: 0.5");
    } else if (kind == lw_unary_elu) {
      function = lw::elu(1);
      add_real(op, "--alpha", function.params->elu.alpha, "Default: 1");
    }
  }

  Command& add_binary(lw_binary_kind kind) {
    Command& op = add_operator(lw_binary_name(kind), [this, kind] { run_binary(kind, binary_, run_); });
    add_input(op, binary_.a);
    add_input(op, binary_.b);
    return op;
  }

  void add_arithmetic(lw_binary_kind kind) {
    Command& op = add_binary(kind);
    add_format(op, run_.output.format, "Default: the type to which a and b promote");
    add_range(op);
    if (takes_alpha(kind)) {
      add_text(op, "--alpha", "NUMBER", binary_.alpha,
               std::string("Multiplies ") + (kind == lw_binary_rsub ? "a" : "b") + ": 2, -0.5 or 1+2j. Default: 1");
    }
  }

  void add_select() {
    Command& op = add_operator("select", [this] { run_select(select_, run_); });
    add_text(op, "condition", "FILE", select_.condition.path, "A .npy file of bool")->required();
    for (FileOptions* choice : {&select_.a, &select_.b}) {
      const std::string& role = choice->format.role;
      add_text(op, role, "FILE", choice->path, role == "a" ? "Chosen where it is true" : "Chosen where it is false")
          ->required();
      add_type(op, "--" + role + "-type", choice->format.type,
               "What the file's integers or bytes stand for: bf16, ...");
    }
  }

  void add_reduction(lw_reduce_kind kind) {
    Command& op = add_operator(lw_reduce_name(kind), [this, kind] { run_reduce(kind, reduce_, run_); });
    add_input(op, run_.input);
    add_format(op, run_.output.format, "Default: the input's; s64 for indices and integer sums; bool for any and all");
    const auto add_axes = [this](const std::string& text) {
      const std::vector<int> axes = parse_integers<int>(text, -kMaxRank, kMaxRank - 1);
      if (axes.empty()) throw io::Error(io::in_quotes(text) + " names no axis");
      reduce_.axes.insert(reduce_.axes.end(), axes.begin(), axes.end());
    };
    add_parsed(op, "--axis", "INT,...", "The axes to reduce; may be repeated. Default: all", add_axes)
        ->trigger_on_parse();
    op.add_flag_callback(
        "--keepdims,--keep-dims", [this] { reduce_.keep_dims = true; }, "Leave them in the shape, with size 1");
  }

  void add_softmax(const std::string& name, uint32_t flags) {
    Command& op = add_operator(name, [this, flags] {
      run_.flags |= flags;
      run_softmax(softmax_, run_);
    });
    add_input_and_output(op);
    add_integer(op, "--axis", softmax_.axis, -kMaxRank, kMaxRank - 1, "Default: -1, the last");
    add_real(op, "--multiplier", softmax_.multiplier, "Multiplies the input. Default: 1");
    add_flag(op, "--zero-masked-rows", LW_FLAG_ZERO_MASKED_ROWS, "A row of -inf gives probabilities of 0, not NaN");
  }

  void add_norm(const std::string& name, lw_norm_kind kind) {
    Command& op = add_operator(name, [this, kind] { run_norm(kind, norm_, run_); });
    add_input_and_output(op);
    add_integer(op, "--axis", norm_.axis, -kMaxRank, kMaxRank - 1,
                "A row is this axis and all later ones. Default: -1");
    add_text(op, "--weight", "FILE", norm_.weight, "A .npy file with the shape of a row");
    add_text(op, "--bias", "FILE", norm_.bias, "Likewise");
    add_real(op, "--epsilon", norm_.epsilon, "Default: 1e-5");
    if (kind == lw_norm_layer) add_text(op, "--mean-out", "FILE", norm_.mean_out, "A .npy file for each row's mean");
    add_text(op, "--inverse-deviation-out", "FILE", norm_.inverse_deviation_out,
             std::string("A .npy file for each row's 1 / sqrt(") +
                 (kind == lw_norm_layer ? "variance" : "mean square") + " + epsilon)");
  }

  void add_attention() {
    Command& op = add_operator("attention", [this] { run_attention(attention_, run_); });
    const auto add_heads = [&op](FileOptions& file, const std::string& shape) {
      const std::string& role = file.format.role;
      add_text(op, role, "FILE", file.path, "A .npy file of " + shape)->required();
      add_type(op, "--" + role + "-type", file.format.type, "What the file's integers stand for: bf16");
    };
    add_heads(attention_.query, "[batch, heads, queries, size]");
    add_heads(attention_.key.file, "[batch, key heads, keys, size]");
    add_heads(attention_.value.file, "[batch, key heads, keys, value size]");
    add_type(op, "--output-type", run_.output.format.type, "f32, f16 or bf16. Default: the query's");
    add_real(op, "--scale", attention_.scale, "Multiplies the scores. Default: 1 / sqrt(size)");
    add_real(op, "--softcap", attention_.softcap, "A score becomes softcap * tanh(score / softcap). Default: none");
    add_text(op, "--mask", "FILE", attention_.mask,
             "Broadcasts to [batch, heads, queries, keys]. Bool: true is visible. Floats are added");
    add_type(op, "--mask-type", attention_.mask_type, "What the file's integers stand for: bf16");
    add_flag(op, "--causal", LW_FLAG_CAUSAL, "A query sees only the keys up to its own position");
    add_integer(op, "--window", attention_.window, 1, INT32_MAX, "With --causal, only this many, its own included");
    add_text(op, "--positions", "INT|FILE", attention_.positions,
             "With --causal, the first query's position in each batch entry. Default: key count - queries");
    add_text(op, "--key-counts", "INT|FILE", attention_.key_counts, "How many keys each batch entry has. Default: all");
    add_text(op, "--sinks", "REAL|FILE", attention_.sinks, "For each head, one more score, whose value is zero");
    for (CacheOptions* cache : {&attention_.key, &attention_.value}) {
      const std::string option = "--" + cache->file.format.role;
      add_text(op, option + "-scale", "REAL|FILE", cache->scale, "For int8; broadcasts to [batch, key heads, keys]");
      add_text(op, option + "-zero-point", "INT|FILE", cache->zero_point, "Likewise. Default: none");
    }
    add_flag(op, "--zero-masked-rows", LW_FLAG_ZERO_MASKED_ROWS, "A query that sees no key gives zeros, not NaN");
    add_text(op, "--log-sums-out", "FILE", attention_.log_sums_out, "A .npy file for each row's log(sum(exp(score)))");
  }

  Command& add_quantizing_operator(const std::string& name, decltype(&run_quantize) action) {
    Command& op = add_operator(name, [this, action] { action(quantize_, run_); });
    add_text(op, "input", "FILE", run_.input.path, "A .npy file")->required();
    add_type(op, "--input-type", run_.input.format.type, "What the file's integers or bytes stand for: bf16, s4, ...");
    add_choice(op, "--per", quantize_.policy, {"tensor", "channel", "token", "group"},
               "Which elements share a scale. Default: tensor");
    add_integer(op, "--axis", quantize_.axis, -LW_MAX_RANK, LW_MAX_RANK - 1,
                "Default: the one that the shape of given scales names, or -1");
    add_integer(op, "--group-size", quantize_.group_size, 1, INT32_MAX, "For --per group");
    add_saturate(op);
    return op;
  }

  void add_code_options(Command& op) {
    add_type(op, "--output-type", run_.output.format.type, "s8 (default), u8, s16, u16, s4, u4, f8e4m3fn or f8e5m2");
    add_choice(op, "--convention", quantize_.convention, {"onnx", "pytorch", "tflite", "multiplier"},
               "Whose rounding to follow. Default: onnx");
    add_range(op);
  }

  void add_given_scales(Command& op) {
    add_text(op, "--scale", "REAL|FILE", quantize_.scale, "One scale for all, or a .npy file of them")->required();
    add_text(op, "--zero-point", "REAL|FILE", quantize_.zero_point, "Likewise. Default: none");
  }

  void add_quantize() {
    Command& op = add_quantizing_operator("quantize", run_quantize);
    add_given_scales(op);
    add_code_options(op);
  }

  void add_dequantize() {
    Command& op = add_quantizing_operator("dequantize", run_dequantize);
    add_given_scales(op);
    add_type(op, "--output-type", run_.output.format.type, "f32 (default), f16 or bf16");
  }

  void add_dynamic_quantize() {
    Command& op = add_quantizing_operator("dynamic_quantize", run_dynamic_quantize);
    add_text(op, "--scale-out", "FILE", quantize_.scale, "The .npy file for the scales")->required();
    add_text(op, "--zero-point-out", "FILE", quantize_.zero_point, "Likewise; without it, codes are symmetric");
    add_type(op, "--scale-type", quantize_.scale_type, "f32 (default), f16 or bf16");
    add_code_options(op);
  }

  Command& command_;
  std::string catalogue_;
  RunOptions run_;
  std::list<lw::Function> functions_;  // A list, because the options point into it.
  BinaryOptions binary_;
  SelectOptions select_;
  ReduceOptions reduce_;
  SoftmaxOptions softmax_;
  NormOptions norm_;
  AttentionOptions attention_;
  QuantizeOptions quantize_;
};

Command& add_compare(Command& app, CompareOptions& options) {
  Command& command = *app.add_subcommand("compare", "Compare tensors with golden ones, and find the first to diverge");
  for (FileOptions* side : {&options.golden, &options.actual}) {
    add_text(command, side->format.role, "PATH", side->path,
             "A .npy, .safetensors or raw .bin file, or a folder of them")
        ->required();
  }
  CLI::Option* exact = command.add_flag_callback("--exact", [&] { options.exact = true; }, "Compare bit for bit");
  add_real(command, "--atol", options.atol, "Elements match within atol + rtol * |golden|")->excludes(exact);
  add_real(command, "--rtol", options.rtol, "See --atol")->excludes(exact);
  add_real(command, "--ulps", options.ulps, "Elements also match within this many steps of actual's type")
      ->excludes(exact);
  command.add_flag_callback("--json", [&] { options.json = true; }, "Print JSON, not a table");
  add_text(command, "--order", "FILE", options.order,
           "The tensors' names in the order of the run, one a line. Default: a .safetensors file's own, or by name");
  add_integer(command, "--show", options.shown_differences, 0, 1000, "Differing elements to show. Default: 5");
  add_type(command, "--type", options.raw_type, "The type of raw dumps. Default: the other side's");
  add_parsed(command, "--shape", "D0,D1,...", "The shape of raw dumps. Default: the other side's",
             [&](const std::string& text) { options.raw_shape = parse_integers<size_t>(text, 0, PTRDIFF_MAX); });
  for (FileOptions* side : {&options.golden, &options.actual}) {
    add_format(command, side->format, "The type of this side's raw dumps, or what its integers stand for");
  }
  add_machine(command, options.threads);
  command.footer(
      "Without --atol, --rtol, --ulps or --exact, tolerances are those of torch.testing.assert_close.\n"
      "Exit status: 0 same, 1 different, 2 trouble.");
  return command;
}

ExitStatus parse_and_run(int argc, char** argv) {
  Command app("Runs Lanewise's operators on tensor files, and compares such files.", "lanewise");
  app.set_version_flag("--version", lw_version());
  app.require_subcommand(0, 1);
  app.add_subcommand("info", "Show the CPU and the ISA chosen for it")->callback(print_info);
  RunCommand run(app);
  CompareOptions compare_options;
  const Command& compare_command = add_compare(app, compare_options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);  // Prints the help or the version.
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    throw io::Error(std::string(error.what()) + " (see --help)");
  }
  if (app.get_subcommands().empty()) throw io::Error("name a command: info, run or compare (see --help)");
  return compare_command.parsed() ? compare(compare_options) : kSuccess;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  try {
    const int status = lanewise::cli::parse_and_run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw lanewise::io::Error("cannot write the output");
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs("lanewise: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lanewise: %s\n", lanewise::io::printable(error.what()).c_str());
  }
  return lanewise::cli::kTrouble;
}
