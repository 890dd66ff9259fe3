#include "model/formats/format.h"

#include <algorithm>

namespace loupe {

const Format* detectFormat(Bytes file) {
  // A bare pickle comes last, because the length of a safetensors header can begin like one.
  static constexpr std::array kFormats{
      Format{FileFormat::Gguf, isGguf, readGguf},
      Format{FileFormat::PyTorch, isZip, readTorchZip},
      Format{FileFormat::PyTorch, isTorchStream, readTorchStream},
      Format{FileFormat::Safetensors, isSafetensors, readSafetensors},
      Format{FileFormat::PyTorch, isBarePickle, readBarePickle},
  };
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& each) { return each.matches(file); });
  return format == kFormats.end() ? nullptr : format;
}

}  // namespace loupe
