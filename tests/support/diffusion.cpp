#include "tests/support/diffusion.h"

#include <fmt/ranges.h>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <algorithm>
#include <filesystem>

#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"

namespace loupe::test {
namespace {

const QJsonObject& publishedHeaders() {
  static const QJsonObject kHeaders =
      QJsonDocument::fromJson(
          qUncompress(QByteArray::fromStdString(readFile(fixturePath("diffusion/headers.json.z")))))
          .object();
  return kHeaders;
}

}  // namespace

std::vector<std::string> publishedTitles() {
  std::vector<std::string> titles;
  for (const QString& title : publishedHeaders().keys()) titles.push_back(title.toStdString());
  return titles;
}

Shapes publishedShapes(const std::string& title, const char* layout) {
  const QJsonObject tensors = publishedHeaders()[title.c_str()][layout].toObject();
  Shapes shapes;
  for (const QString& name : tensors.keys()) {
    Shape& shape = shapes[name.toStdString()];
    for (const auto& size : tensors[name].toArray()) shape.push_back(size.toInteger());
  }
  return shapes;
}

Shapes withPrefix(std::string_view prefix, const Shapes& shapes) {
  Shapes prefixed;
  for (const auto& [name, shape] : shapes) prefixed[fmt::format("{}{}", prefix, name)] = shape;
  return prefixed;
}

std::string writeSparse(const Folder& folder, std::string_view name, const Shapes& shapes,
                        std::string_view metadataJson) {
  std::string header = fmt::format(R"({{"__metadata__":{})", metadataJson);
  int64_t end = 0;
  for (const auto& [tensor, shape] : shapes) {
    const int64_t start = std::exchange(end, end + 2 * elementCount(shape));
    header += fmt::format(R"(,"{}":{{"dtype":"BF16","shape":[{}],"data_offsets":[{},{}]}})", tensor,
                          fmt::join(shape, ","), start, end);
  }
  std::string path = folder.write(name, safetensorsFile(header + '}', ""));
  resizeFile(path, sizeOfFile(path) + end);
  return path;
}

Shapes loraFor(const Shapes& weights, std::string_view prefix, std::string_view word) {
  const bool isKohya = prefix.ends_with('_');
  Shapes factors;
  for (const auto& [name, shape] : weights) {
    if (!name.ends_with(".weight") || (shape.size() != 2 && shape.size() != 4) ||
        name.find(word) == std::string::npos)
      continue;
    std::string module = name.substr(0, name.rfind('.'));
    if (isKohya) std::ranges::replace(module, '.', '_');
    Shape& down = factors[fmt::format("{}{}.lora_{}.weight", prefix, module, isKohya ? "down" : "A")] = shape;
    Shape& up = factors[fmt::format("{}{}.lora_{}.weight", prefix, module, isKohya ? "up" : "B")] =
        Shape(shape.size(), 1);
    up[0] = shape[0];
    up[1] = down[0] = 2;
  }
  return factors;
}

std::string layoutFixture(std::string_view name) {
  const std::string path = fixturePath(fmt::format("diffusion/layouts/{}", name));
  return std::filesystem::exists(path) ? path : path + ".safetensors";
}

Arrays arraysIn(const std::string& path) {
  Arrays arrays;
  const Checkpoint checkpoint = openCheckpoint(path);
  for (const TensorInfo& tensor : checkpoint.tensors) {
    const std::vector<double> values = allValues(*openTensor(tensor));
    arrays[tensor.name] = {tensor.shape, {values.begin(), values.end()}};
  }
  return arrays;
}

std::string writeArrays(const Folder& folder, std::string_view name, const Arrays& arrays,
                        std::string_view metadataJson) {
  std::vector<StoredTensor> tensors;
  for (const auto& [tensor, array] : arrays)
    tensors.push_back({tensor, "F32", array.shape, bytesOf(array.values)});
  return folder.write(name, safetensorsFile(tensors, metadataJson));
}

}  // namespace loupe::test
