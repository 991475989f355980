#include "matching/partition.h"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include "matching/f16_regions.h"
#include "matching/lone_nodes.h"
#include "matching/lowering.h"
#include "matching/runtime_fusions.h"
#include "running/runner.h"
#include "running/shapes.h"

namespace lanewise_ep {
namespace {

using Group = std::vector<OnnxNodeId>;

// For each claimed group, the runtime walks the whole graph once. With this many groups, a model with few weights
// takes about a seventh longer to load.
constexpr size_t kManyGroups = 100;

// The walks for this many groups take nearly as long as the runtime's other work on the nodes, and one walk as long as
// reading so many bytes of weights for each node. Within those two, loading is linear and at most twice as slow.
constexpr size_t kGroupsWithoutWeights = 70, kWeightBytesOfWalk = 600;
constexpr size_t kNodesOfSmallGraph = 500;

// All inputs of a group are in memory at once, where the runtime might have held one after the other.
constexpr size_t kMostSourcesOfGroup = 4;

// The time to cut a group into loops grows with the square of its size.
constexpr size_t kMostNodesOfGroup = 256;

constexpr const char* kLoadsTooSlowly = "it would gain too little for the time that it takes to load";

class Partitioner {
 public:
  explicit Partitioner(const Graph& graph) : graph_(graph), is_claimed_(graph.nodes.size()) {
    for (OnnxNodeId node = 0; node < graph_.node_count(); node++) is_claimed_[node] = can_lower(graph_, node);
  }

  Partition run(Claim claim) && {
    if (claim == Claim::kFaster) {
      leave_runtime_fusions();
      leave_reductions_that_save_no_pass();
    }
    std::vector<Group> groups;
    do {
      groups = connected_groups(stages());
      if (claim == Claim::kFaster) groups = cut_to_size(groups);
    } while (leave_divided_f16_regions(groups, claim));
    for (OnnxNodeId node = 0; node < graph_.node_count(); node++) {
      if (graph_.nodes[node].op == "lanewise.Attention") groups.push_back({node});
    }

    const bool has_many_groups = groups.size() > kManyGroups;
    for (Group& group : groups) {
      if (claim == Claim::kFaster && group.size() == 1 && is_no_faster_alone(graph_, graph_.nodes[group[0]])) {
        refuse(group[0], kNoFasterAlone);
      } else if (claim == Claim::kFaster && has_many_groups && gains_little(group)) {
        for (const OnnxNodeId node : group) refuse(node, kLoadsTooSlowly);
      } else {
        result_.groups.push_back(std::move(group));
      }
    }
    if (claim == Claim::kFaster) keep_only_the_best_groups();
    return std::move(result_);
  }

 private:
  void refuse(OnnxNodeId node, const char* reason) {
    is_claimed_[node] = false;
    result_.refusals.push_back({node, reason});
  }

  std::vector<OnnxNodeId> producers(OnnxNodeId node) const {
    std::vector<OnnxNodeId> found;
    for (const ValueId input : graph_.nodes[node].inputs) {
      if (input != kNone && graph_.values[input].producer != kNone) found.push_back(graph_.values[input].producer);
    }
    return found;
  }

  std::vector<OnnxNodeId> consumers(OnnxNodeId node) const {
    std::vector<OnnxNodeId> found;
    for (const ValueId output : graph_.nodes[node].outputs) {
      if (output == kNone) continue;
      found.insert(found.end(), graph_.values[output].consumers.begin(), graph_.values[output].consumers.end());
    }
    return found;
  }

  bool all_claimed(const std::vector<OnnxNodeId>& nodes) const {
    return std::all_of(nodes.begin(), nodes.end(), [&](OnnxNodeId node) { return is_claimed_[node]; });
  }

