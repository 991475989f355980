#include "sketch.h"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace lanewise_ep {
namespace {

ValueId value_named(Graph& graph, const std::string& name) {
  const auto found =
      std::find_if(graph.values.begin(), graph.values.end(), [&](const Value& value) { return value.name == name; });
  if (found != graph.values.end()) return static_cast<ValueId>(found - graph.values.begin());

  Value value = tensor(name, {});
  value.is_constant = !std::isalpha(name[0]);
  if (value.is_constant) {
    value.elements = {std::stod(name)};
  } else {
    value.shape.reset();
  }
  return graph.add(value);
}

}  // namespace

Graph sketch(const std::string& text, const std::vector<Value>& known) {
  Graph graph;
  graph.values = known;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line, ';');) {
    std::istringstream words(line);
    OnnxNode node;
    node.opset = 18;
    std::string word;
    while (words >> word && word != "=") node.outputs.push_back(value_named(graph, word));
    words >> node.op;
    while (words >> word) {
      if (const size_t equals = word.find('='); equals != std::string::npos) {
        node.numbers[word.substr(0, equals)].push_back(std::stod(word.substr(equals + 1)));
      } else {
        node.inputs.push_back(value_named(graph, word));
      }
    }
    graph.add(node);
  }
  for (Value& value : graph.values) value.is_graph_output = value.consumers.empty();
  return graph;
}

Value tensor(const std::string& name, const Shape& shape, lw_datatype type) {
  Value value;
  value.name = name;
  value.type = type;
  value.shape = shape;
  return value;
}

std::string ops_of(const Graph& graph, const std::vector<OnnxNodeId>& nodes) {
  std::string text;
  for (const OnnxNodeId node : nodes) text += (text.empty() ? "" : " ") + graph.nodes[node].op;
  return text;
}

}  // namespace lanewise_ep
