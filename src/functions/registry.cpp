#include <unordered_map>

#include "common/error.h"
#include "functions/families.h"

namespace skep {
namespace {

std::vector<Function> DeclareAll() {
  std::vector<Function> functions;
  functions.reserve(512);
  AddOperators(functions);
  AddSpecialForms(functions);
  AddMathFunctions(functions);
  AddRoundingFunctions(functions);
  AddRadixFunctions(functions);
  AddComparingFunctions(functions);
  AddBasicAggregates(functions);
  AddStatisticalAggregates(functions);
  AddOrderedAggregates(functions);
  AddEstimatingAggregates(functions);
  AddJsonFunctions(functions);
  AddJsonReadFunctions(functions);
  AddUrlFunctions(functions);
  AddXmlFunctions(functions);
  AddArrayFunctions(functions);
  AddNestedValueFunctions(functions);
  AddTableFunctions(functions);
  AddDigestFunctions(functions);
  AddEncodingFunctions(functions);
  AddFormattingFunctions(functions);
  AddLetterFunctions(functions);
  AddMaskFunctions(functions);
  AddRegexFunctions(functions);
  AddSearchFunctions(functions);
  AddSentenceFunctions(functions);
  AddSlicingFunctions(functions);
  AddDateMathFunctions(functions);
  AddDatePartFunctions(functions);
  AddDateTextFunctions(functions);
  AddSessionFunctions(functions);
  return functions;
}

class Registry {
 public:
  Registry() : functions_(DeclareAll()) {
    by_name_.reserve(2 * functions_.size());
    for (const Function& function : functions_) {
      Index(function.name, function);
      for (const std::string_view alias : function.aliases) Index(alias, function);
    }
  }

  std::span<const Function> functions() const { return functions_; }

  const Function* Find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

 private:
  void Index(std::string_view name, const Function& function) {
    if (!by_name_.emplace(name, &function).second) {
      throw Error(ErrorCode::kInternal, "Function {} is declared twice", name);
    }
  }

  std::vector<Function> functions_;
  std::unordered_map<std::string_view, const Function*> by_name_;
};

const Registry& TheRegistry() {
  static const Registry registry;
  return registry;
}

}  // namespace

const Function* FindFunction(std::string_view name) { return TheRegistry().Find(name); }

std::span<const Function> AllFunctions() { return TheRegistry().functions(); }

}  // namespace skep
