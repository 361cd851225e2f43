#pragma once

#include "formats/file_format.h"
#include "vector/physical.h"

namespace skep {

// Stands for a file of which a scan needs only the count of rows, which it knows.
class CountedFile final : public FileReader {
 public:
  explicit CountedFile(int64_t rows) : sections_{{.rows = rows}} {}

  const Schema& schema() const override { return schema_; }
  bool MatchesByPosition() const override { return false; }
  const std::vector<Section>& sections() const override { return sections_; }
  ColumnStatistics Statistics(size_t /*section*/, size_t /*column*/) const override { return {}; }
  std::unique_ptr<BatchReader> Read(size_t section,
                                    std::vector<ColumnRequest> /*requests*/) const override {
    return std::make_unique<Batches>(sections_[section].rows.value_or(0));
  }

 private:
  class Batches final : public BatchReader {
   public:
    explicit Batches(int64_t rows) : rows_(rows) {}

    Batch Next() override {
      const int64_t count = std::clamp<int64_t>(rows_ - next_, 0, kBatchRows);
      return {std::exchange(next_, next_ + count), static_cast<size_t>(count)};
    }
    void Read(size_t /*request*/, Selection /*rows*/, Vector& /*out*/) override {}

   private:
    int64_t rows_;
    int64_t next_ = 0;
  };

  Schema schema_;
  std::vector<Section> sections_;
};

}  // namespace skep
