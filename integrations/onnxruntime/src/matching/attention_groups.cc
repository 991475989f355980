#include "matching/attention_groups.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "matching/attention_core.h"
#include "matching/f16_regions.h"
#include "matching/fused_forms.h"
#include "matching/lowering.h"
#include "matching/runtime_fusions.h"

namespace lanewise_ep {
namespace {

bool rearranges(const OnnxNode& node) {
  return node.is({"Expand", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"});
}

bool is_arithmetic(const OnnxNode& node) {
  return node.is({"Add", "Cast", "Div", "Equal", "Mul", "Not", "Pow", "Sqrt", "Sub", "Where"});
}

// How much of what leads up to a tensor is worth taking in.
enum class Role {
  kMask,    // Rearrangements.
  kValues,  // Also the concatenation with a cache, a widening cast and rotary embedding.
  kKeys,    // Also factors, which become the scale. Queries are the same.
};

// A group becomes one node, in the place of its last. That keeps the graph sorted, and so free of cycles, as long as no
// other node before that place reads a member. Those that do are mostly arithmetic on shapes, and join the group.
class GroupFinder {
 public:
  GroupFinder(const Graph& graph, const std::vector<OnnxNodeId>& core)
      : graph_(graph), core_(core), members_(core.begin(), core.end()), place_(core.back()) {}

  // False if even the core cannot be one node.
  bool grow(bool takes_what_follows) {
    take_sources();
    if (takes_what_follows) take_rearrangements_of_output();
    for (OnnxNodeId obstacle = take_readers(); obstacle != kNone; obstacle = take_readers())
      release_sources_of(obstacle);
    return std::all_of(core_.begin(), core_.end(), [&](OnnxNodeId node) { return members_.count(node); });
  }

  std::vector<OnnxNodeId> members() const { return {members_.begin(), members_.end()}; }
  OnnxNodeId place() const { return place_; }

 private:
  const Value& value(ValueId id) const { return graph_.values[id]; }

  // ---- Towards the inputs ----

  void take_sources() {
    for (const OnnxNodeId id : core_) {
      const OnnxNode& node = graph_.nodes[id];
      for (size_t i = 0; i < node.inputs.size(); i++) {
        if (node.is_product()) {
          offer(node.input(i), id == core_.front() ? Role::kKeys : Role::kValues);
        } else if (node.input(i) != kNone && !is_small(graph_, node.input(i))) {
          offer(node.input(i), core_.size() == 1 && i < 3 ? Role::kValues : Role::kMask);
        }
      }
    }
    // From the last, so that all readers of a node have been decided before it is.
    while (!candidates_.empty()) {
      const auto [id, role] = *candidates_.begin();
      candidates_.erase(candidates_.begin());
      const std::vector<ValueId> sources = sources_through(graph_.nodes[id], role);
      if (sources.empty() || !has_known_types(graph_.nodes[id]) || !serves_only_members(graph_.nodes[id])) continue;
      members_.insert(id);
      const bool keeps_factors = rearranges(graph_.nodes[id]) || graph_.nodes[id].is({"Mul", "Div", "Gather", "Cast"});
      for (const ValueId source : sources) offer(source, keeps_factors ? role : Role::kValues);
    }
  }

  void offer(ValueId source, Role role) {
    if (source == kNone || value(source).producer == kNone || members_.count(value(source).producer)) return;
    Role& least = candidates_.try_emplace(value(source).producer, role).first->second;
    least = std::min(least, role);
  }

  // The tensors that a node makes its result of, if it is worth taking.
  std::vector<ValueId> sources_through(const OnnxNode& node, Role role) const {
    const ValueId first = node.input(0);
    if (rearranges(node) || (node.op == "Gather" && value(node.input(1)).scalar())) return {first};
    if (role == Role::kMask) return {};
    if (node.op == "Concat") return node.inputs;
    if (node.op == "Cast" && value(first).type == lw_f16) return {first};
    if (node.op == "lanewise.Rotary" || (is_fused_rotary(node) && !reason_to_leave_fused_form(graph_, node))) {
      return {first};
    }
    const ValueId scaled = scaled_input(graph_, node);
    if (role == Role::kKeys && scaled != kNone && !rescales_integer_product(graph_, node)) return {scaled};
    return {};
  }

  bool serves_only_members(const OnnxNode& node) const {
    return std::all_of(node.outputs.begin(), node.outputs.end(), [&](ValueId output) {
      if (output == kNone) return false;
      const std::vector<OnnxNodeId>& readers = value(output).consumers;
      return std::all_of(readers.begin(), readers.end(), [&](OnnxNodeId reader) {
        // A cache is written out in any case, so anything may read it.
        return members_.count(reader) || graph_.nodes[reader].op == "Shape" || node.op == "Concat";
      });
    });
  }

  bool has_known_types(const OnnxNode& node) const {
    const auto is_known = [&](ValueId id) {
      if (id == kNone) return true;
      const lw_datatype type = value(id).type;
      return value(id).is_float() || type == lw_bool || type == lw_s64 || type == lw_s32 || type == lw_f64;
    };
    return node.opset <= kNewestOpset && std::all_of(node.inputs.begin(), node.inputs.end(), is_known) &&
           std::all_of(node.outputs.begin(), node.outputs.end(), is_known);
  }

  // ---- Towards the outputs ----

  void take_rearrangements_of_output() {
    for (;;) {
      const OnnxNodeId reader = sole_reader(graph_, graph_.nodes[place_].output(0));
      if (reader == kNone || !has_known_types(graph_.nodes[reader])) return;
      if (!graph_.nodes[reader].is({"Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"})) return;
      members_.insert(place_ = reader);
    }
  }

  // Takes the nodes that must join, and returns the first that cannot. A Shape joins wherever it stands, or the tensor
  // would have to be written out for it. The members are sorted, so the loop also comes to each new one.
  OnnxNodeId take_readers() {
    for (const OnnxNodeId member : members_) {
      for (const ValueId output : graph_.nodes[member].outputs) {
        if (output == kNone) continue;
        for (const OnnxNodeId reader : value(output).consumers) {
          const OnnxNode& node = graph_.nodes[reader];
          if (members_.count(reader) || (reader > place_ && node.op != "Shape")) continue;
          if (!can_evaluate(node)) return reader;
          members_.insert(reader);
        }
      }
    }
    return kNone;
  }

  bool can_evaluate(const OnnxNode& node) const {
    if (!has_known_types(node)) return false;
    const auto all_inputs = [&](auto predicate) {
      return std::all_of(node.inputs.begin(), node.inputs.end(), predicate);
    };
    const auto is_size = [&](ValueId id) { return is_small(graph_, id) || is_size_of_member(id); };
    const auto is_real = [&](ValueId id) { return value(id).is_float() || value(id).type == lw_bool; };
    if (node.op == "Shape" || rearranges(node)) return true;
    if (node.op == "CastLike") return value(node.input(0)).is_float() && value(node.input(1)).type == lw_f32;
    if (!is_arithmetic(node) && !node.is({"Concat", "Gather"})) return false;
    return all_inputs(is_size) || (all_inputs(is_real) && is_real(node.output(0)));
  }

  // The declared rank of a list of sizes is often missing.
  bool is_size_of_member(ValueId id) const {
    return !value(id).shape && !value(id).is_float() && members_.count(value(id).producer);
  }

  void release_sources_of(OnnxNodeId reader) {
    for (std::vector<OnnxNodeId> released = {reader}; !released.empty();) {
      const OnnxNode& node = graph_.nodes[released.back()];
      released.pop_back();
      for (const ValueId input : node.inputs) {
        if (input != kNone && members_.erase(value(input).producer)) released.push_back(value(input).producer);
      }
    }
  }

  const Graph& graph_;
  const std::vector<OnnxNodeId>& core_;
  std::set<OnnxNodeId> members_;
  std::map<OnnxNodeId, Role, std::greater<>> candidates_;
  OnnxNodeId place_;
};

// Returns why the core stays with the runtime, or null.
const char* fold_group(Graph& graph, const std::vector<OnnxNodeId>& core) {
  for (const bool takes_what_follows : {true, false}) {
    GroupFinder finder(graph, core);
    if (!finder.grow(takes_what_follows)) continue;
    const std::vector<OnnxNodeId> members = finder.members();
    // A CastLike that stays with the runtime would need the scores as a tensor.
    const auto shows_scores = [&](OnnxNodeId node) { return graph.escapes(graph.nodes[node].output(0), members); };
    if (std::any_of(core.begin(), core.end() - 1, shows_scores)) break;
    if (would_add_f16_rounding(graph, members)) return kRoundsF16;

    OnnxNode group;
    group.op = "lanewise.Attention";
    group.outputs = {graph.nodes[finder.place()].output(0)};
    for (const OnnxNodeId member : members) {
      for (const ValueId input : graph.nodes[member].inputs) {
        if (input == kNone || std::binary_search(members.begin(), members.end(), graph.values[input].producer))
          continue;
        group.inputs.push_back(input);
      }
      for (const ValueId output : graph.nodes[member].outputs) {
        if (output != group.outputs[0] && graph.escapes(output, members)) group.outputs.push_back(output);
      }
    }
    graph.replace(members, finder.place(), std::move(group));
    return nullptr;
  }
  return "a node of the runtime needs the shape or the type of its scores";
}

}  // namespace

std::vector<Refusal> fold_attention(Graph& graph, Claim claim) {
  std::vector<Refusal> refusals;
  const auto fold = [&](const std::vector<OnnxNodeId>& core, const char* flaw) {
    if (const char* reason = flaw ? flaw : fold_group(graph, core)) refusals.push_back({core.front(), reason});
  };
  for (OnnxNodeId id = 0; id < graph.node_count(); id++) {
    const OnnxNode& node = graph.nodes[id];
    if (is_fused_attention(node)) {
      fold({id}, reason_to_leave_fused_form(graph, node));
    } else if (node.op == "Softmax" && node.opset <= kNewestOpset) {
      if (const AttentionCore core = core_around(graph, id); !core.chain.empty()) fold(core.chain, core.flaw);
    }
  }
  // Those that no attention has taken in.
  for (OnnxNodeId id = 0; id < graph.node_count(); id++) {
    if (!is_fused_rotary(graph.nodes[id])) continue;
    fold({id}, claim == Claim::kFaster ? kNoFasterAlone : reason_to_leave_fused_form(graph, graph.nodes[id]));
  }
  return refusals;
}

bool is_attention_group(const Graph& group) {
  return std::any_of(group.nodes.begin(), group.nodes.end(), [](const OnnxNode& node) {
    return node.is_product() || is_fused_attention(node) || is_fused_rotary(node);
  });
}

}  // namespace lanewise_ep
