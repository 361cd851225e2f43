// What skepdb.spark needs: reads and writes that are planned in one process and run in others.
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "arrow_stream.h"
#include "cluster/single_tasks.h"
#include "connection.h"
#include "interrupts.h"
#include "result.h"
#include "session/pinned_snapshot.h"
#include "session/tasked_write.h"
#include "types/wire.h"
#include "values.h"

namespace skep::python {
namespace {

constexpr int64_t kBytesPerStep = int64_t{32} << 20;

nb::bytes ToBytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }
std::string FromBytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// An object that has a transaction of its own on a connection's session.
template <typename T>
class OnSession {
 public:
  OnSession(Connection connection, const std::function<std::unique_ptr<T>(Session&)>& make)
      : connection_(std::move(connection)), session_(connection_.client->session()) {
    connection_.Run([&](Session& session, ResultSink&) { object_ = make(session); });
  }

  Result Use(const std::function<void(T&, ResultSink&)>& work) {
    return Result(connection_.Run([&](Session&, ResultSink& sink) {
      if (!object_) throw Error(ErrorCode::kTransactionState, "The transaction has ended");
      work(*object_, sink);
    }));
  }

  void End() {
    connection_.Run([&](Session&, ResultSink&) { object_.reset(); });
  }

 private:
  Connection connection_;
  std::shared_ptr<Session> session_;
  std::unique_ptr<T> object_;
};

using Pin = OnSession<PinnedSnapshot>;
using Write = OnSession<TaskedWrite>;

struct Share {
  Schema columns;
  ArrowOptions options;
  std::string task;
};

nb::list PlanShares(Pin& pin, const std::string& query, nb::handle values, size_t most_tasks,
                    int64_t least_bytes) {
  const sql::Parameters parameters = ParametersOf(values);
  std::vector<std::string> shares;
  pin.Use([&](PinnedSnapshot& snapshot, ResultSink&) {
    const SharedQuery shared = snapshot.Share(query, most_tasks, parameters, least_bytes);
    for (const std::string& task : shared.tasks) {
      shares.push_back(ToWire(Share{shared.columns, ArrowOptions::Of(snapshot.settings()), task}));
    }
  });
  nb::list list;
  for (const std::string& share : shares) list.append(ToBytes(share));
  return list;
}

Result ReadShare(const nb::bytes& bytes) {
  const auto share = FromWire<Share>(FromBytes(bytes));
  const auto engine = std::make_shared<Engine>();
  const auto read = [share, engine](ResultSink& sink) {
    std::vector<ResultColumn> header;
    for (const Field& column : share.columns) header.push_back({column.name, {}, column.type});
    sink.Begin(header, TimeZone());
    cluster::ReadShare(share.task, *engine, *sink.Vectors());
  };
  const nb::gil_scoped_release released;
  const auto stream =
      std::make_shared<ResultStream>(read, [engine] { engine->Cancel(); }, share.options);
  stream->AwaitStart(CheckSignals);
  return Result(stream);
}

void BeginWrite(Write* self, const Connection& connection, std::string table,
                const nb::capsule& schema, ChangeRequest::Kind kind, std::string writer,
                int64_t batch) {
  TaskedWrite::Request request{
      .table = std::move(table), .input = FromArrowSchema(*ImportSchema(schema)), .kind = kind};
  if (!writer.empty()) request.batch = BatchId{std::move(writer), batch};
  new (self) Write(connection, [&](Session& session) {
    return std::make_unique<TaskedWrite>(session, request);
  });
}

nb::object OrderOf(Write& write) {
  std::optional<std::string> order;
  write.Use([&](TaskedWrite& tasked, ResultSink&) {
    if (!tasked.IsRepeat()) order = tasked.order();
  });
  return order ? nb::object(ToBytes(*order)) : nb::none();
}

Result Commit(Write& write, const std::vector<nb::bytes>& given) {
  std::vector<std::string> reports;
  std::ranges::transform(given, std::back_inserter(reports), FromBytes);
  return write.Use(
      [&](TaskedWrite& tasked, ResultSink& sink) { sink.Changed(tasked.Commit(reports, sink)); });
}

nb::bytes Stage(const nb::bytes& order_bytes, size_t number, const nb::capsule& capsule) {
  const std::string order = FromBytes(order_bytes);
  const std::shared_ptr<arrow::RecordBatchReader> stream = ImportStream(capsule);
  std::string report;
  {
    const nb::gil_scoped_release released;
    Engine engine;
    cluster::StagingTask task(order, number, engine);
    const Type given = Type::Struct(FromArrowSchema(*stream->schema()));
    if (given != Type::Struct(task.input())) {
      throw Error(ErrorCode::kSchemaMismatch, "The write was planned for {}, but is given {}",
                  Type::Struct(task.input()), given);
    }
    ArrowBatches batches;
    int64_t bytes = 0;
    while (auto batch = ReadNext(*stream)) {
      bytes += arrow::util::TotalBufferSize(*batches.emplace_back(std::move(batch)));
      if (bytes < kBytesPerStep) continue;
      // A copy, so that it is this thread that frees Python's buffers.
      task.Add(batches);
      batches.clear();
      bytes = 0;
    }
    if (!batches.empty()) task.Add(batches);
    report = task.Finish();
  }
  return ToBytes(report);
}

}  // namespace

void BindSpark(nb::module_& module) {
  nb::class_<Pin>(module, "PinnedSnapshot")
      .def("__init__",
           [](Pin* self, const Connection& connection) {
             new (self) Pin(connection, [](Session& session) {
               return std::make_unique<PinnedSnapshot>(session);
             });
           })
      .def("share", PlanShares)
      .def("end", &Pin::End);
  nb::enum_<ChangeRequest::Kind>(module, "WriteMode")
      .value("APPEND", ChangeRequest::Kind::kAppend)
      .value("REPLACE_PARTITIONS", ChangeRequest::Kind::kOverwrite)
      .value("REPLACE_ALL", ChangeRequest::Kind::kReplaceAll);
  nb::class_<Write>(module, "TaskedWrite")
      .def("__init__", BeginWrite)
      .def("order", OrderOf)
      .def("commit", Commit)
      .def("end", &Write::End);
  module.def("read_share", ReadShare);
  module.def("stage", Stage);
}

}  // namespace skep::python
