#include "model/reading/formats/format.h"

#include <algorithm>

namespace loupe {
namespace {

template <void (*Read)(const SourceFilePtr&, Checkpoint&)>
void readAlone(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& /*further*/) {
  Read(file, checkpoint);
}

}  // namespace

std::shared_ptr<SourceFile> FurtherFiles::open(const Path& path) const {
  work.throwIfStopped();
  if (watch) watch->add(path);
  if (!repository.stamp(path)) throw Error("is missing");
  try {
    return repository.open(path);
  } catch (const Error& error) {
    throw Error("cannot be read: {}", error.what());
  }
}

Checkpoint readHeaders(const std::shared_ptr<SourceFile>& file, const FurtherFiles& further) {
  file->header().fetch(file->bytes().first(std::min<size_t>(file->size(), 1)));
  const Format* format = detectFormat(file->bytes());
  if (!format) throw Error(explainForeignFile(file->bytes()));
  Checkpoint checkpoint;
  checkpoint.format = format->id;
  checkpoint.files.push_back({file->path(), file->size(), 0, file});
  format->read(file, checkpoint, further);
  file->releaseHeader();
  file->verifyUnchanged();
  return checkpoint;
}

const Format* detectFormat(Bytes file) {
  // Those with no magic number come last, because the length of a safetensors header can begin like them.
  static constexpr std::array kFormats{
      Format{FileFormat::Gguf, isGguf, readAlone<readGguf>},
      Format{FileFormat::Numpy, isNpy, readAlone<readNpy>},
      Format{FileFormat::Numpy, isNpz, readAlone<readNpz>},
      Format{FileFormat::PyTorch, isZip, readAlone<readTorchZip>},
      Format{FileFormat::PyTorch, isTorchStream, readAlone<readTorchStream>},
      Format{FileFormat::Safetensors, isSafetensors, readAlone<readSafetensors>},
      Format{FileFormat::Distributed, isDistributedIndex, readDistributed},
      Format{FileFormat::PyTorch, isBarePickle, readAlone<readBarePickle>},
      Format{FileFormat::Onnx, isOnnx, readOnnx},
  };
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& each) { return each.matches(file); });
  return format == kFormats.end() ? nullptr : format;
}

}  // namespace loupe
