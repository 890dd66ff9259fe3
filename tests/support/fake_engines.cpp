#include "tests/support/fake_engines.h"

#include <QDir>
#include <algorithm>
#include <filesystem>
#include <fstream>

namespace loupe::test {
namespace {

Array plus(Array sum, const Array& added, float factor = 1) {
  for (size_t position = 0; position < sum.values.size(); ++position)
    sum.values[position] += factor * added.values[position];
  return sum;
}

}  // namespace

Trace Trace::random(int64_t tokens, int64_t vocabulary) {
  Random random;
  Trace trace{.embedding = Array::random(random, {tokens, kWidth})};
  for (int half = 0; half < 2 * kLayers; ++half)
    trace.updates.push_back(Array::random(random, {tokens, kWidth}));
  trace.logits = Array::random(random, {tokens, vocabulary});
  return trace;
}

Trace Trace::withNoise(float error) const {
  Random random;
  // The trace itself began with these.
  Array::random(random, {100'000});
  const auto blurred = [&](const Array& array) {
    return plus(array, Array::random(random, array.shape), error);
  };
  Trace noisy{blurred(embedding), updates, blurred(logits)};
  std::ranges::transform(updates, noisy.updates.begin(), blurred);
  return noisy;
}

void Trace::writeFor(const std::string& model) const {
  // It is hidden, so that it is not taken for a model beside this one.
  const Path file = std::filesystem::is_directory(model) ? model + "/model.safetensors" : model;
  const std::string folder = (file.parent() / ".traces" / file.filename()).string();
  std::filesystem::create_directories(folder);
  const auto save = [&](const std::string& step, const Array& array) {
    std::ofstream(fmt::format("{}/{}.npy", folder, step), std::ios::binary)
        << npyFile(array.shape, array.values);
  };
  save("logits", logits);
  save("embedding", embedding);
  Array stream = embedding;
  for (size_t half = 0; half < updates.size(); ++half) {
    stream = plus(stream, updates[half]);
    save(fmt::format("layers.{}.{}", half / 2, half % 2 == 0 ? "attention" : "output"), stream);
  }
}

FakeEngines::FakeEngines() : dataHome_(qgetenv("XDG_DATA_HOME")), temporary_(QDir::tempPath().toUtf8()) {
  std::filesystem::create_directories(folder_.path("temporary"));
  qputenv("XDG_DATA_HOME", folder_.path().c_str());
  qputenv("TMPDIR", folder_.path("temporary").c_str());
  for (const char* engine : {"llama.cpp", "transformers"}) setUp(engine, "copy-trace\nsay 1");
}

FakeEngines::~FakeEngines() {
  qputenv("XDG_DATA_HOME", dataHome_);
  qputenv("TMPDIR", temporary_);
}

void FakeEngines::setUp(const std::string& engine, const std::string& orders) const {
  folder_.writePuppet(fmt::format("tensorloupe/engines/{}/probe", engine),
                      fmt::format("say {} 1.0\nexit-if-unasked\n{}\n", engine, orders));
}

void FakeEngines::remove(const std::string& engine) const {
  removeTree(folder_.path("tensorloupe/engines/" + engine));
}

int64_t FakeEngines::temporaryFileCount() const {
  return std::ranges::distance(std::filesystem::directory_iterator(folder_.path("temporary")));
}

}  // namespace loupe::test
