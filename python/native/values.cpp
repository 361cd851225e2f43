#include "values.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <set>

#include "common/error.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/coercion.h"
#include "types/decimal.h"
#include "types/value_text.h"

namespace skep::python {
namespace {

using enum TypeKind;
using sql::Parameter;

// Keeps bytes that are not UTF-8 as lone surrogates, as Python does with the names of files.
constexpr const char* kLossless = "surrogateescape";
constexpr int kMostDepth = 100;

nb::object Steal(PyObject* created) {
  if (created == nullptr) throw nb::python_error();
  return nb::steal(created);
}

nb::object Decode(std::string_view bytes, const char* errors) {
  return Steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), errors));
}

struct Classes {
  // Never destroyed, since that would be after Python has ended.
  static const Classes& Get() {
    static const Classes* classes = nullptr;
    if (classes == nullptr) classes = new Classes();
    return *classes;
  }

  nb::object decimal = nb::module_::import_("decimal").attr("Decimal");
  nb::object date = nb::module_::import_("datetime").attr("date");
  nb::object datetime = nb::module_::import_("datetime").attr("datetime");
  nb::object timedelta = nb::module_::import_("datetime").attr("timedelta");
  nb::object utc = nb::module_::import_("datetime").attr("timezone").attr("utc");
  nb::object nano_datetime = nb::module_::import_("skepdb.values").attr("NanoDatetime");
  nb::object nano_timedelta = nb::module_::import_("skepdb.values").attr("NanoTimedelta");
  nb::object months = nb::module_::import_("skepdb.values").attr("Months");
};

class ToPython {
 public:
  nb::object Convert(const Value& value, const Type& type) const {
    if (value.IsNull()) return nb::none();
    switch (type.kind()) {
      case kVoid:
        return nb::none();
      case kBoolean:
        return nb::bool_(value.boolean());
      case kTinyInt:
      case kSmallInt:
      case kInt:
      case kBigInt:
        return nb::int_(value.integer());
      case kFloat:
      case kDouble:
        return nb::float_(value.real());
      case kDecimal:
        return classes_.decimal(Printed(value, type));
      case kChar:
        return Decode(Printed(value, type), kLossless);
      case kString:
      case kVarchar:
      case kVariant:
        return Decode(value.bytes(), kLossless);
      case kBinary:
        return nb::bytes(value.bytes().data(), value.bytes().size());
      case kDate: {
        const CivilDate day = DayOf(value.integer(), value, type);
        return classes_.date(day.year, day.month, day.day);
      }
      case kTimestamp:
      case kInstant:
        return Datetime(value, type);
      case kYearMonthInterval:
        return classes_.months(value.integer());
      case kDayTimeInterval:
        return Timedelta(value.wide());
      case kArray:
      case kMap:
      case kStruct:
      case kUnion:
        return Nested(value.items(), type);
    }
    return nb::none();
  }

 private:
  static std::string Printed(const Value& value, const Type& type) {
    std::string text;
    AppendCell(value, type, TimeZone(), text);
    return text;
  }

  static CivilDate DayOf(int64_t days, const Value& value, const Type& type) {
    const CivilDate day = CivilFromDays(days);
    if (day.year >= 1 && day.year <= 9999) return day;
    throw Error(ErrorCode::kInvalidValue, "Python's datetime cannot hold {}", Printed(value, type))
        .Remedy("Cast it to STRING.");
  }

  nb::object Datetime(const Value& value, const Type& type) const {
    const auto [days, nanos] = SplitNanos(value.wide(), kNanosPerDay);
    const CivilDate day = DayOf(days, value, type);
    const int64_t beyond = nanos % kNanosPerMicro;
    const nb::object zone = type.Is(kInstant) ? classes_.utc : nb::none();
    nb::object made = (beyond == 0 ? classes_.datetime : classes_.nano_datetime)(
        day.year, day.month, day.day, nanos / kNanosPerHour, nanos / kNanosPerMinute % 60,
        nanos / kNanosPerSecond % 60, nanos % kNanosPerSecond / kNanosPerMicro, zone);
    if (beyond != 0) made.attr("nanosecond") = beyond;
    return made;
  }

  nb::object Timedelta(Int128 span) const {
    const auto [days, nanos] = SplitNanos(span, kNanosPerDay);
    const int64_t beyond = nanos % kNanosPerMicro;
    nb::object made = (beyond == 0 ? classes_.timedelta : classes_.nano_timedelta)(
        days, 0, nanos / kNanosPerMicro);
    if (beyond != 0) made.attr("nanoseconds") = beyond;
    return made;
  }

