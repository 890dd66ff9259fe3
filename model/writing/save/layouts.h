#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// Each adds the files of the weights to a plan.
void layOutGguf(SavePlan& plan);
void layOutSafetensors(SavePlan& plan);

/// Adds the files that lie beside the weights, and remarks on those that are left out.
void addSideFiles(SavePlan& plan);
/// For a copy that is no folder.
void leaveOutSideFiles(SavePlan& plan);

/// The tensors of each shard. `firstHeader` and `laterHeader` are what a shard takes when it is empty, and
/// `bytesOf` what a tensor adds at most.
std::vector<TensorList> divideIntoShards(SavePlan& plan, int64_t firstHeader, int64_t laterHeader,
                                         const std::function<int64_t(const TensorInfo&)>& bytesOf);
/// "model-00001-of-00003.gguf", counting `number` from 0.
std::string shardName(std::string_view stem, size_t number, size_t count, std::string_view extension);
/// Points the plan at the folder of its path, and returns the name within that.
Path aimAtFile(SavePlan& plan);

}  // namespace loupe
