#include "model/reading/formats/folder_of_tensors.h"

#include <algorithm>
#include <unordered_set>

#include "model/base/io/closed_file.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/model_folder.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace {

class FolderReader {
public:
  FolderReader(const Path& folder, const FurtherFiles& further) : folder_(folder), further_(further) {}

  Checkpoint read() {
    Stopwatch clock;
    const std::vector<Path> paths = findTensorFiles(folder_, further_.repository);
    whole_.openTimes[Phase::Open] = clock.lap();
    for (const Path& path : paths) {
      addOrReport(path);
      further_.work.report(static_cast<double>(whole_.files.size()) / static_cast<double>(paths.size()));
    }
    if (whole_.files.empty())
      throw Error("none of its files can be read{}",
                  paths.empty() ? "" : ": " + whole_.findings.back().message);
    whole_.openTimes[Phase::Header] = clock.lap();
    if (!haveTellingNames())
      for (size_t i = 0; i < namesByFile_.size(); ++i) whole_.tensors[i].name = std::move(namesByFile_[i]);
    finishCheckpoint(whole_);
    whole_.openTimes[Phase::Process] = clock.lap();
    return std::move(whole_);
  }

private:
  void addOrReport(const Path& path) {
    further_.work.throwIfStopped();
    try {
      const FileStamp stamp = further_.repository.stamp(path).value_or(FileStamp());
      add(readHeaders(further_.repository.open(path), further_), stamp);
    } catch (const Error& error) {
      if (further_.watch) further_.watch->add(path);
      whole_.findings.push_back(
          {codes::kMissingShard,
           fmt::format("{} cannot be read: {}", printable(path.relativeTo(folder_).string()), error.what())});
    }
    limits::kTensors.enforce(whole_.tensors.size());
  }

  void add(Checkpoint part, const FileStamp& stamp) {
    if (part.files.size() > 1 || part.format == FileFormat::Distributed)
      throw Error("it is a model of several files");
    CheckpointFile& file = part.files.front();
    if (file.bytes != stamp.size) throw Error("it is still being written");
    file.modifiedNanoseconds = stamp.modifiedNanoseconds;
    const auto opened = std::exchange(file.source, closedFile(further_.repository, file.path, stamp));
    for (EntryChecksum& checksum : file.checksums)
      if (checksum.source == opened) checksum.source = file.source;
    std::string stem = Path(file.path).relativeTo(folder_).withoutExtension().string();
    std::ranges::replace(stem, '/', '.');
    for (TensorInfo& tensor : part.tensors) {
      tensor.file = static_cast<int>(whole_.files.size());
      if (tensor.source == opened) tensor.source = file.source;
      namesByFile_.push_back(part.tensors.size() == 1 ? stem : fmt::format("{}.{}", stem, tensor.name));
      whole_.tensors.push_back(std::move(tensor));
    }
    for (Finding& finding : part.findings)
      if (messages_.insert(finding.message).second) whole_.findings.push_back(std::move(finding));
    if (whole_.files.empty()) whole_.format = part.format;
    hasNumpy_ = hasNumpy_ || part.format == FileFormat::Numpy;
    whole_.pickleGlobals.merge(part.pickleGlobals);
    whole_.files.push_back(std::move(file));
  }

  /// Whether the files name their tensors as a model does, rather than each "tensor" or "output".
  bool haveTellingNames() const {
    std::unordered_set<std::string_view> seen;
    return !hasNumpy_ && std::ranges::all_of(whole_.tensors, [&](const TensorInfo& tensor) {
      return tensor.name != "tensor" && seen.insert(tensor.name).second;
    });
  }

  const Path& folder_;
  const FurtherFiles& further_;
  Checkpoint whole_{.path = folder_.string(), .variant = "a folder of tensors", .isFolderOfTensors = true};
  std::vector<std::string> namesByFile_;
  std::unordered_set<std::string> messages_;
  bool hasNumpy_ = false;
};

}  // namespace

Checkpoint openFolderOfTensors(const Path& folder, const FurtherFiles& further) {
  return FolderReader(folder, further).read();
}

}  // namespace loupe