  nb::object Nested(const Row& items, const Type& type) const {
    if (type.Is(kUnion)) {
      const int64_t tag = items[0].integer();
      return nb::make_tuple(tag, Convert(items[1], type.child(static_cast<size_t>(tag))));
    }
    if (type.Is(kArray)) {
      nb::list list;
      for (const Value& item : items) list.append(Convert(item, type.child(0)));
      return list;
    }
    nb::dict dict;
    for (size_t i = 0; i < items.size(); ++i) {
      if (type.Is(kMap)) {
        const Row& entry = items[i].items();
        dict[Convert(entry[0], type.child(0))] = Convert(entry[1], type.child(1));
      } else {
        dict[Decode(type.children()[i].name, kLossless)] = Convert(items[i], type.child(i));
      }
    }
    return dict;
  }

  const Classes& classes_ = Classes::Get();
};

class FromPython {
 public:
  Parameter Convert(nb::handle object, int depth) const {
    if (depth > kMostDepth) throw Error(ErrorCode::kInvalidValue, "The value nests too deeply");
    if (object.is_none()) return {};
    if (nb::isinstance<nb::bool_>(object)) return {kBoolean, Value::Boolean(object.is(Py_True))};
    if (nb::isinstance<nb::int_>(object)) return Integer(object);
    if (nb::isinstance<nb::float_>(object)) return {kDouble, Value::Real(nb::cast<double>(object))};
    if (nb::isinstance<nb::str>(object)) {
      return {kString, Bytes(Steal(PyUnicode_AsEncodedString(object.ptr(), "utf-8", kLossless)))};
    }
    if (nb::isinstance<nb::bytes>(object) || nb::isinstance<nb::bytearray>(object) ||
        nb::isinstance<nb::memoryview>(object)) {
      return {kBinary, Bytes(Steal(PyBytes_FromObject(object.ptr())))};
    }
    if (nb::isinstance(object, classes_.decimal)) return Number(object);
    if (nb::isinstance(object, classes_.datetime)) return Datetime(object);
    if (nb::isinstance(object, classes_.date)) return {kDate, Value::Integer(DaysOf(object))};
    if (nb::isinstance(object, classes_.timedelta)) {
      return {kDayTimeInterval, Value::Wide(NanosOf(object))};
    }
    if (nb::isinstance(object, classes_.months)) {
      return {kYearMonthInterval, Value::Integer(nb::cast<int32_t>(object.attr("count")))};
    }
    if (nb::isinstance<nb::list>(object)) return Array(object, depth + 1);
    if (nb::isinstance<nb::dict>(object)) return Map(object, depth + 1);
    if (nb::isinstance<nb::tuple>(object) && nb::len(object) > 0) return Struct(object, depth + 1);
    // NumPy's numbers and arrays. Its times would give bare counts of nanoseconds.
    if (nb::hasattr(object, "dtype") && nb::hasattr(object, "tolist") &&
        std::string_view("biuf").find(nb::str(object.attr("dtype").attr("kind")).c_str()) !=
            std::string_view::npos) {
      return Convert(object.attr("tolist")(), depth + 1);
    }
    throw Error(ErrorCode::kWrongArgumentType, "Hive has no type for a {}",
                nb::inst_name(object).c_str());
  }

 private:
  static Value Bytes(nb::handle bytes) {
    const auto held = nb::borrow<nb::bytes>(bytes);
    return Value::Bytes({held.c_str(), held.size()});
  }

  static int64_t Field(nb::handle object, const char* name) {
    return nb::cast<int64_t>(nb::getattr(object, name, nb::int_(0)));
  }

  // As Hive types a literal: INT, else BIGINT, else DECIMAL.
  Parameter Integer(nb::handle object) const {
    int64_t value = 0;
    if (!nb::try_cast(object, value)) return Number(classes_.decimal(object));
    return {std::in_range<int32_t>(value) ? kInt : kBigInt, Value::Integer(value)};
  }

  Parameter Number(nb::handle decimal) const {
    const auto text = nb::cast<std::string>(nb::str(decimal));
    if (const std::optional<Decimal> number = ParseDecimal(text)) {
      std::string kept;
      AppendDecimal(number->unscaled, number->scale, kept);
      if (classes_.decimal(kept).equal(decimal)) {
        return {number->NarrowestType(), Value::Wide(number->unscaled)};
      }
    }
    throw Error(ErrorCode::kInvalidValue, "A DECIMAL of 38 digits cannot hold {}", text);
  }

