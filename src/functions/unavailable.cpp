#include "functions/unavailable.h"

#include <fmt/format.h>

#include "common/strings.h"

namespace skep {
namespace {

struct Group {
  std::string_view names;  // separated by spaces; a final * stands for any ending
  std::string_view reason;
};

constexpr Group kGroups[] = {
    {"st_*", "Skep has no geospatial functions"},
    {"ds_*", "Skep has no DataSketches functions"},
    {"iceberg_*", "Skep has no Iceberg functions"},
    {"$sum0 assert_true_oom bloom_filter bucket_number cardinality_violation compute_bit_vector_* "
     "deserialize enforce_constraint error_of exception_in_vertex_* get_llap_splits "
     "get_splits get_sql_schema in_bloom_filter ndv_compute_bit_vector restrict_information_schema "
     "noop noopstreaming noopwithmap noopwithmapstreaming sq_count_check toarray "
     "tomap tostruct udfto* validate_acid_sort_order windowingtablefunction",
     "it is one of Hive's internal helpers"},
};

}  // namespace

std::optional<std::string> WhyUnavailable(std::string_view name) {
  for (const Group& group : kGroups) {
    for (const std::string_view listed : SplitAt(group.names, ' ')) {
      if (listed.ends_with('*') ? name.starts_with(listed.substr(0, listed.size() - 1))
                                : name == listed) {
        return fmt::format("Function {} is not supported: {}", name, group.reason);
      }
    }
  }
  return std::nullopt;
}

}  // namespace skep
