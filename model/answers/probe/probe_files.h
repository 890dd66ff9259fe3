#pragma once

#include "model/answers/probe/engines.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// How a probe's run has ended.
struct ProbeEnd {
  /// The engine with its version.
  std::string engine;
  /// Empty if it ran the model. It goes on from the engine's name: "refused it: …".
  std::string refusal;
};

/// Has the engine run the model, and fill `folder`. It may use that folder's parent as it likes.
ProbeEnd runProbe(const Engine& engine, const Model& model, const TokenIds& ids, const Path& folder,
                  const Work& work);

/// What a probe has written. Each step is a matrix with a row for each token, or null if it was not saved.
/// Any other file of such a name gives an Error.
class ProbeFiles {
public:
  ProbeFiles(Path folder, int64_t tokens) : folder_(std::move(folder)), tokens_(tokens) {}

  static constexpr const char* kLogits = "logits";
  static constexpr const char* kEmbedding = "embedding";
  static std::string attentionOf(int layer) { return fmt::format("layers.{}.attention", layer); }
  static std::string outputOf(int layer) { return fmt::format("layers.{}.output", layer); }

  TensorPtr open(const std::string& step) const;
  /// Those from the first on whose outputs were saved.
  int layerCount() const;
  void remove(const std::string& step) const;

private:
  Path pathOf(const std::string& step) const { return folder_ / (step + ".npy"); }

  Path folder_;
  int64_t tokens_;
};

/// Reads such a matrix a row at a time, for one thread.
class TokenRowReader {
public:
  TokenRowReader(TensorPtr matrix, const std::stop_token& stop);

  /// Valid until the next call.
  std::span<float> rowOf(int64_t token);

private:
  TensorPtr matrix_;
  std::unique_ptr<Tensor::Reader> reader_;
  std::vector<float> row_;
};

}  // namespace loupe
