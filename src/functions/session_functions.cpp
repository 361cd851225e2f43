// Functions that tell about the session and the statement.

#include <grp.h>
#include <openssl/rand.h>
#include <unistd.h>

#include <unordered_set>

#include "common/key_source.h"
#include "common/strings.h"
#include "common/version.h"
#include "fs/access.h"
#include "fs/file_system.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/vectors.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/hex.h"

namespace skep {
namespace {

Binder OfContext(TypeKind type, Value (*get)(const CallContext&)) {
  return [=](const Call& call) {
    ExpectCount(call, 0);
    return Always(get(call.context), type);
  };
}

// The statement's start on the session's clock, unless Hive's setting for tests fixes it.
Int128 Now(const CallContext& context) {
  constexpr std::string_view kKey = "hive.test.currenttimestamp";
  const std::string fixed = context.settings->GetString(kKey, "");
  if (fixed.empty()) {
    return context.zone.ToWallClock(context.now - SplitNanos(context.now, kNanosPerMicro).nanos);
  }
  if (const std::optional<Int128> timestamp = ParseTimestamp(fixed)) return *timestamp;
  throw Error(ErrorCode::kInvalidSetting, "{} must be a timestamp, not '{}'", kKey, fixed);
}

class UuidMaker {
 public:
  void operator()(std::string& out) {
    if (used_ == random_.size()) {
      if (RAND_bytes(random_.data(), static_cast<int>(random_.size())) != 1) {
        throw Error(ErrorCode::kInternal, "The system gave no random bytes");
      }
      used_ = 0;
    }
    unsigned char* bytes = &random_[used_];
    used_ += 16;
    bytes[6] = (bytes[6] & 0x0F) | 0x40;  // version 4
    bytes[8] = (bytes[8] & 0x3F) | 0x80;  // the standard variant
    out.assign(36, '-');
    char* digits = out.data();
    for (const size_t group : {4, 2, 2, 2, 6}) {
      WriteHex({reinterpret_cast<const char*>(bytes), group}, kLowerHexDigits, digits);
      bytes += group;
      digits += 2 * group + 1;
    }
  }

