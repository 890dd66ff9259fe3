#include "model/writing/save/save.h"

#include <algorithm>
#include <utility>
#include "model/base/io/new_file.h"
#include "model/base/io/staging.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/writing/save/byte_stream.h"
#include "model/writing/save/destination.h"
#include "model/writing/save/read_back.h"
#include "model/writing/save/source_checksums.h"

namespace loupe {
namespace {

class PlanWriter {
public:
  PlanWriter(const SavePlan& plan, const Work& work, const SaveObserver& observer)
      : plan_(plan), shares_(work, plan.bytes()), observer_(observer) {}

  void write(const PlannedFile& planned, const Path& path) {
    observer_(SaveStep::Create, path);
    NewFile file(path);
    observer_(SaveStep::Write, path);
    copy(*planned.start, {0, planned.start->size()}, file);
    for (const TensorInfo* tensor : planned.tensors) {
      observer_(SaveStep::Write, path);
      if (isCopiedAsStored(*tensor, plan_))
        copy(*tensor->source, {tensor->sourceOffset, tensor->bytes}, file);
      else
        streamTensor(*tensor, plan_, shares_.next(tensor->bytes), [&](Bytes bytes) { file.append(bytes); });
      file.append(asBytes(std::string(roundedUp(tensor->bytes, planned.alignment) - tensor->bytes, '\0')));
    }
    observer_(SaveStep::Sync, path);
    file.sync();
  }

private:
  void copy(const ByteSource& source, ByteRange range, NewFile& file) {
    constexpr int64_t kStep = 16 << 20;
    if (std::exchange(lastSource_, &source) != &source) lastFile_ = source.openFile();
    const auto held = source.hold();
    for (int64_t done = 0; done < range.size; done += kStep) {
      const ByteRange part{range.offset + done, std::min(kStep, range.size - done)};
      const Work work = shares_.next(part.size);
      work.throwIfStopped();
      const int64_t copied = lastFile_ ? file.append(*lastFile_, part) : 0;
      streamRange(source, {part.offset + copied, part.size - copied}, work,
                  [&](Bytes bytes) { file.append(bytes); });
      work.report(1);
    }
  }

  const SavePlan& plan_;
  Shares shares_;
  const SaveObserver& observer_;
  const ByteSource* lastSource_ = nullptr;
  std::shared_ptr<const File> lastFile_;
};

void saveInSteps(const SavePlan& plan, const Work& work, const SaveObserver& observer) {
  const double checked = plan.options.readsDataBack ? 0.1 : 0;
  const double written = plan.options.readsDataBack ? 0.8 : 1;
  verifySourcesUnchanged(plan);
  olderOutputNow(plan);
  requireFreeSpace(plan);
  announceReading(*plan.edited.model->stored(), plan.edited.model->stored()->allTensors());
  refuseBadChecksums(plan, work.part(0, checked));
  Staging staging(plan.folder);
  PlanWriter writer(plan, work.part(checked, written), observer);
  const std::vector<Path> originalsOfWeights = plan.originalsOfWeights();
  for (const PlannedFile& file : plan.files)
    writer.write(file, staging.add(file.name, file.originals.empty() ? originalsOfWeights : file.originals));
  observer(SaveStep::ReadBack, staging.path());
  readBack(plan, staging.path(), work.part(written, 1));
  verifySourcesUnchanged(plan);
  work.throwIfStopped();
  staging.publish([&] { return olderOutputNow(plan); }, [&] { observer(SaveStep::Move, plan.folder); });
}

}  // namespace

void save(const SavePlan& plan, const Work& work, const SaveObserver& observer) {
  try {
    saveInSteps(plan, work, observer ? observer : [](SaveStep /*step*/, const Path& /*path*/) {});
  } catch (const std::system_error& error) {
    throw Error("{} cannot be written: {}", printable(plan.options.path), lowerCase(error.code().message()));
  } catch (const Error&) {
    // A source that has changed explains any other failure.
    verifySourcesUnchanged(plan);
    throw;
  }
}

void checkCasts(const SavePlan& plan, const Work& work) {
  Shares shares(work, plan.bytes());
  for (const TensorInfo& tensor : plan.edited.model->stored()->tensors)
    if (const Work part = shares.next(tensor.bytes); tensor.recipe)
      streamTensor(tensor, plan, part, [](Bytes /*bytes*/) {});
}

}  // namespace loupe
