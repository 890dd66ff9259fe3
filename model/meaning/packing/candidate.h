#pragma once

#include <map>

#include "model/base/text/text.h"
#include "model/meaning/packing/packed_weights.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {

/// What quantisers store beside a weight in order to round its input, its output or the KV cache.
inline constexpr std::string_view kActivationScales =
    "input_scale input_global_scale input_zero_point input_amax input_scale_ub scale_input qscale_act "
    "activation_scale output_scale output_zero_point k_scale v_scale k_bias v_bias kv_scale";

/// The stored tensors by name, and the model's quantisation settings.
struct PackingContext {
  PackingContext(const Checkpoint& stored, const SideFiles& files);

  /// A setting in lower case; empty if there is none.
  std::string word(std::string_view name) const { return lowerCase((*settings)[name].text()); }
  bool isSet(std::string_view name) const { return statedFlag((*settings)[name].value) == true; }
  /// Whether any of compressed-tensors' groups of settings says so.
  bool hasAsymmetricWeights() const;
  /// A tensor beside a module's weight that is neither among the `parts` nor known to leave the weight alone.
  const TensorInfo* strangerBeside(std::string_view weightName, const TensorIds& parts) const;

  const Checkpoint& checkpoint;
  const SideFiles& files;
  std::map<std::string_view, TensorId> ids;
  /// ComfyUI's format of each module, if the header lists those.
  std::map<std::string, std::string, std::less<>> comfyFormats;
  /// `quantization_config`, or what stands for it.
  const JsonTree* settings;
  /// What precedes the name of one of those in a key.
  std::string keyPrefix = sideKey("config.json", "quantization_config.");
  std::string method = word("quant_method");
};

/// A packed weight while a scheme puts it together. A scheme claims the codes first, and gives up by throwing
/// an Error that says why.
class Candidate {
public:
  /// `stem` is the name of the tensor that drew attention, less the ending that did.
  Candidate(const PackingContext& context, std::string stem) : context(context), stem_(std::move(stem)) {}

  const std::string& stem() const { return stem_; }
  /// Null if there is no tensor named the stem and this ending.
  const TensorInfo* find(std::string_view ending) const;
  /// Names the weight and its scheme, and takes its codes, which must exist.
  const TensorInfo& claim(std::string_view weightEnding, std::string scheme, std::string_view codesEnding);
  /// Takes a further part.
  const TensorInfo& need(std::string_view ending);
  const TensorInfo* takeIfThere(std::string_view ending);
  /// What ComfyUI says of the claimed weight, such as "nvfp4". Empty if it says nothing.
  std::string takeComfyFormat();

  /// Notes that the tensors contradict a setting, unless the condition holds. The setting is named as in
  /// `settings`.
  void checkSetting(bool condition, std::string_view setting, std::string contradiction);
  /// The same for a setting that decoding needs, so that it also gives up.
  void requireSetting(bool condition, std::string_view setting, const std::string& contradiction);

  template <class Layout>
  void finish(Shape shape, std::string description, Layout layout) {
    weight.shape = std::move(shape);
    weight.recipe.description = std::move(description);
    weight.recipe.open = [shared = std::make_shared<Layout>(std::move(layout))] { return shared->open(); };
  }

  const PackingContext& context;
  PackedWeight weight;

private:
  const TensorInfo* takeNamed(std::string_view name);

  std::string stem_;
};

/// Throws an Error with the reason unless the condition holds.
void require(bool condition, std::string_view reason);
/// Throws an Error unless the part has that shape, and real numbers or else that dtype.
void requireShape(const TensorInfo& part, const Shape& shape, std::optional<DType> dtype = std::nullopt);
/// Of a small tensor.
std::vector<float> floatsOf(const TensorInfo& part);

/// Of a small tensor of bytes.
JsonTree jsonIn(const TensorInfo& part, std::string_view subject);

/// The schemes. Each leaves the candidate unclaimed if the names merely resemble its own.
void recogniseScaled(Candidate& candidate, std::string_view weightEnding, std::string_view scaleEnding);
void recogniseBitsAndBytes4(Candidate& candidate);
void recogniseBitsAndBytes8(Candidate& candidate);
void recogniseMicroscaled(Candidate& candidate, std::string_view separator);
void recogniseNvfp4(Candidate& candidate);
void recogniseCompressedNvfp4(Candidate& candidate);
void recogniseGgufScale(Candidate& candidate);
void recogniseMlx(Candidate& candidate);
void recogniseQWeight(Candidate& candidate);
void recogniseCompressedIntegers(Candidate& candidate);

}  // namespace loupe