 private:
  std::array<unsigned char, 4096> random_{};
  size_t used_ = random_.size();
};

Binding BindUuid(const Call& call) {
  ExpectCount(call, 0);
  return {.result = kString,
          .kernel = PerRow(UuidMaker(), RowCalls::kEveryRow),
          .deterministic = false};
}

// The bits that Hive divides between a task and its rows are one counter here.
void DrawKeys(KeySource* keys, int write_bits, std::span<int64_t> out) {
  if (keys == nullptr) {
    throw Error(ErrorCode::kUnsupported,
                "surrogate_key works only in a statement that writes to a Hive table")
        .Remedy("Elsewhere, use row_number() or uuid().");
  }
  const int count_bits = 64 - write_bits;
  uint64_t count = keys->given.fetch_add(std::ssize(out));
  if (keys->write_id >> write_bits != 0 || (count + out.size() - 1) >> count_bits != 0) {
    throw Error(ErrorCode::kLimitExceeded,
                "surrogate_key has no room for row {} of write id {} with {} bits for the write id",
                count + out.size(), keys->write_id, write_bits);
  }
  for (int64_t& key : out) {
    key = static_cast<int64_t>((static_cast<uint64_t>(keys->write_id) << count_bits) + count++);
  }
}

Binding BindSurrogateKey(const Call& call) {
  int write_bits = 24;
  if (!call.arguments.empty()) {
    ExpectCount(call, 2);
    const auto bits = [&](size_t index) {
      if (!call.arguments[index].type.IsInteger()) RejectArgument(call, index, "an integer");
      const Value given = ExpectConstant(call, index, kBigInt);
      return given.IsNull() ? 0 : static_cast<int>(std::clamp<int64_t>(given.integer(), 0, 64));
    };
    write_bits = bits(0);
    if (write_bits < 1 || bits(1) < 1 || write_bits + bits(1) > 63) {
      throw Error(ErrorCode::kWrongArguments,
                  "The two counts of bits of {} must be at least 1, and together at most 63",
                  call.name);
    }
  }
  const auto loop = [keys = call.context.keys, write_bits](RowBatch& batch) {
    for (const RowRun run : batch.runs) {
      if (run.begin == run.end) continue;
      DrawKeys(keys.get(), write_bits,
               {static_cast<int64_t*>(batch.output) + run.begin, run.end - run.begin});
    }
  };
  return {.result = kBigInt,
          .kernel = MakeRowKernel({}, CellKind::kInt64, RowCalls::kEveryRow, loop),
          .deterministic = false};
}

Binding BindAssertTrue(const Call& call) {
  std::vector<Type> types = Match(call, {CastTo(kBoolean), CastTo(kString)}, 1);
  const std::string message = (types.size() > 1 ? ConstantText(call, 1) : std::nullopt)
                                  .value_or("ASSERT_TRUE(): assertion failed");
  const auto check = [message](DataChunk& arguments, Vector& result) {
    const Cells<bool> conditions(arguments.data[0]);
    for (idx_t row = 0, count = arguments.size(); row < count; ++row) {
      if (const bool* holds = conditions[row]; holds == nullptr || !*holds) {
        throw Error(ErrorCode::kInvalidValue, "{}", message);
      }
    }
    SetConstant({}, kVoid, arguments.size(), result);
  };
  // Hive marks it as not deterministic, so that it is never folded or moved past a filter.
  return {.arguments = types, .result = kVoid, .kernel = MakeKernel(check), .deterministic = false};
}

Binding BindInFile(const Call& call) {
  ExpectCount(call, 2);
  const Value path = ExpectConstant(call, 1, kString);
  if (path.IsNull()) return Always(Value(), kBoolean);
  const auto content =
      std::make_shared<const std::string>(ReadWholeFile(call.context.access->Path(path.bytes())));
  const auto lines = std::make_shared<std::unordered_set<std::string_view>>();
  for (std::string_view rest = *content; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    lines->insert(rest.substr(0, end));
    rest.remove_prefix(std::min(end + (rest.substr(end, 2) == "\r\n" ? 2 : 1), rest.size()));
  }
  return Strict({ExpectText(call, 0), kString}, kBoolean,
                PerRow([content, lines](std::string_view text) { return lines->contains(text); }));
}

Binding BindGroups(const Call& call) {
  ExpectCount(call, 0);
  std::vector<gid_t> ids(std::max(getgroups(0, nullptr), 0));
  ids.resize(std::max(getgroups(static_cast<int>(ids.size()), ids.data()), 0));
  std::erase(ids, getegid());
  ids.insert(ids.begin(), getegid());
  Row names;
  std::vector<char> buffer(size_t{1} << 20);
  for (const gid_t id : ids) {
    group entry{};
    group* found = nullptr;
    getgrgid_r(id, &entry, buffer.data(), buffer.size(), &found);
    names.push_back(Value::Bytes(found != nullptr ? found->gr_name : std::to_string(id)));
  }
  return Always(Value::Items(std::move(names)), Type::Array(kString));
}

Binding BindPrivilegeNames(const Call& call) {
  const auto add = [](std::string_view flags, std::string_view /*same*/, TextColumn& names) {
    static constexpr std::array kPrivileges = {"SELECT", "UPDATE", "CREATE", "DROP", "ALTER",
                                               "INDEX",  "LOCK",   "READ",   "WRITE"};
    size_t index = 0;
    for (const std::string_view flag : SplitAt(flags, ' ')) {
      if (flag == "1" && index >= kPrivileges.size()) {
        throw Error(ErrorCode::kInvalidValue, "There is no privilege number {}", index + 1);
      }
      if (flag == "1") names.Add(kPrivileges[index]);
      ++index;
    }
  };
  return StrictMayFail(Match(call, {CastTo(kString)}), Type::Array(kString), TextListKernel(add));
}

}  // namespace

void AddSessionFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "current_date",
                       .signature = "current_date",
                       .doc = "The date in the session's zone when the statement started.",
                       .examples = {{"current_date = to_date(current_timestamp)", "true"}},
                       .bind = OfContext(kDate, [](const CallContext& context) {
                         return Value::Integer(DateOf(Now(context)));
                       })});
  functions.push_back(
      {.name = "current_timestamp",
       .signature = "current_timestamp",
       .doc = "The time in the session's zone when the statement started.",
       .examples = {{"current_timestamp > TIMESTAMP '2024-01-01 00:00:00'", "true"}},
       .bind = OfContext(kTimestamp,
                         [](const CallContext& context) { return Value::Wide(Now(context)); })});
  functions.push_back({.name = "current_database",
                       .aliases = {"current_schema"},
                       .signature = "current_database()",
                       .doc = "The database that USE chose.",
                       .examples = {{"current_database()", "default"}},
                       .bind = OfContext(kString, [](const CallContext& context) {
                         return Value::Bytes(context.database);
                       })});
  functions.push_back(
      {.name = "current_catalog",
       .signature = "current_catalog()",
       .doc = "The name of the catalog.",
       .examples = {{"current_catalog()", "hive"}},
       .bind = OfContext(kString, [](const CallContext&) { return Value::Bytes("hive"); })});
  functions.push_back({.name = "current_user",
                       .aliases = {"logged_in_user"},
                       .signature = "current_user()",
                       .doc = "The name of the session's user.",
                       .examples = {{"current_user() IS NOT NULL", "true"}},
                       .bind = OfContext(kString, [](const CallContext& context) {
                         return Value::Bytes(context.user);
                       })});
  functions.push_back({.name = "current_groups",
                       .signature = "current_groups()",
                       .doc = "The names of the groups that the process runs in.",
                       .examples = {{"size(current_groups()) > 0", "true"}},
                       .bind = BindGroups});
  functions.push_back({.name = "current_authorizer",
                       .signature = "current_authorizer()",
                       .doc = "NULL, as in a Hive without authorization.",
                       .examples = {{"current_authorizer()", "NULL"}},
                       .bind = OfContext(kString, [](const CallContext&) { return Value(); })});
  functions.push_back({.name = "in_file",
                       .signature = "in_file(text, path)",
                       .doc = "Whether the text is a line of the file, whose path is a constant.",
                       .examples = {{"in_file('bee', NULL)", "NULL"}},
                       .bind = BindInFile});
  functions.push_back(
      {.name = "version",
       .aliases = {"buildversion"},
       .signature = "version()",
       .doc = "The version of Hive that Skep follows, a space, and Skep's own version.",
       .examples = {{"split(version(), ' ')[0]", kHiveVersion}},
       .bind = OfContext(kString, [](const CallContext&) {
         return Value::Bytes(fmt::format("{} skep-{}", kHiveVersion, kVersion));
       })});
  functions.push_back(
      {.name = "split_map_privs",
       .signature = "split_map_privs(flags)",
       .doc = "The names of the privileges that are 1 in a bitmap of Hive's information schema.",
       .examples = {{"split_map_privs('0 1 1 0')", R"(["UPDATE","CREATE"])"}},
       .bind = BindPrivilegeNames});
  functions.push_back({.name = "uuid",
                       .signature = "uuid()",
                       .doc = "A new random UUID for each row.",
                       .examples = {{"length(uuid())", "36"}},
                       .bind = BindUuid});
  functions.push_back(
      {.name = "surrogate_key",
       .signature = "surrogate_key([write_id_bits, task_id_bits])",
       .doc = "A BIGINT for each row that a statement writes: its write id in the top 24 bits, and "
              "a count below. Keys never repeat in a transactional table. In other Hive tables the "
              "write id is 0, so each statement starts again. It can be a DEFAULT.",
       .examples = {{"typeof(if(false, surrogate_key(), 0))", "bigint"}},
       .bind = BindSurrogateKey});
  functions.push_back({.name = "assert_true",
                       .signature = "assert_true(condition[, message])",
                       .doc = "NULL if the condition is true. If not, the statement fails, with "
                              "the message if that is a constant.",
                       .examples = {{"assert_true(1 < 2)", "NULL"}},
                       .bind = BindAssertTrue});
  functions.push_back({.name = "typeof",
                       .signature = "typeof(value)",
                       .doc = "The name of the value's type.",
                       .examples = {{"typeof(array(1.5))", "array<decimal(2,1)>"}},
                       .bind = [](const Call& call) {
                         ExpectCount(call, 1);
                         return Always(Value::Bytes(call.arguments[0].type.ToString()), kString);
                       }});
}

}  // namespace skep
