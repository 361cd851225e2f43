#pragma once

#include <string>
#include <string_view>

// The files that are installed with Skep.
namespace skep {

// In share/skep, which is beside the program's bin folder, or beside the library that holds Skep.
std::string SharedFile(std::string_view name);

// liborc reads the zone GMT from the system's database, which a minimal machine does not have.
// To be called once, before threads start.
void ProvideTimeZoneFiles();

}  // namespace skep
