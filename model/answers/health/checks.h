#pragma once

#include "model/answers/health/examination.h"

/// The steps of an examination, a file each. They add to its findings.
namespace loupe {

/// The largest trained weights, in T5's embedding, are about 1,000. Stray bits mostly lie far above this.
inline constexpr double kHugeValue = 1e8;

/// Also fills in the expected shapes.
void checkAgainstFamily(Examination& examined, const Work& work);
/// Leaves alone what the family's shapes have judged.
void checkAgainstSiblings(Examination& examined);
/// Also finds the embedding and the output.
void checkVocabulary(Examination& examined);
void checkFactors(Examination& examined, const Adapter& adapter);
/// Sets what a diffusion model's or adapter's metadata says against its shapes.
void checkStatedFacts(Examination& examined, const Lineage& lineage);
/// Whether each part of a diffusion model is whole, and goes with its config and the other parts.
void checkParts(Examination& examined, const DiffusionModel& model);
/// Examines each component of a pipeline as a model of its own, with its own config.
void checkComponents(Examination& examined, const Work& work);
/// Also finds the uses of the tokens.
void checkTokenizer(Examination& examined);
/// Needs the uses of the tokens.
void checkTokenList(Examination& examined);
/// Lists that should have an item for each layer, and the settings of sampling.
void checkSettings(Examination& examined);
/// Sets quantization_config against the tensors.
void checkQuantisation(Examination& examined);
/// The part of that which packed weights tell by their shapes.
void checkPackedShapes(Examination& examined);
/// An adapter's names and settings, or an adapter beside a model. Needs the findings on botched saves.
void checkAsPeftLoads(Examination& examined);
/// Replaces the findings on shapes that follow from what it finds.
void checkForBotchedSave(Examination& examined);
std::string identityOf(const Examination& examined);

Finding fitProjector(const Checkpoint& projector, const Model& text);

/// Whether it is the file that from_pretrained would load from its folder.
bool isLoadedFile(const Examination& examined);
/// The same for PEFT.
bool isAdapterFile(const Examination& examined);
/// Embedders, rerankers and reward models keep the template of the model that they were made from.
bool mayWriteText(const Examination& examined);
/// Whether a shard or a header's entry is lost, which is reason enough for any tensor to be absent.
bool isIncomplete(const Checkpoint& checkpoint);
/// Whether the shape is that of codes or scales, such as GPTQ's, and not of a weight.
bool isPackedCodes(const TensorInfo& tensor);
/// Whether its name says that training sets its values, unlike a mask's, a bound's or a table's.
bool isLearnt(const TensorInfo& tensor, const Role& role);
/// "[2, 3]", and for those who think in ggml's order "[2, 3] (ne [3, 2])".
std::string shapeText(const Shape& shape, bool withNe);

}  // namespace loupe
