// The three functions that tch's C++ needs and that the libstdc++ of manylinux_2_28 lacks.

#include <new>
#include <sstream>
#include <string>
#include <string_view>

template std::ostringstream::basic_ostringstream();
template std::string::operator std::string_view() const noexcept;

void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }
