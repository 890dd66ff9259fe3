#include "model/answers/probe/probe_files.h"

#include <fmt/ranges.h>

#include "model/base/io/child_process.h"
#include "model/base/io/file_system.h"
#include "model/base/io/folders.h"
#include "model/base/io/new_file.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

std::string refusalIn(const ChildEnd& end) {
  const std::string cause = printable(end.lastError, 400);
  switch (end.kind) {
    case ChildEnd::Kind::Succeeded: return {};
    case ChildEnd::Kind::Failed: return "refused it: " + (cause.empty() ? end.status : cause);
    case ChildEnd::Kind::Killed: return "was killed, as happens when memory runs out";
    case ChildEnd::Kind::Crashed: break;
  }
  return fmt::format("crashed on it ({}){}", end.status, cause.empty() ? "" : ": " + cause);
}

void writeIds(const TokenIds& ids, const Path& path) {
  // The run before this one has left its own.
  removeEntry(path);
  NewFile(path).append(asBytes(fmt::format("{}\n", fmt::join(ids, "\n"))));
}

}  // namespace

ProbeEnd runProbe(const Engine& engine, const Model& model, const TokenIds& ids, const Path& folder,
                  const Work& work) {
  const Path idsFile = folder.parent() / "ids.txt";
  if (const std::error_code failure = makeFolders(folder))
    throw MachineLimit("no folder can be made for the probe: " + systemReason(failure));
  writeIds(ids, idsFile);

  ProbeEnd result;
  const auto takeLine = [&](std::string_view line) {
    if (result.engine.empty())
      result.engine = printable(line, 100);
    else if (const auto share = parseNumber<double>(line); share >= 0 && share <= 1)
      work.report(share.value_or(0));
  };
  const Checkpoint& checkpoint = *model.stored();
  const Path weights = checkpoint.indexPath.empty() ? checkpoint.files.front().path : checkpoint.indexPath;
  const ChildEnd end = runChild({{engine.probe().string(), absolutePath(weights).string(), idsFile.string(),
                                  folder.string(), std::to_string(work.threads)},
                                 folder.parent(),
                                 takeLine},
                                work.stop);
  model.verifyUnchanged();
  // A probe that has not even named its engine says nothing about the model.
  if (result.engine.empty())
    throw Error("the probe of {} does not start: {}", printable(engine.name),
                end.lastError.empty() ? end.status : printable(end.lastError, 300));
  result.refusal = refusalIn(end);
  return result;
}

TensorPtr ProbeFiles::open(const std::string& step) const {
  if (!FileStamp::of(pathOf(step))) return nullptr;
  TensorPtr matrix;
  const std::string fault = errorIn([&] {
    const ModelPtr file = openModel(pathOf(step).string());
    if (file->stored()->tensors.size() != 1) throw Error("it is not one array");
    matrix = openTensor(file->stored()->tensors.front());
    const Shape& shape = matrix->shape();
    if (shape.size() != 2 || shape[0] != tokens_ || shape[1] < 1 || shape[1] > limits::kTokens.most)
      throw Error("its shape is {}, with {}", bracketed(shape), plural(tokens_, "token"));
  });
  if (!fault.empty()) throw Error("the probe's {}.npy cannot be used: {}", step, fault);
  return matrix;
}

int ProbeFiles::layerCount() const {
  int count = 0;
  while (FileStamp::of(pathOf(outputOf(count)))) ++count;
  return count;
}

void ProbeFiles::remove(const std::string& step) const {
  removeEntry(pathOf(step));
}

TokenRowReader::TokenRowReader(TensorPtr matrix, const std::stop_token& stop)
    : matrix_(std::move(matrix)), reader_(matrix_->reader(stop)), row_(matrix_->shape()[1]) {}

std::span<float> TokenRowReader::rowOf(int64_t token) {
  reader_->read({{token, 1}, {0, std::ssize(row_)}}, std::span(row_));
  return row_;
}

}  // namespace loupe
