#include "model/answers/compare/pair/same_files.h"

#include <algorithm>

#include "model/base/io/digest.h"
#include "model/meaning/open/model.h"

namespace loupe {
namespace {

bool isAllHere(const CheckpointFile& file) {
  return file.source->missingBytes({0, file.bytes}) == 0;
}

std::string sha256Of(const CheckpointFile& file, const Work& work) {
  constexpr int64_t kStepBytes = 4 << 20;
  Digest digest;
  for (int64_t done = 0; done < file.bytes; done += kStepBytes) {
    work.throwIfStopped();
    const ByteView step = file.source->view({done, std::min(kStepBytes, file.bytes - done)}, work.stop);
    digest.add(step.bytes);
    step.buffer->release(step.bytes);
  }
  file.source->verifyUnchanged();
  return digest.finish();
}

}  // namespace

void shareEqualFiles(const ModelPair& models, const Work& work) {
  for (const size_t side : {kA, kB}) {
    std::multimap<int64_t, const CheckpointFile*> wanted;
    for (const CheckpointFile& file : models[side]->stored()->files)
      if (!file.source->knownHash().empty() && !isAllHere(file)) wanted.emplace(file.bytes, &file);
    const std::vector<CheckpointFile>& others = models[1 - side]->stored()->files;
    parallelFor(wanted.empty() ? 0 : std::ssize(others), work, [&](int /*worker*/, int64_t number) {
      const CheckpointFile& other = others[number];
      const auto [first, last] = wanted.equal_range(other.bytes);
      if (first == last || !isAllHere(other)) return;
      const std::string hash = sha256Of(other, work);
      for (auto each = first; each != last; ++each)
        if (each->second->source->knownHash() == hash) each->second->source->offerCopy(other.source);
    });
  }
}

}  // namespace loupe
