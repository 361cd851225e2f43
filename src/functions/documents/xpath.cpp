// Functions that evaluate XPath 1.0 on XML text. No entity or other file is ever loaded.

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/vectors.h"
#include "functions/pattern_cache.h"
#include "types/cast.h"

namespace skep {
namespace {

using std::string_view;

// Hive's parser ignores namespaces, so a path names <n:a> as plain `a`.
class PrefixRemover final : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    if (node.type() != pugi::node_element) return true;
    RemoveFrom(node);
    for (const pugi::xml_attribute attribute : node.attributes()) RemoveFrom(attribute);
    return true;
  }

 private:
  static void RemoveFrom(auto named) {
    const string_view name = named.name();
    const size_t colon = name.find(':');
    if (colon == string_view::npos || name.starts_with("xml")) return;
    named.set_name(std::string(name.substr(colon + 1)).c_str());
  }
};

bool IsText(pugi::xml_node node) {
  return node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata;
}

// A compiled path with the document that it was last given.
class Query {
 public:
  explicit Query(string_view path) : path_(path) {
    try {
      query_ = pugi::xpath_query(path_.c_str());
    } catch (const pugi::xpath_exception&) {
      query_.reset();  // Hive answers a wrong path with NULL
    }
  }

  // False if the path is wrong or the text is empty. Throws for text that is not XML.
  bool Load(string_view xml) {
    if (!query_ || xml.empty()) return false;
    constexpr unsigned kOptions = pugi::parse_default | pugi::parse_ws_pcdata |
                                  pugi::parse_comments | pugi::parse_pi | pugi::parse_doctype;
    const pugi::xml_parse_result result =
        document_.load_buffer(xml.data(), xml.size(), kOptions, pugi::encoding_utf8);
    if (result.status != pugi::status_ok) {
      throw Error(ErrorCode::kInvalidValue, "Wrong XML at byte {}: {}", result.offset,
                  result.description());
    }
    size_t roots = 0;
    for (const pugi::xml_node node : document_.children()) {
      roots += node.type() == pugi::node_element ? 1 : 0;
      if (node.type() == pugi::node_doctype &&
          string_view(node.value()).find("<!ENTITY") != string_view::npos) {
        throw Error(ErrorCode::kUnsupported, "XML that declares entities is not supported");
      }
    }
    if (roots > 1)
      throw Error(ErrorCode::kInvalidValue, "Wrong XML: it has {} root elements", roots);
    if (xml.find(':') != string_view::npos) {
      PrefixRemover remover;
      document_.traverse(remover);
    }
    return true;
  }

  std::string Text() const { return query_->evaluate_string(document_); }
  bool Boolean() const { return query_->evaluate_boolean(document_); }
  double Number() const { return query_->evaluate_number(document_); }

  // Elements have no value of their own, and are left out. So is, in Hive, text that only a CDATA
  // boundary parts from the text before it.
  void AddValues(TextColumn& values) const {
    if (query_->return_type() != pugi::xpath_type_node_set) {
      throw Error(ErrorCode::kInvalidValue, "The XPath '{}' selects no nodes but a value", path_);
    }
    pugi::xpath_node_set nodes = query_->evaluate_node_set(document_);
    nodes.sort();
    for (const pugi::xpath_node& found : nodes) {
      const pugi::xml_node_type type = found.node().type();
      if (!found.attribute().empty()) {
        values.Add(found.attribute().value());
      } else if (type != pugi::node_element && type != pugi::node_document &&
                 !(IsText(found.node()) && IsText(found.node().previous_sibling()))) {
        values.Add(found.node().value());
      }
    }
  }

 private:
  std::string path_;
  std::optional<pugi::xpath_query> query_;
  pugi::xml_document document_;
};

