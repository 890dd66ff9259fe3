#pragma once

#include <array>
#include <cstdint>
#include <span>

/// What Linux does better than POSIX alone can. linux/ and plain_posix/ each have these, and the like
/// functions of other headers.
namespace loupe {

/// No program that is started inherits its ends.
bool openPipe(std::array<int, 2>& ends);
/// Lets whole pages of a mapped file leave resident memory.
void releasePages(std::span<uint8_t> pages);
/// Flags for mmap, for memory that is filled at once.
int flagsToPopulate();

}  // namespace loupe
