#pragma once

#include "catalog/remote/change.h"

// What has become of a change whose sender stopped, as the metastore shows it.
namespace skep::remote {

// The part that must not be left half made: all but times, and the statistics that come along
// with another change, which has withdrawn the old ones.
Change Essentials(const Change& change);

// The rest take essentials.
bool TakesSeveralCalls(const Change& change);

enum class Verdict : uint8_t {
  kStands,     // its transaction has committed, or else a part has been made
  kFalls,      // its transaction has aborted, or a witness has gone
  kUnseen,     // no part has been made, though its first call may still be running
  kForgotten,  // neither the metastore nor the folders tell how its transaction ended
};
// It aborts a transaction that is still open.
Verdict Judge(Client& client, const Change& change);

// Makes the rest of one that stands. It drops no table, and passes over whatever another client has
// changed since.
void Finish(Client& client, const Change& change);
// For one that does not stand: takes back what prepared for its transaction's commit.
void TakeBack(Client& client, const Change& change);

}  // namespace skep::remote
