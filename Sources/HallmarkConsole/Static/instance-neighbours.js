import { counted, grouped, moment } from "./format.js";
import { instanceTable } from "./instance-table.js";
import { searchLink } from "./links.js";
import { card, empty, firstFew, remark, table } from "./widgets.js";

/** The service lists and counts no more than this many networks, or other instances. */
const listLimit = 50;

/** @param {number} count */
const upToLimit = (count) => (count < listLimit ? grouped(count) : `${listLimit}+`);

/** @param {Instance[]} others */
const otherCount = ({ length }) => `${upToLimit(length)} other instance${length === 1 ? "" : "s"}`;

/** @param {NetworkTotal} total */
function networkRow({ network, requests, refused, other_instances: others, first_hour: first, last_hour: last }) {
  const total = grouped(requests) + (refused ? ` (${grouped(refused)} refused)` : "");
  return [searchLink({ network }, network), moment(first), moment(last), total, upToLimit(others)];
}

/** @param {Activity} activity */
export function networksCard({ days, networks }) {
  if (!networks.length) {
    const advice = "A network is recorded when your proxy or backend passes on the client’s address.";
    return card("Networks", "", empty("None on record", days > 0 && advice));
  }
  const columns = {
    Network: "",
    "First hour": "optional wide",
    "Last hour": "optional",
    Requests: "number fixed",
    "Other instances": "number fixed",
  };
  return card(
    "Networks",
    `${upToLimit(networks.length)} in the last ${counted(days, "day")}`,
    firstFew(networks, 5, (some) => table(columns, some.map(networkRow))),
  );
}

/** @param {Instance} instance @param {Activity} activity */
export function sameAccountCard({ account }, { same_account: others }) {
  if (!account) return undefined;
  if (!others.length) return card("Same account", "", empty("No other instance names this account"));
  return card("Same account", otherCount(others), firstFew(others, 5, instanceTable));
}

/** @param {Activity} activity */
export function sameNetworkCard({ networks, same_network: others }) {
  if (!networks.length) return undefined;
  if (!others.length) return card("Same networks", "", empty("No other instance has used its networks"));
  return card(
    "Same networks",
    otherCount(others),
    firstFew(others, 5, instanceTable),
    remark("Those on the least crowded networks come first. Strangers share a carrier’s network, or a VPN’s."),
  );
}
