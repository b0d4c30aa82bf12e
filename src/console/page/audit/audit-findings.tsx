import type { VNode } from "preact";
import type { AuditResult } from "../../live/audit-status.js";
import { count, figure, timeWithZone } from "../format.js";
import { ItemLink } from "../ui/link.js";
import { faultInWords } from "./words.js";

export function AuditFindings({ result }: { result: AuditResult }): VNode {
  const { verdict, items, entries, orders, faultCount, faults } = result;
  const isSound = faultCount === 0;
  return (
    <>
      <div>
        <p class="verdict" role="status" data-tone={isSound ? "good" : "bad"}>
          {isSound
            ? "Sound: the ledger accounts for all the stock."
            : `${count(faultCount, "fault")} found. Show this to the shop's engineer.`}
        </p>
        <small class="audit-scope">
          {count(items, "item")}, {count(orders, "order")} and {count(entries, "ledger entry", "ledger entries")},
          checked on {timeWithZone(verdict.at)}.
        </small>
      </div>
      {!isSound && (
        <ul class="faults">
          {faults.map(({ code, sku, detail }, index) => (
            <li key={index}>
              <ItemLink sku={sku} />: {faultInWords(code)}
              <small>
                {code}: {detail}
              </small>
            </li>
          ))}
        </ul>
      )}
      {faultCount > faults.length && <small>These are the first {figure(faults.length)}.</small>}
    </>
  );
}
