#pragma once

#include "model/health/examination.h"

/// The steps of an examination, a file each. They add to its findings.
namespace loupe {

/// Also fills in the expected shapes.
void checkAgainstFamily(Examination& examined, const Work& work);
/// Leaves alone what the family's shapes have judged.
void checkAgainstSiblings(Examination& examined);
/// Also finds the embedding and the output.
void checkVocabulary(Examination& examined);
void checkFactors(Examination& examined, const Adapter& adapter);
std::string identityOf(const Examination& examined);

/// Whether a shard or a header's entry is lost, which is reason enough for any tensor to be absent.
bool isIncomplete(const Checkpoint& checkpoint);
/// Whether the shape is that of codes or scales, such as GPTQ's, and not of a weight.
bool isPackedCodes(const TensorInfo& tensor);
/// "[2, 3]", and for those who think in ggml's order "[2, 3] (ne [3, 2])".
std::string shapeText(const Shape& shape, bool withNe);

}  // namespace loupe
