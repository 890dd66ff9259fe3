#pragma once

#include "model/reading/remote/hub_listing.h"

namespace loupe {

/// The path of the GGUF that a tag such as Q8_0 names, as in llama.cpp's `-hf ORG/NAME:Q8_0`. Throws an Error
/// that lists the choices unless there is just one.
std::string fileWithTag(const HubListing& listing, const std::string& tag);

}  // namespace loupe
