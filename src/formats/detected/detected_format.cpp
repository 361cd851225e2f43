#include "formats/detected/detected_format.h"

#include "common/error.h"
#include "formats/detected/column_conversion.h"
#include "formats/row_file.h"

namespace skep::detected {
namespace {

class DetectedBatchReader final : public BatchReader {
 public:
  DetectedBatchReader(const ReaderDatabase& database, const FilePlan& plan, TimeZone zone,
                      std::vector<ColumnRequest> requests)
      : plan_(plan), zone_(std::move(zone)), requests_(std::move(requests)) {
    duckdb::child_list_t<duckdb::Value> types;
    for (const Field& column : plan.columns) {
      types.emplace_back(duckdb::Identifier(column.name), TypeToRead(column.type).ToString());
    }
    ReaderCall call = plan.call;
    call.options["columns"] = duckdb::Value::STRUCT(std::move(types));
    std::vector<size_t> columns;
    for (const ColumnRequest& request : requests_) columns.push_back(request.column);
    rows_ = database.Run(call, columns);
  }

  Batch Next() override {
    chunk_ = rows_->Next();
    batch_ = {batch_.first_row + static_cast<int64_t>(batch_.rows), chunk_ ? chunk_->size() : 0};
    return batch_;
  }

  void Read(size_t request, Selection rows, Vector& out) override {
    Vector& in = chunk_->data[request];
    if (rows.offsets != nullptr) {
      duckdb::SelectionVector selected(rows.count);
      std::copy_n(rows.offsets, rows.count, selected.data());
      in.Slice(selected, rows.count);
    }
    const size_t column = requests_[request].column;
    try {
      Convert(in, rows.count, plan_.columns[column].type, requests_[request].type,
              {plan_.temporal_formats[column], zone_}, out);
    } catch (Error& error) {
      error.In("column " + plan_.columns[column].name);
      throw;
    }
  }

  std::function<std::string()> UnparsedField() const override {
    if (plan_.warning.empty()) return nullptr;
    return [warning = plan_.warning] { return warning; };
  }

 private:
  const FilePlan& plan_;
  TimeZone zone_;
  std::vector<ColumnRequest> requests_;
  std::unique_ptr<ReaderDatabase::Rows> rows_;
  duckdb::unique_ptr<DataChunk> chunk_;
  Batch batch_;
};

// A file is one section, which DuckDB parses on threads of its own.
class DetectedReader final : public FileReader {
 public:
  DetectedReader(const ReaderDatabase& database, const FilePlan& plan, TimeZone zone, int64_t bytes)
      : database_(database),
        plan_(plan),
        zone_(std::move(zone)),
        sections_(ByteRanges(bytes, /*splittable=*/false)) {}

  const Schema& schema() const override { return plan_.columns; }
  bool MatchesByPosition() const override { return false; }
  const std::vector<Section>& sections() const override { return sections_; }
  ColumnStatistics Statistics(size_t /*section*/, size_t /*column*/) const override { return {}; }

  std::unique_ptr<BatchReader> Read(size_t /*section*/,
                                    std::vector<ColumnRequest> requests) const override {
    return std::make_unique<DetectedBatchReader>(database_, plan_, zone_, std::move(requests));
  }

 private:
  const ReaderDatabase& database_;
  const FilePlan& plan_;
  TimeZone zone_;
  std::vector<Section> sections_;
};

class DetectedFormat final : public FileFormat {
 public:
  DetectedFormat(std::unique_ptr<ReaderDatabase> database, std::map<std::string, FilePlan> plans,
                 TimeZone zone)
      : database_(std::move(database)), plans_(std::move(plans)), zone_(std::move(zone)) {}

  std::shared_ptr<const FileReader> Open(std::shared_ptr<const InputFile> file,
                                         const FormatOptions& /*options*/) const override {
    return std::make_shared<DetectedReader>(*database_, plans_.at(file->path()), zone_,
                                            file->size());
  }

  std::unique_ptr<ChunkWriter> Create(std::unique_ptr<OutputFile> /*file*/,
                                      const FormatOptions& /*options*/) const override {
    throw Error(ErrorCode::kReadOnly, "Files that are queried by path cannot be written");
  }

 private:
  std::unique_ptr<ReaderDatabase> database_;
  std::map<std::string, FilePlan> plans_;
  TimeZone zone_;
};

}  // namespace

std::shared_ptr<const FileFormat> MakeFormat(std::unique_ptr<ReaderDatabase> database,
                                             std::map<std::string, FilePlan> plans, TimeZone zone) {
  return std::make_shared<DetectedFormat>(std::move(database), std::move(plans), std::move(zone));
}

}  // namespace skep::detected
