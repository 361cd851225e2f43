// Boost.JSON is compiled where it is included this way, once. simdjson only reads; this edits.
#include <boost/json/src.hpp>