  static int64_t DaysOf(nb::handle date) {
    return nb::cast<int64_t>(date.attr("toordinal")()) + DaysFromCivil({1, 1, 1}) - 1;
  }

  // The classes of pandas have the same attributes for nanoseconds as those of skepdb.
  static Int128 NanosOf(nb::handle span) {
    return MidnightOf(Field(span, "days")) + (Field(span, "seconds") * kNanosPerSecond) +
           (Field(span, "microseconds") * kNanosPerMicro) + Field(span, "nanoseconds");
  }

  static Parameter Datetime(nb::handle time) {
    // NaT, the missing time of pandas, alone differs from itself.
    if (nb::cast<bool>(time.attr("__ne__")(time))) return {kTimestamp, Value()};
    const Int128 wall_clock =
        MidnightOf(DaysOf(time)) + (Field(time, "hour") * kNanosPerHour) +
        (Field(time, "minute") * kNanosPerMinute) + (Field(time, "second") * kNanosPerSecond) +
        (Field(time, "microsecond") * kNanosPerMicro) + Field(time, "nanosecond");
    const nb::object offset = time.attr("utcoffset")();
    if (offset.is_none()) return {kTimestamp, Value::Wide(wall_clock)};
    return {kInstant, Value::Wide(wall_clock - NanosOf(offset))};
  }

  // Its elements take a common type, as those of array() do.
  Parameter Array(nb::handle elements, int depth) const {
    std::vector<Parameter> items;
    Type common;
    for (const nb::handle element : elements) {
      const Type& type = items.emplace_back(Convert(element, depth)).type;
      const std::optional<Type> both = CommonType(common, type);
      if (!both) throw Error(ErrorCode::kWrongArgumentType, "A list mixes {} and {}", common, type);
      common = *both;
    }
    Row values;
    for (const Parameter& item : items) {
      values.push_back(CastValue(item.value, item.type, common, TimeZone()));
      if (values.back().IsNull() && !item.value.IsNull()) {
        throw Error(ErrorCode::kInvalidValue, "An element of a list does not fit {}", common);
      }
    }
    return {Type::Array(common), Value::Items(std::move(values))};
  }

  Parameter Map(nb::handle dict, int depth) const {
    const Parameter keys = Array(dict.attr("keys")(), depth);
    const Parameter values = Array(dict.attr("values")(), depth);
    Row entries;
    std::set<Value> seen;
    for (const Value& key : keys.value.items()) {
      if (!seen.insert(key).second) {
        throw Error(ErrorCode::kInvalidValue, "Two keys of a dict are equal as {}",
                    keys.type.child(0));
      }
      entries.push_back(Value::Items({key, values.value.items()[entries.size()]}));
    }
    return {Type::Map(keys.type.child(0), values.type.child(0)), Value::Items(std::move(entries))};
  }

  Parameter Struct(nb::handle tuple, int depth) const {
    const nb::object names = nb::getattr(tuple, "_fields", nb::none());
    Schema fields;
    Row values;
    for (const nb::handle item : tuple) {
      Parameter field = Convert(item, depth);
      fields.push_back({names.is_none() ? fmt::format("col{}", fields.size() + 1)
                                        : nb::cast<std::string>(names[fields.size()]),
                        field.type});
      values.push_back(std::move(field.value));
    }
    return {Type::Struct(std::move(fields)), Value::Items(std::move(values))};
  }

  const Classes& classes_ = Classes::Get();
};

}  // namespace

nb::list RowsOf(std::span<const std::vector<Value>> columns, const Schema& schema) {
  const ToPython converter;
  nb::list rows;
  for (size_t row = 0; !columns.empty() && row < columns[0].size(); ++row) {
    const nb::object tuple = Steal(PyTuple_New(std::ssize(columns)));
    for (size_t i = 0; i < columns.size(); ++i) {
      PyTuple_SetItem(tuple.ptr(), static_cast<Py_ssize_t>(i),
                      converter.Convert(columns[i][row], schema[i].type).release().ptr());
    }
    rows.append(tuple);
  }
  return rows;
}

sql::Parameters ParametersOf(nb::handle sequence) {
  const FromPython converter;
  sql::Parameters parameters;
  for (const nb::handle value : sequence) {
    try {
      parameters.push_back(converter.Convert(value, 0));
    } catch (Error& error) {
      error.In(fmt::format("parameter {}", parameters.size() + 1));
      throw;
    }
  }
  return parameters;
}

nb::str MessageOf(std::string_view bytes) {
  return nb::borrow<nb::str>(Decode(bytes, "backslashreplace"));
}

}  // namespace skep::python
