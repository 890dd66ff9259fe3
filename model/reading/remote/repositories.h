#pragma once

#include "model/base/io/repository.h"

namespace loupe {

/// Where a location lies, in the form that `normalLocation` gives: on this machine, on the Hub or on another
/// server. None of the three reaches the files of another, whatever a file in it says. A repository of the
/// Hub stays at the commit that it had when it was first reached.
const Repository& repositoryOf(const std::string& location);

/// For an address with a tag, such as hf://ORG/NAME:Q8_0, it asks the Hub for that of the file. Any other
/// location stays as it is.
std::string withTagResolved(const std::string& location);

/// The next to reach that address finds it as it is then. What is open goes on with what it has.
void forgetAddress(const std::string& location);

}  // namespace loupe
