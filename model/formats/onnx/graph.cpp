#include "model/formats/onnx/graph.h"

#include <re2/re2.h>
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "model/tensor/graph_use.h"
#include "model/tensor/text.h"

namespace loupe::onnx {
namespace {

/// The start of a name that one of PyTorch's exporters made up. Quantisers add to it. Empty for any other.
std::string_view generatedPartOf(std::string_view name) {
  static const re2::RE2 kGenerated(R"(^(onnx::[A-Za-z]+_\d+|val_\d+))");
  re2::StringPiece part;
  re2::RE2::PartialMatch(re2::StringPiece(name.data(), name.size()), kGenerated, &part);
  return name.substr(0, part.size());
}

/// "/layers.0/mlp/mlp.0/MatMul" is in "layers.0.mlp.0". Empty if the node does not tell, or is not the first
/// of its kind in its module.
std::string moduleOf(const Node& node) {
  if (const auto scopes = split(node.scopes, '\'');
      scopes.size() >= 5 && scopes.end()[-2].starts_with("linear"))
    return std::string(scopes.end()[-4]);
  std::vector<std::string_view> parts = split(node.name, '/');
  if (parts.size() < 3 || !parts.front().empty() ||
      !isAmong(parts.back(), "MatMul MatMul_quant MatMul_Q2 MatMul_Q4 MatMul_Q8"))
    return {};
  std::vector<std::string> modules;
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    // A member of a Sequential repeats the name of that.
    if (!modules.empty() && parts[i].starts_with(modules.back() + '.')) modules.pop_back();
    modules.emplace_back(parts[i]);
  }
  return joined(modules, ".");
}

class Interpreter {
public:
  Interpreter(std::span<const Node> nodes, std::vector<TensorInfo>& tensors)
      : nodes_(nodes), tensors_(tensors) {
    for (const TensorInfo& tensor : tensors) {
      const auto [entry, isNew] = positions_.try_emplace(tensor.name, uses_.size());
      // Each of several graphs may have a tensor of this name, and the nodes do not tell which they mean.
      if (!isNew) entry->second = kAmbiguous;
      uses_.push_back({.storedName = tensor.name, .isGenerated = !generatedPartOf(tensor.name).empty()});
    }
    for (const Node& node : nodes) {
      producers_.emplace(node.output, &node);
      for (const std::string_view input : node.inputs) consumers_.emplace(input, &node);
    }
  }

  void run() {
    for (const Node& node : nodes_) {
      noteScaling(node);
      if (isAmong(node.operation, "MatMul MatMulInteger MatMulNBits")) noteWeightOfProduct(node);
    }
    dropContestedNames();
    for (size_t i = 0; i < tensors_.size(); ++i) finish(tensors_[i], std::move(uses_[i]));
  }

private:
  static constexpr size_t kAmbiguous = SIZE_MAX;

  /// Null unless just one tensor has the name.
  GraphUse* useOf(std::string_view name) {
    const auto found = positions_.find(std::string(name));
    return found == positions_.end() || found->second == kAmbiguous ? nullptr : &uses_[found->second];
  }

  const Node* producerOf(std::string_view value) const {
    const auto found = producers_.find(value);
    return found == producers_.end() || value.empty() ? nullptr : found->second;
  }

  void scale(std::string_view codes, GraphUse::Scaling scaling) {
    static const re2::RE2 kMark(R"(_(quantized|Q\d|DQ_Q\d)$)");
    GraphUse* use = useOf(codes);
    if (!use || use->scaling) return;
    scaling.weight = codes;
    re2::RE2::Replace(&scaling.weight, kMark, "");
    parts_.insert({scaling.scales, scaling.zeroPoints});
    use->scaling = std::move(scaling);
  }

  void noteScaling(const Node& node) {
    const auto text = [&](size_t position) { return std::string(node.input(position)); };
    if (node.operation == "DequantizeLinear")
      scale(node.input(0), {.scales = text(1),
                            .zeroPoints = text(2),
                            .axis = node.integer("axis", 1),
                            .blockSize = node.integer("block_size", 0)});
    if (node.operation == "MatMulNBits")
      scale(node.input(1), {.scales = text(2),
                            .zeroPoints = text(3),
                            .blockSize = node.integer("block_size", 0),
                            .bits = std::max<int64_t>(node.integer("bits", 4), 1),
                            .inputs = node.integer("K", 0),
                            .outputs = node.integer("N", 0),
                            .obstacle = text(4).empty() ? "" : "there is no decoder for its g_idx"});
    if (isAmong(node.operation, "MatMulBnb4 GatherBlockQuantized"))
      scale(node.input(node.operation == "MatMulBnb4" ? 1 : 0),
            {.obstacle = fmt::format("there is no decoder for {}", node.operation)});
    if (node.operation != "DequantizeLinear") noteScalingByNames(node);
  }

