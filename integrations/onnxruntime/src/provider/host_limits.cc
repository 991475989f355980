#include "provider/host_limits.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string_view>
#include <vector>

namespace lanewise_ep {
namespace {

// A provider cannot see optimized_model_filepath, but it can see the two entries that often come with it.
const char* reason_of_session(const Ort::ConstSessionOptions& options) {
  const auto entry = [&](const char* key) { return options.GetConfigEntryOrDefault(key, ""); };
  if (entry("ep.context_enable") == "1") return "the session writes a compiled model";
  if (entry("session.disable_model_compile") == "1") return "the session forbids compiling";
  if (!entry("session.save_model_format").empty() ||
      !entry("session.optimized_model_external_initializers_file_name").empty()) {
    return "the session saves its model";
  }
  return nullptr;
}

// The runtime has no kernel for some operators that have a body, and expands them as functions after the providers have
// claimed their nodes. That copies the body, and fails if a fused node lies in it at any depth.
constexpr std::string_view kFunctionsWithBody[] = {"SequenceMap", "FlexAttention"};
constexpr int64_t kFirstOpsetOfThose = 17;

bool has_kernel(const Ort::ConstNode& owner_of_body) {
  const std::string domain = owner_of_body.GetDomain(), op = owner_of_body.GetOperatorType();
  if (domain == "com.microsoft") return true;  // BeamSearch and its like.
  return (domain.empty() || domain == "ai.onnx") && (op == "If" || op == "Loop" || op == "Scan");
}

// A model's file holds the names of its operators as plain text. False if there is no such file to read.
bool file_lacks_functions_with_body(const std::string& path) {
  constexpr size_t kChunk = 1 << 20, kOverlap = 32;  // A name may straddle two chunks.
  std::ifstream file(path, std::ios::binary);
  std::vector<char> text(kOverlap + kChunk);
  bool has_read = false;
  while (file.read(text.data() + kOverlap, kChunk).gcount() > 0) {
    has_read = true;
    for (const std::string_view name : kFunctionsWithBody) {
      if (memmem(text.data(), kOverlap + file.gcount(), name.data(), name.size())) return false;
    }
    std::copy(text.end() - kOverlap, text.end(), text.begin());
  }
  return has_read && file.eof();
}

}  // namespace

HostLimits::HostLimits(const std::string& runtime_version, const Ort::ConstSessionOptions& options, Claim claim)
    : reason_of_session_(reason_of_session(options)),
      repeats_names_(runtime_version == "1.24.0" || runtime_version == "1.24.1" || runtime_version == "1.24.2" ||
                     runtime_version == "1.24.3"),
      claim_(claim) {}

const char* HostLimits::reason_to_leave(const Ort::ConstGraph& graph) {
  if (reason_of_session_) return reason_of_session_;
  const Ort::ConstNode owner = graph.GetParentNode();

  // The runtime asks once for each body, and again for every graph after it has expanded functions. Old versions number
  // the fused nodes from zero each time, and then refuse the second node of one name.
  if (repeats_names_ && (owner || has_compiled_)) return "this version of the runtime can only fuse nodes once";
  if (!owner) return nullptr;
  if (!has_kernel(owner)) return "it is the body of a function";
  if (claim_ != Claim::kAll && may_lie_in_function(graph)) {
    return "it may lie inside a SequenceMap, which only the model's file can rule out";
  }
  return nullptr;
}

// The runtime shows bodies before the graphs around them, and of those graphs only the node that owns the body. So
// the only way to know that this body lies in no function is to know that the model has none.
bool HostLimits::may_lie_in_function(const Ort::ConstGraph& body) {
  if (!may_have_function_with_body_) {
    const std::vector<Ort::OperatorSet> opsets = body.GetOperatorSets();
    const bool is_too_old = std::any_of(opsets.begin(), opsets.end(), [](const Ort::OperatorSet& opset) {
      return opset.domain.empty() && opset.version < kFirstOpsetOfThose;
    });
    may_have_function_with_body_ = !is_too_old && !file_lacks_functions_with_body(body.GetModelPath());
  }
  return *may_have_function_with_body_;
}

}  // namespace lanewise_ep
