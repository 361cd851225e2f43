// Whatever the scan skips or filters, it must return the rows that its plain twin does: the same
// condition inside an aggregate, where nothing is pushed down.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <random>

#include "session/session.h"
#include "support/text_sink.h"

namespace skep {
namespace {

constexpr int kRows = 30'000;
constexpr int kConditions = 60;
constexpr uint32_t kSeed = 20'270'102;

// Each column as a function of the row number `i`: sorted, clustered, scattered, with NULL and NaN.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kColumns = {{
    {"n", "CAST(i AS BIGINT)"},
    {"scattered", "IF(i % 7 = 0, NULL, murmur_hash(i) % 50)"},
    {"money", "CAST(i / 8 - 900 AS DECIMAL(9,2))"},
    {"wide", "CAST(i DIV 100 AS DECIMAL(30,5))"},
    {"ratio", "IF(i % 9001 = 17, CAST('NaN' AS DOUBLE), i / 3 - 5000)"},
    {"tag", "IF(i > 25000, NULL, concat('tag number ', i % 13))"},
    {"code", "lpad(CAST(i AS STRING), 14, '0')"},
    {"stamp", "CAST(date_add(DATE '1969-06-01', CAST(i DIV 50 AS INT)) AS TIMESTAMP)"},
    {"part", "i DIV 12000"},
}};

class ScanTest : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    std::string folder = testing::TempDir() + "skep-scan-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    warehouse_ = folder;
    session_ = std::make_unique<Session>(SessionOptions{.warehouse = warehouse_});
    Run(fmt::format(
        "CREATE TABLE t (n BIGINT, scattered INT, money DECIMAL(9,2), wide DECIMAL(30,5), ratio "
        "DOUBLE, tag STRING, code STRING, stamp TIMESTAMP) PARTITIONED BY (part INT) STORED AS {} "
        "TBLPROPERTIES ('orc.row.index.stride'='1000', 'parquet.page.size'='4096')",
        GetParam()));
    std::string values;
    for (const auto& [name, value] : kColumns) {
      values += fmt::format("{}{}", values.empty() ? "" : ", ", value);
    }
    Run(fmt::format(
        "INSERT INTO t SELECT {} FROM (SELECT posexplode(split(space({}), ' ')) AS (i, s)) numbers",
        values, kRows));
  }

  void TearDown() override {
    session_.reset();
    std::filesystem::remove_all(warehouse_);
  }

  std::string Run(const std::string& statement) {
    TextSink sink;
    session_->Execute(statement, sink);
    return sink.text;
  }

  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  // The column's value in some row, or a little beyond the rows.
  std::string SomeValue(std::string_view value) {
    const std::string row = std::to_string(Below(kRows + 2000) - 1000);
    std::string text;
    for (size_t at = 0; at < value.size(); ++at) {
      const bool is_row = value[at] == 'i' && (at == 0 || std::isalpha(value[at - 1]) == 0);
      text += is_row ? "(" + row + ")" : std::string(1, value[at]);
    }
    return text;
  }

  std::string Condition(int depth) {
    if (depth > 0 && Below(3) > 0) {
      const std::string left = Condition(depth - 1);
      return fmt::format("({} {} {})", left, Below(3) == 0 ? "OR" : "AND", Condition(depth - 1));
    }
    constexpr std::array kForms = {"{0} = {1}",
                                   "{0} <> {1}",
                                   "{0} < {1}",
                                   "{0} <= {1}",
                                   "{0} > {1}",
                                   "{0} >= {1}",
                                   "{0} <=> {1}",
                                   "{0} IS NULL",
                                   "{0} IS NOT NULL",
                                   "{0} BETWEEN {1} AND {2}",
                                   "{0} IN ({1}, {2})",
                                   "{0} NOT IN ({1}, {2})",
                                   "({0} > {1} OR {0} < {2})",
                                   "length(CAST({0} AS STRING)) % 2 = 0"};
    const auto& [name, value] = kColumns.at(Below(kColumns.size()));
    const std::string first = SomeValue(value);
    const std::string second = SomeValue(value);
    return fmt::format(fmt::runtime(kForms.at(Below(kForms.size()))), name, first, second);
  }

  static constexpr std::string_view kDigest =
      "CAST(murmur_hash(n, scattered, money, tag, code, part) AS BIGINT)";

 private:
  std::string warehouse_;
  std::unique_ptr<Session> session_;
  std::mt19937 random_{kSeed};  // NOLINT(bugprone-random-generator-seed): runs must repeat
};

TEST_P(ScanTest, FiltersKeepTheRowsThatTheirConditionsSelect) {
  for (int i = 0; i < kConditions; ++i) {
    const std::string condition = Condition(2);
    EXPECT_EQ(Run(fmt::format("SELECT count(*), sum({}) FROM t WHERE {}", kDigest, condition)),
              Run(fmt::format("SELECT count(IF({1}, 1, NULL)), sum(IF({1}, {0}, NULL)) FROM t",
                              kDigest, condition)))
        << condition;
  }
}

TEST_P(ScanTest, JoinFiltersKeepTheRowsThatMatch) {
  for (const auto& [name, value] : kColumns) {
    for (const int keys : {1, 3, 120}) {
      std::string list = SomeValue(value);
      for (int i = 1; i < keys; ++i) list += ", " + SomeValue(value);
      EXPECT_EQ(
          Run(fmt::format("SELECT sum({}) FROM t LEFT SEMI JOIN (SELECT explode(array({})) "
                          "AS k) wanted ON {} = k",
                          kDigest, list, name)),
          Run(fmt::format("SELECT sum(IF({} IN ({}), {}, NULL)) FROM t", name, list, kDigest)))
          << name << " IN " << list;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, ScanTest, testing::Values("ORC", "PARQUET", "TEXTFILE"));

}  // namespace
}  // namespace skep
