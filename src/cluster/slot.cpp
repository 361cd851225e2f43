#include "cluster/slot.h"

#include <map>

#include "common/error.h"

namespace skep::cluster {

std::vector<Split> Slot::Splits(const ScanFilter& /*filter*/) const {
  throw Error(ErrorCode::kInternal, "The input {} of a stage was not filled", number_);
}

std::optional<size_t> SlotOf(const plan::Node& node) {
  const auto* scan = std::get_if<plan::Scan>(&node.op);
  const auto* slot = scan != nullptr ? dynamic_cast<const Slot*>(scan->snapshot.get()) : nullptr;
  return slot != nullptr ? std::optional(slot->number()) : std::nullopt;
}

std::set<size_t> SlotsIn(const plan::Node& plan) {
  std::set<size_t> slots;
  ForEachNode(plan, [&](const plan::Node& node) {
    if (const auto slot = SlotOf(node)) slots.insert(*slot);
  });
  return slots;
}

NodePtr EditScans(const NodePtr& plan, const std::function<void(size_t, plan::Scan&)>& edit) {
  return RewriteNodes(plan, [&](const NodePtr& node) -> NodePtr {
    const std::optional<size_t> slot = SlotOf(*node);
    if (!slot) return nullptr;
    plan::Scan scan = std::get<plan::Scan>(node->op);
    edit(*slot, scan);
    return plan::MakeNode(std::move(scan), {}, node->columns);
  });
}

NodePtr FillSlots(const NodePtr& plan,
                  const std::function<std::shared_ptr<const Snapshot>(size_t)>& rows) {
  std::map<size_t, std::shared_ptr<const Snapshot>> filled;
  for (const size_t slot : SlotsIn(*plan)) filled[slot] = rows(slot);
  return EditScans(plan, [&](size_t slot, plan::Scan& scan) { scan.snapshot = filled[slot]; });
}

}  // namespace skep::cluster
