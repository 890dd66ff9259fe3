#include "model/reading/formats/numpy/lost_types.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {

std::vector<DType> parseLostTypes(std::string_view names) {
  std::vector<std::string> known(kLostTypes.size());
  std::ranges::transform(kLostTypes, known.begin(), [](DType type) { return traitsOf(type).name; });
  std::vector<DType> types;
  for (const std::string_view name : split(names, ',')) {
    const auto found = std::ranges::find(known, lowerCase(trimmed(name)), lowerCase);
    if (found == known.end()) throw Error("--read-as takes one of {}", joined(known, ", "));
    types.push_back(kLostTypes[found - known.begin()]);
  }
  return types;
}

std::string lostTypesText(const std::vector<DType>& types) {
  std::vector<std::string> names(types.size());
  std::ranges::transform(types, names.begin(), [](DType type) { return traitsOf(type).name; });
  return joined(names, ",");
}

void assumeLostTypes(Checkpoint& checkpoint, const std::vector<DType>& types) {
  checkpoint.assumedTypes = types;
  std::map<DType, int64_t> counts;
  std::set<std::string_view> settled;
  for (TensorInfo& tensor : checkpoint.tensors) {
    const auto type =
        std::ranges::find(types, tensor.lostTypeBytes, [](DType each) { return traitsOf(each).blockBytes; });
    if (type == types.end() || !tensor.fault || tensor.fault->code != codes::kUnknownType) continue;
    tensor.dtype = *type;
    tensor.unknownTypeName.clear();
    tensor.fault.reset();
    if (tensor.isRawBits()) tensor.caveat = "raw bits of a type that NumPy lost";
    settled.insert(tensor.name);
    ++counts[*type];
  }
  std::erase_if(checkpoint.findings, [&](const Finding& finding) {
    return finding.code == codes::kUnknownType && settled.contains(finding.tensor.value_or(""));
  });
  for (const auto& [type, count] : counts)
    checkpoint.findings.push_back(
        {codes::kAssumedType, fmt::format("{} whose type NumPy lost {} read as {}", plural(count, "array"),
                                          count == 1 ? "is" : "are", traitsOf(type).name)});
}

}  // namespace loupe
