#pragma once

#include <functional>

#include "model/base/tensor/checkpoint.h"
#include "model/base/tensor/tensor_info.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// The values of a tensor in a file, or those that its recipe gives. Throws an Error with the cause if they
/// cannot be decoded.
TensorPtr openTensor(const TensorInfo& info);

/// A tensor's stored bytes, as U8 with a row for each of its rows if they divide evenly.
/// Null if the file does not hold them as one run.
TensorPtr openRawBytes(const TensorInfo& info);

/// The same elements with the axes in the order of storage, and merged where no gap lies between them.
TensorInfo inStorageOrder(const TensorInfo& info);

/// How much must be downloaded to read these tensors of the checkpoint.
int64_t missingBytesOf(const Checkpoint& checkpoint, std::span<const TensorInfo* const> tensors);
/// Tells the thread's DownloadContext that much.
void announceReading(const Checkpoint& checkpoint, std::span<const TensorId> tensors);

/// Makes it describe its transpose, whether it is stored in one piece or computed.
void swapLastAxes(TensorInfo& tensor);

/// Some damage, such as a bad deflate stream, shows only on reading. This returns its message, or else
/// nothing, so that a job can go on to the other tensors. A file that has changed still ends the job.
std::string errorIn(const std::function<void()>& read);
/// The same, as a finding.
void recordingBadData(std::vector<Finding>& findings, const std::string& tensor,
                      const std::function<void()>& read);

}  // namespace loupe
