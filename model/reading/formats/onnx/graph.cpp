#include "model/reading/formats/onnx/graph.h"

#include <re2/re2.h>
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"

namespace loupe::onnx {
namespace {

/// The start of a name that one of PyTorch's exporters made up. Quantisers add to it. Empty for any other.
std::string_view generatedPartOf(std::string_view name) {
  static const re2::RE2 kGenerated(R"(^(onnx::[A-Za-z]+_\d+|val_\d+))");
  re2::StringPiece part;
  re2::RE2::PartialMatch(re2::StringPiece(name.data(), name.size()), kGenerated, &part);
  return name.substr(0, part.size());
}

/// "/layers.0/mlp" for the node "/layers.0/mlp/MatMul", as PyTorch's older exporter names them. Empty if the
/// node has no such name.
std::string_view scopeOf(const Node& node) {
  return node.name.starts_with('/') ? node.name.substr(0, node.name.rfind('/')) : "";
}

/// The exporter adds "_1" and so on to a scope that it meets again. Empty if there is no such ending.
std::string_view withoutRepeatNumber(std::string_view scope) {
  const size_t mark = scope.find_last_not_of("0123456789");
  const bool isNumbered = mark != std::string_view::npos && scope[mark] == '_' && mark + 1 < scope.size();
  return isNumbered ? scope.substr(0, mark) : "";
}

/// "/layers.0/mlp/mlp.0" is "layers.0.mlp.0".
std::string moduleInScope(std::string_view scope) {
  std::vector<std::string> modules;
  for (const std::string_view part : split(scope.substr(1), '/')) {
    // A member of a Sequential repeats the name of that.
    if (!modules.empty() && part.starts_with(modules.back() + '.')) modules.pop_back();
    modules.emplace_back(part);
  }
  return joined(modules, ".");
}

/// The newer exporter gives the whole name. Empty if it gives none.
std::string statedModuleOf(const Node& node) {
  const auto scopes = split(node.scopes, '\'');
  return scopes.size() >= 5 && scopes.end()[-2].starts_with("linear") ? std::string(scopes.end()[-4]) : "";
}

/// Whether its name says that it is the first product in its scope.
bool isFirstProduct(const Node& node) {
  return isAmong(node.name.substr(node.name.rfind('/') + 1),
                 "MatMul MatMul_quant MatMul_Q2 MatMul_Q4 MatMul_Q8");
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
      scopes_.insert(scopeOf(node));
    }
    findSharedScopes();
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

  /// The input of the node that gives the value, if that has this operation. Otherwise the value itself.
  std::string_view before(std::string_view operation, std::string_view value) const {
    const Node* producer = producerOf(value);
    return producer && producer->operation == operation ? producer->input(0) : value;
  }

  std::string_view weightOf(const Node& product) const {
    return before("DequantizeLinear", product.input(1));
  }

  /// The scope as the exporter first met it.
  std::string_view firstScopeOf(const Node& node) const {
    const std::string_view first = withoutRepeatNumber(scopeOf(node));
    return !first.empty() && scopes_.contains(first) ? first : scopeOf(node);
  }

  /// A scope lists only the modules that were called, so encoder.proj(x) and proj(x) both run in "/proj". The
  /// later one gets a number, but so does a second call of one module, which has the same weight.
  void findSharedScopes() {
    std::unordered_map<std::string_view, std::string_view> weights;
    for (const Node& node : nodes_) {
      if (!isFirstProduct(node)) continue;
      const std::string_view scope = firstScopeOf(node);
      const std::string_view weight = before("Identity", weightOf(node));
      if (weights.try_emplace(scope, weight).first->second != weight) sharedScopes_.insert(scope);
    }
  }

  /// Empty if the node does not tell, or may belong to either of two modules.
  std::string moduleOf(const Node& node) const {
    if (std::string stated = statedModuleOf(node); !stated.empty()) return stated;
    const std::string_view scope = firstScopeOf(node);
    return scope.empty() || !isFirstProduct(node) || sharedScopes_.contains(scope) ? ""
                                                                                   : moduleInScope(scope);
  }

  /// The bias keeps its name, which has any prefix that the node's own name lacks.
  std::string weightBesideBias(const Node& product, const std::string& module) {
    constexpr std::string_view kBias = "bias";
    const auto next = consumers_.find(product.output);
    if (next == consumers_.end() || next->second->operation != "Add") return {};
    // A linear layer adds its own bias itself.
    if (scopeOf(*next->second) != scopeOf(product)) return {};
    const std::string stated = statedModuleOf(product);
    for (const std::string_view input : next->second->inputs) {
      if (!input.ends_with(kBias) || !useOf(input)) continue;
      const std::string stem(input.substr(0, input.size() - kBias.size()));
      const bool isOfParent = module.starts_with(stem);
      // The newer exporter stores equal biases once, under the name of one of them.
      if (!isOfParent && stem.starts_with(stated)) return stem + "weight";
    }
    return {};
  }

  void noteWeightOfProduct(const Node& node) {
    const std::string_view weight = weightOf(node);
    GraphUse* use = useOf(weight);
    if (!use || !use->isGenerated) return;
    // The first call gives the weight its name.
    const bool isSecondCall = firstScopeOf(node) != scopeOf(node) && before("Identity", weight) != weight;
    if (isSecondCall) return;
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
  std::unordered_set<std::string_view> scopes_;
  /// Those in which more than one module ran.
  std::unordered_set<std::string_view> sharedScopes_;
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
