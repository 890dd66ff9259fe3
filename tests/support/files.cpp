#include "tests/support/files.h"

#include <QFile>
#include <QStringList>

#include "model/base/io/mapping.h"
#include "model/base/io/system.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe::test {

using namespace std::string_view_literals;

std::string fixturePath(std::string_view name) {
  return (absolutePath(LOUPE_TEST_DATA) / name).string();
}

std::string readFile(const std::string& path) {
  QFile file(QString::fromStdString(path));
  return file.open(QFile::ReadOnly) ? file.readAll().toStdString() : std::string();
}

std::string Folder::path(std::string_view name) const {
  return fmt::format("{}/{}", folder_.path().toStdString(), name);
}

std::string Folder::write(std::string_view name, std::string_view bytes) const {
  std::ignore = makeFolders(Path(path(name)).parent());
  letGoOfMappedFiles();
  if (QFile file(QString::fromStdString(path(name))); file.open(QFile::WriteOnly))
    file.write(QByteArrayView(bytes).toByteArray());
  return path(name);
}

void Folder::writeAt(std::string_view name, int64_t offset, std::string_view bytes) const {
  if (offset > sizeOfFile(path(name))) resizeFile(path(name), offset);
  Descriptor(path(name), Descriptor::Use::Update).writeAt(offset, asBytes(bytes));
}

std::string Folder::writePuppet(const std::string& name, std::string_view orders) const {
  write((Path(name).parent() / "orders").string(), orders);
  std::string program = path(name).append(endingOfPrograms());
  // To run a copy that was just written can fail on Linux, while another thread forks.
  if (!FileStamp::of(program)) linkOrCopy(LOUPE_PUPPET, program);
  return program;
}

std::string safetensorsFile(std::string_view header, std::string_view data) {
  return fmt::format("{}{}{}", bytesOf(header.size()), header, data);
}

std::string safetensorsFile(const std::vector<StoredTensor>& tensors, std::string_view metadataJson) {
  std::string header = fmt::format("{}{}", R"({"__metadata__":)", metadataJson);
  std::string data;
  for (const StoredTensor& tensor : tensors) {
    header += fmt::format(",\"{}{}{}{}{}{}{},{}]}}", tensor.name, R"(":{"dtype":")", tensor.dtype,
                          R"(","shape":)", bracketed(tensor.shape), R"(,"data_offsets":[)", data.size(),
                          data.size() + tensor.bytes.size());
    data += tensor.bytes;
  }
  return safetensorsFile(header + "}", data);
}

std::string npyFile(const Shape& shape, const std::vector<float>& values) {
  std::string sizes;
  for (const int64_t size : shape) sizes += std::to_string(size) + ",";
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + sizes + "), }\n";
  return "\x93NUMPY" + bytesOf(uint16_t{1}, static_cast<uint16_t>(header.size())) + header + bytesOf(values);
}

std::string ggufString(std::string_view text) {
  return fmt::format("{}{}", bytesOf(text.size()), text);
}

std::string ggufFile(const std::vector<std::string>& keys, const std::vector<GgufTensor>& tensors) {
  const auto pad = [](std::string& bytes) { bytes.resize(divideRoundingUp(std::ssize(bytes), 32) * 32); };
  std::string header = fmt::format("GGUF{}{}", bytesOf(3, tensors.size(), keys.size()), joined(keys, ""));
  std::string data;
  for (const GgufTensor& tensor : tensors) {
    pad(data);
    header +=
        fmt::format("{}{}{}{}", ggufString(tensor.name), bytesOf(static_cast<uint32_t>(tensor.ne.size())),
                    bytesOf(tensor.ne), bytesOf(tensor.type, data.size()));
    data += tensor.bytes;
  }
  pad(header);
  return header + data;
}

std::string pickledText(std::string_view text) {
  return fmt::format("X{}{}", bytesOf(static_cast<uint32_t>(text.size())), text);
}

std::string torchStream(std::string_view instructions, const std::vector<float>& floats) {
  const auto pickle = [](std::string_view body) { return fmt::format("{}{}.", "\x80\x02", body); };
  const std::string start = pickle("\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19") + pickle("M\xE9\x03") +
                            pickle("}") + pickle(instructions);
  if (floats.empty()) return start + pickle("]");
  return start + pickle("]" + pickledText("0") + "a") + bytesOf(floats.size()) + bytesOf(floats);
}

std::string pickledVector(int32_t storageSize, int32_t size, int32_t stride) {
  return fmt::format("ctorch._utils\n_rebuild_tensor_v2\n(({}ctorch\nFloatStorage\n{}{}J{}{}{}{}{}{}",
                     pickledText("storage"), pickledText("0"), pickledText("cpu"), bytesOf(storageSize),
                     "NtQK\0J"sv, bytesOf(size), "\x85J", bytesOf(stride), "\x85\x89}tR");
}

QString errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

QString findingsOf(const Checkpoint& checkpoint) {
  QStringList findings;
  for (const Finding& finding : checkpoint.findings) {
    findings << QString::fromStdString(
        fmt::format("{}{}", finding.code.name, finding.tensor ? ":" + *finding.tensor : ""));
  }
  findings.sort();
  return findings.join(' ');
}

QString namesOf(const Checkpoint& checkpoint) {
  QStringList names;
  for (const TensorInfo& tensor : checkpoint.tensors) names << QString::fromStdString(tensor.name);
  return names.join(' ');
}

}  // namespace loupe::test
