#pragma once

#include <functional>
#include <map>

#include "model/formats/format.h"

/// A diffusers pipeline: a folder with model_index.json, and a subfolder for each component.
namespace loupe {

inline constexpr const char* kPipelineIndex = "model_index.json";

/// "fp16" for diffusion_pytorch_model.fp16.safetensors, its shards and its index, and empty for the plain
/// files. Nothing for a name that diffusers does not load.
std::optional<std::string> variantOf(const Path& file);
/// A file that opens each variant among these. The one that diffusers would take comes first.
std::map<std::string, Path> weightsByVariant(const std::vector<Path>& files);

/// The path that opens a pipeline, from that of its folder or its index. Either may end in "#VARIANT".
/// Nothing if it is no pipeline.
std::optional<std::string> pipelineAt(const std::string& path, const Repository& repository);
std::string pathOfVariant(const Checkpoint& pipeline, std::string_view variant);

/// `readShards` gives the headers of one component. Neither result has had `finishCheckpoint`.
Checkpoint readPipeline(const std::string& path, const FurtherFiles& further,
                        const std::function<Checkpoint(const std::string&)>& readShards);

}  // namespace loupe