template <typename Evaluate>
Binder Scalar(TypeKind result, Evaluate evaluate) {
  using Result = std::optional<std::invoke_result_t<Evaluate, const Query&>>;
  return [=](const Call& call) {
    auto run = [evaluate, queries = PatternCache<Query>()](string_view xml,
                                                           string_view path) mutable -> Result {
      Query& query = queries.Get(path);
      return query.Load(xml) ? Result(evaluate(query)) : std::nullopt;
    };
    return StrictMayFail(Match(call, {kString, kString}), result, PerRow(std::move(run)));
  };
}

Binder Integer(TypeKind result) {
  return Scalar(result, [result](const Query& query) {
    return CastValue(Value::Real(query.Number()), kDouble, result, {}).integer();
  });
}

Binder Floating(TypeKind result) {
  return Scalar(result, [](const Query& query) { return query.Number(); });
}

Binding BindValues(const Call& call) {
  auto add = [queries = PatternCache<Query>()](string_view xml, string_view path,
                                               TextColumn& values) mutable {
    if (Query& query = queries.Get(path); query.Load(xml)) query.AddValues(values);
  };
  return StrictMayFail(Match(call, {CastTo(kString), CastTo(kString)}), Type::Array(kString),
                       TextListKernel(std::move(add)));
}

}  // namespace

void AddXmlFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "xpath",
       .signature = "xpath(xml, path)",
       .doc = "An array of the texts and attribute values that the XPath selects.",
       .examples = {{"xpath('<a><b>1</b><b>2</b></a>', 'a/b/text()')", R"(["1","2"])"}},
       .bind = BindValues});
  functions.push_back({.name = "xpath_string",
                       .signature = "xpath_string(xml, path)",
                       .doc = "The text of the first node that the XPath selects; empty if none.",
                       .examples = {{"xpath_string('<a><b>1</b><b>2</b></a>', 'a/b[2]')", "2"}},
                       .bind = Scalar(kString, [](const Query& query) { return query.Text(); })});
  functions.push_back(
      {.name = "xpath_boolean",
       .signature = "xpath_boolean(xml, path)",
       .doc = "Whether the XPath is true, or selects a node.",
       .examples = {{"xpath_boolean('<a><b>1</b></a>', 'a/c')", "false"}},
       .bind = Scalar(kBoolean, [](const Query& query) { return query.Boolean(); })});
  functions.push_back(
      {.name = "xpath_double",
       .aliases = {"xpath_number"},
       .signature = "xpath_double(xml, path)",
       .doc = "The XPath's value as a DOUBLE; NaN if it is no number.",
       .examples = {{"xpath_double('<a><b>1</b><b>2.5</b></a>', 'sum(a/b)')", "3.5"}},
       .bind = Floating(kDouble)});
  functions.push_back({.name = "xpath_float",
                       .signature = "xpath_float(xml, path)",
                       .doc = "The XPath's value as a FLOAT; NaN if it is no number.",
                       .examples = {{"xpath_float('<a>x</a>', 'a')", "NaN"}},
                       .bind = Floating(kFloat)});
  functions.push_back({.name = "xpath_long",
                       .signature = "xpath_long(xml, path)",
                       .doc = "The XPath's value as a BIGINT; 0 if it is no number.",
                       .examples = {{"xpath_long('<a>7.9</a>', 'a')", "7"}},
                       .bind = Integer(kBigInt)});
  functions.push_back({.name = "xpath_int",
                       .signature = "xpath_int(xml, path)",
                       .doc = "The XPath's value as an INT; 0 if it is no number.",
                       .examples = {{"xpath_int('<a><b/><b/></a>', 'count(a/b)')", "2"}},
                       .bind = Integer(kInt)});
  functions.push_back({.name = "xpath_short",
                       .signature = "xpath_short(xml, path)",
                       .doc = "The XPath's value as a SMALLINT; 0 if it is no number.",
                       .examples = {{"xpath_short('<a>x</a>', 'a')", "0"}},
                       .bind = Integer(kSmallInt)});
}

}  // namespace skep
