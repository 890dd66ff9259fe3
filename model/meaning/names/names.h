#pragma once

#include <optional>
#include <string>
#include <vector>

/// What a tensor's name tells in any family.
namespace loupe {

/// Without the prefixes that trainers and wrapper classes add.
std::string_view unwrapped(std::string_view name);
bool isTokenEmbedding(std::string_view name);
bool isOutputHead(std::string_view name);
/// As a weight or an optimizer's state is, and an activation is not.
bool isNamedAsParameter(std::string_view name);
/// Whether GPT-2 stores a module of this name as [inputs, outputs].
bool isConv1dModule(std::string_view name);

/// A part of a name, between dots, that is a plainly written number.
struct NumberInName {
  size_t start;
  size_t end;
  int value;
  bool countsExperts;
};

std::vector<NumberInName> numbersIn(std::string_view name);

/// A name taken apart at its first number: "blk.3.attn_q.weight" is role "attn_q.weight" in layer 3 of stack
/// "blk".
struct Role {
  std::string stack;
  std::optional<int> layer;
  /// Any further numbers, such as an expert's, become '*'.
  std::string name;

  /// The name without ".weight".
  std::string_view module() const;
};

Role roleOf(std::string_view tensorName);

}  // namespace loupe
