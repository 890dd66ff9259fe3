#pragma once

#include <functional>

#include "model/reading/formats/format.h"

/// A diffusers pipeline: a folder with model_index.json, and a subfolder for each component.
namespace loupe {

inline constexpr const char* kPipelineIndex = "model_index.json";

/// The path that opens a pipeline, from that of its folder or its index. Either may end in "#VARIANT".
/// Nothing if it is no pipeline.
std::optional<std::string> pipelineAt(const std::string& path, const Repository& repository);
std::string pathOfVariant(const Checkpoint& pipeline, std::string_view variant);

/// `readShards` gives the headers of one component. Neither result has had `finishCheckpoint`.
Checkpoint readPipeline(const std::string& path, const FurtherFiles& further,
                        const std::function<Checkpoint(const std::string&)>& readShards);

}  // namespace loupe
