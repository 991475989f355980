#include "provider/provider.h"

#include <memory>
#include <stdexcept>

#include "matching/attention_groups.h"
#include "matching/folding.h"
#include "provider/group_kernel.h"
#include "provider/in_place_kernels.h"
#include "provider/read_graph.h"

namespace lanewise_ep {
namespace {

// Whether an option of two values has the one that is not its default. The runtime files a provider's options under the
// provider's name.
bool is_chosen(const Ort::ConstSessionOptions& options, const std::string& name, const std::string& usual,
               const std::string& other) {
  const std::string value = options.GetConfigEntryOrDefault(("ep.lanewiseexecutionprovider." + name).c_str(), usual);
  if (value == usual || value == other) return value == other;
  throw std::invalid_argument("the option " + name + " is '" + value + "', but must be '" + usual + "' or '" + other +
                              "'");
}

// "Add, Softmax (up to scores)"
std::string describe(const Graph& graph, const std::vector<OnnxNodeId>& nodes) {
  std::string text;
  for (const OnnxNodeId node : nodes) text += (text.empty() ? "" : ", ") + graph.nodes[node].op;
  return text + " (up to " + graph.values[graph.nodes[nodes.back()].output(0)].name + ")";
}

void claim(const std::vector<const OrtNode*>& nodes, OrtEpGraphSupportInfo* claims) {
  const OrtEpApi& api = Ort::GetEpApi();
  const OrtKernelDef* in_place = nullptr;
  if (nodes.size() == 1) Ort::ThrowOnError(api.EpGraphSupportInfo_LookUpKernel(claims, nodes[0], &in_place));
  const OrtNodeFusionOptions options = {kApiVersion, /*drop_constant_initializers=*/false};
  Ort::ThrowOnError(in_place ? api.EpGraphSupportInfo_AddSingleNode(claims, nodes[0])
                             : api.EpGraphSupportInfo_AddNodesToFuse(claims, nodes.data(), nodes.size(), &options));
}

void compile(const OrtGraph** groups, const OrtNode** fused_nodes, size_t count, uint32_t flags,
             OrtNodeComputeInfo** kernels_out) {
  std::vector<std::unique_ptr<GroupKernel>> kernels(count);
  for (size_t i = 0; i < count; i++) {
    kernels[i] = std::make_unique<GroupKernel>(Ort::ConstGraph(groups[i]), Ort::ConstNode(fused_nodes[i]), flags);
  }
  for (size_t i = 0; i < count; i++) kernels_out[i] = kernels[i].release();
}

}  // namespace

Provider::Provider(const std::string& runtime_version, const Ort::ConstSessionOptions& options, const OrtLogger* logger)
    : OrtEp{},
      claim_(is_chosen(options, "claim", "faster", "all") ? Claim::kAll : Claim::kFaster),
      flags_(is_chosen(options, "fast_math", "0", "1") ? LW_FLAG_FAST_MATH : 0),
      limits_(runtime_version, options, claim_),
      logger_(logger),
      in_place_kernels_(in_place_kernels(&flags_)) {
  ort_version_supported = kApiVersion;
  GetName = [](const OrtEp*) noexcept { return kProviderName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return guarded([&] { static_cast<Provider*>(self)->claim_groups(Ort::ConstGraph(graph), claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** groups, const OrtNode** fused_nodes, size_t count,
               OrtNodeComputeInfo** kernels, OrtNode**) noexcept {
    Provider& provider = *static_cast<Provider*>(self);
    provider.limits_.note_compiled();
    return guarded([&] { compile(groups, fused_nodes, count, provider.flags_, kernels); });
  };
  GetKernelRegistry = [](OrtEp* self, const OrtKernelRegistry** registry) noexcept {
    return guarded([&] { *registry = static_cast<Provider*>(self)->in_place_kernels_; });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** kernels, size_t count) noexcept {
    for (size_t i = 0; i < count; i++) delete static_cast<GroupKernel*>(kernels[i]);
  };
}

void Provider::claim_groups(const Ort::ConstGraph& source, OrtEpGraphSupportInfo* claims) {
  if (const char* reason = limits_.reason_to_leave(source)) {
    ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_INFO,
                ("Lanewise leaves the graph " + source.GetName() + ": " + reason).c_str());
    return;
  }
  Graph graph = read_graph(source);
  fold_patterns(graph);
  const std::vector<Refusal> left_attention = fold_attention(graph, claim_);
  Partition chosen = partition(graph, claim_);
  chosen.refusals.insert(chosen.refusals.end(), left_attention.begin(), left_attention.end());

  const std::vector<Ort::ConstNode> source_nodes = source.GetNodes();
  for (const std::vector<OnnxNodeId>& group : chosen.groups) {
    std::vector<const OrtNode*> nodes;
    for (const OnnxNodeId node : group) {
      for (const OnnxNodeId original : graph.nodes[node].sources) nodes.push_back(source_nodes[original]);
    }
    claim(nodes, claims);
    ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_INFO, ("Lanewise claims " + describe(graph, group)).c_str());
  }
  for (const auto& [node, reason] : chosen.refusals) {
    ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_INFO,
                ("Lanewise leaves " + describe(graph, {node}) + ": " + reason).c_str());
  }
}

}  // namespace lanewise_ep
