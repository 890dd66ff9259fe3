#pragma once

#include <QString>
#include <numeric>

#include "model/meaning/open/model.h"
#include "model/reading/decode/stored_tensor.h"
#include "tests/support/fake_hub.h"

namespace loupe::test {

/// One matrix, "w", that counts up from `first`. It is far longer than what opening it fetches.
inline std::string countingFile(float first = 0) {
  std::vector<float> values(512L * 512);
  std::iota(values.begin(), values.end(), first);
  return safetensorsFile({{"w", "F32", {512, 512}, bytesOf(values)}});
}

/// For that file, 512 × 512 − 1 more than its first.
inline double lastValueOf(const Model& model, const std::stop_token& stop = {}) {
  return toDouble(
      readExactly(*openTensor(model.stored()->tensors.front()), {{511, 1}, {511, 1}}, stop).front());
}

/// The message of whatever `action` throws. Empty if it throws nothing.
inline QString failureOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& failure) {
    return failure.what();
  }
  return {};
}

/// A file of zeros that takes no room: "small" of 4 × 4 values, and then "large" with rows of 4,096.
inline void writeHollowFile(const Folder& folder, const std::string& name, int64_t rows) {
  const int64_t end = 64 + rows * 4096 * 4;
  const std::string start = safetensorsFile(
      R"({"small":{"dtype":"F32","shape":[4,4],"data_offsets":[0,64]},"large":{"dtype":"F32","shape":[)" +
          std::to_string(rows) + R"(,4096],"data_offsets":[64,)" + std::to_string(end) + "]}}",
      "");
  folder.write(name, start);
  folder.writeAt(name, std::ssize(start) + end - 4, bytesOf(7.0F));
}

}  // namespace loupe::test

#define QVERIFY_HAS(text, part)                                             \
  do {                                                                      \
    const QString& whole = (text);                                          \
    QVERIFY2(whole.contains(part), qPrintable(whole + " lacks " + (part))); \
  } while (false)
