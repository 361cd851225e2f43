#pragma once

#include <bit>
#include <boost/pfr/core.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeindex>
#include <utility>
#include <variant>
#include <vector>

#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

// Objects as bytes, between two processes of one build. Nothing that is stored may use this, since
// a struct's form follows from its members.
namespace skep {

class WireWriter;
class WireReader;

// Specialized for a type that is not a number, a container or a plain struct. It has
//   static void Put(WireWriter&, const T&);
//   static T Get(WireReader&);  or, for an interface,  static shared_ptr<const T> GetShared(...);
template <typename T>
struct WireForm;

template <typename T>
concept HasWireForm = requires { &WireForm<T>::Put; };

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsInstanceOf = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsInstanceOf<Template<Arguments...>, Template> = true;

// An object that several shared pointers refer to is written once, and is shared again when read.
class WireWriter {
 public:
  template <typename... T>
  void Put(const T&... values) {
    (PutOne(values), ...);
  }
  void PutValue(const Value& value, const Type& type);

  std::string Take() { return std::move(bytes_); }

 private:
  void PutNumber(int64_t number);

  template <typename T>
  void PutOne(const T& value) {
    if constexpr (HasWireForm<T>) {
      WireForm<T>::Put(*this, value);
    } else if constexpr (std::is_same_v<T, double>) {
      PutNumber(std::bit_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<T, Int128>) {
      Put(static_cast<int64_t>(value >> 64), static_cast<int64_t>(value));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      PutNumber(static_cast<int64_t>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      Put(value.size());
      bytes_ += value;
    } else if constexpr (kIsInstanceOf<T, std::optional>) {
      Put(value.has_value());
      if (value) Put(*value);
    } else if constexpr (kIsInstanceOf<T, std::pair>) {
      Put(value.first, value.second);
    } else if constexpr (kIsInstanceOf<T, std::variant>) {
      Put(value.index());
      std::visit([this](const auto& member) { this->Put(member); }, value);
    } else if constexpr (kIsInstanceOf<T, std::shared_ptr>) {
      if (!value) return Put(0);
      const auto [entry, is_new] =
          shared_.try_emplace({value.get(), typeid(T)}, shared_.size() + 1, value);
      Put(entry->second.first);
      if (is_new) Put(*value);
    } else if constexpr (requires { value.begin(); }) {
      Put(value.size());
      for (const auto& item : value) Put(item);
    } else {
      boost::pfr::for_each_field(value, [this](const auto& member) { this->Put(member); });
    }
  }

  std::string bytes_;
  // Each is kept alive, so that no other can get its address.
  std::map<std::pair<const void*, std::type_index>, std::pair<size_t, std::shared_ptr<const void>>>
      shared_;
};

// Throws kInternal for bytes that end too soon.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T Get() {
    if constexpr (HasWireForm<T>) {
      return WireForm<T>::Get(*this);
    } else if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(GetNumber());
    } else if constexpr (std::is_same_v<T, Int128>) {
      const auto high = Get<uint64_t>();
      return static_cast<Int128>(UInt128{high} << 64 | Get<uint64_t>());
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(GetNumber());
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      return T(GetBytes());
    } else if constexpr (kIsInstanceOf<T, std::optional>) {
      return Get<bool>() ? T(Get<typename T::value_type>()) : std::nullopt;
    } else if constexpr (kIsInstanceOf<T, std::pair>) {
      return {Get<std::remove_const_t<typename T::first_type>>(), Get<typename T::second_type>()};
    } else if constexpr (kIsInstanceOf<T, std::variant>) {
      return GetAlternative<T>(Get<size_t>());
    } else if constexpr (kIsInstanceOf<T, std::shared_ptr>) {
      return GetShared<std::remove_const_t<typename T::element_type>>();
    } else if constexpr (requires(T items) { items.begin(); }) {
      T items;
      for (auto count = Get<size_t>(); count > 0; --count) {
        items.insert(items.end(), Get<typename T::value_type>());
      }
      return items;
    } else {
      T object{};
      boost::pfr::for_each_field(object, [this](auto& member) { this->Fill(member); });
      return object;
    }
  }

  template <typename... T>
  void Fill(T&... values) {
    ((values = Get<T>()), ...);
  }
  Value GetValue(const Type& type);

  std::string_view rest() const { return rest_; }

 private:
  static void Require(bool condition);
  int64_t GetNumber();
  std::string_view GetBytes();

  template <typename T, size_t kIndex = 0>
  T GetAlternative(size_t index) {
    if constexpr (kIndex + 1 < std::variant_size_v<T>) {
      if (index != kIndex) return GetAlternative<T, kIndex + 1>(index);
    }
    return Get<std::variant_alternative_t<kIndex, T>>();
  }

  template <typename T>
  std::shared_ptr<const T> GetShared() {
    const auto number = Get<size_t>();
    if (number == 0) return nullptr;
    Require(number <= shared_.size() + 1);
    if (number > shared_.size()) {
      shared_.emplace_back();
      std::shared_ptr<const T> object;
      if constexpr (requires { &WireForm<T>::GetShared; }) {
        object = WireForm<T>::GetShared(*this);
      } else {
        object = std::make_shared<const T>(Get<T>());
      }
      shared_[number - 1] = std::move(object);
    }
    return std::static_pointer_cast<const T>(shared_[number - 1]);
  }

  std::string_view rest_;
  std::vector<std::shared_ptr<const void>> shared_;
};

template <>
struct WireForm<Type> {
  static void Put(WireWriter& out, const Type& type);
  static Type Get(WireReader& in);
};

template <>
struct WireForm<TimeZone> {
  static void Put(WireWriter& out, const TimeZone& zone) { out.Put(zone.name()); }
  static TimeZone Get(WireReader& in) { return TimeZone::Named(in.Get<std::string_view>()); }
};

template <typename T>
std::string ToWire(const T& object) {
  WireWriter out;
  out.Put(object);
  return out.Take();
}

template <typename T>
T FromWire(std::string_view bytes) {
  return WireReader(bytes).Get<T>();
}

// A row travels with the types that its values do not know themselves.
std::string RowToWire(const Row& row, const Schema& columns);
Row RowFromWire(std::string_view bytes, const Schema& columns);

}  // namespace skep
