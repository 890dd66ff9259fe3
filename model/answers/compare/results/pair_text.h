#pragma once

#include "model/answers/compare/results/pair.h"

/// A pair in words, for people and for exports. No decision rests on these.
namespace loupe {

/// As JSON spells it.
std::string_view statusName(PairStatus status);
/// As people read it.
std::string_view statusText(PairStatus status);
/// As JSON spells it. Empty for Nothing.
std::string_view nameOf(PairedBy by);

/// A's, and then B's.
std::vector<std::string> transformTextsOf(const Pair& pair);
/// The caveats of the pair's tensors, such as "B: packed, not decoded".
std::string caveatOf(const Pair& pair);
/// What explains its status: "B is A transposed".
std::string hintOf(const Pair& pair);
/// Why its error stands out. Empty if it does not.
std::string suspicionOf(const Pair& pair);
/// What the samples show of its change: "rank 16". It may be empty.
std::string alterationOf(const Pair& pair);
/// Where a pair is damaged in part: "the row of <|im_end|> in token_embd.weight is zero". The tensor's name
/// may be left empty.
std::string damageText(const Pair& pair, std::string_view tensor);
/// What happens at the first divergence of two dumps: "the error jumps from 0.001 to 0.25".
std::string jumpText(const Pair& pair, double errorBefore);
/// The caveat, the hint and the suspicion.
std::string remarksOf(const Pair& pair);
/// The remarks, whether it was inferred, and the transforms, in a line.
std::string notesOf(const Pair& pair);

/// What was done to the converted side, as it follows "was": "not permuted". It is not for a misplaced
/// tensor.
std::string deedOf(const Mistake& mistake, const Match& match);
/// "layer 7's up_proj", or just "up_proj" if that is the layer of `beside`.
std::string placeInModel(const TensorInfo& tensor, const TensorInfo& beside);

}  // namespace loupe
