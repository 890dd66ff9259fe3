// Runs a GGUF in llama.cpp, and saves its logits and what leaves each layer. docs/running.md describes the
// exchange.
#include <ggml-backend.h>
#include <llama.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace {

constexpr int kBatchTokens = 512;

/// An .npy file of F32 with a row for each token, which is written as the rows come.
class RowFile {
public:
  RowFile(const std::filesystem::path& path, int64_t rows, int64_t columns) : file_(path, std::ios::binary) {
    constexpr size_t kHeaderBytes = 128;
    std::string header("\x93NUMPY\x01\x00\x76\x00", 10);
    header += "{'descr': '<f4', 'fortran_order': False, 'shape': (" + std::to_string(rows) + ", " +
              std::to_string(columns) + "), }";
    header.resize(kHeaderBytes - 1, ' ');
    file_ << header << '\n';
  }

  void append(std::span<const float> values) {
    file_.write(reinterpret_cast<const char*>(values.data()), static_cast<int64_t>(values.size_bytes()));
    if (!file_.flush()) throw std::runtime_error("the results cannot be written; is the disk full?");
  }

private:
  std::ofstream file_;
};

/// llama.cpp names a node "l_out-17".
struct NodeName {
  std::string_view step;
  int layer = -1;

  explicit NodeName(std::string_view name) : step(name.substr(0, name.rfind('-'))) {
    if (step != name) std::from_chars(name.data() + step.size() + 1, name.data() + name.size(), layer);
  }
};

/// What went into a norm, before its gain and its bias.
const ggml_tensor* inputOfNorm(const ggml_tensor* node) {
  while (node->op == GGML_OP_MUL || node->op == GGML_OP_ADD) node = node->src[0];
  return node->op == GGML_OP_RMS_NORM || node->op == GGML_OP_NORM ? node->src[0] : nullptr;
}

/// Saves the residual stream as llama.cpp computes it.
class Recorder {
public:
  Recorder(std::filesystem::path folder, int64_t tokens, int layers)
      : folder_(std::move(folder)), tokens_(tokens), layers_(layers) {}

  void startBatch(int64_t first, int64_t count) {
    first_ = first;
    count_ = count;
  }

  /// The callback of the scheduler, which first asks whether a node is wanted and then shows it.
  static bool watch(ggml_tensor* node, bool isAsking, void* recorder) {
    const std::optional<Step> step = stepAt(node);
    if (isAsking) return step.has_value();
    if (step) static_cast<Recorder*>(recorder)->save(*step);
    return true;
  }

  /// A step that is missing for some tokens would be a file that is cut short.
  void removeIncompleteSteps() const {
    for (const auto& [name, saved] : steps_)
      if (saved.rows != tokens_) std::filesystem::remove(folder_ / name);
  }

private:
  struct Step {
    std::string file;
    const ggml_tensor* values;
    int layer;
  };
  struct Saved {
    RowFile file;
    int64_t rows = 0;
  };

  static std::optional<Step> stepAt(const ggml_tensor* node) {
    const NodeName name(node->name);
    if (name.layer < 0) return std::nullopt;
    const std::string layer = "layers." + std::to_string(name.layer);
    if (name.step == "l_out") return Step{layer + ".output.npy", node, name.layer};
    if (name.step == "ffn_inp" || name.step == "sa_out")
      return Step{layer + ".attention.npy", node, name.layer};
    // Architectures scale the embedding or add positions under many names, but all then give it to this norm.
    if (name.step == "attn_norm" && name.layer == 0 && inputOfNorm(node) != nullptr)
      return Step{"embedding.npy", inputOfNorm(node), 0};
    return std::nullopt;
  }

  void save(const Step& step) {
    const ggml_tensor* values = step.values;
    if (values->type != GGML_TYPE_F32 || !ggml_is_contiguous(values) || ggml_nrows(values) != count_) return;
    auto found = steps_.find(step.file);
    if (found == steps_.end())
      found = steps_.emplace(step.file, Saved{RowFile(folder_ / step.file, tokens_, values->ne[0])}).first;
    Saved& saved = found->second;
    // Two nodes of a layer may have one name.
    if (saved.rows != first_) return;
    buffer_.resize(ggml_nelements(values));
    ggml_backend_tensor_get(values, buffer_.data(), 0, ggml_nbytes(values));
    saved.file.append(buffer_);
    saved.rows += count_;
    const double tokensDone =
        static_cast<double>(first_) + static_cast<double>(count_ * step.layer) / layers_;
    std::cout << tokensDone / static_cast<double>(tokens_) << '\n' << std::flush;
  }

