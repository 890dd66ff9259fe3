#pragma once

#include <map>

#include "model/answers/compare/judge/verdict.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

/// Values in row-major order.
struct Array {
  Shape shape;
  std::vector<float> values;

  static Array random(Random& random, Shape shape);
  /// With the value that `valueAt` gives for each index.
  static Array of(Shape shape, const std::function<float(const Index&)>& valueAt);

  float at(const Index& index) const;
  /// Row i is this one's row `sourceRow(i)`.
  Array rows(int64_t count, const std::function<int64_t(int64_t)>& sourceRow) const;
  Array mapped(const std::function<float(float)>& change) const;
  Array transposed() const;
  /// As llama.cpp's converter orders the rows of Q and K.
  Array permuted(int64_t heads) const;
  /// With the other's rows below its own.
  Array over(const Array& other) const;
};

using Arrays = std::map<std::string, Array>;

/// As ggml rounds to Q8_0 and to Q4_0.
std::string asQ8Blocks(const std::vector<float>& values);
std::string asQ4Blocks(const std::vector<float>& values);

std::string textKey(std::string_view name, std::string_view text);
std::string wholeKey(std::string_view name, uint32_t number);
std::string flagKey(std::string_view name, bool flag);
std::string realKey(std::string_view name, float number);
std::string textsKey(std::string_view name, const std::vector<std::string>& texts);
std::string wholesKey(std::string_view name, const std::vector<int32_t>& numbers);

/// A source and the GGUF that was made from it, which a test can spoil before it compares them.
struct Conversion {
  Arrays source;
  Arrays converted;
  /// The source's side files, by name.
  std::map<std::string, std::string> files;
  /// By a name that only the test uses.
  std::map<std::string, std::string> keys{{"architecture", textKey("general.architecture", "unheard-of")}};
  /// Stores the matrices whose rows allow it as `blockType`, which is Q8_0 or Q4_0.
  bool isQuantised = false;
  DType blockType = DType::Q8_0;

  /// Three layers, a hidden size of 32, 4 heads, 2 KV heads, a feed-forward size of 64, and 6 tokens.
  static Conversion ofLlama();

  /// Returns the paths of the source's folder and of the GGUF.
  std::array<std::string, 2> write(const Folder& folder) const;
  /// Measured.
  Comparison compare(const CompareOptions& options = {}) const;
  Verdict verdict(const CompareOptions& options = {}) const;
};

/// Measured and judged. The test fails unless the sides give the same verdict the other way round.
Comparison compareFiles(const std::string& a, const std::string& b, const CompareOptions& options = {});

using Faults = std::vector<Fault>;
using Items = std::vector<std::string>;

Fault mistakeIn(std::string tensor, Mistake::Kind mistake);
/// The items of the changes that are more than notes.
Items graveChangesIn(const Comparison& comparison);
int64_t pairsThatAre(const Comparison& comparison, PairStatus status);

}  // namespace loupe::test
