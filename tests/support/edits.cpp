#include "tests/support/edits.h"

#include "model/base/text/text.h"

namespace loupe::test {

std::string ChatGguf::bytes() const {
  constexpr uint32_t kU32 = 4, kI32 = 5, kF32 = 6, kString = 8, kArray = 9;
  const auto key = [](std::string_view name, uint32_t type, const std::string& value) {
    return ggufString(name) + bytesOf(type) + value;
  };
  std::vector keys{
      key("general.architecture", kString, ggufString("llama")),
      key("general.file_type", kU32, bytesOf(0U)),
      key("llama.block_count", kU32, bytesOf(0U)),
      key("llama.rope.freq_base", kF32, bytesOf(ropeBase)),
      key("tokenizer.ggml.model", kString, ggufString("llama")),
      key("tokenizer.ggml.tokens", kArray,
          bytesOf(kString, uint64_t{3}) + ggufString("a") + ggufString("<eos>") + ggufString("<|im_end|>")),
      key("tokenizer.ggml.token_type", kArray, bytesOf(kI32, uint64_t{3}, 1, 3, lastType)),
      key("tokenizer.ggml.eos_token_id", kU32, bytesOf(eos))};
  if (!chatTemplate.empty())
    keys.push_back(key("tokenizer.chat_template", kString, ggufString(chatTemplate)));
  std::string file = ggufFile(keys, {{"token_embd.weight", 0, {2, 3}, bytesOf(1.F, 2.F, 3.F, 4.F, 5.F, 6.F)},
                                     {"output_norm.weight", 0, {2}, bytesOf(1.F, 2.F)}});
  file.resize(roundedUp(std::ssize(file), 32));
  return file;
}

std::string npyFile(std::string_view descr, std::string_view shape, std::string_view data, bool isFortran) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", descr,
                                         isFortran ? "True" : "False", shape);
  return "\x93NUMPY" + bytesOf(uint16_t{1}, static_cast<uint16_t>(header.size())) + header +
         std::string(data);
}

EditedModel edit(const std::string& path, Edits edits) {
  return applyEdits(openModel(path), std::move(edits));
}

std::string saveCopy(const std::string& path, Edits edits, const SaveOptions& options) {
  const SavePlan plan = planSave(edit(path, std::move(edits)), options);
  save(plan);
  return plan.pathOf(plan.files.back()).string();
}

std::map<std::string, std::string> contentsOf(const std::string& folder) {
  std::map<std::string, std::string> contents;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    contents[Path(entry.path().string()).relativeTo(folder).string()] =
        entry.is_regular_file() ? readFile(entry.path().string()) : "";
  return contents;
}

QString namesIn(const std::string& folder) {
  QStringList names;
  for (const auto& [name, bytes] : contentsOf(folder)) names << QString::fromStdString(name);
  return names.join(' ');
}

QString valueOf(const Model& model, std::string_view key) {
  const auto entry = std::ranges::find(model.keys(), key, &MetadataEntry::key);
  return entry == model.keys().end()
             ? "absent"
             : QString::fromStdString(entry->type + ' ' + summaryText(entry->value, 200));
}

std::string storedBytesOf(const Checkpoint& checkpoint, std::string_view tensor) {
  const auto info = std::ranges::find(checkpoint.tensors, tensor, &TensorInfo::name);
  if (info == checkpoint.tensors.end()) throw Error("there is no tensor {}", tensor);
  return readFile(checkpoint.files[info->file].path).substr(info->offset.value_or(0), info->bytes);
}

}  // namespace loupe::test