  std::filesystem::path folder_;
  int64_t tokens_;
  int layers_;
  int64_t first_ = 0;
  int64_t count_ = 0;
  std::map<std::string, Saved> steps_;
  std::vector<float> buffer_;
};

/// The first error that llama.cpp logs is the cause, and the later ones only follow from it.
void keepFirstError(ggml_log_level level, const char* text, void* firstError) {
  std::string& kept = *static_cast<std::string*>(firstError);
  if (level == GGML_LOG_LEVEL_ERROR && kept.empty()) kept = text;
}

std::vector<llama_token> readIds(const char* path, int vocabulary) {
  std::ifstream file(path);
  std::vector<llama_token> ids(std::istream_iterator<llama_token>(file), {});
  if (ids.empty()) throw std::runtime_error("there are no ids");
  if (const llama_token largest = std::ranges::max(ids); largest >= vocabulary)
    throw std::runtime_error("its " + std::to_string(vocabulary) + " tokens lack the id " +
                             std::to_string(largest));
  return ids;
}

/// Returns the logits of each token, in rows. These calls are deprecated, but older builds have no others.
const float* decode(llama_context* context, std::span<llama_token> ids) {
  std::vector<int8_t> wantsLogits(ids.size(), 1);
  llama_batch batch = llama_batch_get_one(ids.data(), static_cast<int>(ids.size()));
  batch.logits = wantsLogits.data();
  const float* logits = llama_decode(context, batch) == 0 ? llama_get_logits(context) : nullptr;
  if (logits == nullptr) throw std::runtime_error("it gives no logits");
  return logits;
}

void run(const char* modelPath, const char* idsPath, const std::filesystem::path& folder, int threads) {
  llama_model_params loading = llama_model_default_params();
  loading.n_gpu_layers = 0;
  const std::unique_ptr<llama_model, void (*)(llama_model*)> model(
      llama_model_load_from_file(modelPath, loading), llama_model_free);
  if (!model) throw std::runtime_error("it cannot be loaded");
  if (llama_model_has_encoder(model.get())) throw std::runtime_error("a model with an encoder is not run");
  const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model.get()));
  std::vector<llama_token> ids = readIds(idsPath, vocabulary);
  const int64_t tokens = std::ssize(ids);
  Recorder recorder(folder, tokens, llama_model_n_layer(model.get()));

  llama_context_params running = llama_context_default_params();
  running.n_ctx = tokens;
  running.n_batch = running.n_ubatch = kBatchTokens;
  running.n_threads = running.n_threads_batch = threads;
  // Some sound models, such as Pythia, lose more to keys in F16 than to quantised weights. That would hide
  // faults, or pass for one. Flash attention rounds its keys to F16 too.
  running.type_k = running.type_v = GGML_TYPE_F32;
  running.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  running.cb_eval = Recorder::watch;
  running.cb_eval_user_data = &recorder;
  const std::unique_ptr<llama_context, void (*)(llama_context*)> context(
      llama_init_from_model(model.get(), running), llama_free);
  if (!context) throw std::runtime_error("no context can be made for it");

  RowFile logits(folder / "logits.npy", tokens, vocabulary);
  for (int64_t first = 0; first < tokens; first += kBatchTokens) {
    const int64_t count = std::min<int64_t>(kBatchTokens, tokens - first);
    recorder.startBatch(first, count);
    const float* rows = decode(context.get(), std::span(ids).subspan(first, count));
    logits.append({rows, static_cast<size_t>(count * vocabulary)});
  }
  recorder.removeIncompleteSteps();
}

}  // namespace

int main(int count, char** arguments) {
  std::cout << "llama.cpp " << ENGINE_VERSION() << '\n' << std::flush;
  if (count != 5) return count == 1 ? 0 : 2;

  // Otherwise a failed assertion starts a debugger, whose output buries the cause.
  setenv("GGML_NO_BACKTRACE", "1", 1);
  static std::string firstError;
  llama_log_set(keepFirstError, &firstError);
  try {
    ggml_backend_load_all_from_path(BACKEND_FOLDER);
    llama_backend_init();
    firstError.clear();
    run(arguments[1], arguments[2], arguments[3], std::stoi(arguments[4]));
  } catch (const std::exception& failure) {
    std::cerr << (firstError.empty() ? failure.what() : firstError) << '\n';
    return 1;
  }
  return 0;
}
