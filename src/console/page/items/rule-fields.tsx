import { type Signal, useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Rules } from "../../../client/index.js";
import { MAX_QUANTITY, NO_RULES } from "../../../stock/model.js";
import { InputError } from "../errors.js";
import { count, timeWithZone, ZONE } from "../format.js";
import { localTime, parseCount, parseTime } from "../parse.js";
import { serviceNow } from "../session.js";
import { TextField } from "../ui/fields.js";

export interface RuleForm {
  limit: Signal<string>;
  opens: Signal<string>;
  closes: Signal<string>;
  read(): Rules;
}

export function useRuleFields(rules: Rules = NO_RULES): RuleForm {
  const [before] = useState(rules);
  const limit = useSignal(String(before.limitPerBuyer ?? ""));
  const [opens, closes] = [useSignal(localTime(before.opensAt)), useSignal(localTime(before.closesAt))];
  // A field shows no seconds. A time that was not edited keeps them.
  const timeOf = (what: string, typed: string, was: string | null) =>
    typed === localTime(was) ? was : parseTime(what, typed);

  function read(): Rules {
    const limitPerBuyer = limit.value.trim() ? parseCount("The limit per buyer", limit.value, 1, MAX_QUANTITY) : null;
    const opensAt = timeOf("The opening time", opens.value, before.opensAt);
    const closesAt = timeOf("The closing time", closes.value, before.closesAt);
    if (opensAt && closesAt && closesAt <= opensAt) throw new InputError("The sale must close after it opens.");
    return { limitPerBuyer, opensAt, closesAt };
  }
  return { limit, opens, closes, read };
}

export function RuleFields({ fields }: { fields: RuleForm }): VNode {
  return (
    <>
      <TextField label="Limit per buyer" type="count" value={fields.limit} hint="Empty: no limit." />
      <div class="row">
        <TextField label="Opens" type="datetime-local" value={fields.opens} hint={`${ZONE}. Empty: at once.`} />
        <TextField label="Closes" type="datetime-local" value={fields.closes} hint={`${ZONE}. Empty: never.`} />
      </div>
    </>
  );
}

export function rulesInWords({ limitPerBuyer, opensAt, closesAt }: Rules): string {
  const now = new Date(serviceNow()).toISOString();
  const limit = limitPerBuyer ? ` Each buyer may take ${count(limitPerBuyer, "unit")}.` : "";
  if (closesAt && closesAt <= now) return `Its sale is closed.${limit}`;
  const from = opensAt && opensAt > now ? `from ${timeWithZone(opensAt)}` : "at once";
  return `It is on sale ${from}${closesAt ? `, until ${timeWithZone(closesAt)}` : ""}.${limit}`;
}
