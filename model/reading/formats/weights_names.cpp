#include "model/reading/formats/weights_names.h"

#include <re2/re2.h>

#include "model/base/text/text.h"
#include "model/reading/formats/shard_set.h"

namespace loupe {

std::optional<WeightsName> WeightsName::of(const Path& file) {
  // Versions of the libraries differ in where they put the variant.
  static const re2::RE2 kName(
      R"((diffusion_pytorch_|pytorch_|adapter_|)model(-\d+-of-\d+)?(?:\.(\w+))?(-\d+-of-\d+)?)"
      R"(\.(safetensors|bin)(?:(?:\.(\w+))?\.index(?:\.(\w+))?\.json)?)",
      re2::RE2::Latin1);
  std::string prefix, numberBefore, inStem, numberAfter, extension, beforeIndex, afterIndex;
  if (!re2::RE2::FullMatch(lowerCase(file.filename().string()), kName, &prefix, &numberBefore, &inStem,
                           &numberAfter, &extension, &beforeIndex, &afterIndex))
    return std::nullopt;

  WeightsName name{.isPickle = extension == "bin", .variant = inStem + beforeIndex + afterIndex};
  // transformers knows model.safetensors and pytorch_model.bin, but no mix of the two names.
  if (name.isPickle && prefix.empty()) return std::nullopt;
  if (!name.isPickle && prefix == "pytorch_") return std::nullopt;
  if (prefix == "diffusion_pytorch_") name.loader = Loader::Diffusers;
  if (prefix == "adapter_") name.loader = Loader::Peft;
  if (!numberBefore.empty() || !numberAfter.empty()) name.form = Form::Shard;
  if (hasIndexName(file)) name.form = Form::Index;
  return name;
}

int WeightsName::rank() const {
  // Shards that no index lists are never loaded, so they come after everything else.
  if (form == Form::Shard) return isPickle ? 5 : 4;
  // A save leaves the other form behind, so this decides between an older model and a newer one.
  const Form takenFirst = loader == Loader::Diffusers ? Form::Index : Form::Whole;
  return (isPickle ? 2 : 0) + (form == takenFirst ? 0 : 1);
}

std::optional<std::string> variantOf(const Path& file) {
  const auto name = WeightsName::of(file);
  return name && name->loader != Loader::Peft ? std::optional(name->variant) : std::nullopt;
}

std::map<std::string, Path> weightsByVariant(const std::vector<Path>& files) {
  const auto rankOf = [](const Path& file) { return WeightsName::of(file).value_or(WeightsName()).rank(); };
  std::map<std::string, Path> best;
  for (const Path& file : files) {
    if (const auto variant = variantOf(file)) {
      Path& kept = best.try_emplace(*variant, file).first->second;
      if (rankOf(file) < rankOf(kept)) kept = file;
    }
  }
  return best;
}

}  // namespace loupe