  void leave_runtime_fusions() {
    const std::vector<const char*> fusions = find_runtime_fusions(graph_);
    for (OnnxNodeId node = 0; node < graph_.node_count(); node++) {
      if (is_claimed_[node] && fusions[node]) refuse(node, fusions[node]);
    }
    for (OnnxNodeId node = 0; node < graph_.node_count(); node++) {
      if (is_claimed_[node] && may_border_quantized_operator(node)) refuse(node, "it may join a quantized operator");
    }
  }

  // A pass is saved if another claimed node writes or reads the reduction's input.
  void leave_reductions_that_save_no_pass() {
    for (OnnxNodeId node = 0; node < graph_.node_count(); node++) {
      if (!is_claimed_[node] || !reduces_across_rows(graph_, graph_.nodes[node])) continue;
      const Value& input = graph_.values[graph_.nodes[node].input(0)];
      const auto shares = [&](OnnxNodeId other) { return other != kNone && other != node && is_claimed_[other]; };
      if (!shares(input.producer) && std::none_of(input.consumers.begin(), input.consumers.end(), shares)) {
        refuse(node, kNoFasterAlone);
      }
    }
  }

  // The runtime may fuse any node of its own with the DequantizeLinear before it and the QuantizeLinear after it. On
  // x86 it first turns each signed pair of the two into an unsigned one, for which it needs both.
  bool may_border_quantized_operator(OnnxNodeId id) const {
    const OnnxNode& node = graph_.nodes[id];
    if (node.op == "DequantizeLinear") {
      const ValueId codes = node.input(0);
      return !all_claimed(consumers(id)) ||
             (graph_.values[codes].type == lw_s8 && graph_.producer(codes).op == "QuantizeLinear");
    }
    if (node.op != "QuantizeLinear") return false;
    const Value& codes = graph_.values[node.output(0)];
    return !all_claimed(producers(id)) || (codes.type == lw_s8 && !codes.consumers.empty());
  }

  // A region must be all in one group, or all left (see f16_regions.h). Claim::kAll also lets it be divided by nodes
  // that only move data. Returns whether any node was left, which may divide the other groups anew.
  bool leave_divided_f16_regions(const std::vector<Group>& groups, Claim claim) {
    std::vector<const Group*> group_of(graph_.nodes.size());
    for (const Group& group : groups) {
      for (const OnnxNodeId node : group) group_of[node] = &group;
    }
    const size_t refusal_count = result_.refusals.size();
    for (const std::vector<OnnxNodeId>& region : f16_regions(graph_)) {
      const auto divides = [&](OnnxNodeId node) {
        if (claim == Claim::kAll) return !is_claimed_[node] && !only_moves_data(graph_.nodes[node]);
        return group_of[node] != group_of[region[0]];
      };
      if (std::none_of(region.begin(), region.end(), divides)) continue;
      for (const OnnxNodeId node : region) {
        if (is_claimed_[node]) refuse(node, kRoundsF16);
      }
    }
    return result_.refusals.size() > refusal_count;
  }

  // Numbers the nodes so that no edge leads to a lower stage, and an edge from a claimed node to one of the runtime's
  // leads to a higher one. No path can then leave the claimed nodes of a stage and come back to them.
  std::vector<int> stages() const {
    std::vector<int> stage(graph_.nodes.size());
    for (OnnxNodeId node = 0; node < graph_.node_count(); node++) {
      for (const OnnxNodeId producer : producers(node)) {
        stage[node] = std::max(stage[node], stage[producer] + (is_claimed_[producer] && !is_claimed_[node]));
      }
    }
    // If only claimed nodes read a node, it joins the stage of the earliest of them. In one group with that reader,
    // its result may never have to be stored.
    for (OnnxNodeId node = graph_.node_count() - 1; node >= 0; node--) {
      const std::vector<OnnxNodeId> readers = consumers(node);
      if (!is_claimed_[node] || readers.empty() || !all_claimed(readers)) continue;
      stage[node] = std::numeric_limits<int>::max();
      for (const OnnxNodeId reader : readers) stage[node] = std::min(stage[node], stage[reader]);
    }
    return stage;
  }

