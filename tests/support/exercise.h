#pragma once

#include <string>

namespace loupe::test {

/// Opens a file and does to each tensor what the views would, short of long scans. It returns on any Error,
/// so only a crash, a hang or an exception of another kind gets out.
void exercise(const std::string& path);

/// Only opens it, and reads its side files.
void exerciseParsing(const std::string& path);

/// Like `exercise`, for a comparison under the rules of a map file.
void exercisePairing(const std::string& pathOfA, const std::string& pathOfB, const std::string& rules);

/// The same for merge checks, with the file as a base, as a merged model and as an adapter.
void exerciseMerging(const std::string& path);

/// Highlights, parses and renders a chat template.
void exerciseTemplate(std::string_view source);

}  // namespace loupe::test
