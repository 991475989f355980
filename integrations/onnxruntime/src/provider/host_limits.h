// The runtime replaces each claimed group by a fused node, which only this session can run. There are sessions and
// graphs that then fail to load, so the provider must claim nothing in them.
#pragma once

#include <optional>
#include <string>

#include "matching/partition.h"
#include "provider/runtime.h"

namespace lanewise_ep {

class HostLimits {
 public:
  HostLimits(const std::string& runtime_version, const Ort::ConstSessionOptions& options, Claim claim);

  // Null if the provider may claim nodes of this graph.
  const char* reason_to_leave(const Ort::ConstGraph& graph);

  void note_compiled() { has_compiled_ = true; }

 private:
  bool may_lie_in_function(const Ort::ConstGraph& body);

  const char* const reason_of_session_;
  const bool repeats_names_;
  const Claim claim_;
  bool has_compiled_ = false;
  std::optional<bool> may_have_function_with_body_;
};

}  // namespace lanewise_ep
