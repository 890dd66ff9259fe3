#pragma once

#include <stdexcept>

namespace loupe {

/// A job that cannot be done. The message is for the user and names the cause.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The file is no longer the one that was opened, so nothing read from it can be trusted.
class FileChanged : public Error {
public:
  using Error::Error;
};

/// Thrown out of a job that was asked to stop.
class Cancelled : public std::exception {};

}  // namespace loupe