  /// ONNX Runtime's dynamic quantiser scales the product rather than the weight, and ties the three by name.
  void noteScalingByNames(const Node& node) {
    constexpr std::string_view kMark = "_quantized";
    for (const std::string_view input : node.inputs) {
      if (!input.ends_with(kMark)) continue;
      const std::string stem(input.substr(0, input.size() - kMark.size()));
      if (!useOf(stem + "_scale") || !useOf(stem + "_zero_point")) continue;
      const bool isProduct = node.operation.find("MatMul") != std::string_view::npos;
      scale(input,
            {.scales = stem + "_scale", .zeroPoints = stem + "_zero_point", .axis = isProduct ? -1 : 0});
    }
  }

  /// The bias keeps its name, which has any prefix that the node's own name lacks.
  std::string weightBesideBias(const Node& product, const std::string& module) {
    constexpr std::string_view kBias = "bias";
    const auto next = consumers_.find(product.output);
    if (next == consumers_.end() || next->second->operation != "Add") return {};
    for (const std::string_view input : next->second->inputs) {
      if (!input.ends_with(kBias) || !useOf(input)) continue;
      const std::string stem(input.substr(0, input.size() - kBias.size()));
      const bool isOfParent = module.starts_with(stem);
      if (!isOfParent) return stem + "weight";
    }
    return {};
  }

  void noteWeightOfProduct(const Node& node) {
    std::string_view weight = node.input(1);
    if (const Node* producer = producerOf(weight); producer && producer->operation == "DequantizeLinear")
      weight = producer->input(0);
    GraphUse* use = useOf(weight);
    if (!use || !use->isGenerated) return;
    const std::string module = moduleOf(node);
    std::string name = weightBesideBias(node, module);
    if (name.empty() && !module.empty()) name = module + ".weight";
    if (name.empty()) return;
    use->isTransposed = node.operation != "MatMulNBits";
    newNames_.emplace(generatedPartOf(weight), std::move(name));
  }

  void dropContestedNames() {
    std::unordered_map<std::string, int> claims;
    for (const auto& [generated, name] : newNames_) ++claims[name];
    std::erase_if(newNames_, [&](const auto& each) {
      return claims[each.second] > 1 || positions_.contains(each.second);
    });
  }

  std::string renamed(const std::string& name) const {
    const auto found = newNames_.find(std::string(generatedPartOf(name)));
    return found == newNames_.end() ? name : found->second + name.substr(found->first.size());
  }

  void finish(TensorInfo& tensor, GraphUse use) const {
    // No weight of a module is as short as this, unless it has kept its name.
    constexpr int64_t kMostConstantValues = 8;
    const Node* producer = producerOf(tensor.name);
    const bool isPart = parts_.contains(tensor.name) || use.scaling.has_value();
    tensor.name = renamed(tensor.name);
    use.isGenerated =
        (use.isGenerated && tensor.name == use.storedName) || (producer && producer->operation == "Constant");
    use.isTransposed = use.isTransposed && !use.isGenerated && tensor.shape.size() == 2;
    const bool isNamedAsWeight = tensor.name.ends_with("weight") || tensor.name.ends_with("bias");
    use.isConstant = !isPart && !isNamedAsWeight &&
                     (tensor.count() <= kMostConstantValues || isInteger(traitsOf(tensor.dtype).kind));
    if (use.scaling)
      for (std::string* name : {&use.scaling->weight, &use.scaling->scales, &use.scaling->zeroPoints})
        *name = renamed(*name);
    tensor.graphUse = std::make_shared<GraphUse>(std::move(use));
  }

  std::span<const Node> nodes_;
  std::vector<TensorInfo>& tensors_;
  std::vector<GraphUse> uses_;
  std::unordered_map<std::string, size_t> positions_;
  std::unordered_map<std::string_view, const Node*> producers_;
  /// The first of each value.
  std::unordered_map<std::string_view, const Node*> consumers_;
  /// Scales and zero points.
  std::unordered_set<std::string> parts_;
  /// By the generated part of the stored name.
  std::unordered_map<std::string, std::string> newNames_;
};

}  // namespace

void interpretGraph(std::span<const Node> nodes, std::vector<TensorInfo>& tensors) {
  Interpreter(nodes, tensors).run();
}

}  // namespace loupe::onnx
