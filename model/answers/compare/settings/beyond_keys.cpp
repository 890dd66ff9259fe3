#include "model/answers/compare/settings/beyond_keys.h"

#include "model/answers/compare/settings/other_files.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

BeyondKeys::BeyondKeys(const Model& source, const Checkpoint& gguf) {
  for (const TensorInfo& tensor : gguf.tensors) inGguf_.emplace(tensor.name, &tensor);
  for (const TensorInfo& tensor : source.stored()->tensors) {
    if (tensor.count() != 1 || tensor.fault) continue;
    const SplitName name = splitAtLayer(tensor.name);
    if (name.layer) singleValues_.emplace(std::pair(*name.layer, name.rest), &tensor);
  }
  if (isProjector(gguf)) processor_ = processorSettingsOf(source);
}

std::optional<Quantity> BeyondKeys::operator()(std::string_view name, int layer) const {
  const std::string subject(name.substr(name.find('.') + 1));
  if (name.starts_with(kRowsOf))
    return Quantity{.number = rowsOf(subject, layer),
                    .source = "rows of " + subject,
                    .isStated = true,
                    .variesByLayer = true};
  const bool isOfTensor = name.starts_with(kValueOf);
  const std::optional<double> number = isOfTensor ? valueOf(subject, layer) : itemOfProcessor(subject);
  if (!number) return std::nullopt;
  return Quantity{.number = *number,
                  .source = isOfTensor ? subject : "the processor's " + subject,
                  .isStated = true,
                  .variesByLayer = isOfTensor};
}

double BeyondKeys::rowsOf(std::string_view module, int layer) const {
  const auto found = inGguf_.find(fmt::format("blk.{}.{}.weight", layer, module));
  if (found == inGguf_.end() || found->second->shape.size() < 2) return 0;
  const Shape& shape = found->second->shape;
  return static_cast<double>(shape[shape.size() - 2]);
}

std::optional<double> BeyondKeys::valueOf(std::string_view name, int layer) const {
  const auto found = singleValues_.find({layer, std::string(name)});
  if (found == singleValues_.end()) return std::nullopt;
  std::optional<double> value;
  const TensorInfo& tensor = *found->second;
  errorIn([&] { value = toDouble(readExactly(*openTensor(tensor), wholeRegion(tensor.shape)).front()); });
  return value;
}

std::optional<double> BeyondKeys::itemOfProcessor(std::string_view name) const {
  const size_t dot = name.rfind('.');
  const auto setting = processor_.find(name.substr(0, dot));
  const int64_t item = parseNumber<int64_t>(name.substr(dot + 1)).value_or(-1);
  const auto* list = setting == processor_.end() ? nullptr : std::get_if<MetadataArrayPtr>(&setting->second);
  if (!list || item < 0 || item >= (*list)->size()) return std::nullopt;
  return statedNumber((*list)->at(item));
}

}  // namespace loupe