  std::vector<Group> connected_groups(const std::vector<int>& stage) const {
    std::vector<Group> groups;
    std::vector<bool> is_free = is_claimed_;
    for (OnnxNodeId first = 0; first < graph_.node_count(); first++) {
      if (!is_free[first]) continue;
      is_free[first] = false;
      Group& group = groups.emplace_back(Group{first});
      for (size_t next = 0; next < group.size(); next++) {
        for (const std::vector<OnnxNodeId>& neighbours : {producers(group[next]), consumers(group[next])}) {
          for (const OnnxNodeId neighbour : neighbours) {
            if (!is_free[neighbour] || stage[neighbour] != stage[first]) continue;
            is_free[neighbour] = false;
            group.push_back(neighbour);
          }
        }
      }
      std::sort(group.begin(), group.end());
    }
    return groups;
  }

  // Edges between the pieces of a sorted group only lead forwards, so they make no cycle.
  std::vector<Group> cut_to_size(const std::vector<Group>& groups) const {
    std::vector<Group> pieces;
    for (const Group& group : groups) {
      std::set<OnnxNodeId> sources;
      const auto add_sources = [&](OnnxNodeId node) {
        const Group& piece = pieces.back();
        for (const OnnxNodeId source : producers(node)) {
          if (!std::binary_search(piece.begin(), piece.end(), source)) sources.insert(source);
        }
      };
      pieces.emplace_back();
      for (const OnnxNodeId node : group) {
        add_sources(node);
        if (!pieces.back().empty() &&
            (sources.size() > kMostSourcesOfGroup || pieces.back().size() == kMostNodesOfGroup)) {
          pieces.emplace_back();
          sources.clear();
          add_sources(node);
        }
        pieces.back().push_back(node);
      }
    }
    return pieces;
  }

  size_t affordable_groups() const {
    size_t weight_bytes = 0;
    for (const Value& value : graph_.values) {
      if (value.is_constant && value.shape)
        weight_bytes += element_count(*value.shape) * std::max<size_t>(bytes_of(value.type), 1);
    }
    // A small graph loads in a few hundredths of a second, whatever is claimed.
    const size_t nodes = std::max<size_t>(graph_.nodes.size(), 1);
    return nodes <= kNodesOfSmallGraph ? nodes : kGroupsWithoutWeights + weight_bytes / kWeightBytesOfWalk / nodes;
  }

  // Attention gains most, and then the groups that stand for most nodes. Of equal ones, the earlier is kept.
  void keep_only_the_best_groups() {
    std::vector<Group>& groups = result_.groups;
    const size_t most = affordable_groups();
    if (groups.size() <= most) return;
    const auto gain = [&](const Group& group) {
      size_t nodes = 0;
      for (const OnnxNodeId node : group) nodes += graph_.nodes[node].sources.size();
      return std::tuple(graph_.nodes[group[0]].op == "lanewise.Attention", nodes, -group[0]);
    };
    std::sort(groups.begin(), groups.end(), [&](const Group& a, const Group& b) { return gain(a) > gain(b); });
    for (; groups.size() > most; groups.pop_back()) {
      for (const OnnxNodeId node : groups.back()) refuse(node, kLoadsTooSlowly);
    }
  }

  // The runtime's own arithmetic is nearly as fast as ours, so only fusing gains, and two nodes save little.
  bool gains_little(const Group& group) const {
    return group.size() <= 2 && std::all_of(group.begin(), group.end(), [&](OnnxNodeId node) {
             return graph_.nodes[node].is(
                 {"Add", "Sub", "Mul", "Div", "Cast", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"});
           });
  }

  const Graph& graph_;
  std::vector<bool> is_claimed_;
  Partition result_;
};

}  // namespace

Partition partition(const Graph& graph, Claim claim) { return Partitioner(graph).run(claim); }

}  // namespace lanewise_ep
