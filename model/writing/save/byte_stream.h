#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// Takes the bytes of a file or a tensor in their order. They last until it returns.
using ByteSink = std::function<void(Bytes)>;

/// Whether the bytes that the plan writes for a tensor are just a range of its source.
bool isCopiedAsStored(const TensorInfo& tensor, const SavePlan& plan);

/// A few megabytes at a time.
void streamRange(const ByteSource& source, ByteRange range, const Work& work, const ByteSink& sink);
/// The bytes that the plan writes for a tensor. Throws an Error at a value that overflows, unless that is
/// allowed.
void streamTensor(const TensorInfo& tensor, const SavePlan& plan, const Work& work, const ByteSink& sink);

/// Gives each of a job's steps its share of the progress, by their sizes.
class Shares {
public:
  Shares(Work work, int64_t total)
      : work_(std::move(work)), total_(std::max<double>(static_cast<double>(total), 1)) {}
  Work next(int64_t size) {
    done_ += static_cast<double>(size);
    return work_.part((done_ - static_cast<double>(size)) / total_, done_ / total_);
  }

private:
  Work work_;
  double total_;
  double done_ = 0;
};

}  // namespace loupe
