#pragma once

#include "tests/support/conversions.h"

namespace loupe::test {

/// What an engine would give for a model: the stream at each step, and the logits.
struct Trace {
  static constexpr int kTokens = 64;
  static constexpr int kLayers = 6;
  static constexpr int kWidth = 32;
  static constexpr int kVocabulary = 6;

  Array embedding;
  /// What each layer's attention adds, and then what its feed-forward part does.
  std::vector<Array> updates;
  Array logits;

  static Trace random(int64_t tokens = kTokens, int64_t vocabulary = kVocabulary);
  /// With that relative error in each part.
  Trace withNoise(float error) const;
  Array& attentionOf(size_t layer) { return updates[2 * layer]; }
  Array& feedForwardOf(size_t layer) { return updates[2 * layer + 1]; }

  /// Where a fake engine finds it for the model at that path, which is a file or a folder.
  void writeFor(const std::string& model) const;
};

/// While it lives, the user's data folder and the temporary folder are its own.
class FakeEngines {
public:
  /// Both usual engines are set up, and hand over what `Trace::writeFor` wrote.
  FakeEngines();
  FakeEngines(const FakeEngines&) = delete;
  FakeEngines& operator=(const FakeEngines&) = delete;
  ~FakeEngines();

  /// The puppet obeys these once it has named the engine.
  void setUp(const std::string& engine, const std::string& orders) const;
  void remove(const std::string& engine) const;
  int64_t temporaryFileCount() const;

private:
  Folder folder_;
  QByteArray dataHome_;
  QByteArray temporary_;
};

}  // namespace loupe::test
