#pragma once

#include <map>

#include "tests/support/conversions.h"

namespace loupe::test {

using Shapes = std::map<std::string, Shape>;

/// Of the published models, as tests/data/make_diffusion.py records them. A layout is "original" or
/// "diffusers".
std::vector<std::string> publishedTitles();
Shapes publishedShapes(const std::string& title, const char* layout);

Shapes withPrefix(std::string_view prefix, const Shapes& shapes);
/// A safetensors file in BF16 whose data is a hole.
std::string writeSparse(const Folder& folder, std::string_view name, const Shapes& shapes,
                        std::string_view metadataJson = "{}");

/// Factors of rank 2 for each weight of a linear or convolving module whose name holds `word`. A prefix that
/// ends in an underscore gives kohya's names, and any other those of PEFT.
Shapes loraFor(const Shapes& weights, std::string_view prefix, std::string_view word);

/// A file or folder of tests/data/diffusion/layouts, without its extension.
std::string layoutFixture(std::string_view name);
Arrays arraysIn(const std::string& path);
std::string writeArrays(const Folder& folder, std::string_view name, const Arrays& arrays,
                        std::string_view metadataJson = "{}");

}  // namespace loupe::test
