#include "matching/graph.h"

#include <algorithm>
#include <utility>

namespace lanewise_ep {
namespace {

const OnnxNode& empty_node() {
  static const OnnxNode node;
  return node;
}

}  // namespace

bool OnnxNode::is(std::initializer_list<std::string_view> ops) const {
  return std::find(ops.begin(), ops.end(), op) != ops.end();
}

double OnnxNode::number(const std::string& attribute, double fallback) const {
  const auto found = numbers.find(attribute);
  return found == numbers.end() || found->second.empty() ? fallback : found->second[0];
}

ValueId Graph::add(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size()) - 1;
}

OnnxNodeId Graph::add(OnnxNode node) {
  const OnnxNodeId id = node_count();
  node.sources = {id};
  nodes.push_back(std::move(node));
  link(id);
  return id;
}

void Graph::link(OnnxNodeId node) {
  for (const ValueId input : nodes[node].inputs) {
    if (input != kNone) values[input].consumers.push_back(node);
  }
  for (const ValueId output : nodes[node].outputs) {
    if (output != kNone) values[output].producer = node;
  }
}

void Graph::replace(const std::vector<OnnxNodeId>& replaced, OnnxNodeId place, OnnxNode replacement) {
  for (const OnnxNodeId id : replaced) {
    const OnnxNode old = std::exchange(nodes[id], {});
    replacement.sources.insert(replacement.sources.end(), old.sources.begin(), old.sources.end());
    for (const ValueId input : old.inputs) {
      if (input == kNone) continue;
      std::vector<OnnxNodeId>& consumers = values[input].consumers;
      consumers.erase(std::find(consumers.begin(), consumers.end(), id));
    }
  }
  nodes[place] = std::move(replacement);
  link(place);
}

std::vector<OnnxNodeId> Graph::live_nodes() const {
  std::vector<OnnxNodeId> live;
  for (OnnxNodeId node = 0; node < node_count(); node++) {
    if (!nodes[node].sources.empty()) live.push_back(node);
  }
  return live;
}

const OnnxNode& Graph::producer(ValueId value) const {
  return value == kNone || values[value].producer == kNone ? empty_node() : nodes[values[value].producer];
}

const OnnxNode& Graph::sole_consumer(ValueId value) const {
  if (value == kNone || values[value].is_graph_output || values[value].consumers.size() != 1) return empty_node();
  return nodes[values[value].consumers[0]];
}

bool Graph::escapes(ValueId value, const std::vector<OnnxNodeId>& among) const {
  if (value == kNone) return false;
  const std::vector<OnnxNodeId>& consumers = values[value].consumers;
  return values[value].is_graph_output || std::any_of(consumers.begin(), consumers.end(), [&](OnnxNodeId consumer) {
           return !std::binary_search(among.begin(), among.end(), consumer);
         });
}

std::optional<Axes> Graph::reduced_axes(const OnnxNode& reduction) const {
  std::vector<double> given;
  if (const ValueId input = reduction.input(1); input != kNone) {
    given = values[input].elements;
    if (given.empty() && !(values[input].is_constant && values[input].shape == Shape{0})) return std::nullopt;
  } else if (const auto attribute = reduction.numbers.find("axes"); attribute != reduction.numbers.end()) {
    given = attribute->second;
  }
  if (given.empty()) return reduction.number("noop_with_empty_axes", 0) ? std::nullopt : std::optional(kAllAxes);

  std::vector<int64_t> axes(given.size());
  std::transform(given.begin(), given.end(), axes.begin(), to_integer);
  std::sort(axes.begin(), axes.end());
  const auto is_gap = [](int64_t axis, int64_t next) { return next != axis + 1 || next == 0; };
  if (std::adjacent_find(axes.begin(), axes.end(), is_gap) != axes.end()) return std::nullopt;
  return Axes{axes.front(), axes.back()};
}

}  // namespace lanewise_ep
