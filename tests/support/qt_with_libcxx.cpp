// Debian's Qt is built with libstdc++, so it lacks these functions for the types of libc++.
#include <QByteArray>
#include <QMetaType>
#include <string>

#if defined(_LIBCPP_VERSION) && defined(__linux__)

std::string QByteArray::toStdString() const {
  return {constData(), static_cast<size_t>(size())};
}

QByteArray QByteArray::fromStdString(const std::string& s) {
  return {s.data(), std::ssize(s)};
}

// They would let a QVariant iterate over a std::vector, which nothing here asks of one.

bool QMetaType::registerConverterFunction(const ConverterFunction& /*f*/, QMetaType /*from*/,
                                          QMetaType /*to*/) {
  return false;
}

bool QMetaType::registerMutableViewFunction(const MutableViewFunction& /*f*/, QMetaType /*from*/,
                                            QMetaType /*to*/) {
  return false;
}

#endif
