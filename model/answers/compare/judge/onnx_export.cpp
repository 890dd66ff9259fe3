#include "model/answers/compare/judge/onnx_export.h"

#include <algorithm>

#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {

std::string foldingIn(const Comparison& comparison) {
  if (!comparison.isOnnxExport()) return {};
  bool leavesOut = false;
  int64_t computed = 0;
  for (const Pair& pair : comparison.pairs) {
    if (pair.hasBothSides()) continue;
    const TensorInfo& tensor = *pair.mainSide().tensor;
    const bool isOfSource = pair.source.tensor != nullptr;
    if (isOfSource && Tags(tensor.name).has(Tag::BatchNormVariance))
      return "the exporter has folded the batch norms into other weights, and that is not checked";
    leavesOut = leavesOut || (isOfSource && pair.differs());
    computed += tensor.graphUse && tensor.graphUse->isGenerated && !tensor.isGraphConstant() ? 1 : 0;
  }
  if (!leavesOut || computed == 0) return {};
  return fmt::format("the exporter has computed {} that may hold the weights that have no partner",
                     plural(computed, "tensor"));
}

std::string foldingOf(const Pair& pair, const Comparison& comparison) {
  const Mistake* mistake = pair.mistake();
  if (!comparison.isOnnxExport() || !mistake || mistake->kind != Mistake::Kind::Factor) return {};
  const auto& use = pair.converted.tensor->graphUse;
  // A weight that the exporter has only copied keeps its own name in the file.
  if (!use || use->storedName == pair.converted.tensor->name) return {};
  return fmt::format(
      "the exporter has computed {} as {} times its source, which may be a constant that it folded in",
      pair.mainSide().label(), rounded(mistake->amount, 4));
}

std::string omissionsOfExport(const Comparison& comparison) {
  if (!comparison.isOnnxExport()) return {};
  std::vector<std::string> names;
  for (const Pair& pair : comparison.pairs) {
    const TensorInfo* tensor = pair.source.tensor;
    if (pair.status() == PairStatus::Explained && tensor && !pair.tiedTo &&
        Tags(tensor->name).has(Tag::Weight))
      names.push_back(printable(tensor->name, 100));
  }
  return names.empty() ? "" : "the export leaves out " + someOf(std::move(names), 2);
}

}  // namespace loupe
